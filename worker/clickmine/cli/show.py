"""clickmine show"""

import sys
from typing import Annotated, Any, NamedTuple

import msgspec
import typer

from clickmine.cli import present as how
from clickmine.cli.terminal import drawn, out, print_json, tell
from clickmine.kafka.settings import AppSettings, ClusterSettings
from clickmine.model.snapshot.snapshot import Coverage, Heading
from clickmine.model.snapshot.tables import Table
from clickmine.model.text import date_of, printable
lazy from clickmine.kafka.cluster import Cluster
lazy from clickmine.kafka.lookup import Lookup, key_of


class Listed(NamedTuple):
    window: Coverage | None  # None: the key has expired
    published: int

    @staticmethod
    def of(record: Any) -> Listed:
        value = record.value()
        return Listed(None if value is None else Heading.from_json(value).window, record.timestamp()[1])


def _list_keys(keys: dict[str, Listed], as_json: bool) -> None:
    rows = []
    for key, (window, published) in sorted(keys.items()):
        if as_json:
            print_json(msgspec.json.encode({"key": key, "window": window, "published_ts": published}))
        elif window:
            rows.append([printable(key), f"{window.sessions:,}", f"{window.total:,}", date_of(published)])
    if not as_json:
        out.print(drawn(Table(f"Keys: {len(rows):,}", ["key", "window", "total", "published (UTC)"], rows)))
    sys.stdout.flush()


def _show_keys(lookup: Lookup, follow: bool, as_json: bool) -> None:
    latest = lookup.latest(Listed.of)
    if follow and not as_json:
        out.clear()
    _list_keys(latest, as_json)
    for records in filter(None, lookup.follow()) if follow else ():
        if as_json:
            for record in records:
                _list_keys({key_of(record): Listed.of(record)}, as_json)
        else:
            latest |= {key_of(record): Listed.of(record) for record in records}
            out.clear()
            _list_keys(latest, as_json)


def show(
    connection: ClusterSettings,
    app: AppSettings,
    key: Annotated[str | None, typer.Argument(help="Whose snapshot to print; without it, list the keys.")] = None,
    follow: Annotated[bool, typer.Option("--follow", help="Keep printing as snapshots come.")] = False,
    as_json: how.AsJson = False,
    top: how.Top = 10,
    sort: how.Sort = how.Order.score,
) -> None:
    """List an app's keys, or print a key's latest snapshot."""
    lookup = Lookup.of_snapshots(Cluster(connection), app)
    if key is None:
        return _show_keys(lookup, follow, as_json)

    def put(snapshot: bytes | None) -> None:
        if follow and not as_json:
            out.clear()
        if snapshot is None:
            tell(f"The key {key!r} has expired. Waiting for its next snapshot.")
        else:
            how.present([snapshot], as_json, False, top, sort)
        sys.stdout.flush()

    if latest := lookup.latest_of(key):
        put(latest)
    elif follow:
        tell(f"Waiting for the first snapshot of {key!r}.")
    else:
        raise lookup.no_such_key(key)
    for records in lookup.follow() if follow else ():
        news = [record.value() for record in records if key_of(record) == key]
        for snapshot in news if as_json else news[-1:]:
            put(snapshot)
