"""Putting clicks in order of time, however many there are."""

from collections.abc import Iterator
from contextlib import ExitStack
from typing import TYPE_CHECKING

import numpy as np

from clickmine.model.sessions import Clicks

if TYPE_CHECKING:
    from clickmine.pipeline.spill import Spill

BATCH = 1 << 15
MOST_HELD_BYTES = 256 << 20
_BYTES_A_CLICK, _BYTES_A_NAME = 56, 100


class ClickSorter:
    """Takes clicks in any order, and gives them back by time. Ties keep their order."""

    def __init__(self, stack: ExitStack) -> None:
        self._stack = stack
        self._held: list[Clicks] = []
        self._held_bytes = 0
        self._spill: Spill | None = None

    def add(self, clicks: Clicks) -> None:
        self._held.append(clicks)
        self._held_bytes += _BYTES_A_CLICK * len(clicks) + len(clicks.sessions.text)
        self._held_bytes += sum(one.codes.nbytes + _BYTES_A_NAME * len(one.names) for one in clicks.labels.values())
        if self._held_bytes > MOST_HELD_BYTES:
            self._spill_held()

    def _spill_held(self) -> None:
        from clickmine.pipeline.spill import spill  # DuckDB is slow to import, and most files never need it

        self._spill = self._spill or self._stack.enter_context(spill())
        self._spill.add(self._taken())

    def _taken(self) -> Clicks:
        clicks, self._held, self._held_bytes = Clicks.joined(self._held), [], 0
        return clicks

    def batches(self) -> Iterator[Clicks]:
        if self._spill:
            if self._held:
                self._spill_held()
            yield from self._spill.by_time(BATCH)
        elif self._held:
            clicks = self._taken()
            order = np.lexsort([clicks.orders, clicks.times] if clicks.orders.any() else [clicks.times])
            yield from clicks.split([order[start : start + BATCH] for start in range(0, len(order), BATCH)])
