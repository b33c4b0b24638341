"""Putting clicks and sessions on an input topic, as default records."""

from collections.abc import Iterator
from typing import Any

import msgspec
from confluent_kafka import KafkaError, Producer

from clickmine.ingest.mapper import PAUSES
from clickmine.kafka.cluster import client, explained, failure
from clickmine.kafka.settings import ClusterSettings
from clickmine.model.sessions import NO_PAUSE, NO_TIME, OWN_LABEL, Clicks, Labels, Sessions

Record = tuple[str, dict[str, Any]]  # its key and its value
OWN_FIELDS = {"session", "item", "items", "ts", PAUSES}


def _timed(value: dict[str, Any], moment: int) -> dict[str, Any]:
    if moment != NO_TIME:
        value["ts"] = moment / 1000 if moment % 1000 else moment // 1000
    return value


def _with_segments(records: Iterator[Record], labels: Labels) -> Iterator[Record]:
    columns = [(name, one.values().tolist()) for name, one in labels.items() if not name.startswith(OWN_LABEL)]
    for row, (key, value) in enumerate(records):
        for name, values in columns:
            if values[row]:
                value[name] = values[row]
        yield key, value


def _whole_sessions(sessions: Sessions) -> Iterator[Record]:
    pauses = [] if sessions.pauses is None else sessions.pauses.tolist()
    columns = sessions.keys.values(), sessions.as_lists(), sessions.times.tolist(), sessions.starts.tolist()
    for key, items, moment, start in zip(*columns, strict=True):
        own = pauses[start : start + len(items)]
        yield key, _timed({"items": items, PAUSES: own} if own and NO_PAUSE not in own else {"items": items}, moment)


def _single_clicks(clicks: Clicks) -> Iterator[Record]:
    columns = clicks.keys.values(), clicks.sessions.values(), clicks.items.values(), clicks.times.tolist()
    for key, session, item, moment in zip(*columns, strict=True):
        yield key, _timed({"session": session, "item": item}, moment)


def session_records(sessions: Sessions) -> Iterator[Record]:
    return _with_segments(_whole_sessions(sessions), sessions.segments)


def click_records(clicks: Clicks) -> Iterator[Record]:
    return _with_segments(_single_clicks(clicks), clicks.labels)


class Sender:
    """Keeps each key's records in order. Raises ClickmineError for one that was not delivered."""

    def __init__(self, settings: ClusterSettings, topic: str) -> None:
        self.sent, self._topic = 0, topic
        self._errors: list[KafkaError] = []
        reports = {"delivery.report.only.error": True, "on_delivery": lambda error, _: self._errors.append(error)}
        self._producer = client(Producer, settings.client({"linger.ms": 20, "message.timeout.ms": 60_000}) | reports)

    def send(self, records: Iterator[Record]) -> None:
        produce, encode, topic = self._producer.produce, msgspec.json.encode, self._topic
        with explained(f"write to {topic}"):
            for key, value in records:
                try:
                    produce(topic, encode(value), key)
                except BufferError:
                    self.flush()
                    produce(topic, encode(value), key)
                self.sent += 1
        self._producer.poll(0)
        self._check()

    def send_to(self, partition: int, value: bytes) -> None:
        with explained(f"write to {self._topic}"):
            self._producer.produce(self._topic, value, partition=partition)

    def flush(self) -> None:
        while self._producer.flush(0.5):
            self._check()
        self._check()

    def _check(self) -> None:
        if self._errors:
            raise failure(f"write to {self._topic}", self._errors[0])
