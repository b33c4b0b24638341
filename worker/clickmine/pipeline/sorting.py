"""Putting clicks in order, however many there are."""

from collections.abc import Iterator
from contextlib import ExitStack

import numpy as np

from clickmine.model.sessions import STRAY, Clicks
lazy from clickmine.pipeline.spill import Spill, spill  # DuckDB is slow to import, and most files never need it

BATCH = 1 << 15
MOST_HELD_BYTES = 256 << 20
_BYTES_A_CLICK, _BYTES_A_NAME = 56, 100


class ClickSorter:
    """Takes clicks in any order, and gives them back once: by time, or by session. Ties keep their order."""

    def __init__(self, stack: ExitStack) -> None:
        self._stack = stack
        self._held: list[Clicks] = []
        self._held_bytes = 0
        self._spill: Spill | None = None
        self._has_strays = False

    def add(self, clicks: Clicks) -> None:
        self._held.append(clicks)
        self._has_strays |= STRAY in clicks.labels
        self._held_bytes += _BYTES_A_CLICK * len(clicks) + len(clicks.sessions.text)
        self._held_bytes += sum(one.codes.nbytes + _BYTES_A_NAME * len(one.names) for one in clicks.labels.values())
        if self._held_bytes > MOST_HELD_BYTES:
            self._spill_held()

    def _spill_held(self) -> None:
        self._spill = self._spill or self._stack.enter_context(spill())
        if self._held:
            self._spill.add(self._taken())

    def _taken(self) -> Clicks:
        clicks, self._held, self._held_bytes = Clicks.joined(self._held), [], 0
        return clicks

    def by_session(self) -> Iterator[tuple[Clicks, int]]:
        """Of clicks that arrive by their places. With each batch comes an arrival before which no session goes on."""
        if not self._spill:
            while self._held:
                yield self._held.pop(0), 0
            return
        self._spill_held()
        if self._has_strays:  # which may yet join any session
            yield from ((clicks, 0) for clicks in self._spill.by_place(BATCH))
        else:
            yield from ((clicks, int(clicks.arrivals[-1])) for clicks in self._spill.by_last_place(BATCH))

    def by_time(self) -> Iterator[Clicks]:
        if self._spill:
            self._spill_held()
            yield from self._spill.by_time(BATCH)
        elif self._held:
            clicks = self._taken()
            order = np.lexsort([clicks.orders, clicks.times] if clicks.orders.any() else [clicks.times])
            yield from clicks.split([order[start : start + BATCH] for start in range(0, len(order), BATCH)])
