"""clickmine generate"""

import math
import threading
import time
import uuid
from typing import Annotated

import typer

from clickmine.cli.replay import Topic
from clickmine.cli.terminal import tell
from clickmine.ingest.shop import StoriedShop, Visit
from clickmine.kafka.settings import ClusterSettings
lazy from clickmine.kafka import topics
lazy from clickmine.kafka.cluster import Cluster
lazy from clickmine.kafka.sender import Sender

KEY = "shop"
_BEAT_SECONDS = 0.1


def send_clicks(
    sender: Sender, rate: float, seconds: float, outage: tuple[float, float], stop: threading.Event
) -> None:
    shop, began, beats = StoriedShop(), time.monotonic(), 0
    run, visitors, visits = uuid.uuid4().hex[:6], 0, dict[str, Visit]()
    while (elapsed := beats * _BEAT_SECONDS) < seconds and not stop.wait(began + elapsed - time.monotonic()):
        beats += 1
        shop.checkout_works = not outage[0] <= elapsed < outage[1]
        arriving, visitors = visitors, int(rate * beats * _BEAT_SECONDS)
        visits |= {f"{run}-{number}": shop.visit() for number in range(arriving, visitors)}
        now = time.time_ns() // 1_000_000
        clicks = [{"session": name, "item": one.items.pop(0), "ts": now} | one.segments for name, one in visits.items()]
        sender.send((KEY, click) for click in clicks)
        visits = {name: one for name, one in visits.items() if one.items}
    sender.flush()


def generate(
    topic: Topic,
    connection: ClusterSettings,
    rate: Annotated[float, typer.Option(min=0, help="New sessions a second.")] = 200,
    seconds: Annotated[float, typer.Option(min=0, help="How long to go on.", show_default="for ever")] = math.inf,
    outage_at: Annotated[
        float, typer.Option(help="Second at which the checkout breaks.", show_default="never")
    ] = math.inf,
    outage_for: Annotated[float, typer.Option(help="Seconds until it works again.")] = 600,
) -> None:
    """Send a generated shop's clicks to a topic."""
    topics.ensure_input(Cluster(connection), topic)
    sender = Sender(connection, topic)
    send_clicks(sender, rate, seconds, (outage_at, outage_at + outage_for), threading.Event())
    tell(f"Sent {sender.sent:,} clicks to {topic}.")
