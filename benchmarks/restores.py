"""The peak memory of a restore and of a query, for a state whose journal is as long as it gets."""

import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from confluent_kafka import TopicPartition

from benchmarks.data import Data
from benchmarks.report import table
from clickmine.model.columns import Ids, Texts, lengths_of
from clickmine.model.mining_settings import MiningSettings
from clickmine.model.sessions import Clicks, Sessions
from clickmine.pipeline.formats.shuffle import Shuffle
from clickmine.pipeline.outbox import Outbox
from clickmine.pipeline.sessions.clocks import Clocks, now
from clickmine.pipeline.settings import Plan
from clickmine.pipeline.task import KeyTask
from clickmine.pipeline.windows import SearchBudget
from tests.broker.app import App
from tests.broker.broker import broker

_NO_STEPS = {"step": 10**8}
_FULLEST = 2.3  # a state's size over its base's; a new base comes at 2.5
_BATCH = 50_000
Feed = Callable[[int], Shuffle]


def _whole_sessions(sessions: list[list[str]], keys: int) -> Feed:
    sessions = (sessions * (_BATCH // len(sessions) + 1))[:_BATCH]
    lengths, items = lengths_of(sessions), Texts.of(item for session in sessions for item in session)
    pauses = np.random.default_rng(1).geometric(1 / 30, len(items))
    names = Texts.of(str(number * keys // _BATCH) for number in range(_BATCH))
    return lambda _: Shuffle(1, sessions=Sessions(names, lengths, items, np.full(_BATCH, now()), pauses=pauses))


def _single_clicks(open_sessions: int, plan: Plan) -> Feed:
    def feed(number: int) -> Shuffle:
        numbers = np.arange(number * _BATCH, (number + 1) * _BATCH).repeat(5)
        arrivals, zeros = 10**15 + numbers * plan.input.gap // open_sessions, np.zeros_like(numbers)
        ids = Ids.of([f"{one:036}" for one in numbers.tolist()])
        clicks = Clicks(Texts(["0"], zeros), ids, Texts.of("abcde" * _BATCH), arrivals, arrivals, zeros, zeros)
        return Shuffle(1, clicks=clicks, clocks=Clocks({"other": 1}, {"other": {0: int(arrivals[-1])}}))

    return feed


def _store(app: App, plan: Plan, feed: Feed, batches_to_fill: int) -> float:
    """Returns the megabytes of the state's latest values."""
    task, latest, base = KeyTask(0, plan, SearchBudget()), {}, 0
    for number in count():
        task.receive(feed(number).to_record(), outbox := Outbox())
        task.close_sessions(outbox)
        while task.busy:
            task.work(outbox)
        task.checkpoint(0, outbox)
        latest |= {one.key: one.value for one in outbox.ahead + outbox.records if one.role == "state"}
        base = task.log.size if outbox.ahead else base
        if number >= batches_to_fill and task.log.size > _FULLEST * base:
            break
    app.create(app.topic("state"), 1, {"cleanup.policy": "compact"})
    for key, value in latest.items():
        if value:
            app.send([value], key, app.topic("state"))
    with app.consumer(app.topic("route")) as consumer:  # an app with state must know where to go on
        consumer.commit(offsets=[TopicPartition(app.input, 0, 0)], asynchronous=False)
    return task.log.size / 1e6


def _megabytes(pid: int, name: str) -> float:
    return int(re.findall(rf"{name}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) / 976.6


def peak_of(app: App, *arguments: str) -> float:
    """Of a command, in megabytes."""
    command = [sys.executable, "-m", "clickmine", *arguments, "--bootstrap", app.bootstrap, "--app-id", app.id]
    process, peak = subprocess.Popen(command, stdout=subprocess.DEVNULL), 0.0
    while not os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
        found = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
        peak = int(found[0]) / 976.6 if found else peak
        time.sleep(0.02)
    assert process.wait() == 0
    return peak


def _rows(bootstrap: str, sessions: list[list[str]]) -> Iterator[list[Any]]:
    for name, window, feed, batches in (
        ("one key of 5,000,000 sessions", 5_000_000, _whole_sessions(sessions, 1), 100),
        ("500 keys of 10,000", 10_000, _whole_sessions(sessions, 500), 100),
        ("1,000,000 open sessions", 10_000, _single_clicks(1_000_000, Plan()), 20),
    ):
        with App(bootstrap, 1, partitions=1, kafka=[], window=window, snapshot_interval="1h", **_NO_STEPS) as app:
            stored = _store(app, Plan(MiningSettings.of(window=window, **_NO_STEPS)), feed, batches)
            worker = app.start()
            worker.await_log("mine: restored")
            time.sleep(2)
            resting, peak = (_megabytes(worker.process.pid, name) for name in ("VmRSS", "VmHWM"))
            worker.kill()
            yield [name, stored, resting, peak, peak / resting, peak_of(app, "query", "0")]


def peaks(data: Data, _: Path) -> None:
    columns = ["one partition", "stored MB", "restored MB", "peak MB", "peak over restored", "`query` of one key, MB"]
    with broker() as bootstrap:
        table("The peak of a restore", columns, _rows(bootstrap, data.sessions("msnbc")))
