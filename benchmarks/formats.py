"""Each input format and encoding through the worker, beside the default record at the same size."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import orjson

from benchmarks.clicks import PARTITIONS, Day, Encode, default_record
from benchmarks.data import Data
from benchmarks.rates import worker_rate
from benchmarks.report import table
from tests.broker.app import App
from tests.broker.broker import broker
from tests.ingest.registry import ENCODINGS, Registry
from tests.ingest.vendors import VENDORS

_SESSIONS = 150_000
_NESTED = {"session": "user.id|anonymous_id", "item": "context.page.name", "time": "meta.ts"}


def _nested(session: str, item: str, moment: int) -> bytes:
    context = {"page": {"name": item}, "agent": "Mozilla/5.0 (X11; Linux x86_64)"}
    return orjson.dumps({"user": {"id": session}, "context": context, "meta": {"ts": moment}})


def _padded(size: float, day: Day) -> Encode:
    """To about that size, if the default record is smaller."""
    spare = round(size) - len(default_record(day.ids[0], day.sessions[0][0], day.starts[0])) - len(',"more":""')
    padding = b',"more":"' + b"x" * spare + b'"}'
    return lambda *click: default_record(*click)[:-1] + padding if spare > 0 else default_record(*click)


def _rows(bootstrap: str, sessions: list[list[str]], registry: str) -> Iterator[list[Any]]:
    day = Day.of(sessions[:_SESSIONS])

    def rate(encode: Encode, reading: dict[str, Any]) -> tuple[float, float]:
        with App(bootstrap, PARTITIONS) as app:
            return day.load(app, encode), worker_rate(app, day, reading).a_cpu_second

    def row(name: str, encode: Encode, reading: dict[str, Any]) -> list[Any]:
        size, ours = rate(encode, reading)
        return [name, round(size), ours, f"{ours / rate(_padded(size, day), {})[1]:.0%}"]

    yield row("JSON with nested fields", _nested, _NESTED)
    for name, record in VENDORS.items():
        reading = {"format": name, "key": "@key", "rewrite": "^/ =>"}
        yield row(f"`--format {name}`", lambda *click, record=record: orjson.dumps(record(*click)), reading)
    for name, frame in ENCODINGS.items():

        def framed(session: str, item: str, moment: int, frame: Any = frame) -> bytes:
            return frame({"session": session, "item": item, "ts": moment, "agent": "x" * 90})

        yield row(name, framed, {"schema_registry": registry})


def through_the_worker(data: Data, _: Path) -> None:
    columns = ["input", "bytes a click", "clicks a CPU-second", "of the default record's rate"]
    with broker() as bootstrap, Registry() as registry:
        table("Formats and encodings", columns, _rows(bootstrap, data.sessions("msnbc"), registry.url))
