"""What the search for itemsets keeps between steps."""

import numpy as np

from clickmine.jit import Array, with_room
from clickmine.mining.bitmaps import (
    COUNTING,
    ROW_BLOCK,
    Bitmaps,
    Sessions,
    find_partners,
    index_sessions,
    lacks_rows,
    pair_weight,
    shift_words,
    weigh,
)
from clickmine.mining.decay import weight_of
from clickmine.mining.holders import NO_HOLDERS, Holders, holders_of
from clickmine.mining.itemsets import CELL, Cache, CellsFull, search_itemsets
from clickmine.mining.query import UNLIMITED, Query, is_frequent
from clickmine.mining.rows import COMPLETE, Section
from clickmine.mining.scratch import MOST_ROWS, SCRATCH, FrontierFull
from clickmine.mining.totals import Slide
from clickmine.mining.window import Window

_BITMAP_BYTES_A_CLICK, _FREE_BITMAP_BYTES = 32, 48 << 20
_PAIR_PRECISION_BITS, _PAIR_SUM_BITS = 6, 31
_CLOSE_WEIGHTS = 0.75  # of a word's first session to its last; also keeps the sum of their bounds within 63 bits
_NO_ITEMS = np.zeros(0, np.int32)


class ItemsetView:
    def __init__(self, window: Window) -> None:
        self._window = window
        self._old, self._new = np.zeros(1, CELL), np.zeros(256, CELL)
        self._bits = self._partners = np.zeros((0, 0), np.int64)
        self._pairs, self._least_pair, self._pair_shift = np.zeros((0, 0), np.int32), 1, COUNTING
        self._weights = self._heaviest = np.zeros(0, np.int64)
        self._rows = self._items = _NO_ITEMS
        self._origin = 0  # the number of the session at the first bit

    @property
    def nbytes(self) -> int:
        return sum(part.nbytes for part in (self._old, self._new, self._bits, self._pairs, self._weights, self._rows))

    def follow(self, slide: Slide) -> None:
        """Each call is followed by a search."""
        self._slide, self._searched = slide, (slide.old_first, slide.old_total)
        if slide.afresh:
            self._items = _NO_ITEMS
        if not len(self._items):
            return
        if slide.total - self._origin > 64 * self._bits.shape[1]:
            self._move_origin(slide.old_first, len(self._bits))
        self._weigh(slide.old_total)
        self._fit_ids()
        old_first, old_total, first, total = (number - self._origin for number in slide[:4])
        index_sessions(self._index(), self._sessions(), (old_first, first), (old_total, total), 0, SCRATCH.rows)

    def search(self, query: Query) -> Section:
        """Only items above a level need rows and cells, and a cap is usually reached well above the threshold."""
        self._fit_pair_weights(query)
        level = query.expected_cut
        while True:
            level = max(level, query.min_weight)
            section = self._search_above(query if level == query.min_weight else query._replace(min_weight=level))
            if section.outcome != COMPLETE or level == query.min_weight:
                return section
            level //= 2

    def _search_above(self, query: Query) -> Section:
        slide, holders = self._slide, self._prepare(query)
        places = [number - self._origin for number in (*self._searched, slide.first, slide.total)]
        while True:
            work = SCRATCH.itemset_work(len(self._new), self._bits.shape[1])
            try:
                cache = Cache(self._old, self._new, *work, *places)
                outcome = search_itemsets(self._index(), holders, cache, SCRATCH.frontier, query)
                break
            except CellsFull:
                self._new = np.zeros(2 * max(len(self._new), len(query.ranked)), CELL)
            except FrontierFull:
                SCRATCH.grow_frontier()
        if holders is NO_HOLDERS:
            spare = self._old if len(self._old) == len(self._new) else np.zeros(len(self._new), CELL)
            self._old, self._new, self._searched = self._new, spare, (slide.first, slide.total)
        return Section.taken_from(SCRATCH.frontier, outcome, ordered=query.max_patterns != UNLIMITED)

    def _prepare(self, query: Query) -> Holders:
        """Give every frequent item a row if they all fit, and else list their holders."""
        if not len(self._items) or lacks_rows(self._rows, query):
            totals = query.totals.take(query.ranked)
            frequent = is_frequent(query, totals["count"], totals["weight"])
            if not self._give_rows(query, totals, frequent):
                self._start_over(0)
                first, window = self._slide.first, self._window
                return holders_of(query, frequent, window.clicks, window.starts[first - window.base :], self._weights)
        self._fit_partners(query)
        return NO_HOLDERS

    def _weight_of(self, number: int) -> int:
        slide = self._slide
        return weight_of(slide.decay, slide.epoch_end, number) if slide.total > slide.first else 1

    def _fit_pair_weights(self, query: Query) -> None:
        """Pairs are weighed where that rules out more than counting does. Weights grow, until a sum may overflow."""
        newest = self._weight_of(self._slide.total - 1) if self._slide.decay.epoch_length else 0
        if self._pair_shift == COUNTING:
            due = 0 < query.min_count * newest < query.min_weight
        else:
            due = not len(self._items) or (query.weight >> self._pair_shift) + query.sessions >> _PAIR_SUM_BITS > 0
        if not due:
            return
        roomy = query.weight.bit_length() + 2 - _PAIR_SUM_BITS
        self._pair_shift = max(0, newest.bit_length() - _PAIR_PRECISION_BITS, roomy)
        if len(self._items) and len(self._bits) > ROW_BLOCK:
            self._pairs[:], self._partners[:], self._least_pair = 0, 0, self._pair_bar(query, query.min_weight)
            self._index_window(0)

    def _pair_bar(self, query: Query, weight: int) -> int:
        """The least sum in the table of a pair that weighs so much, and is in enough sessions."""
        slide, shift = self._slide, self._pair_shift
        if not slide.decay.epoch_length:
            return max(query.min_count, weight)
        sessions = max(query.min_count, weight // max(1, self._weight_of(slide.total - 1)))
        return max(pair_weight(weight, shift), sessions * pair_weight(self._weight_of(slide.first), shift))

    def _fit_partners(self, query: Query) -> None:
        """Under a cap the level wanders, so the bar for partners stands somewhat lower."""
        if len(self._bits) == ROW_BLOCK:
            return
        least = self._pair_bar(query, query.min_weight)
        wanted = least if query.max_patterns == UNLIMITED else self._pair_bar(query, query.min_weight * 3 // 4)
        if least < self._least_pair or wanted > 1.04 * self._least_pair:
            rose, self._least_pair = wanted > self._least_pair, wanted
            find_partners(self._index(), rose)

    def _index(self) -> Bitmaps:
        parts = self._bits, self._pairs, self._partners, self._weights, self._heaviest, self._rows, self._items
        return Bitmaps(*parts, self._least_pair, self._pair_shift)

    def _sessions(self) -> Sessions:
        return Sessions(self._window.clicks, self._window.starts, self._origin - self._window.base)

    def _index_window(self, first_row: int) -> None:
        places = self._slide.first - self._origin, self._slide.total - self._origin
        index_sessions(self._index(), self._sessions(), (0, 0), places, first_row, SCRATCH.rows)

    def _fit_ids(self) -> None:
        if (missing := len(self._window.vocabulary.names) - len(self._rows)) > 0:
            self._rows = np.concatenate([self._rows, np.full(missing + len(self._rows) // 2, -1, np.int32)])

    def _give_rows(self, query: Query, totals: Array, frequent: Array) -> bool:
        """To the nearly frequent items too, so that this is seldom needed. Returns whether the frequent ones fit."""
        self._fit_ids()
        nearness = np.minimum(totals["weight"] / query.min_weight, totals["count"] / query.min_count)
        near = np.flatnonzero(nearness >= 2 / 3)
        near = near[np.lexsort((-nearness[near], ~frequent[near]))]
        new, first_row = near[self._rows[query.ranked[near]] < 0], len(self._items)
        room, most = len(self._bits) - first_row, self._most_rows()
        if len(near) * 9 // 8 > most:  # keep room for those that become frequent
            new = new[: max(np.count_nonzero(frequent[new]), room // 2)]
        if not first_row or len(new) > room:
            if (needed := np.count_nonzero(frequent)) > most:
                return False
            new, first_row = near[: (needed + most) // 2], 0
            self._start_over(min(most, (len(new) * 4 // 3 // ROW_BLOCK + 1) * ROW_BLOCK))
            self._least_pair = self._pair_bar(query, query.min_weight * 3 // 4)
        new = query.ranked[new]
        self._rows[new] = np.arange(first_row, first_row + len(new))
        self._items = np.concatenate([self._items, new])
        self._index_window(first_row)
        return True

    def _most_rows(self) -> int:
        slide, window = self._slide, self._window
        clicks = window.start_of(slide.total) - window.start_of(slide.first)
        rows = 4 * (_FREE_BITMAP_BYTES + _BITMAP_BYTES_A_CLICK * clicks) // (slide.total - slide.first + 1)
        return max(1, min(rows, MOST_ROWS) // ROW_BLOCK) * ROW_BLOCK

    def _start_over(self, rows: int) -> None:
        self._bits, self._pairs = np.zeros((0, 0), np.int64), np.zeros((rows, rows), np.int32)
        self._partners = np.full((rows, -(-rows // 64)), (1 << ROW_BLOCK) - 1 if rows == ROW_BLOCK else 0)
        self._rows[:], self._items, self._origin = -1, _NO_ITEMS, self._slide.first
        self._old[0].first = self._old[0].end = 0
        self._move_origin(self._origin, rows)
        self._weigh(self._origin)

    def _move_origin(self, first: int, rows: int) -> None:
        """Drop the words before a session, and leave room for half as many sessions again."""
        gone, decay = (first - self._origin) // 64, self._slide.decay
        old, self._origin = self._bits, self._origin + 64 * gone
        words = 3 * (self._slide.total - self._origin) // 128 + 2
        if words > old.shape[1]:
            self._bits = np.zeros((rows, words * 9 // 8 | 1), np.int64)  # odd, to spread the rows over the cache
        shift_words(old[: len(self._items)], self._bits, gone)
        if decay.epoch_length:
            self._weights = with_room(self._weights[64 * gone :], 64 * self._bits.shape[1])
        if decay.epoch_length and decay.fine[63] > _CLOSE_WEIGHTS:
            self._heaviest = with_room(self._heaviest[gone:], self._bits.shape[1])

    def _weigh(self, first: int) -> None:
        slide, origin = self._slide, self._origin
        if slide.decay.epoch_length:
            low, high = (first - origin) // 64, -(-(slide.total - origin) // 64)
            weigh(weights := self._weights[64 * low : 64 * high], slide.decay, slide.epoch_end, origin + 64 * low)
            if len(self._heaviest):
                self._heaviest[low:high] = weights[63::64]
