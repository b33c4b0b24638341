"""clickmine reset"""

from typing import Annotated

import typer

from clickmine.cli.terminal import tell
from clickmine.kafka.cluster import Cluster
from clickmine.kafka.removal import belongings, remove
from clickmine.kafka.settings import AppSettings, ClusterSettings
from clickmine.model.errors import ClickmineError


def reset(
    connection: ClusterSettings,
    app: AppSettings,
    yes: Annotated[bool, typer.Option("--yes", help="Don't ask.")] = False,
) -> None:
    """Delete an app's state, snapshots, dead letters and offsets, so that it starts anew."""
    cluster = Cluster(connection)
    topics, groups = belongings(cluster, app)
    if not topics and not groups:
        raise ClickmineError(f"there is no app {app.app_id!r} on this cluster")
    tell(f"This deletes, for good: {', '.join([*topics, *(f'the group {group}' for group in groups)])}.")
    if app.output:
        tell(f"{app.output} stays, and its totals will start again from 0.")
    try:
        agreed = yes or typer.confirm("Go on?", err=True)
    except typer.Abort:
        agreed = False
    if not agreed:
        raise ClickmineError("nothing was deleted; answer y, or pass --yes")
    remove(cluster, *belongings(cluster, app))
    tell(f"{app.app_id} is cleared. Its next worker reads the input from the earliest offset.")
