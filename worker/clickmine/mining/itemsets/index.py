"""Keeping the bitmaps and the table of pairs in step with a window."""

import numpy as np

from clickmine.mining.decay import write_weights
from clickmine.mining.itemsets.bitmaps import NO_BITMAP, Bitmaps, lacks_bitmaps, set_bits, shift_words
from clickmine.mining.itemsets.pairs import FEW_BITMAPS, PairTable, add_sessions
from clickmine.mining.search.effort import SESSIONS
from clickmine.mining.search.query import Query, frequent_ranks
from clickmine.mining.slide import Slide
from clickmine.mining.window import HeldSessions, Span, Window
from clickmine.native.jit import with_room

MOST_BITMAPS = 3072
_NEARLY_FREQUENT = 2 / 3  # of the threshold; higher than for a rank, since a bitmap costs more
_BYTES_A_CLICK, _FREE_BYTES = 32, 48 << 20
_CLOSE_WEIGHTS = 0.75  # of a word's first session to its last; also keeps the sum of their bounds within 63 bits
_PAIRS_A_SESSION = 5000  # on average; with more, summing them takes longer than it can save
_NO_ITEMS = np.zeros(0, np.int32)


class BitmapIndex:
    """An item gets its bitmap when it nears the threshold, and keeps it until the index starts over."""

    def __init__(self, window: Window) -> None:
        self._window = window
        self.table = PairTable()
        self.origin = 0  # the number of the session at the first bit
        self.restarts = 0  # how often it has started over
        self._pairs = 0  # at most so many are in the window's sessions, if there are bitmaps
        self._bits = np.zeros((0, 0), np.int64)
        self._of_item = self._items = _NO_ITEMS
        self._weights = self._heaviest = np.zeros(0, np.int64)

    @property
    def bitmaps(self) -> Bitmaps:
        return Bitmaps(self._bits, self._of_item, self._items, self._weights, self._heaviest)

    @property
    def held(self) -> HeldSessions:
        """The window's sessions, numbered by place."""
        return HeldSessions(self._window.clicks, self._window.starts, self._window.base - self.origin)

    @property
    def nbytes(self) -> int:
        return sum(part.nbytes for part in (self._bits, self.table.pairs.sums, self._weights, self._of_item))

    def follow(self, slide: Slide) -> None:
        self._slide = slide
        if slide.afresh or not self._table_still_suits(slide):
            self._items = _NO_ITEMS
        if not len(self._items):
            return
        if slide.after.end - self.origin > 64 * self._bits.shape[1]:
            self._move_origin(slide.before.first, len(self._bits))
        self._weigh_from(slide.entering.first)
        self._fit_ids()
        if self.table.in_use:
            self._add(slide.leaving, sign=-1)
        self._add(slide.entering)

    def _pairs_in(self, span: Span, bitmaps: int) -> int:
        base = self._window.base
        starts = self._window.starts[span.first - base : span.end - base + 1]
        items = np.minimum(starts[1:] - starts[:-1], bitmaps)
        return int(items @ items)

    def _most_pairs(self) -> int:
        """Counted in both orders."""
        return 2 * _PAIRS_A_SESSION * max(SESSIONS, self._slide.after.sessions)

    def _table_still_suits(self, slide: Slide) -> bool:
        """Whether summing the pairs is as worthwhile, or as costly, as when the index started."""
        if (bitmaps := len(self._bits)) ** 2 <= 2 * _PAIRS_A_SESSION:
            return True
        self._pairs += self._pairs_in(slide.entering, bitmaps) - self._pairs_in(slide.leaving, bitmaps)
        return self._pairs <= self._most_pairs() if self.table.in_use else 2 * self._pairs > self._most_pairs()

    def rescale(self, query: Query) -> None:
        if (
            self.table.rescale(query, self._slide, empty=not len(self._items))
            and len(self._items)
            and self.table.in_use
        ):
            self.table.clear(len(self._bits), query, self._slide, summed=True)
            self._add(self._slide.after)

    def cover(self, query: Query) -> bool:
        """Give every frequent item a bitmap. Returns False, and keeps none, if they don't all fit."""
        if (not len(self._items) or lacks_bitmaps(self._of_item, query)) and not self._give_bitmaps(query):
            self._start_over(0, query)
            return False
        if self.table.in_use:
            self.table.fit_bar(len(self._items), query, self._slide)
        return True

    def _add(self, span: Span, sign: int = 1, first_bitmap: int = 0) -> None:
        held, places = self.held, span.counted_from(self.origin)
        if self.table.in_use:
            add_sessions(self.table.pairs, self.bitmaps, held, places, sign, first_bitmap)
        elif len(self._items):
            set_bits(self.bitmaps, held, places)

    def _fit_ids(self) -> None:
        if (missing := len(self._window.vocabulary.names) - len(self._of_item)) > 0:
            more = np.full(missing + len(self._of_item) // 2, NO_BITMAP, np.int32)
            self._of_item = np.concatenate([self._of_item, more])

    def _give_bitmaps(self, query: Query) -> bool:
        """To the nearly frequent items too, so that this is seldom needed."""
        self._fit_ids()
        frequent, weights = frequent_ranks(query), query.totals["weight"].take(query.ids)
        nearness = np.minimum(weights / query.min_weight, query.item_counts / query.min_count)
        near = np.flatnonzero(nearness >= _NEARLY_FREQUENT)
        near = near[np.lexsort((-nearness[near], ~frequent[near]))]
        new, first_bitmap = near[self._of_item[query.ids[near]] == NO_BITMAP], len(self._items)
        room, most = len(self._bits) - first_bitmap, self._most_bitmaps()
        if len(near) * 9 // 8 > most:  # keep room for those that become frequent
            new = new[: max(np.count_nonzero(frequent[new]), room // 2)]
        if not first_bitmap or len(new) > room:
            if (needed := np.count_nonzero(frequent)) > most:
                return False
            new, first_bitmap = near[: (needed + most) // 2], 0
            self._start_over(min(most, (len(new) * 4 // 3 // FEW_BITMAPS + 1) * FEW_BITMAPS), query)
        self._of_item[query.ids[new]] = np.arange(first_bitmap, first_bitmap + len(new))
        self._items = np.concatenate([self._items, query.ids[new]])
        self._add(self._slide.after, first_bitmap=first_bitmap)
        return True

    def _most_bitmaps(self) -> int:
        span = self._slide.after
        fitting = 4 * (_FREE_BYTES + _BYTES_A_CLICK * self._window.click_count(span)) // (span.sessions + 1)
        return max(1, min(fitting, MOST_BITMAPS) // FEW_BITMAPS) * FEW_BITMAPS

    def _start_over(self, bitmaps: int, query: Query) -> None:
        self.restarts += 1
        self._pairs = self._pairs_in(self._slide.after, bitmaps)
        summed = bitmaps > FEW_BITMAPS and self._pairs <= self._most_pairs()
        self.table.clear(bitmaps, query, self._slide, summed=summed)
        self._bits, self._items, self.origin = np.zeros((0, 0), np.int64), _NO_ITEMS, self._slide.after.first
        self._of_item[:] = NO_BITMAP
        self._move_origin(self.origin, bitmaps)
        self._weigh_from(self.origin)

    def _move_origin(self, first: int, bitmaps: int) -> None:
        """Drop the words before a session, and leave room for half as many sessions again."""
        gone, weights = (first - self.origin) // 64, self._slide.weights
        old, self.origin = self._bits, self.origin + 64 * gone
        words = 3 * (self._slide.after.end - self.origin) // 128 + 2
        if words > old.shape[1]:
            self._bits = np.zeros((bitmaps, words * 9 // 8 | 1), np.int64)  # odd, to spread them over the cache
        shift_words(old[: len(self._items)], self._bits, gone)
        if weights.decays:
            self._weights = with_room(self._weights[64 * gone :], 64 * self._bits.shape[1])
        if weights.decays and weights.fine[63] > _CLOSE_WEIGHTS:
            self._heaviest = with_room(self._heaviest[gone:], self._bits.shape[1])

    def _weigh_from(self, first: int) -> None:
        """The words from that of a session to that of the newest."""
        slide, origin = self._slide, self.origin
        if slide.weights.decays:
            low, high = (first - origin) // 64, -(-(slide.after.end - origin) // 64)
            write_weights(slide.weights, origin + 64 * low, weights := self._weights[64 * low : 64 * high])
            if len(self._heaviest):
                self._heaviest[low:high] = weights[63::64]
