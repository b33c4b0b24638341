"""What a worker holds, and how fast it gets it back."""

import json
import re
import time
from collections.abc import Iterator
from datetime import datetime
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import orjson
import psutil

from benchmarks.data import Data
from benchmarks.rates import DEFAULTS, drained
from benchmarks.report import table
from tests.broker.app import App, WorkerProcess, eventually
from tests.broker.broker import broker


def _megabytes(worker: WorkerProcess) -> float:
    return psutil.Process(worker.process.pid).memory_info().rss / 1e6


def _restore_seconds(worker: WorkerProcess) -> float:
    lines = [json.loads(line) for line in worker.log.splitlines()]
    times = [
        datetime.fromisoformat(one["time"]) for one in lines if re.match("mine: (gained|restored)", one["message"])
    ]
    return (times[-1] - times[0]).total_seconds()


def _many_keys(bootstrap: str, sessions: list[list[str]], keys: int = 10_000, each: int = 1000) -> Iterator[list[Any]]:
    with App(bootstrap, 4, window=each, step=each, **DEFAULTS) as app:
        idle = app.start().await_ready()
        base, clicks = _megabytes(idle), 0
        idle.stop()
        yield ["an idle worker", f"{base:,.0f} MB"]
        stream = cycle([(orjson.dumps({"items": one}), len(one)) for one in sessions])
        for key in map(str, range(keys)):
            for value, length in islice(stream, each):
                app.producer.produce(app.input, value, key)
                clicks += length
            if len(app.producer) > 80_000:
                app.flush()
        app.flush()
        worker, *_ = drained(app, keys * each)
        search = worker.metric("search_bytes") / 1e6
        yield [
            f"{keys:,} keys of {each:,} sessions, beyond idle",
            f"{_megabytes(worker) - base:,.0f} MB, {search:,.0f} of it search state",
        ]
        worker.stop()
        worker = app.start().await_ready()
        yield ["the same windows after a restore", f"{(_megabytes(worker) - base) * 1e6 / clicks:.1f} bytes a click"]
        yield ["that restore", f"{clicks / _restore_seconds(worker):,.0f} clicks a second"]


def _one_offs(bootstrap: str, clicks: int = 10_000_000, parts: int = 5) -> Iterator[list[Any]]:
    start = int(time.time() * 1000) - 20 * clicks - 3_600_000
    with App(bootstrap, 1, **DEFAULTS) as app:
        for number in range(clicks):
            value = b'{"session":"s%d","item":"i%d"}' % (number // 4, number)
            app.producer.produce(app.input, value, timestamp=start + 20 * number)
            if number % 80_000 == 0:
                app.flush()
        app.flush()
        worker, sizes = app.start(), []
        for part in range(1, parts + 1):
            reached = clicks * part // parts
            eventually(
                lambda goal=reached: time.sleep(0.3) or worker.metric("clicks_total", stage="mine") >= goal, seconds=900
            )
            sizes.append(f"{_megabytes(worker):,.0f}")
        yield [f"resident after each {clicks // parts:,} clicks with one-off items and ids", f"{', '.join(sizes)} MB"]


def memory_and_restore(data: Data, _: Path) -> None:
    with broker() as bootstrap:
        parts = _many_keys(bootstrap, data.sessions("msnbc")), _one_offs(bootstrap)
        table("Memory and restores", ["what", "measured"], (row for part in parts for row in part))
