"""Feeding the live page from an app's snapshots, through a missing topic, a reset and a broker's absence."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple, NoReturn

import msgspec
from confluent_kafka import KafkaError, KafkaException, TopicCollection

from clickmine.kafka.cluster import BrokerAway, Cluster, failure, is_denied
from clickmine.kafka.lookup import Lookup, key_of
from clickmine.kafka.settings import AppSettings
from clickmine.model.errors import ClickmineError, did_you_mean
from clickmine.report.gallery import Gallery
from clickmine.report.server import Feed, Status
from clickmine.telemetry.logs import warn_rarely
from clickmine.telemetry.metrics import STAGES

_CHECK_SECONDS, _TIMEOUT, _LAPSE_SECONDS = 1, 3, 5
_LIVE = Status(
    "live",
    "Live",
    "A worker runs, but has published nothing yet. A session counts once it has ended, which is 30 minutes after its "
    "last click unless --session-gap is set. If nothing comes, check the worker's --input and its log.",
)
_NO_WORKER = Status("down", "No worker", "No worker of this app is running. Start one with clickmine run.")
_UNSEEN = Status("unsure", "Connected", "Kafka won't say whether a worker runs. Grant Read on the app's groups.")


class _Topic(NamedTuple):
    """A topic that is deleted and made again has another id."""

    id: str
    partitions: int


class Viewer:
    def __init__(self, cluster: Cluster, app: AppSettings, on_change: Callable[[Status], None]) -> None:
        self._cluster, self._app, self._topic, self._on_change = cluster, app, app.topic("patterns"), on_change
        self._away = Status(
            "down",
            "Kafka is away",
            f"Kafka at {cluster.settings.bootstrap} doesn't answer. The page goes on by itself once it does.",
        )
        self.feed = Feed(f"{self._topic} on {cluster.settings.bootstrap}", Status("unsure", "Connecting", ""))
        self._followed: _Topic | None = None
        self._fault: Status | None = None  # of the last spell of reading
        self._news: Iterator[list[Any]] | None = None

    def run(self) -> NoReturn:
        """Raises ClickmineError if the topic may not be read."""
        while True:
            try:
                status = self._check()
            except KafkaException as error:
                if is_denied(error.args[0]):
                    raise failure(f"read {self._topic}", error.args[0]) from None
                status = self._away
            except BrokerAway:
                status = self._away
            except ClickmineError as error:
                status = _unreadable(error)
            if status != self.feed.status:
                self._on_change(status)
            self.feed.vouch(status, _LAPSE_SECONDS, self._away)
            self._read_until(time.monotonic() + _CHECK_SECONDS)

    def _check(self) -> Status:
        if self.feed.status is self._away:  # an admin client keeps asking a group's coordinator over its dead link
            self._cluster = Cluster(self._cluster.settings)
        self._cluster.admin.poll(0)
        if (topic := self._described()) != self._followed:
            self._stop_following()
            self.feed.start_anew(Gallery())
            if topic:
                self._follow(topic)
        if topic:
            return self._fault or self._workers()
        others = self._cluster.admin.list_topics(timeout=_TIMEOUT).topics
        similar = [name for name in others if name.endswith("-patterns") and name != self._topic]
        return Status(
            "down",
            "Waiting",
            f"There is no topic {self._topic} yet. A worker makes it, so start one with clickmine run, or check "
            f"--app-id{did_you_mean(self._topic, similar) or '.'}",
        )

    def _described(self) -> _Topic | None:
        asked = self._cluster.admin.describe_topics(TopicCollection([self._topic]), request_timeout=_TIMEOUT)
        try:
            topic = asked[self._topic].result()
        except KafkaException as error:
            if error.args[0].code() == KafkaError.UNKNOWN_TOPIC_OR_PART:
                return None
            raise
        if not all(partition.leader for partition in topic.partitions):
            raise KafkaException(KafkaError(KafkaError.LEADER_NOT_AVAILABLE))
        return _Topic(str(topic.topic_id), len(topic.partitions))

    def _workers(self) -> Status:
        """A worker that dies stays in its groups until its session times out."""
        groups = list(map(self._app.group, STAGES))
        try:
            asked = self._cluster.admin.describe_consumer_groups(groups, request_timeout=_TIMEOUT)
            return _LIVE if all(answer.result().members for answer in asked.values()) else _NO_WORKER
        except KafkaException as error:
            if is_denied(error.args[0]):
                return _UNSEEN
            if error.args[0].code() == KafkaError.GROUP_ID_NOT_FOUND:
                return _NO_WORKER
            raise

    def _follow(self, topic: _Topic) -> None:
        lookup = Lookup.of_snapshots(self._cluster, self._app)
        threading.Thread(target=_read_history, args=(lookup, self.feed.gallery), daemon=True).start()
        self._followed, self._news = topic, lookup.follow()

    def _stop_following(self) -> None:
        self._followed = self._news = None  # which closes its reader

    def _read_until(self, deadline: float) -> None:
        try:
            while self._news and time.monotonic() < deadline:
                _keep(next(self._news), self.feed.gallery)
            self._fault = None
        except ClickmineError as error:
            self._fault = _unreadable(error)
            self._stop_following()
        time.sleep(max(0, deadline - time.monotonic()))


def _unreadable(error: ClickmineError) -> Status:
    return Status("down", "Not reading", f"The page will try again: {error}")


def _keep(records: Iterable[Any], gallery: Gallery) -> None:
    for record in records:
        try:
            gallery.add(key_of(record), (record.offset(),), record.value())
        except msgspec.DecodeError:
            warn_rarely("no snapshot", f"{record.topic()}[{record.partition()}]@{record.offset()} is no snapshot")


def _read_history(lookup: Lookup, gallery: Gallery) -> None:
    try:
        for records in lookup.rounds():
            _keep(records, gallery)
    except ClickmineError as error:
        warn_rarely("history", f"some history is missing: {error}")
