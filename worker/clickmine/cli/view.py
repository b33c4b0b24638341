"""clickmine view"""

from typing import Annotated

import typer

from clickmine.cli.terminal import tell
from clickmine.kafka.settings import AppSettings, ClusterSettings
lazy from clickmine.kafka.cluster import Cluster
lazy from clickmine.kafka.viewer import Viewer
lazy from clickmine.report.server import DEFAULT_PORT, Status, page_server
lazy from clickmine.telemetry.server import serving


def _tell_status(status: Status) -> None:
    tell("Live." if status.state == "live" else f"{status.label}. {status.detail}")


def view(
    connection: ClusterSettings,
    app: AppSettings,
    port: Annotated[int | None, typer.Option(min=0, max=65535, help=f"{DEFAULT_PORT}, or any that is free.")] = None,
) -> None:
    """Serve a live page of an app's funnel, findings and patterns, on loopback."""
    viewer = Viewer(Cluster(connection), app, _tell_status)
    with serving(page_server(viewer.feed, port)) as chosen:
        tell(f"The page is at http://127.0.0.1:{chosen}/ until you press Ctrl-C.")
        viewer.run()
