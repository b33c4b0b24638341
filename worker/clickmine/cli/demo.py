"""clickmine demo"""

import logging
import math
import threading
import webbrowser
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import Annotated

import typer
from rich.console import Group
from rich.text import Text
lazy from confluent_kafka import Producer
lazy from rich.live import Live

from clickmine.analysis.sections import read_snapshot
from clickmine.analysis.watched import Watched
from clickmine.cli.generate import send_clicks
from clickmine.cli.terminal import drawn, out
from clickmine.ingest.records.decoder import Decoder
from clickmine.ingest.settings import InputSettings
from clickmine.ingest.shop import SEGMENTS
from clickmine.kafka.settings import AppSettings, ClusterSettings, WorkerSettings
from clickmine.model.errors import ClickmineError
from clickmine.model.mining_settings import MiningSettings
from clickmine.model.snapshot.snapshot import Snapshot
from clickmine.model.text import percent
from clickmine.pipeline.settings import Plan
from clickmine.pipeline.warm_up import warm_up
from clickmine.report.gallery import Gallery
from clickmine.telemetry.logs import start_logging
lazy from clickmine.kafka.cluster import Cluster
lazy from clickmine.kafka.reader import Reader
lazy from clickmine.kafka.sender import Sender
lazy from clickmine.kafka.topics import LEAST_RECORD_LIMIT, ROLES, Layout
lazy from clickmine.kafka.worker import Worker
lazy from clickmine.report.server import Feed, Status, page_server
lazy from clickmine.telemetry.server import serving

_TOPIC, _APP = "clicks", AppSettings.of(app_id="demo")
_PLAN = Plan(
    MiningSettings.of(window=6000, step=1000, goals=["paid"], watch=["cart !checkout"]),
    InputSettings.of(session_gap="500ms", segments=list(SEGMENTS)),
)
_SESSIONS_A_SECOND = 1000


def _snapshots(seconds: float) -> Iterator[bytes]:
    """Run librdkafka's embedded broker, a worker and the shop, whose checkout breaks halfway."""
    host = Producer({"test.mock.num.brokers": 1, "log_level": 0})
    broker = next(iter(host.list_topics(timeout=10).brokers.values()))
    connection = ClusterSettings.of(bootstrap=f"{broker.host}:{broker.port}")
    # This broker makes a topic when it is first named, and has no other way to make or trim one.
    for topic in (_TOPIC, *map(_APP.topic, ROLES)):
        partitions = len(host.list_topics(topic, timeout=10).topics[topic].partitions)
    cluster, layout = Cluster(connection), Layout(partitions, dict.fromkeys(ROLES, LEAST_RECORD_LIMIT))
    settings = WorkerSettings.of(input=[_TOPIC], metrics_port=0)
    worker = Worker(cluster, _APP, settings, _PLAN, layout, Decoder(_PLAN.input))
    with ThreadPoolExecutor() as threads, closing(Reader(cluster, "demo-viewer")) as reader:
        try:
            mining = threads.submit(worker.run, trim=False)
            for source in cluster.sources(_APP.topic("patterns")):
                reader.follow(source, 0)
            outage = (seconds * 0.6, math.inf)
            shop = threads.submit(
                send_clicks, Sender(connection, _TOPIC), _SESSIONS_A_SECOND, seconds, outage, worker.stop
            )
            while not (shop.done() or mining.done()):
                yield from (message.value() for message in reader.read(10, 0.1).messages)
        finally:
            worker.stop.set()
        mining.result()
        shop.result()


def _abandonment(snapshot: Snapshot) -> str:
    (row,) = snapshot.section(Watched).patterns
    return f"cart !checkout: {row.count:,} of {row.base_count:,} carts abandoned ({percent(row.confidence)})"


def _watch(seconds: float, gallery: Gallery) -> None:
    last = None
    with Live(console=out, auto_refresh=False) as live:
        for text in _snapshots(seconds):
            last = read_snapshot(text)
            gallery.add(last.key, (last.total,), text)
            live.console.print(f"{last.total:>7,} sessions  {_abandonment(last)}")
            shown = [table for section in last.sections if section.leads for table in section.tables(5, last)]
            live.update(Group(Text(), Text(last.caption(), "bold"), *map(drawn, shown), Text()), refresh=True)
    if not last:
        raise ClickmineError("the demo ended before its first snapshot; try more --seconds")


def demo(
    seconds: Annotated[float, typer.Option(min=5, help="How long the shop is open.")] = 12,
    view: Annotated[bool, typer.Option("--view", help="Also open the live page, and keep it until Ctrl-C.")] = False,
) -> None:
    """Watch the real worker mine a generated shop, on an embedded broker."""
    start_logging(logging.ERROR)
    warm_up(_PLAN.mining)
    out.print("A generated shop sends clicks to an embedded broker, and a worker mines them.")
    out.print("Part of the way through, the shop's checkout breaks.\n")
    feed = Feed("The demo shop", Status("live", "Live", "The shop is open, and its first sessions are on their way."))
    if not view:
        _watch(seconds, feed.gallery)
        return out.print("Next, try `clickmine demo --view`, or your own data: clickmine mine FILE")
    with serving(page_server(feed, None)) as port:
        out.print(f"The page is at {(address := f'http://127.0.0.1:{port}/')}")
        threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
        _watch(seconds, feed.gallery)
        feed.status = Status("ended", "Ended", "The shop has closed, and this is its last snapshot.")
        out.print(f"The shop has closed. The page stays at {address} until you press Ctrl-C.")
        threading.Event().wait()
