"""When sessions may close. A clock is a promise: no later click of that input partition arrives before it.

The watermark goes back when the input gains a partition, or when an offset is moved back.
"""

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
    named_at: dict[str, int] = field(default_factory=dict)  # when a worker last said that a topic has that count
    retire_before: int = 0  # in news: what nobody has named since then is no longer read

    def merge(self, news: Clocks) -> None:
        """Workers may differ on the input for a while, so it grows at once, and shrinks only after a silence."""
        now = max([0, *self.named_at.values(), *news.named_at.values()])
        for topic in dict.fromkeys([*self.partition_counts, *news.partition_counts]):
            count, silent = news.partition_counts.get(topic, 0), self.named_at.get(topic, 0) < news.retire_before
            if count >= self.partition_counts.get(topic, 0) or silent:
                self.partition_counts[topic], self.named_at[topic] = count, now
            # A partition has one reader at a time, so the latest word holds, even if its offset was moved back.
            readings = self.readings.get(topic, {}) | news.readings.get(topic, {})
            self.readings[topic] = {at: clock for at, clock in readings.items() if at < self.partition_counts[topic]}
            if not self.partition_counts[topic]:
                del self.partition_counts[topic], self.named_at[topic], self.readings[topic]

    def watermark(self) -> Watermark:
        """The least clock. A partition not yet heard from reads 0."""
        least = Watermark(0, None)
        for topic, count in self.partition_counts.items():
            readings = self.readings.get(topic, {})
            for partition in range(min(count, len(readings) + 1)):
                if least.held_by is None or readings.get(partition, 0) < least.time:
                    least = Watermark(readings.get(partition, 0), (topic, partition))
        return least
