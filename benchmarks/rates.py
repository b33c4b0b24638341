"""How fast the worker and its peers get through a loaded topic, each by the CPU time of its whole process."""

import json
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import psutil

from benchmarks import peers
from benchmarks.clicks import Day
from benchmarks.data import fill
from clickmine import Miner
from tests.broker.app import App, WorkerProcess, eventually
from tests.broker.expected import comparable
from tests.broker.jars import fetched

DEFAULTS = {"partitions": 12, "kafka": []}
FLINK = "2.3.0"
_ANALYSED = dict.fromkeys(["funnels", "findings", "changes"])
_HERE = Path(__file__).parent
_QUIX_CLICKS = 300_000
_QUIET = ["--sun-misc-unsafe-memory-access=allow", "--enable-native-access=ALL-UNNAMED"]
_JVM = ["-Xms4g", "-Xmx4g", "-XX:+UseParallelGC", "-XX:+UseCompactObjectHeaders"]


class Rate(NamedTuple):
    """Clicks."""

    a_cpu_second: float
    a_second: float


def in_turns(*runs: Callable[[], Rate], turns: int = 3) -> list[Rate]:
    """The median of each."""
    return [Rate(*median) for median in np.median([[run() for run in runs] for _ in range(turns)], axis=0).tolist()]


def cpu_seconds(worker: WorkerProcess) -> float:
    return sum(psutil.Process(worker.process.pid).cpu_times()[:2])


def drained(app: App, sessions: int, **settings: Any) -> tuple[WorkerProcess, float, float]:
    """A worker that has mined that many sessions, and the CPU seconds and seconds that it took once it was loaded."""
    worker = app.start(**settings)
    worker.await_log("metrics at")
    cpu, clock = cpu_seconds(worker), time.monotonic()

    def done() -> bool:
        time.sleep(0.25)
        return worker.metric("sessions_total") >= sessions and not worker.metric("waiting_sessions")

    eventually(done, "the backlog's end", 900)
    return worker, cpu_seconds(worker) - cpu, time.monotonic() - clock


def step_and_rate(app: App, clicks: int, sessions: int, last: tuple[str, int], **settings: Any) -> tuple[Any, Rate]:
    """Of a new app on a loaded topic. `last` is the key and the total of the snapshot to return."""
    with App(app.bootstrap, input_partitions=0, input=app.input, **DEFAULTS) as run:
        _, cpu, seconds = drained(run, sessions, **settings)

        def published() -> list[Any]:
            newest = [record.value() for record in run.read("patterns") if record.key().decode() == last[0]][-3:]
            return [one for one in map(json.loads, newest) if one["window"]["total"] == last[1]]

        return eventually(published)[0], Rate(clicks / cpu, clicks / seconds)


def worker_rate(app: App, day: Day, reading: dict[str, Any] | None = None, **mining: Any) -> Rate:
    """After checking its busiest key's last step against the library."""
    miner, sessions = Miner(key="site-0", **mining), day.closing_order("site-0")
    total = len(sessions) // miner.settings.step * miner.settings.step
    ours, rate = step_and_rate(app, day.click_count, len(day.sessions), ("site-0", total), **mining, **reading or {})
    fill(miner, sessions[:total])
    # The library's miner has had neither segments nor the earlier steps, which these draw on.
    expected = comparable(miner.snapshot("step").to_dict()) | _ANALYSED
    assert comparable(ours) | _ANALYSED == expected, "the worker and the library differ"
    return rate


def _printed_rate(*command: object) -> Rate:
    return Rate(*map(float, subprocess.check_output(list(map(str, command))).split()[-2:]))


def bare_rate(app: App, clicks: int) -> Rate:
    return _printed_rate(sys.executable, "-P", _HERE / "bare_loop.py", app.bootstrap, app.input, clicks)


def quix_rate(app: App, clicks: int) -> Rate:
    script = _HERE / "quix_sessions.py"
    return _printed_rate(peers.quix_python(), "-P", script, app.bootstrap, app.input, min(clicks, _QUIX_CLICKS))


def flink_rate(app: App, day: Day) -> Rate:
    """After checking that it committed every session, whole and once."""
    jars = f"{fetched(_HERE / 'flink', f'flink-{FLINK}')}/*"
    with App(app.bootstrap, input_partitions=0) as run, tempfile.TemporaryDirectory() as folder:
        subprocess.run(["javac", "-cp", jars, "-d", folder, _HERE / "flink" / "Sessions.java"], check=True)
        run.create(output := run.topic("sessions"), 1)
        java = ["java", *_JVM, *_QUIET, "-cp", f"{jars}:{folder}", "Sessions"]
        rate = _printed_rate(*java, app.bootstrap, app.input, output, day.click_count, folder)
        found = Counter(record.value().decode() for record in run.read("sessions"))
    assert found == Counter(map("\t".join, day.sessions)), "Flink's sessions are not those of the clicks"
    return rate
