"""Keeping marks and tallies in step with a window. They are a cache: new ones give the same counts."""

import numpy as np

from clickmine.mining.behaviour.marks import Marks
from clickmine.mining.behaviour.tallies import PAIRED_SLOTS, Layout, Tallies
from clickmine.mining.watch import Watch
from clickmine.mining.window import Window
from clickmine.native.jit import Array

MOST_ITEMS, MOST_PAIRED, LEAST_SESSIONS = 200, 32, 10
_SLOTS = 250  # more than are needed, so that one choice of them lasts many steps


def commonest(counts: Array, most: int, least: int) -> Array:
    """Their indexes. Those that tie for the last place are all left out, so that no order of ids matters."""
    chosen = np.flatnonzero(counts >= least)
    if len(chosen) > most:
        own = counts.take(chosen)
        chosen = chosen[own > np.partition(own, -most - 1)[-most - 1]]
    return chosen


class Behaviour:
    def __init__(self, window: Window, watch: Watch) -> None:
        self._window, self._watch = window, watch
        self.marks = Marks(window, watch, np.zeros(0, np.int64))
        self.common = self.paired = self.marks.ids  # the ids that findings may be about; and those that pair up
        self.least_paired = 0  # sessions of the rarest of those
        self._tallies: dict[Layout, Tallies] = {}

    @property
    def nbytes(self) -> int:
        return self.marks.nbytes + sum(tallies.nbytes for tallies in self._tallies.values())

    def follow(self, counts: Array, *, with_pairs: bool) -> None:
        """`counts` has the sessions of each item id."""
        self.common = commonest(counts, MOST_ITEMS, LEAST_SESSIONS)
        self.paired = self.common[commonest(counts.take(self.common), MOST_PAIRED * with_pairs, 0)]
        self.least_paired = int(counts.take(self.paired).min(initial=self._window.span.sessions + 1))
        self.marks.cover_vocabulary()
        if not self._can_slide():
            near = np.flatnonzero(counts > LEAST_SESSIONS // 3)
            self.marks = Marks(self._window, self._watch, near[np.argsort(-counts.take(near))[:_SLOTS]])
            self._tallies = {}
        self._tallies = {layout: one for layout, one in self._tallies.items() if one.span == self.marks.span}
        self.marks.follow()

    def _can_slide(self) -> bool:
        marks, before, after = self.marks, self.marks.span, self._window.span
        return bool(
            before.first >= self._window.base
            and 2 * (after.first - before.first) <= before.sessions
            and marks.slots.take(self.common).max(initial=-1) < len(marks.ids)
            and marks.slots.take(self.paired).max(initial=-1) < PAIRED_SLOTS
        )

    def tallies(self, layout: Layout) -> Tallies:
        if layout not in self._tallies:
            self._tallies[layout] = Tallies(self._window, self.marks, layout)
        self._tallies[layout].follow()
        return self._tallies[layout]
