"""clickmine view"""

import threading
from typing import Annotated, Any

import typer

from clickmine.cli.terminal import tell
from clickmine.kafka.cluster import Cluster
from clickmine.kafka.lookup import Lookup, key_of
from clickmine.kafka.settings import AppSettings, ClusterSettings
from clickmine.model.errors import ClickmineError
from clickmine.report.gallery import Gallery
from clickmine.report.page import DEFAULT_PORT, page_server
from clickmine.telemetry.server import serving


def view(
    connection: ClusterSettings,
    app: AppSettings,
    port: Annotated[int | None, typer.Option(min=0, max=65535, help=f"{DEFAULT_PORT}, or any that is free.")] = None,
) -> None:
    """Serve a live page of an app's patterns, on loopback."""
    lookup, gallery = Lookup.of_snapshots(Cluster(connection), app), Gallery()

    def keep(record: Any) -> None:
        gallery.add(key_of(record), (record.offset(),), record.value())

    def read_history() -> None:
        try:
            for records in lookup.rounds():
                for record in records:
                    keep(record)
        except ClickmineError as error:
            tell(f"warning: some history is missing: {error}")

    with serving(page_server(gallery, port)) as chosen:
        tell(f"The page is at http://127.0.0.1:{chosen}/ until you press Ctrl-C.")
        threading.Thread(target=read_history, daemon=True).start()
        for records in lookup.follow():
            for record in records:
                keep(record)
