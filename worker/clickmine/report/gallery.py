"""Each key's newest snapshots."""

import threading
import zlib
from bisect import insort
from functools import lru_cache
from typing import Any

from clickmine.analysis.sections import read_snapshot
from clickmine.model.snapshot.snapshot import Heading
from clickmine.report.history import Moment
from clickmine.report.page_data import MOST_ROWS, page_data
from clickmine.report.trends import Trends

HISTORY = 60
_MOST_BYTES = 256 << 20
Age = tuple[int, ...]  # greater is newer


@lru_cache(maxsize=2 * HISTORY)
def _moment(packed: bytes) -> Moment:
    return Moment(read_snapshot(zlib.decompress(packed)))


class Gallery:
    """Safe to use from several threads. Past a size, history goes, and each key's latest snapshot stays."""

    def __init__(self) -> None:
        self._kept: dict[str, list[tuple[Age, bytes]]] = {}
        self._expired_at: dict[str, Age] = {}
        self._bytes, self._history, self._lock = 0, HISTORY, threading.Lock()
        self._sizes: dict[str, int] = {}

    def add(self, key: str, age: Age, snapshot: bytes | None) -> None:
        """None says that the key expired, which ends its older snapshots. Raises msgspec.DecodeError."""
        sessions = 0 if snapshot is None else Heading.from_json(snapshot).window.sessions
        with self._lock:
            if age < self._expired_at.get(key, ()):
                return
            if snapshot is None:
                return self._expire(key, age)
            kept = self._kept.setdefault(key, [])
            if len(kept) >= self._history and age < kept[0][0]:
                return
            insort(kept, (age, packed := zlib.compress(snapshot, 1)))
            self._bytes += len(packed)
            if age == kept[-1][0]:
                self._sizes[key] = sessions
            shorter = self._bytes > _MOST_BYTES and self._history > 1
            self._history //= 1 + shorter
            for some in self._kept.values() if shorter else [kept]:
                self._bytes -= sum(len(old) for _, old in some[: -self._history])
                del some[: -self._history]

    def _expire(self, key: str, age: Age) -> None:
        self._expired_at[key], kept = age, self._kept.pop(key, [])
        self._bytes -= sum(len(packed) for when, packed in kept if when < age)
        if newer := [one for one in kept if one[0] > age]:
            self._kept[key] = newer

    def sizes(self) -> dict[str, int]:
        """By key, the largest first: the sessions in its window."""
        with self._lock:
            return dict(sorted(((key, self._sizes[key]) for key in self._kept), key=lambda one: (-one[1], one[0])))

    def key_count(self) -> int:
        return len(self._kept)

    def version(self, key: str) -> str | None:
        """A text that changes whenever the key's page does."""
        with self._lock:
            return f"{len(kept)} {kept[-1][0]}" if (kept := self._kept.get(key)) else None

    def page(self, key: str, most_rows: int = MOST_ROWS, trends: Trends | None = None) -> dict[str, Any]:
        """Trends serve for charts where there is only one snapshot. Raises KeyError."""
        with self._lock:
            kept = [packed for _, packed in self._kept[key]]
        history = list(map(_moment, kept)) if len(kept) > 1 else []
        return page_data(read_snapshot(zlib.decompress(kept[-1])), history, most_rows, None if history else trends)
