"""When sessions may close. A clock is a promise: no later click of that input partition arrives before it."""

import time
from dataclasses import dataclass, field
from typing import NamedTuple

END_OF_TIME = 1 << 62
Source = tuple[str, int]  # an input topic and partition


def now() -> int:
    return time.time_ns() // 1000


def tick(gap: int) -> int:
    """How far a clock may run before all key tasks hear of it."""
    return min(gap // 10, 30_000_000)


class Watermark(NamedTuple):
    time: int
    held_by: Source | None


@dataclass
class Clocks:
    partition_counts: dict[str, int] = field(default_factory=dict)
    readings: dict[str, dict[int, int]] = field(default_factory=dict)  # by topic and partition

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

    def watermark(self) -> Watermark:
        """The least clock. A partition not yet heard from reads 0."""
        least = Watermark(0, None)
        for topic, count in self.partition_counts.items():
            readings = self.readings.get(topic, {})
            for partition in range(min(count, len(readings) + 1)):
                if least.held_by is None or readings.get(partition, 0) < least.time:
                    least = Watermark(readings.get(partition, 0), (topic, partition))
        return least
