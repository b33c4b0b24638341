"""clickmine show"""

import sys
from typing import Annotated, Any

import msgspec
import typer

from clickmine.cli import present as how
from clickmine.cli.terminal import drawn, out, print_json, tell
from clickmine.kafka.cluster import Cluster
from clickmine.kafka.lookup import Lookup, key_of, no_such_key
from clickmine.kafka.settings import AppSettings, ClusterSettings
from clickmine.model.snapshot.snapshot import Heading
from clickmine.model.snapshot.tables import Table
from clickmine.model.text import date_of, printable


def _list_keys(records: dict[str, Any], as_json: bool) -> None:
    rows = []
    for key, record in sorted(records.items()):
        window, published = Heading.from_json(record.value()).window, record.timestamp()[1]
        rows.append([printable(key), f"{window.sessions:,}", f"{window.total:,}", date_of(published)])
        if as_json:
            print_json(msgspec.json.encode({"key": key, "window": window, "published_ts": published}))
    if not as_json:
        out.print(drawn(Table(f"Keys: {len(rows):,}", ["key", "window", "total", "published (UTC)"], rows)))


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
    latest = lookup.latest(key)

    def put(news: dict[str, Any]) -> None:
        if follow and not as_json:
            out.clear()
        if key is None:
            _list_keys(news if as_json else latest, as_json)
        else:
            how.present([news[key].value()], as_json, False, top, sort)
        sys.stdout.flush()

    if key is None or key in latest:
        put(latest)
    elif follow:
        tell(f"Waiting for the first snapshot of {key!r}.")
    else:
        raise no_such_key(key, list(latest))
    for records in lookup.follow() if follow else ():
        news = [{key_of(record): record} for record in records if key in (None, key_of(record))]
        for one in news:
            latest |= one
        for one in news if as_json else news[-1:]:
            put(one)
