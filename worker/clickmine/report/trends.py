"""A listed pattern's figure over the window, counted from its sessions. Only a report has those at hand."""

from collections.abc import Iterable
from functools import reduce
from typing import NamedTuple

import numpy as np

from clickmine.miner import Miner
from clickmine.mining.watch import Watch
from clickmine.model.pattern import Steps, base_of
from clickmine.model.pattern_syntax import spell
from clickmine.model.sessions import NO_TIME
from clickmine.model.snapshot.rows import Itemset, Row, Sequence
from clickmine.native.jit import Array

MOST_EFFORT = 500_000_000  # in clicks scanned
_EFFORT_OF_A_CALL = 50_000
_MOST_STRETCHES, _LEAST_BYTES = 30, 3  # a stretch is whole bytes of flags, so it has at least 24 sessions


class Trend(NamedTuple):
    """For each stretch."""

    counts: list[int]
    base_counts: list[int]


class Trends:
    """Each pattern costs a scan of the window, so rows get their trends while the effort lasts."""

    def __init__(self, miner: Miner, effort: int) -> None:
        self._miner, self._span, self._effort = miner, miner.window.span, effort
        self._cost = miner.window.click_count(self._span) + _EFFORT_OF_A_CALL
        everyone = np.packbits(np.ones(self._span.sessions, bool))
        self._flags: dict[Steps, Array] = {(): everyone}
        stretches = min(_MOST_STRETCHES, self._span.sessions // 8 // _LEAST_BYTES)
        self._edges = np.linspace(0, len(everyone), stretches, endpoint=False).astype(np.int64)

    def places(self) -> list[dict[str, int | None]]:
        """Each stretch's first session."""
        numbers = (self._span.first + 8 * self._edges).tolist()
        times = zip(numbers, map(self._miner.window.time_of, numbers), strict=True)
        return [{"session": number + 1, "ts": None if time == NO_TIME else time // 1000} for number, time in times]

    def of(self, row: Row) -> Trend | None:
        if len(self._edges) < 2 or not isinstance(row, Itemset | Sequence):
            return None
        parts = [(step,) for step in row.steps] if isinstance(row, Itemset) else [row.steps]
        base = () if isinstance(row, Itemset) else base_of(row.steps)
        if not self._scan({*parts, base} - self._flags.keys()):
            return None
        return Trend(self._counts(parts), self._counts([base]))

    def _scan(self, patterns: set[Steps]) -> bool:
        """Whether the effort sufficed."""
        if self._cost * len(patterns) > self._effort:
            return False
        self._effort -= self._cost * len(patterns)
        watch = Watch(self._miner.window, map(spell, patterns), self._miner.settings.gaps_need_a_click)
        for steps, pattern in zip(patterns, watch.patterns, strict=True):
            self._flags[steps] = np.packbits(watch.matches(pattern.path, self._span))
        return True

    def _counts(self, patterns: Iterable[Steps]) -> list[int]:
        """Of the sessions that have them all."""
        flags = reduce(np.bitwise_and, map(self._flags.__getitem__, patterns))
        return np.add.reduceat(np.bitwise_count(flags), self._edges, dtype=np.int64).tolist()
