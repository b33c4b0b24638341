"""Seeded faults against several workers, while they read clicks with fixed timestamps. `make chaos` runs this."""

import argparse
import os
import random
import re
import signal
import tempfile
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

from confluent_kafka import Producer

from clickmine.ingest.shop import shop_sessions
from tests.broker.app import QUICK, App, eventually
from tests.broker.expected import assert_steps
from tests.broker.faulty import STEPS
from tests.broker.jars import JarCluster

MINING = {"window": 300, "step": 50, "max_patterns": 40, "watch": ["cart !checkout"]}
KEYS, INPUT_PARTITIONS = ("eu", "us", "asia", "größe", "africa"), 3
SESSION_TIMEOUT, TRANSACTION_TIMEOUT = 3, 4
COMPACTING = {"cleanup.policy": "compact", "segment.ms": "500", "min.cleanable.dirty.ratio": "0.001"}
_TELLING_METRICS = r"(?m)^clickmine_(?:lag|partitions|open|waiting|watermark|restore).*"
AT_A_STEP = [f"kill {stage} {step}" for stage in ("route", "mine") for step in STEPS]
WORKER_FAULTS = [*AT_A_STEP, "kill", "zombie", "zombie in a commit", "timeout", "scale", "rebalance in a restore"]


def load_backlog(app, count, rng):
    """Returns each key's sessions in the order in which they end."""
    start, clicks, sessions = int(time.time() - 30 * 86_400) * 1000, [], []
    for number, items in enumerate(shop_sessions(count, rng.randrange(1 << 32))):
        moment, key = start + 2000 * number, rng.choice(KEYS)
        for item in items:
            moment += rng.randrange(1, 100) * 1000
            clicks.append((moment, key, {"session": f"s{number}", "item": item, "ts": moment}))
        sessions.append((moment, f"s{number}", key, items))
    for moment, key, value in sorted(clicks, key=lambda click: click[0]):
        app.produce(value, key, partition=rng.randrange(INPUT_PARTITIONS), timestamp=moment)
    app.flush()
    return {key: [items for _, _, own, items in sorted(sessions) if own == key] for key in KEYS}


class Chaos:
    def __init__(self, bootstrap, seed, cluster=None, bug=""):
        self._bootstrap, self._seed, self._cluster, self._bug = bootstrap, seed, cluster, bug
        self._rng, self._orders, self.struck = random.Random(seed), {}, Counter()

    def run(self, faults):
        """Raises AssertionError unless the committed output is that of a run without faults."""
        settings = MINING | {"session_gap": "5m", "snapshot_interval": "1s", "partitions": 4}
        settings["kafka"] = [*QUICK, "max.partition.fetch.bytes=4000", "queued.min.messages=100"]
        with ExitStack() as stack:
            self._folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            app = self._app = stack.enter_context(App(self._bootstrap, INPUT_PARTITIONS, **settings))
            app.create(app.topic("state"), 4, COMPACTING)
            app.producer = Producer(app.config | {"enable.idempotence": True, "batch.num.messages": 40})
            expected = load_backlog(app, 1500 * (len(faults) + 3), self._rng)
            (self._folder / "slowly").touch()
            self._start(), self._start()
            app.await_totals(dict.fromkeys(KEYS, 1))
            for fault in faults:
                self._strike(fault)
                self.struck[fault] += 1
                app.check_workers()
            (self._folder / "slowly").unlink()
            self._verify(expected)

    def _verify(self, expected):
        app = self._app
        try:
            app.await_totals({key: len(sessions) for key, sessions in expected.items()}, 15 if self._bug else 90)
        except AssertionError as error:
            if not self._bug:  # a broken worker may never get there
                for worker in self._running():
                    error.add_note("\n".join(re.findall(_TELLING_METRICS, worker.metrics_text())))
                raise
        published = app.snapshots()
        for key, sessions in expected.items():
            assert_steps(published[key], key, sessions, **MINING)
        assert all(published[key][-1]["window"]["total"] == len(expected[key]) for key in KEYS)
        assert not app.read("dead-letters")
        heads = [record for record in app.read("state") if record.key() == b"head"]
        self.compacted = min(record.offset() for record in heads) > 50
        self.sessions, self.snapshots = sum(map(len, expected.values())), sum(map(len, published.values()))

    def _start(self, order=None):
        file = self._folder / f"order-{len(self._app.workers)}"
        if order:
            file.write_text(order)
        env = os.environ | {"FAULT_FILE": str(file), "BUG": self._bug, "RECORDS_AHEAD": "1000"}
        worker = self._app.start(("-m", "tests.broker.faulty"), env)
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
        stage, step = rng.choice(["route", "mine"]), rng.choice(STEPS[:-1])
        time.sleep(rng.random())
        if fault.startswith("kill"):
            (rng.choice(running) if fault == "kill" else self._order(fault)).kill()
            self._start()
        elif fault.startswith("zombie"):
            worker = rng.choice(running) if fault == "zombie" else self._order(f"stop {stage} {step}")
            worker.process.send_signal(signal.SIGSTOP)
            time.sleep(SESSION_TIMEOUT + rng.uniform(0.3, 3))
            worker.process.send_signal(signal.SIGCONT)
        elif fault == "timeout":
            worker = self._order(f"stall {stage} {rng.choice(STEPS[1:-1])} {TRANSACTION_TIMEOUT + 1.5}")
            before = worker.metric("aborts_total")
            eventually(lambda: worker.metric("aborts_total") > before, "an abort")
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
        else:
            self._lose_broker(rng.choice(self._cluster.nodes))

    def _lose_broker(self, node):
        """Of several nodes, each leads some partitions; a single one is a restart."""
        self._cluster.kill(node)
        time.sleep(self._rng.uniform(4, 7) if len(self._cluster.nodes) > 1 else 0)
        self._cluster.start(node)
        eventually(self._app.in_sync, "the replicas to catch up")


def main():
    parser = argparse.ArgumentParser(prog="make chaos")
    parser.add_argument("--faults", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    rng, struck = random.Random(arguments.seed), Counter()
    for nodes, broker_fault, count in (
        (1, "broker restart", arguments.faults * 3 // 4),
        (3, "leader loss", -(-arguments.faults // 4)),
    ):
        deck = [*WORKER_FAULTS, *[broker_fault] * nodes]
        faults = [fault for _ in range(count) for fault in rng.sample(deck, len(deck))][:count]
        with JarCluster(nodes) as cluster:
            for start in range(0, count, 50):
                chaos = Chaos(cluster.bootstrap, rng.randrange(1 << 32), cluster)
                chaos.run(faults[start : start + 50])
                struck += chaos.struck
                print(
                    f"{struck.total()} faults; {chaos.sessions:,} sessions and {chaos.snapshots:,} snapshots right",
                    flush=True,
                )
    print("\n".join(f"{count:4} {fault}" for fault, count in struck.most_common()))


if __name__ == "__main__":
    main()
