"""Seeded faults against several workers, while they read clicks with fixed timestamps. `make chaos` runs this."""

import argparse
import random
import re
import signal
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from itertools import cycle
from operator import gt
from pathlib import Path

from confluent_kafka import Producer

from clickmine import Miner
from clickmine.telemetry.metrics import STAGES
from tests.broker.app import QUICK, App, eventually
from tests.broker.backlog import load_backlog
from tests.broker.expected import comparable
from tests.broker.faulty import STEPS
from tests.broker.forked import ForkedWorker
from tests.broker.jars import JarCluster

COUNTED, TIMED = {"window": 300, "step": 50}, {"window": "1h", "step": "10m"}
# A rolling change goes from one to the other.
VARIANTS = [
    {"max_patterns": 40, "watch": ["cart !checkout"]},
    {"max_patterns": 15, "min_support": 0.05, "watch": ["search"]},
]
KEYS, INPUT_PARTITIONS = ("eu", "us", "asia", "größe", "africa"), 3
SESSION_TIMEOUT, TRANSACTION_TIMEOUT = 3, 4
COMPACTING = {"cleanup.policy": "compact", "segment.ms": "500", "min.cleanable.dirty.ratio": "0.001"}
_TELLING_METRICS = r"(?m)^clickmine_(?:lag|partitions|open|waiting|watermark|restore).*"
AT_A_STEP = [f"kill {stage} {step}" for stage in STAGES for step in STEPS]
WORKER_FAULTS = [*AT_A_STEP, "kill", "zombie", "zombie in a commit", "timeout", "scale", "rebalance in a restore"]
WORKER_FAULTS += ["rolling change of settings", "rolling change of topics"]


def _name(snapshot):
    return snapshot["window"].get("until_ts", 0), snapshot["window"]["total"]


def _steps(key, ended, settings):
    miner = Miner(key=key, **settings)
    return [one.to_dict() for one in miner.extend(*ended) + miner.advance_to(1000 * time.time())]


def _is_among(snapshot, right):
    """A key remembers episodes under the settings of its earlier steps, which no one variant has had."""
    ours, theirs = comparable(snapshot), list(map(comparable, right))
    kinds = {row["kind"] for one in (ours, *theirs) for row in one["findings"]["patterns"]}
    apart = dict.fromkeys(["findings", "changes"] if len(theirs) > 1 and "episode" in kinds else [])
    return ours | apart in [one | apart for one in theirs]


def _differences(snapshot, right):
    ours = comparable(snapshot)
    theirs = comparable(next((one for one in right if one["settings"] == ours["settings"]), right[0]))
    return "".join(f"\n{name}: {ours[name]}\nnot {theirs[name]}" for name in ours if ours[name] != theirs[name])


def assert_published(published, key, ended, variants):
    """Each step's snapshot is there once and in order, and each is right under one of the variants of the settings."""
    names = list(map(_name, published))
    assert names == sorted(set(names)), key
    assert names[-1][1] == len(ended.sessions), f"{key} has {names[-1][1]} sessions, not {len(ended.sessions)}"
    steps = [snapshot for snapshot in published if snapshot["trigger"] == "step"]
    expected = [_steps(key, ended, settings) for settings in variants]
    assert [one["window"] for one in steps] == [one["window"] for one in expected[0]], key
    for snapshot, *right in zip(steps, *expected, strict=True):
        place = f"{key} at {_name(snapshot)}"
        assert _is_among(snapshot, right), place + _differences(snapshot, right)
    miners, fed = [Miner(key=key, **settings) for settings in variants], 0
    for snapshot in (one for one in published if one["trigger"] == "timer" and "until_ts" not in one["window"]):
        for miner in miners:
            miner.extend(*(column[fed : snapshot["window"]["total"]] for column in ended))
        fed, right = snapshot["window"]["total"], (miner.snapshot("timer").to_dict() for miner in miners)
        assert _is_among(snapshot, right), f"{key} at {fed}, by its timer"


class Chaos:
    def __init__(self, bootstrap, seed, cluster=None, bug="", window=COUNTED):
        self._variants = [window | variant for variant in VARIANTS]
        self._bootstrap, self._seed, self._cluster, self._bug = bootstrap, seed, cluster, bug
        self._rng, self._orders, self.struck = random.Random(seed), {}, Counter()
        self._variant, self._changed_settings = 0, False

    def run(self, faults):
        """Raises AssertionError unless the committed output is that of a run without faults."""
        settings = {"session_gap": "5m", "snapshot_interval": "1s", "partitions": 4, "segments": "device"}
        settings["kafka"] = [*QUICK, "max.partition.fetch.bytes=4000", "queued.min.messages=100"]
        with ExitStack() as stack:
            self._folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            app = self._app = stack.enter_context(App(self._bootstrap, INPUT_PARTITIONS, **settings))
            stack.enter_context(self._diagnosed())
            app.create(app.topic("state"), 4, COMPACTING)
            app.producer = Producer(app.config | {"enable.idempotence": True, "batch.num.messages": 40})
            self._inputs, self._records, self._expected, self.strays = [], {}, {}, 0
            self._add_input(app.input, KEYS, 300 * (len(faults) + 6))
            (self._folder / "slowly").touch()
            self._start(), self._start()
            app.await_totals(dict.fromkeys(KEYS, 1), 300)
            for fault in faults:
                self._strike(fault)
                self.struck[fault] += 1
                app.check_workers()
                if self._rng.random() < 0.3:
                    self._await_work()
            (self._folder / "slowly").unlink()
            self._verify()

    @contextmanager
    def _diagnosed(self):
        try:
            yield
        except AssertionError as error:
            error.add_note(f"after {self.struck.total()} faults")
            for worker in self._running():
                worker.process.send_signal(signal.SIGUSR1)  # logs its stacks
            with suppress(Exception):
                for answer in self._app.admin.describe_consumer_groups(list(map(self._app.topic, STAGES))).values():
                    group = answer.result(10)
                    error.add_note(f"{group.group_id}: {group.state} {[one.member_id for one in group.members]}")
                for worker in self._running():
                    error.add_note("\n".join(re.findall(_TELLING_METRICS, worker.metrics_text())))
            raise

    def _await_work(self):
        """So that not every fault falls into the recovery from the last."""
        app = self._app
        before = app.committed("mine", app.topic("shuffle"))

        def moved():
            time.sleep(0.3)
            app.check_workers()
            return all(map(gt, app.committed("mine", app.topic("shuffle")), before, strict=False))

        eventually(moved, "all tasks to go on", 180)

    def _add_input(self, topic, keys, sessions):
        ended, strays = load_backlog(self._app, topic, keys, sessions, self._rng)
        self._inputs.append(topic)
        self._records[topic] = sum(len(items) for own in ended.values() for items in own.sessions)
        self._expected, self.strays = self._expected | ended, self.strays + strays

    def _verify(self):
        app, totals = self._app, {key: len(ended.sessions) for key, ended in self._expected.items()}
        with suppress(AssertionError) if self._bug else nullcontext():  # a broken worker may never get there
            eventually(lambda: time.sleep(1) or app.check_workers() or self._is_read(app.input), "the backlog", 600)
            app.await_totals(totals, 15 if self._bug else 300)
        if timed := self._variants[0]["window"] == TIMED["window"]:
            eventually(lambda: not any(own[-1]["window"]["sessions"] for own in app.snapshots().values()), "a drain")
        published = app.snapshots()
        assert published.keys() == totals.keys()
        for key, ended in self._expected.items():
            if timed and key not in KEYS:  # time doesn't go back for a topic that is added, so only the count is fixed
                assert published[key][-1]["window"]["total"] == totals[key]
            else:
                assert_published(published[key], key, ended, self._variants[: 1 + self._changed_settings])
        assert not app.read("dead-letters")
        heads = [record for record in app.read("state") if record.key() == b"head"]
        self.compacted = min(record.offset() for record in heads) > 50
        self.sessions, self.snapshots = sum(totals.values()), sum(map(len, published.values()))

    def _start(self, order=None):
        file = self._folder / f"order-{len(self._app.workers)}"
        if order:
            file.write_text(order)
        env = {"FAULT_FILE": str(file), "BUG": self._bug, "RECORDS_AHEAD": "1000"}
        arguments = self._app.arguments(input=self._inputs, **self._variants[self._variant])
        self._app.workers.append(worker := ForkedWorker(arguments, env=env))
        self._orders[worker] = file
        return worker

    def _running(self):
        return [worker for worker in self._app.workers if worker.expected_to_run]

    def _order(self, order):
        """Give it to a worker that is at work in that stage, and wait until it has struck."""
        stage = order.split()[1]

        def struck():
            self._app.check_workers()
            worker = self._rng.choice(self._running())
            if not worker.metric("partitions", stage=stage):
                return None
            file, deadline = self._orders[worker], time.monotonic() + 10
            (self._folder / "draft").write_text(order)
            (self._folder / "draft").rename(file)
            while file.exists() and time.monotonic() < deadline:
                time.sleep(0.02)
            try:
                return file.unlink()
            except FileNotFoundError:
                return worker

        return eventually(struck, order, 180)

    def _strike(self, fault):
        rng, running = self._rng, self._running()
        stage, step = rng.choice(STAGES), rng.choice(STEPS[:-1])
        time.sleep(rng.random())
        if fault.startswith("kill"):
            (rng.choice(running) if fault == "kill" else self._order(fault)).kill()
            self._start()
        elif fault.startswith("zombie"):
            if fault == "zombie":
                (worker := rng.choice(running)).process.send_signal(signal.SIGSTOP)
            else:  # it stops itself; were it stopped just before that, it would stop again once woken
                worker = self._order(f"stop {stage} {step}")
            time.sleep(SESSION_TIMEOUT + rng.uniform(0.3, 3))
            worker.process.send_signal(signal.SIGCONT)
        elif fault == "timeout":
            eventually(lambda: self._times_out(stage), "an abort", 300)
        elif fault == "scale":
            for size in (1, 4, 2):
                while len(self._running()) > size:
                    rng.choice(self._running()).await_ready().stop()
                while len(self._running()) < size:
                    self._start().await_log("gained" if size < 4 else "metrics at")
        elif fault == "rebalance in a restore":
            slow = self._start("stall mine keep_latest 2")
            rng.choice(running).await_ready().stop()
            eventually(lambda: not self._orders[slow].exists(), "a restore")
            self._start().await_log("metrics at")
            rng.choice(self._running()[:-2]).kill()
        elif fault == "rolling change of settings":
            self._variant, self._changed_settings = 1 - self._variant, True
            self._roll()
        elif fault == "rolling change of topics":
            self._change_topics()
            self._roll()
        else:
            self._lose_broker(rng.choice(self._cluster.nodes))

    def _times_out(self, stage):
        """Not always: a transaction that has written nothing yet has no timeout."""
        before = {worker: worker.metric("aborts_total", stage=stage) for worker in self._running()}
        worker = self._order(f"stall {stage} {self._rng.choice(STEPS[1:-1])} {TRANSACTION_TIMEOUT + 1.5}")
        time.sleep(TRANSACTION_TIMEOUT + 1.5)
        with suppress(AssertionError):
            return eventually(lambda: worker.metric("aborts_total", stage=stage) > before[worker], seconds=10)

    def _change_topics(self):
        """A new topic is as old as the first, and has a key of its own, whose order doesn't depend on when it came."""
        app = self._app
        read = [topic for topic in self._inputs[1:] if self._is_read(topic)]
        self._inputs = [topic for topic in self._inputs if topic not in read]
        if not read or self._rng.random() < 0.5:
            app.create(topic := app.topic(f"more-{len(self._expected)}"), 2, {"retention.ms": "-1"})
            self._add_input(topic, [topic], 300)

    def _is_read(self, topic):
        return sum(self._app.committed("route", topic)) == self._records[topic]

    def _roll(self):
        for worker in self._running():
            worker.await_ready().stop()
            self._start().await_ready()
            time.sleep(self._rng.random())

    def _lose_broker(self, node):
        """Of several nodes, each leads some partitions; a single one is a restart."""
        for worker in self._running():
            worker.await_log("metrics at")  # one that never reached Kafka takes the address for wrong, and exits
        self._cluster.kill(node)
        time.sleep(self._rng.uniform(4, 7))  # until the controller has fenced it
        self._cluster.start(node)
        eventually(self._app.in_sync, "the replicas to catch up")


def main():
    parser = argparse.ArgumentParser(prog="make chaos")
    parser.add_argument("--faults", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    rng, struck = random.Random(arguments.seed), Counter()
    windows = cycle(rng.sample([COUNTED, TIMED], 2))
    for nodes, broker_fault, count in (
        (1, "broker restart", arguments.faults * 3 // 4),
        (3, "leader loss", -(-arguments.faults // 4)),
    ):
        deck = [*WORKER_FAULTS, *[broker_fault] * nodes]
        faults = [fault for _ in range(count) for fault in rng.sample(deck, len(deck))][:count]
        with JarCluster(nodes, controller_apart=nodes == 1) as cluster:
            for start in range(0, count, 50):
                chaos = Chaos(cluster.bootstrap, rng.randrange(1 << 32), cluster, window=next(windows))
                chaos.run(faults[start : start + 50])
                struck += chaos.struck
                right = f"{chaos.sessions:,} sessions and {chaos.snapshots:,} snapshots right"
                print(f"{struck.total()} faults; {right}, with {chaos.strays:,} stray timestamps", flush=True)
    print("\n".join(f"{count:4} {fault}" for fault, count in struck.most_common()))


if __name__ == "__main__":
    main()
