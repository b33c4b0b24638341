"""clickmine reset and clickmine forget"""

from typing import Annotated

import typer

from clickmine.cli.terminal import tell
from clickmine.kafka.settings import AppSettings, ClusterSettings
from clickmine.model.errors import ClickmineError, SettingsError
from clickmine.model.snapshot.snapshot import Heading
lazy from clickmine.kafka.cluster import Cluster
lazy from clickmine.kafka.lookup import Lookup
lazy from clickmine.kafka.removal import belongings, remove, remove_keys

Yes = Annotated[bool, typer.Option("--yes", help="Don't ask.")]
_NAMED = 5  # keys


def _ask(yes: bool) -> None:
    try:
        agreed = yes or typer.confirm("Go on?", err=True)
    except typer.Abort:
        agreed = False
    if not agreed:
        raise ClickmineError("nothing was deleted; answer y, or pass --yes")


def _some(keys: list[str]) -> str:
    named = ", ".join(map(repr, keys[:_NAMED])) + ", ..." * (len(keys) > _NAMED)
    return f"{len(keys):,} ({named})" if keys else "none"


def forget(
    connection: ClusterSettings,
    app: AppSettings,
    keys: Annotated[list[str] | None, typer.Argument(help="Keys to delete.")] = None,
    under: Annotated[int, typer.Option(min=0, help="Delete each key that has had fewer sessions in all.")] = 0,
    yes: Yes = False,
) -> None:
    """Delete some keys' windows and snapshots, and keep the rest. The workers may be running."""
    if not keys and not under:
        raise SettingsError("name the keys, or pass --under 5 for those that have had fewer than 5 sessions")
    lookup = Lookup.of_snapshots(cluster := Cluster(connection), app)
    totals, named = lookup.latest(lambda record: Heading.from_json(record.value()).window.total), set(keys or ())
    if unknown := named - totals.keys():
        raise lookup.no_such_key(min(unknown))
    largest_first = sorted(totals, key=lambda key: (-totals[key], key))
    if not (going := [key for key in largest_first if key in named or totals[key] < under]):
        return tell(f"No key with a snapshot has had fewer than {under:,} sessions.")
    staying = [key for key in largest_first if key not in named and totals[key] >= under]
    tell(f"Keys to delete, for good: {_some(going)}. Keys that stay: {_some(staying)}.")
    _ask(yes)
    remove_keys(cluster, app, going)
    tell("The workers delete them once they have read what was already on its way.")


def reset(connection: ClusterSettings, app: AppSettings, yes: Yes = False) -> None:
    """Delete an app's state, snapshots, dead letters and offsets, so that it starts anew."""
    cluster = Cluster(connection)
    topics, groups = belongings(cluster, app)
    if not topics and not groups:
        raise ClickmineError(f"there is no app {app.app_id!r} on this cluster")
    tell(f"This deletes, for good: {', '.join([*topics, *(f'the group {group}' for group in groups)])}.")
    if app.output:
        tell(f"{app.output} stays, and its totals will start again from 0.")
    _ask(yes)
    remove(cluster, *belongings(cluster, app))
    tell(f"{app.app_id} is cleared. Its next worker reads the input from the earliest offset.")
