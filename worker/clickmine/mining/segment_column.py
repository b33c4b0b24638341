"""One segment's value for each session that a window holds."""

import numpy as np

from clickmine.mining.vocabulary import Vocabulary
from clickmine.model.columns import Texts, compacted
from clickmine.model.sessions import LOST_VALUE, MOST_VALUES
from clickmine.native.jit import with_room

NO_VALUE = 0
_FEW_VALUES = 100
_MOST_HELD = 2 * MOST_VALUES  # so that a segment which hovers at the limit loses nothing


class SegmentColumn:
    """Sessions go by their numbers less the window's base."""

    def __init__(self) -> None:
        self.values = Vocabulary()
        self.values.keep("")  # as NO_VALUE
        self.codes = np.zeros(0, np.uint32)
        self._filled = self._lost_before = self._checked_before = 0

    def write(self, first: int, end: int, values: Texts | None) -> None:
        self.codes, self._filled = with_room(self.codes, end), end
        self.codes[first:end] = self.values.encode(values.names).take(values.codes) if values else NO_VALUE

    def texts(self, first: int, end: int) -> Texts:
        return Texts(*compacted(self.values.names, self.codes[first:end].astype(np.int64)))

    def keep_only(self, kept: slice) -> None:
        self.codes, self._filled = self.codes[kept].copy(), kept.stop - kept.start
        self._lost_before, self._checked_before = (
            max(0, place - kept.start) for place in (self._lost_before, self._checked_before)
        )
        if self.values.overgrown or len(self.values) > 2 * self._filled + _FEW_VALUES:
            self.values.keep_only(self.codes)

    def is_crowded(self, first: int, end: int) -> bool:
        """Whether these sessions have too many values, or many lone ones, as ids are. No snapshot may name them."""
        lost = self.values.get(LOST_VALUE)
        if lost is None and len(self.values) <= _FEW_VALUES:
            return False
        sizes = np.bincount(self.codes[first:end], minlength=len(self.values.names))
        sizes[NO_VALUE] = 0
        like_ids = np.count_nonzero(sizes == 1) > max(_FEW_VALUES, int(sizes.sum()) // 10)
        return bool(like_ids or np.count_nonzero(sizes) > MOST_VALUES or (lost is not None and sizes[lost]))

    def limit(self, first: int, end: int) -> None:
        """Free the values of a window's sessions, if there are far too many. Those that wait keep theirs."""
        first = max(first, self._lost_before)
        # A look costs as much as is held, so it waits until a share of that has entered.
        if len(self.values) <= _MOST_HELD or 4 * (end - self._checked_before) < self._filled - first:
            return
        self._checked_before = end
        if np.count_nonzero(np.bincount(self.codes[first:end])) <= _MOST_HELD:
            return
        waiting, entered = self.texts(end, self._filled), self.codes[self._lost_before : end]
        self.values, self._lost_before = Vocabulary(), end
        self.values.keep("")
        entered[entered != NO_VALUE] = self.values[LOST_VALUE]  # which is 1 each time
        self.write(end, self._filled, waiting)
