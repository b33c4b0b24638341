"""Several workers: a whole file with a crash on the way, and how the rate grows."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.clicks import PARTITIONS, Day
from benchmarks.data import Data
from benchmarks.rates import DEFAULTS
from benchmarks.report import table
from tests.broker.app import App, eventually
from tests.broker.broker import broker
from tests.broker.expected import comparable

CLICKMINE = [sys.executable, "-m", "clickmine"]


def _replay_with_a_crash(bootstrap: str, file: Path, sessions: list[list[str]]) -> list[Any]:
    expected = subprocess.check_output([*CLICKMINE, "mine", file, "--window", "10000", "--json"]).splitlines()[:-1]
    with App(bootstrap, 4, **DEFAULTS) as app:
        workers = [app.start(), app.start()]
        eventually(lambda: all(worker.metric("partitions", stage="mine") == 6 for worker in workers))
        began = time.monotonic()
        replay = subprocess.Popen([*CLICKMINE, "replay", file, "--bootstrap", bootstrap, "--topic", app.input])
        (owner,) = eventually(lambda: [one for one in workers if one.metric("snapshots_total") > len(expected) / 3])
        owner.kill()
        workers = [app.start(), *(one for one in workers if one is not owner)]
        assert replay.wait() == 0

        def caught_up() -> bool:
            time.sleep(0.3)
            owned = sum(one.metric("partitions") for one in workers) == 16 and all(
                one.status("/readyz") == 200 for one in workers
            )
            return owned and not any(
                one.metric("lag_records") > 24 or one.metric("waiting_sessions") for one in workers
            )

        eventually(caught_up, "the end", 600)
        seconds = time.monotonic() - began
        published = app.await_totals({"all": len(expected) * 1000})["all"]
        steps = [comparable(one) for one in published if one["trigger"] == "step"]
        assert steps == [comparable(json.loads(line)) for line in expected]
    title = (
        f"`replay` of {len(sessions):,} sessions, two workers, one killed; {len(expected):,} snapshots equal `mine`'s"
    )
    return [title, seconds, sum(map(len, sessions)) / seconds]


def _growth(bootstrap: str, day: Day) -> Iterator[list[Any]]:
    with App(bootstrap, PARTITIONS) as source:
        day.load(source)
        for count in (1, 2):
            with App(bootstrap, input_partitions=0, input=source.input, **DEFAULTS) as app:
                workers = [app.start() for _ in range(count)]
                workers[-1].await_log("metrics at")
                began = time.monotonic()

                def done(workers: Any = workers) -> bool:
                    time.sleep(0.2)
                    closed = sum(one.metric("sessions_total") for one in workers)
                    return closed >= len(day.sessions) and not any(one.metric("waiting_sessions") for one in workers)

                eventually(done, "the end", 600)
                seconds = time.monotonic() - began
            yield [
                f"a backlog of clicks over 100 keys, {count} worker{'s' * (count > 1)}",
                seconds,
                day.click_count / seconds,
            ]


def together(data: Data, _: Path) -> None:
    sessions = data.sessions("msnbc")
    with broker() as bootstrap, tempfile.TemporaryDirectory() as folder:
        if not (file := data.path("msnbc")):
            (file := Path(folder, "sessions.txt")).write_text("\n".join(map(" ".join, sessions)))
        rows = [_replay_with_a_crash(bootstrap, file, sessions), *_growth(bootstrap, Day.of(sessions, 100))]
        table("Several workers, by the clock", ["what", "seconds", "clicks a second"], rows)
