"""What the search for itemsets keeps between steps."""

import numpy as np

from clickmine.jit import with_room
from clickmine.mining.bitmaps import Bitmaps, index_sessions, weigh
from clickmine.mining.decay import weight_of
from clickmine.mining.itemsets import CELL, ROW_BLOCK, Cache, CellsFull, search_itemsets
from clickmine.mining.query import Query
from clickmine.mining.rows import COMPLETE, Section
from clickmine.mining.scratch import MOST_ROWS, SCRATCH, FrontierFull
from clickmine.mining.totals import Slide
from clickmine.mining.window import Window

_BITMAP_BYTES_A_CLICK, _FREE_BITMAP_BYTES = 32, 1 << 24
_NO_ITEMS = np.zeros(0, np.int32)


class ItemsetView:
    def __init__(self, window: Window) -> None:
        self._window = window
        self._old, self._new = np.zeros(1, CELL), np.zeros(256, CELL)
        self._bits, self._pairs = np.zeros((0, 0), np.int64), np.zeros((0, 0), np.int32)
        self._weights = np.zeros(0, np.int64)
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
        index, origin = self._index(), self._origin
        index_sessions(index, slide.old_first - origin, slide.first - origin, -1, 0, SCRATCH.rows)
        index_sessions(index, slide.old_total - origin, slide.total - origin, 1, 0, SCRATCH.rows)

    def search(self, query: Query) -> Section:
        """Only items above a level need rows and cells, and a cap is usually reached well above the threshold."""
        level = query.expected_cut
        while True:
            level = max(level, query.min_weight)
            section = self._search_above(query if level == query.min_weight else query._replace(min_weight=level))
            if section.outcome != COMPLETE or level == query.min_weight:
                return section
            level //= 2

    def _search_above(self, query: Query) -> Section:
        slide = self._slide
        self._give_rows(query)
        newest = weight_of(slide.decay, slide.epoch_end, slide.total - 1) if slide.total else 1
        least_pair = max(query.min_count, query.min_weight // newest)
        places = [number - self._origin for number in (*self._searched, slide.first, slide.total)]
        while True:
            work = SCRATCH.itemset_work(len(self._new), self._bits.shape[1])
            try:
                cache = Cache(self._old, self._new, *work, *places, least_pair)
                outcome = search_itemsets(self._index(), cache, SCRATCH.frontier, query)
                break
            except CellsFull:
                self._new = np.zeros(2 * max(len(self._new), len(query.ranked)), CELL)
            except FrontierFull:
                SCRATCH.grow_frontier()
        self._old, self._new = self._new, self._old if len(self._old) == len(self._new) else np.zeros_like(self._new)
        self._searched = slide.first, slide.total
        return Section.taken_from(SCRATCH.frontier, outcome)

    def _index(self) -> Bitmaps:
        window = self._window
        parts = self._bits, self._pairs, self._weights, self._rows, self._items
        return Bitmaps(*parts, window.clicks, window.starts, self._origin - window.base)

    def _fit_ids(self) -> None:
        if (missing := len(self._window.vocabulary.names) - len(self._rows)) > 0:
            self._rows = np.concatenate([self._rows, np.full(missing + len(self._rows) // 2, -1, np.int32)])

    def _give_rows(self, query: Query) -> None:
        """To every frequent item, and while at it to the half-frequent ones, so that this is seldom needed."""
        self._fit_ids()
        ranked, slide = query.ranked, self._slide
        weights, rowless = query.totals["weight"][ranked], self._rows[ranked] < 0
        if len(self._items) and weights[rowless].max(initial=0) < query.min_weight:
            return
        near, first_row = weights >= query.min_weight // 2, len(self._items)
        new = ranked[near & rowless]
        if not first_row or first_row + len(new) > len(self._bits):
            new, first_row = ranked[near], 0
            self._start_over(len(new))
        self._rows[new] = np.arange(first_row, first_row + len(new)) % len(self._bits)
        self._items = np.concatenate([self._items, new])
        index_sessions(self._index(), slide.first - self._origin, slide.total - self._origin, 1, first_row, SCRATCH.rows)
        self._pairs[:first_row, first_row : len(self._items)] = self._pairs[first_row : len(self._items), :first_row].T

    def _start_over(self, items: int) -> None:
        slide, window = self._slide, self._window
        budget = _FREE_BITMAP_BYTES + _BITMAP_BYTES_A_CLICK * (window.start_of(slide.total) - window.start_of(slide.first))
        rows = min(items * 3 // 2 + ROW_BLOCK, MOST_ROWS, 4 * budget // (slide.total - slide.first + 1))
        rows = max(1, rows // ROW_BLOCK) * ROW_BLOCK
        self._bits, self._pairs = np.zeros((0, 0), np.int64), np.zeros((rows, rows), np.int32)
        self._rows[:], self._items, self._origin = -1, _NO_ITEMS, slide.first
        self._old[0].first = self._old[0].end = 0
        self._move_origin(slide.first, rows)
        self._weigh(slide.first)

    def _move_origin(self, first: int, rows: int) -> None:
        """Drop the words before a session, and leave room for half as many sessions again."""
        gone = (first - self._origin) // 64
        kept, self._origin = self._bits[:, gone:], self._origin + 64 * gone
        words = max(3 * (self._slide.total - self._origin) // 128 + 2, kept.shape[1]) | 1  # odd, to spread over the cache
        self._bits = np.zeros((rows, words), np.int64)
        self._bits[: len(kept), : kept.shape[1]] = kept
        if self._slide.decay.epoch_length:
            self._weights = with_room(self._weights[64 * gone :], 64 * words)

    def _weigh(self, first: int) -> None:
        slide = self._slide
        if slide.decay.epoch_length:
            weigh(self._weights[first - self._origin : slide.total - self._origin], slide.decay, slide.epoch_end, first)
