"""When a key whose window has changed gets a snapshot, though it has reached no step."""

import time
from collections.abc import Callable

_MOST_INTERVALS = 32
_NEWS_SHARE = 0.1  # of a window; so much is always worth a snapshot after one interval


class Timers:
    """A key's wait triples with each timer snapshot in a row, for as long as little of its window has changed."""

    def __init__(self, interval: float, changed_share: Callable[[str], float]) -> None:
        self._interval, self._changed_share = interval, changed_share
        self._published_at: dict[str, float] = {}  # or first seen
        self._intervals: dict[str, int] = {}
        self._running: set[str] = set()
        self._next_check = 0.0
        self.overdue: list[str] = []

    def start(self, key: str) -> None:
        self._running.add(key)
        self._published_at.setdefault(key, time.monotonic())

    def stop(self, key: str) -> None:
        self._running.discard(key)

    def note_snapshot(self, key: str, by_timer: bool) -> None:
        self._published_at[key] = time.monotonic()
        self._intervals[key] = min(3 * self._intervals.get(key, 1), _MOST_INTERVALS) if by_timer else 1

    def forget(self, key: str) -> None:
        self.stop(key)
        self._published_at.pop(key, None)
        self._intervals.pop(key, None)

    def check(self, now: float) -> None:
        if now >= self._next_check and not self.overdue:
            self._next_check = now + min(1, self._interval / 10)
            self.overdue = [key for key in self._running if self._is_overdue(key, now)]

    def _is_overdue(self, key: str, now: float) -> bool:
        waited = (now - self._published_at[key]) / self._interval
        if waited >= self._intervals.get(key, 1):
            return True
        return waited >= 1 and waited * self._changed_share(key) >= _NEWS_SHARE
