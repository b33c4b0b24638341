"""When sessions may close. A clock is a promise: no later click of that input partition arrives before it."""

import time
from typing import Annotated

import msgspec

END_OF_TIME = 1 << 62
Source = tuple[str, int]  # an input topic and partition


def now() -> int:
    return time.time_ns() // 1000


def tick(gap: int) -> int:
    """How far a clock may run before all key tasks hear of it."""
    return min(gap // 10, 30_000_000)


class Clocks(msgspec.Struct, array_like=True):
    partition_counts: dict[str, int] = {}
    readings: dict[str, dict[int, Annotated[int, msgspec.Meta(ge=0, lt=END_OF_TIME)]]] = {}

    def merge(self, news: "Clocks") -> None:
        """Take the news's topics, since the input may change at a restart. Nothing else goes back."""
        known = self.partition_counts
        self.partition_counts = {
            topic: max(count, known.get(topic, 0)) for topic, count in news.partition_counts.items()
        }
        for topic, readings in news.readings.items():
            mine = self.readings.setdefault(topic, {})
            for partition, reading in readings.items():
                mine[partition] = max(reading, mine.get(partition, 0))

    def slowest(self) -> tuple[int, Source | None]:
        """The watermark and the partition that holds it. One not yet heard from reads 0."""
        least: tuple[int, Source | None] = (0, None)
        for topic, count in self.partition_counts.items():
            readings = self.readings.get(topic, {})
            for partition in range(min(count, len(readings) + 1)):
                if least[1] is None or readings.get(partition, 0) < least[0]:
                    least = readings.get(partition, 0), (topic, partition)
        return least
