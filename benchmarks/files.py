"""`clickmine mine`: on large files, beside DuckDB merely grouping their rows into sessions; and at its first start."""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import duckdb

from benchmarks.data import Data
from benchmarks.report import table

_COPIES = 64  # of one day's export
_TURNS = 3
_GENERATED = """
    SELECT make_timestamp(1608336000000000 + number * 2000000) AS timestamp, hash(number // 10) >> 9 AS session_id,
        'event' || floor(30 * random() ** 3)::INT AS event, '/page/' || floor(1000 * random() ** 4)::INT AS page
    FROM range({rows}) AS rows(number)
"""
_NESTED = """
    SELECT epoch_us(timestamp) AS event_timestamp, if(event = 'event0', 'page_view', event) AS event_name,
        session_id::TEXT AS user_pseudo_id,
        [{{key: 'page_location', value: {{string_value: 'https://shop.example' || page, int_value: NULL::BIGINT}}}},
         {{key: 'ga_session_id', value: {{string_value: NULL::TEXT, int_value: 1}}}}] AS event_params
    FROM ({flat})
"""
_PARAMETER = "list_filter(event_params, lambda one: one.key = '{}')[1].value.{}_value"
# Each file's clicks: session, item, time in microseconds, and whether clickmine keeps it.
_FLAT_CLICKS = "SELECT session_id AS session, event AS item, epoch_us(timestamp) AS time, true AS kept FROM {rows}"
_NESTED_CLICKS = f"""
    SELECT (user_pseudo_id, {_PARAMETER.format("ga_session_id", "int")}) AS session,
        if(event_name = 'page_view', {_PARAMETER.format("page_location", "string")}, event_name) AS item,
        event_timestamp AS time, event_name NOT IN ('user_engagement', 'session_start', 'first_visit') AS kept
    FROM {{rows}}
"""
_GROUPING = "SELECT sum(len(items)) FROM (SELECT list(item ORDER BY time) AS items FROM ({clicks}) GROUP BY session)"
_SESSION_COUNT = """
    SELECT count(*)
    FROM (SELECT time - lag(time) OVER (PARTITION BY session ORDER BY time) AS gap FROM ({clicks}) WHERE kept)
    WHERE gap IS NULL OR gap > 1800e6
"""
_FLAT_FLAGS = ["--session", "session_id", "--item", "event"]


def _write_files(data: Data, folder: Path) -> None:
    flat, day = data.file("ga4-store.parquet"), data.file("ga4-export-20210105.parquet")
    flat_rows = f"FROM '{flat}'" if flat else _GENERATED.format(rows=1_111_755)
    day_rows = f"FROM '{day}'" if day else _NESTED.format(flat=_GENERATED.format(rows=42_827))
    later = "event_timestamp + copy * 86400000000 AS event_timestamp, user_pseudo_id || copy AS user_pseudo_id"
    days = f"SELECT day.* REPLACE ({later}) FROM range({_COPIES}) AS copies(copy), ({day_rows}) AS day ORDER BY copy"
    files = {"nested.parquet": days, "flat.parquet": flat_rows, "flat.csv": flat_rows}
    for name, rows in (files | {"small.parquet": f"{flat_rows} LIMIT 100000"}).items():
        duckdb.sql(f"COPY ({rows}) TO '{folder / name}'")


def _cpu_of_children() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def _ours(path: Path, flags: list[str]) -> tuple[float, int]:
    """The CPU seconds of the whole process, and its sessions."""
    before = _cpu_of_children()
    command = [sys.executable, "-m", "clickmine", "mine", str(path), "--window", "all", "--json", *flags]
    snapshot = json.loads(subprocess.check_output(command, stderr=subprocess.DEVNULL))
    return _cpu_of_children() - before, snapshot["window"]["sessions"]


def _duckdb(clicks: str) -> float:
    """The CPU seconds of the query alone."""
    with duckdb.connect() as connection:
        connection.execute("SET enable_progress_bar = false")
        began = time.process_time()
        connection.sql(_GROUPING.format(clicks=clicks)).fetchall()
        return time.process_time() - began


def _rows(folder: Path) -> Iterator[list[Any]]:
    for title, name, flags, clicks in (
        ("GA4's nested export", "nested.parquet", ["--format", "ga4"], _NESTED_CLICKS),
        ("flat Parquet", "flat.parquet", _FLAT_FLAGS, _FLAT_CLICKS),
        ("the same as CSV", "flat.csv", _FLAT_FLAGS, _FLAT_CLICKS),
    ):
        rows = f"""read_csv('{folder / name}', quote = '"')""" if name.endswith(".csv") else f"'{folder / name}'"
        clicks = clicks.format(rows=rows)
        turns = [(_ours(folder / name, flags), _duckdb(clicks)) for _ in range(_TURNS)]
        (ours, sessions), theirs = map(min, zip(*turns, strict=True))
        assert [(sessions,)] == duckdb.sql(_SESSION_COUNT.format(clicks=clicks)).fetchall(), (
            f"{name}: the sessions differ"
        )
        [(count,)] = duckdb.sql(f"SELECT count(*) FROM {rows}").fetchall()
        yield [title, count, ours, theirs, 2 * theirs + 2]


def _seconds(arguments: list[str], cache: Path) -> tuple[float, float]:
    """On the clock, and of the CPU in all its processes."""
    began, before = time.perf_counter(), _cpu_of_children()
    command, env = [sys.executable, "-m", "clickmine", *arguments], os.environ | {"NUMBA_CACHE_DIR": str(cache)}
    subprocess.run(command, env=env, capture_output=True, check=True)
    return time.perf_counter() - began, _cpu_of_children() - before


def _first_start(folder: Path) -> Iterator[list[Any]]:
    mine = ["mine", str(folder / "small.parquet"), *_FLAT_FLAGS]
    commands = {"`--help`": ["--help"], "a first `mine`, with nothing compiled": mine, "the next": mine}
    turns = [[_seconds(one, folder / f"kernels-{turn}") for one in commands.values()] for turn in range(_TURNS)]
    best = list(map(min, zip(*turns, strict=True)))
    for title, (seconds, cpu) in zip(commands, best, strict=True):
        yield [title, seconds, cpu, seconds / best[0][0]]


def against_duckdb(data: Data, _: Path) -> None:
    duckdb.execute("SET enable_progress_bar = false")
    with tempfile.TemporaryDirectory() as folder:
        _write_files(data, Path(folder))
        title = "Files" if data.file("ga4-store.parquet") else "Files, generated"
        table(title, ["file", "rows", "clickmine, CPU s", "DuckDB, CPU s", "twice that, plus 2 s"], _rows(Path(folder)))
        table("The first start", ["command", "seconds", "CPU s", "times `--help`"], _first_start(Path(folder)))
