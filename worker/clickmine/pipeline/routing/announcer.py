"""Telling the key tasks which input partitions there are, and how far their clocks have run."""

from collections.abc import Iterable
from typing import NamedTuple

from clickmine.pipeline.formats.shuffle import Shuffle
from clickmine.pipeline.outbox import Headers, Outbox, Outgoing
from clickmine.pipeline.sessions.clocks import Clocks, Source

BEATS_TO_RETIRE = 4


class Inputs(NamedTuple):
    partition_counts: dict[str, int]
    counted_at: int


class Announcer:
    """It speaks to all tasks at least once a `beat`, so that silence about a partition means that nobody reads it."""

    def __init__(self, partitions: int, tick: int, beat: int = 10_000_000, headers: Headers | None = None) -> None:
        self._partitions, self._tick, self._beat, self._headers = partitions, tick, beat, headers
        self._told: dict[Source, int] = {}
        self._opening: dict[Source, int] = {}
        self._told_at = self._called_at = self._steady_since = 0

    def before_clicks(self, sources: Iterable[Source], clocks: dict[Source, int]) -> None:
        self._opening = {source: clocks[source] for source in sources if source not in self._told} | self._opening

    def forget(self, source: Source) -> None:
        self._told.pop(source, None)
        self._opening.pop(source, None)
        self._called_at = 0

    def announce(self, clocks: dict[Source, int], written: set[int], inputs: Inputs, now: int, outbox: Outbox) -> None:
        """To the tasks that were written to, and each tick or beat to all."""
        # No clock passes the time at which the partitions were counted, since one may have been added since.
        readings = {source: min(clock, inputs.counted_at) for source, clock in clocks.items()}
        everyone, changed = range(self._partitions), readings.keys() != self._told.keys()
        # What held this worker up, such as a lost broker, may have silenced the others too.
        if changed or now - self._called_at > self._beat:
            self._steady_since = now
        self._called_at = now
        if self._opening:
            # Ahead of a partition's first clicks, which a task that didn't wait for it would close at once.
            opening = {source: min(clock, inputs.counted_at) for source, clock in self._opening.items()}
            outbox.records[:0] = self._records(everyone, opening, inputs, now)
            self._opening = {}
        moved = changed or any(reading - self._told[source] >= self._tick for source, reading in readings.items())
        if readings and (moved or now - self._told_at >= self._beat):
            written, self._told, self._told_at = set(everyone), readings, now
        if written:
            outbox.records += self._records(sorted(written), readings, inputs, now)

    def _records(self, owners: Iterable[int], readings: dict[Source, int], inputs: Inputs, now: int) -> list[Outgoing]:
        news, silence = Clocks(dict(inputs.partition_counts)), now - BEATS_TO_RETIRE * self._beat
        for (topic, partition), reading in readings.items():
            news.readings.setdefault(topic, {})[partition] = reading
            news.partition_counts[topic] = max(partition + 1, news.partition_counts.get(topic, 0))
        news.named_at = dict.fromkeys(news.partition_counts, now)
        news.retire_before = silence if silence >= self._steady_since else 0
        value = Shuffle(self._partitions, clocks=news).to_record()
        return [Outgoing("shuffle", owner, None, value, self._headers) for owner in owners]
