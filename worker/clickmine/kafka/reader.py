"""Reading chosen partitions from chosen offsets.

The consumer here joins no group. So no rebalance happens in the middle of a batch, and nothing depends on
where librdkafka resumes after a pause or a seek: to pause is to unassign, and the positions are ours.
"""

import time
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate, groupby
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
from confluent_kafka import Consumer, KafkaError, KafkaException, Message, TopicPartition

from clickmine.kafka.cluster import TIMEOUT, Cluster, client, failure, is_denied, warn_of
from clickmine.kafka.cycle.turns import TURNS
from clickmine.model.columns import numbered
from clickmine.model.errors import ClickmineError
from clickmine.native.jit import Array
from clickmine.pipeline.sessions.clocks import Source


class Batch(NamedTuple):
    messages: list[Any]
    timestamps: Array  # milliseconds, or -1
    sources: list[Source]
    source_codes: Array


# For a reader that keeps little of what it reads. A fetch counts its bytes before they are decompressed.
SPARING = {"queued.max.messages.kbytes": 4096, "fetch.max.bytes": 1 << 20, "fetch.queue.backoff.ms": 1}
_NOTHING = Batch([], np.zeros(0, np.int64), [], np.zeros(0, np.int64))


def _timestamps(messages: list[Any]) -> Array:
    return np.fromiter(map(itemgetter(1), map(Message.timestamp, messages)), np.int64, len(messages))


def _cannot_rewind(source: Source) -> None:
    raise ClickmineError(f"{source[0]}[{source[1]}] was trimmed while it was read; try again")


class Reader:
    def __init__(self, cluster: Cluster, group: str, defaults: dict[str, Any] | None = None) -> None:
        self._cluster = cluster
        self._consumer = client(Consumer, cluster.settings.client(defaults) | {"group.id": group})
        self.positions: dict[Source, int] = {}
        self.at_end: set[Source] = set()
        self.fetching: set[Source] = set()
        self._early: list[Any] = []
        self.on_out_of_range: Callable[[Source], None] = _cannot_rewind

    def follow(self, source: Source, offset: int) -> None:
        self.pause(source)
        self.positions[source] = offset
        self.resume(source)

    def pause(self, source: Source) -> None:
        if source in self.fetching:
            self.fetching.remove(source)
            self.at_end.discard(source)
            self._early = [one for one in self._early if (one.topic(), one.partition()) != source]
            self._consumer.incremental_unassign([TopicPartition(*source)])

    def resume(self, source: Source) -> None:
        if source not in self.fetching:
            self.fetching.add(source)
            self._consumer.incremental_assign([TopicPartition(*source, self.positions[source])])

    def forget(self, source: Source) -> None:
        self.pause(source)
        self.positions.pop(source, None)

    def committed(self, sources: Iterable[Source], timeout: float = 2) -> dict[Source, TopicPartition]:
        """The group's offsets, once no open transaction holds any of them. Raises KafkaException."""
        found = self._consumer.committed([TopicPartition(*source) for source in sources], timeout)
        for place in found:
            if place.error:
                raise KafkaException(place.error)
        return {(place.topic, place.partition): place for place in found}

    def read(self, most: int, timeout: float) -> Batch:
        messages, self._early = self._early + self._consumer.consume(most, 0), []
        if len(messages) < most and timeout > 0:
            with TURNS.waiting():
                messages += self._consumer.consume(most - len(messages), timeout)
        if not messages:
            return _NOTHING
        timestamps, events = _timestamps(messages), []
        if timestamps.min() < 0:  # librdkafka gives an event no timestamp
            events = [message for message in messages if message.error() is not None]
            messages = [message for message in messages if message.error() is None]
            timestamps = _timestamps(messages)
        runs = self._runs(messages)
        last_of_run = [messages[end - 1] for end in accumulate(runs)]
        sources, codes = numbered((last.topic(), last.partition()) for last in last_of_run)
        for last, code in zip(last_of_run, codes.tolist(), strict=True):
            self.positions[sources[code]] = last.offset() + 1
            self.at_end.discard(sources[code])
        for event in events:
            self._note(event)
        return Batch(messages, timestamps, sources, codes.repeat(runs))

    def _runs(self, messages: list[Any]) -> list[int]:
        """The lengths of the runs of records from one partition, which the client hands out a fetch at a time."""
        marks: Iterable[object] = map(Message.partition, messages)
        if len({topic for topic, _ in self.fetching}) > 1:
            marks = zip(marks, map(Message.topic, messages), strict=True)
        return [len(list(run)) for _, run in groupby(marks)]

    def wait(self, seconds: float) -> None:
        """Block until there is something to read."""
        self._early = self._early or self._consumer.consume(1, seconds)

    def _note(self, event: Any) -> None:
        error, source = event.error(), (event.topic(), event.partition())
        if error.code() == KafkaError._PARTITION_EOF:
            # A log ends in transaction markers, which only this event gets past.
            if source in self.fetching and event.offset() >= self.positions[source]:
                self.positions[source] = event.offset()
                self.at_end.add(source)
        elif error.code() == KafkaError._AUTO_OFFSET_RESET:
            if source in self.fetching:
                self.on_out_of_range(source)
        elif error.code() == KafkaError.GROUP_AUTHORIZATION_FAILED:
            pass  # the client looks for its group's coordinator, which only `committed` needs
        elif error.fatal() or is_denied(error):
            raise failure(f"read {event.topic()}", error)
        else:
            warn_of(error)

    def between(self, starts: dict[Source, int], ends: dict[Source, int]) -> Iterator[Any]:
        """The records of some ranges of offsets. Follows nothing else meanwhile."""
        for source in ends:
            self.follow(source, starts[source])
        moved = time.monotonic()
        while True:
            for source in [source for source in self.fetching if self.positions[source] >= ends[source]]:
                self.forget(source)
            if not self.fetching:
                return
            before = dict(self.positions)
            yield from (
                one for one in self.read(16, 0.02).messages if one.offset() < ends[one.topic(), one.partition()]
            )
            if self.positions != before:
                moved = time.monotonic()
            elif time.monotonic() - moved > 6 * TIMEOUT:
                raise ClickmineError(f"no answer from {min(self.fetching)[0]}; check the cluster and try again")

    def close(self) -> None:
        self._consumer.close()
