"""What the timer snapshots of many quiet keys put on the wire."""

import json
import time
from itertools import cycle, islice
from pathlib import Path
from typing import Any

from confluent_kafka import Consumer, TopicPartition

from benchmarks.data import Data
from benchmarks.report import table
from benchmarks.restores import peak_of
from clickmine.ingest.shop import shop_sessions
from tests.broker.app import App, eventually
from tests.broker.broker import broker

_KEYS, _EACH, _ROUNDS, _INTERVAL = 50, 2000, 32, 3


def _output(app: App) -> tuple[int, int, int]:
    """Its snapshots, their bytes, and the bytes that a consumer receives for them."""
    topic, received = app.topic("patterns"), []
    sizes = [len(record.value()) for record in app.read("patterns")]
    counting = {"stats_cb": lambda text: received.append(json.loads(text)["rx_bytes"]), "statistics.interval.ms": 100}
    consumer, unread = Consumer(app.config | counting | {"group.id": "bytes"}), len(sizes)
    consumer.assign([TopicPartition(topic, partition, 0) for partition in app.partitions(topic)])
    while unread > 0:
        unread -= len(consumer.consume(100, 0.1))
    received.clear()
    eventually(lambda: consumer.poll(0.1) or len(received) > 1)
    consumer.close()
    return len(sizes), sum(sizes), received[-1]


def trickle(bootstrap: str, **start: Any) -> list[Any]:
    """Each key gets one more session in each interval, until all of them are published."""
    sessions, keys = cycle(shop_sessions(20_000)), list(map(str, range(_KEYS)))
    with App(bootstrap, 1, partitions=2, kafka=[], step=_EACH, snapshot_interval=f"{_INTERVAL}s") as app:
        for key in keys:
            app.send_sessions(islice(sessions, _EACH), key)
        app.start(**start)
        app.await_totals(dict.fromkeys(keys, _EACH), 900)
        before = _output(app)
        for _ in range(_ROUNDS):
            for key in keys:
                app.produce({"items": next(sessions)}, key)
            app.flush()
            time.sleep(_INTERVAL)
        time.sleep(_ROUNDS * _INTERVAL)
        app.await_totals(dict.fromkeys(keys, _EACH + _ROUNDS))
        snapshots, plain, wire = (after - earlier for after, earlier in zip(_output(app), before, strict=True))
        return [_KEYS * _ROUNDS, snapshots, plain / 1e6, wire / 1e6, peak_of(app, "show")]


def on_the_wire(_data: Data, _charts: Path) -> None:
    with broker() as bootstrap:
        columns = ["new sessions", "timer snapshots", "MB of JSON", "MB on the wire", "`show`, MB"]
        table("Quiet keys", columns, [trickle(bootstrap)])
