"""The worker on real Kafka: beside its peers, under other settings, and how soon it answers."""

import gzip
import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from confluent_kafka import TopicPartition

from benchmarks import shop_events
from benchmarks.clicks import PARTITIONS, SEGMENTS, Day, segmented_record
from benchmarks.data import Data
from benchmarks.peers import QUIX_PYTHON
from benchmarks.rates import DEFAULTS, FLINK, Rate, bare_rate, cpu_seconds, flink_rate, in_turns, quix_rate, worker_rate
from benchmarks.report import table
from tests.broker.app import App
from tests.broker.broker import broker

_COLUMNS = ["what", "clicks a CPU-second", "clicks a second", "ratio, by CPU time"]


def _share(rate: Rate, other: Rate) -> str:
    return f"{rate.a_cpu_second / other.a_cpu_second:.0%}"


def _beside_peers(bootstrap: str, day: Day) -> Iterator[list[Any]]:
    with App(bootstrap, PARTITIONS) as app:
        size = day.load(app)
        bare, ours, flink = in_turns(
            partial(bare_rate, app, day.click_count), partial(worker_rate, app, day), partial(flink_rate, app, day)
        )
        yield [f"bare `consume()` and `orjson.loads`, {size:.0f} bytes a click", *bare, ""]
        yield ["clickmine, default settings", *ours, f"{_share(ours, bare)} of bare"]
        others = {f"Flink {FLINK}": flink}
        if shutil.which(QUIX_PYTHON):
            others["Quix Streams"] = quix_rate(app, day.click_count)
        for name, peer in others.items():
            times = ours.a_cpu_second / peer.a_cpu_second
            yield [f"{name}, exactly-once sessions only", *peer, f"clickmine is {times:.1f} times as fast"]


def _on_shop_events(bootstrap: str, data: Data) -> Iterator[list[Any]]:
    with App(bootstrap, PARTITIONS) as app:
        events = shop_events.ShopEvents.loaded(app, data)
        bare, ours = in_turns(partial(bare_rate, app, events.count), partial(events.worker_rate, app))
        yield [f"bare `consume()` and `orjson.loads`, {events.mean_bytes:.0f} bytes an event", *bare, ""]
        yield ["clickmine, `--format ga4` with three segments and a goal", *ours, f"{_share(ours, bare)} of bare"]


def end_to_end(data: Data, _: Path) -> None:
    with broker() as bootstrap:
        rows = _beside_peers(bootstrap, Day.of(data.sessions("msnbc")))
        table(f"End to end, {data.label('msnbc')}", _COLUMNS, rows)
        title = "End to end, GA4 events" + ", generated" * (not data.file(shop_events.FILE))
        table(title, _COLUMNS, _on_shop_events(bootstrap, data))


def _under_settings(bootstrap: str, sessions: list[list[str]]) -> Iterator[list[Any]]:
    one, many, small = Day.of(sessions), Day.of(sessions, 1000), {"window": 1000, "step": 100}
    with App(bootstrap, PARTITIONS) as app:
        one.load(app, segmented_record)
        run = partial(worker_rate, app, one)
        usual, unexplained, segmented = in_turns(
            run, partial(run, findings=False, changes=False), partial(run, {"segments": [*SEGMENTS]})
        )
        yield ["default settings", *usual, ""]
        yield ["without findings and changes", *unexplained, f"{_share(unexplained, usual)} of that"]
        yield ["with three segments", *segmented, f"{_share(segmented, usual)} of that"]
        yield ["window 1,000 and step 100, one key", *(single := run(**small)), ""]
    with App(bootstrap, PARTITIONS) as app:
        many.load(app, segmented_record)
        spread = worker_rate(app, many, **small)
        yield ["the same over 1,000 keys by Zipf's law", *spread, f"{_share(spread, single)} of one key"]


def other_settings(data: Data, _: Path) -> None:
    with broker() as bootstrap:
        table(f"Other settings, {data.label('msnbc')}", _COLUMNS, _under_settings(bootstrap, data.sessions("msnbc")))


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


def latency(data: Data, _: Path) -> None:
    with broker() as bootstrap:
        table("Latency, idling and files", ["what", "measured"], _other_figures(bootstrap, data))
