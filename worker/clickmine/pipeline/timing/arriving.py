"""Sessions that wait until every input partition has been read up to their arrival.

A key's times never go back, so one partition that was read ahead would otherwise move the others' sessions.
"""

from collections import deque

import numpy as np

from clickmine.model.sessions import Origins, Sessions
from clickmine.native.jit import Array

FROM_CLICKS = -1  # as a source; such a session arrives with the watermark that closes it
_PIECE = 2048  # sessions


def origins_of(sessions: Sessions) -> Origins:
    assert sessions.origins is not None
    return sessions.origins


def _merging_order(sessions: Sessions) -> Array:
    """By arrival. Those of one arrival go by time, but keep the order that each source gave them."""
    arrivals, sources = origins_of(sessions)
    order = np.lexsort((sources, arrivals))
    arrivals, sources = arrivals[order], sources[order]
    runs = np.r_[0, ((np.diff(arrivals) != 0) | (np.diff(sources) != 0)).cumsum()] * len(order)
    ranks = np.unique(sessions.times[order], return_inverse=True)[1]
    return order[np.lexsort((np.maximum.accumulate(runs + ranks) - runs, arrivals))]


def _arrived(batches: list[Sessions], before: int, early: bool) -> list[Sessions]:
    """The sessions that arrived before a time, or else the others."""
    chosen = ((batch, (origins_of(batch).arrivals < before) == early) for batch in batches)
    return [batch if rows.all() else batch.take(np.flatnonzero(rows)) for batch, rows in chosen if rows.any()]


class Arriving:
    """Sessions leave strictly by arrival, so one time tells the journal which have left."""

    def __init__(self) -> None:
        self.lined_up: deque[Sessions] = deque()  # in order, and free to leave
        self._lined_up_to = 0
        self._waiting: list[Sessions] = []
        self._unwritten: list[Sessions] = []  # added since the last checkpoint; most leave before the next

    @property
    def batches(self) -> list[Sessions]:
        return [*self.lined_up, *self._waiting]

    @property
    def released_before(self) -> int:
        return int(origins_of(self.lined_up[0]).arrivals[0]) if self.lined_up else self._lined_up_to

    def add(self, sessions: Sessions) -> None:
        if not sessions:
            return
        arrivals, sources = origins_of(sessions)
        sessions.origins = Origins(np.maximum(arrivals, self._lined_up_to), sources)
        self._waiting.append(sessions)
        self._unwritten.append(sessions)

    def line_up(self, before: int) -> None:
        if early := _arrived(self._waiting, before, early=True):
            self._waiting, sessions = _arrived(self._waiting, before, early=False), Sessions.joined(early)
            order = _merging_order(sessions)
            self.lined_up.append(sessions if (np.diff(order) > 0).all() else sessions.take(order))
            self._lined_up_to = int(origins_of(sessions).arrivals.max()) + 1

    def keep_within(self, most_clicks: int) -> bool:
        """Past so many, the older half wait no longer. Returns whether that was so."""
        if crowded := sum(batch.click_count for batch in self._waiting) > most_clicks:
            self.line_up(int(np.median(np.concatenate([origins_of(one).arrivals for one in self._waiting]))) + 1)
        return crowded

    def release(self, count: int) -> Sessions:
        """The first of the first batch in line. The rest is cut small, since it may be held up many times."""
        sessions = self.lined_up.popleft()
        if count == len(sessions):
            return sessions
        arrivals = origins_of(sessions).arrivals
        cuts = np.unique(arrivals.searchsorted(arrivals[count::_PIECE]))
        released, *rest = sessions.split(np.split(np.arange(len(sessions)), cuts))
        self.lined_up.extendleft(reversed(rest))
        return released

    def take_unwritten(self) -> list[Sessions]:
        """Those added since the last call that are still here."""
        unwritten, self._unwritten = self._unwritten, []
        return _arrived(unwritten, self.released_before, early=False)

    def restore(self, batches: list[Sessions], released_before: int) -> None:
        self._waiting += _arrived(batches, released_before, early=False)
        self._lined_up_to = released_before
