"""In a backlog, one partition read far ahead of another would keep all its sessions open."""

import time
from collections import Counter
from contextlib import suppress

from confluent_kafka import KafkaException

from clickmine.kafka.reader import Reader
from clickmine.kafka.records import note_of
from clickmine.pipeline.formats.offset_note import OffsetNote
from clickmine.pipeline.sessions.clocks import Source

_RECORDS_AHEAD = 500_000  # a pause discards what was prefetched, so a small lead is let pass


class Pacer:
    def __init__(self, reader: Reader, gap: int) -> None:
        self.ahead: Counter[Source] = Counter()  # records read since a partition was last found to keep pace
        self._reader, self._gap = reader, gap
        self._others: dict[Source, int] = {}
        self._others_read_at = 0.0

    def hold_back_leaders(self, own: dict[Source, int], inputs: list[Source]) -> None:
        """`own` has the clocks of this worker's partitions."""
        reader, budget = self._reader, _RECORDS_AHEAD // max(1, len(own))
        # The budget grows as partitions leave, so one that is paused may be under it.
        over = [source for source, count in self.ahead.items() if count > budget or source not in reader.fetching]
        if not over:
            return
        others = [source for source in inputs if source not in own]
        if others and time.monotonic() - self._others_read_at > 0.5:
            with suppress(KafkaException):
                places = reader.committed(others, 0.5)
                self._others = {source: note_of(place, OffsetNote).clock for source, place in places.items()}
            self._others_read_at = time.monotonic()
        slowest = min([*own.values(), *(self._others.get(source, 0) for source in others)])
        for source in over:
            if own[source] > slowest + self._gap:
                reader.pause(source)
            else:
                del self.ahead[source]
                reader.resume(source)
