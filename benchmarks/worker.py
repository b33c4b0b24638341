"""The worker on real Kafka, by the CPU time of its whole process."""

import gzip
import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from confluent_kafka import TopicPartition

from benchmarks import peers
from benchmarks.clicks import SEGMENTS, Day, segmented_record
from benchmarks.data import Data, fill
from benchmarks.report import table
from clickmine import Miner
from tests.broker.app import App, WorkerProcess, eventually
from tests.broker.broker import broker
from tests.broker.expected import comparable

_QUIX_CLICKS = 300_000
_ANALYSED = dict.fromkeys(["funnels", "findings", "changes"])
_HERE = Path(__file__).parent
DEFAULTS = {"partitions": 12, "kafka": []}


def cpu_seconds(worker: WorkerProcess) -> float:
    return sum(psutil.Process(worker.process.pid).cpu_times()[:2])


def drained(app: App, sessions: int, **settings: Any) -> tuple[WorkerProcess, float]:
    """A worker that has mined that many sessions, and the CPU seconds that it took once it was loaded."""
    worker = app.start(**settings)
    worker.await_log("metrics at")
    began = cpu_seconds(worker)

    def done() -> bool:
        time.sleep(1)
        return worker.metric("sessions_total") >= sessions and not worker.metric("waiting_sessions")

    eventually(done, "the backlog's end", 900)
    return worker, cpu_seconds(worker) - began


def clicks_a_second(app: App, day: Day, reading: dict[str, Any] | None = None, **mining: Any) -> float:
    """Of a new app on a loaded topic, after checking its busiest key's last step against the library."""
    with App(app.bootstrap, input_partitions=0, input=app.input, **DEFAULTS) as run:
        _, seconds = drained(run, len(day.sessions), **mining, **reading or {})
        miner, sessions = Miner(key="site-0", **mining), day.closing_order("site-0")
        total = len(sessions) // miner.settings.step * miner.settings.step
        fill(miner, sessions[:total])
        published = eventually(
            lambda: [one for one in _snapshots_of(run, b"site-0") if one["window"]["total"] == total]
        )
        ours, expected = comparable(published[0]), comparable(miner.snapshot("step").to_dict())
        # The library's miner has had neither segments nor the earlier steps, which these draw on.
        assert ours | _ANALYSED == expected | _ANALYSED, "the worker and the library differ"
    return day.click_count / seconds


def _snapshots_of(app: App, key: bytes) -> Iterator[dict[str, Any]]:
    return map(json.loads, [record.value() for record in app.read("patterns") if record.key() == key][-3:])


def peer_rate(python: object, script: str, app: App, clicks: int) -> float:
    command = [python, "-P", _HERE / script, app.bootstrap, app.input, clicks]
    return clicks / float(subprocess.check_output(list(map(str, command))).split()[-1])


def _beside_bare(app: App, day: Day) -> tuple[float, float]:
    """The median rates of the bare loop and the worker, run in turns."""
    turns = [
        (peer_rate(sys.executable, "bare_loop.py", app, day.click_count), clicks_a_second(app, day)) for _ in range(3)
    ]
    return tuple(np.median(turns, axis=0))


def _throughput(bootstrap: str, sessions: list[list[str]]) -> Iterator[list[Any]]:
    one, many, small = Day.of(sessions), Day.of(sessions, 1000), {"window": 1000, "step": 100}
    with App(bootstrap, 4) as app:
        size = one.load(app)
        bare, ours = _beside_bare(app, one)
        yield [f"bare `consume()` and `orjson.loads`, {size:.0f} bytes a click", bare, ""]
        yield ["clickmine, default settings", ours, f"{ours / bare:.0%} of bare"]
        quix = peer_rate(peers.quix_python(), "quix_sessions.py", app, min(_QUIX_CLICKS, one.click_count))
        yield ["Quix Streams, exactly-once sessions only", quix, f"clickmine is {ours / quix:.1f} times faster"]
        single = clicks_a_second(app, one, **small)
        yield ["clickmine, window 1,000 and step 100, one key", single, ""]
    with App(bootstrap, 4) as app:
        many.load(app)
        spread = clicks_a_second(app, many, **small)
        yield ["the same over 1,000 keys by Zipf's law", spread, f"{spread / single:.0%} of one key"]
    with App(bootstrap, 4) as app:
        one.load(app, segmented_record)
        turns = [[clicks_a_second(app, one, reading) for reading in ({}, {"segments": [*SEGMENTS]})] for _ in range(3)]
        without, ours = np.median(turns, axis=0)
        yield ["default settings, with three segments", ours, f"{ours / without:.0%} of the same clicks without"]
    with App(bootstrap, 12) as app:
        one.load(app, scatter=12)
        bare, ours = _beside_bare(app, one)
        yield ["default settings, 12 input partitions and random ids", ours, f"{ours / bare:.0%} of bare"]


def _latencies(app: App, sessions: list[list[str]], clicks_a_second: int = 20_000, seconds: int = 40) -> list[float]:
    sent: dict[int, float] = {}

    def send() -> None:
        began, clicks = time.monotonic(), 0
        for number, session in enumerate(sessions, 1):
            clicks += len(session)
            if clicks > seconds * clicks_a_second:
                break
            if number % 20 == 0:
                time.sleep(max(0, began + clicks / clicks_a_second - time.monotonic()))
            sent[number] = time.monotonic()
            app.produce({"items": session}, "site")
        app.flush()

    sender, waits = threading.Thread(target=send), []
    with app.consumer() as consumer:
        consumer.assign([TopicPartition(app.topic("patterns"), number, 0) for number in range(DEFAULTS["partitions"])])
        sender.start()
        while sender.is_alive() or len(waits) < len(sent) // 1000:
            if (message := consumer.poll(0.1)) and not message.error():
                waits.append(time.monotonic() - sent[json.loads(message.value())["window"]["total"]])
    return waits


def _other_figures(bootstrap: str, data: Data) -> Iterator[list[Any]]:
    with App(bootstrap, 4, **DEFAULTS) as app:
        worker = app.start().await_ready()
        waits = 1000 * np.array(_latencies(app, data.sessions("msnbc")))
        spread = f"median {np.median(waits):.0f} ms, p99 {np.percentile(waits, 99):.0f} ms of {len(waits)} steps"
        yield ["from a step's last record to its snapshot, at 20,000 clicks a second", spread]
        time.sleep(2)
        began = cpu_seconds(worker)
        time.sleep(20)
        yield ["an idle worker", f"{(cpu_seconds(worker) - began) / 20:.1%} of a core"]
    with tempfile.NamedTemporaryFile(suffix=".gz") as generated:
        if not (path := data.path("msnbc")):
            path = Path(generated.name)
            path.write_bytes(gzip.compress("\n".join(map(" ".join, data.sessions("msnbc"))).encode(), 1))
        for flags in ([], ["--window", "10000", "--json"]):
            began = time.monotonic()
            with Path(os.devnull).open("w") as nowhere:
                subprocess.run(
                    [sys.executable, "-m", "clickmine", "mine", path, *flags],
                    stdout=nowhere,
                    stderr=nowhere,
                    check=True,
                )
            yield [f"`{' '.join(['clickmine mine', *flags])}` on all of it", f"{time.monotonic() - began:.1f} s"]


def end_to_end(data: Data, _: Path) -> None:
    with broker() as bootstrap:
        rows = _throughput(bootstrap, data.sessions("msnbc"))
        table(f"End to end, {data.label('msnbc')}", ["what", "clicks a CPU-second", "ratio"], rows)
        table("Latency, idling and files", ["what", "measured"], _other_figures(bootstrap, data))
