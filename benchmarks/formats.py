"""Each input format and encoding through the worker, beside the default record at the same size."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import orjson

from benchmarks.clicks import Day, Encode, default_record
from benchmarks.data import Data
from benchmarks.report import table
from benchmarks.worker import clicks_a_second
from tests.broker.app import App
from tests.broker.broker import broker
from tests.ingest.registry import ENCODINGS, Registry
from tests.ingest.vendors import VENDORS

_SESSIONS, _FRAMED_SESSIONS = 120_000, 30_000
_NESTED = {"session": "user.id|anonymous_id", "item": "context.page.name", "time": "meta.ts"}


def _nested(session: str, item: str, moment: int) -> bytes:
    context = {"page": {"name": item}, "agent": "Mozilla/5.0 (X11; Linux x86_64)"}
    return orjson.dumps({"user": {"id": session}, "context": context, "meta": {"ts": moment}})


def _padded(size: float) -> Encode:
    padding = b',"more":"' + b"x" * round(size - 157) + b'"}'
    return lambda *click: default_record(*click)[:-1] + padding if size > 157 else default_record(*click)


def _rows(bootstrap: str, sessions: list[list[str]], registry: str) -> Iterator[list[Any]]:
    def rate(day: Day, encode: Encode, reading: dict[str, Any]) -> tuple[float, float]:
        with App(bootstrap, 4) as app:
            return day.load(app, encode), clicks_a_second(app, day, reading)

    def row(name: str, day: Day, encode: Encode, reading: dict[str, Any]) -> list[Any]:
        size, ours = rate(day, encode, reading)
        return [name, round(size), ours, f"{ours / rate(day, _padded(size), {})[1]:.0%}"]

    day, short_day = Day.of(sessions[:_SESSIONS]), Day.of(sessions[:_FRAMED_SESSIONS])
    yield row("JSON with nested fields", day, _nested, _NESTED)
    for name, record in VENDORS.items():
        reading = {"format": name, "key": "@key", "rewrite": "^/ =>"}
        yield row(f"`--format {name}`", day, lambda *click, record=record: orjson.dumps(record(*click)), reading)
    for name, frame in ENCODINGS.items():

        def framed(session: str, item: str, moment: int, frame: Any = frame) -> bytes:
            return frame({"session": session, "item": item, "ts": moment, "agent": "x" * 90})

        yield row(name, short_day, framed, {"schema_registry": registry})


def through_the_worker(data: Data, _: Path) -> None:
    columns = ["input", "bytes a click", "clicks a CPU-second", "of the default record's rate"]
    with broker() as bootstrap, Registry() as registry:
        table("Formats and encodings", columns, _rows(bootstrap, data.sessions("msnbc"), registry.url))
