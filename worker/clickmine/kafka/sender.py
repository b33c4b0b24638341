"""Putting clicks and sessions on an input topic, as default records."""

from collections.abc import Iterator
from typing import Any

import msgspec
from confluent_kafka import KafkaError, Producer

from clickmine.kafka.cluster import client, explained, failure
from clickmine.kafka.settings import ClusterSettings
from clickmine.model.sessions import NO_TIME, Clicks, Sessions

Record = tuple[str, dict[str, Any]]  # its key and its value


def _timed(value: dict[str, Any], moment: int) -> dict[str, Any]:
    if moment != NO_TIME:
        value["ts"] = moment / 1000 if moment % 1000 else moment // 1000
    return value


def session_records(sessions: Sessions) -> Iterator[Record]:
    for key, items, moment in zip(sessions.keys.values(), sessions.as_lists(), sessions.times.tolist(), strict=True):
        yield key, _timed({"items": items}, moment)


def click_records(clicks: Clicks) -> Iterator[Record]:
    columns = clicks.keys.values(), clicks.sessions.values(), clicks.items.values(), clicks.times.tolist()
    for key, session, item, moment in zip(*columns, strict=True):
        yield key, _timed({"session": session, "item": item}, moment)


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

    def flush(self) -> None:
        while self._producer.flush(0.5):
            self._check()
        self._check()

    def _check(self) -> None:
        if self._errors:
            raise failure(f"write to {self._topic}", self._errors[0])
