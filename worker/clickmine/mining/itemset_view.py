"""What the search for itemsets keeps between steps."""

import numpy as np

from clickmine.jit import with_room
from clickmine.mining.bitmaps import ROW_BLOCK, Bitmaps, find_partners, index_sessions, lacks_rows, shift_words, weigh
from clickmine.mining.decay import weight_of
from clickmine.mining.itemsets import CELL, Cache, CellsFull, search_itemsets
from clickmine.mining.query import UNLIMITED, Query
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
        self._bits = self._partners = np.zeros((0, 0), np.int64)
        self._pairs, self._least_pair = np.zeros((0, 0), np.int32), 1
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
        old_first, old_total, first, total = (number - self._origin for number in slide[:4])
        index_sessions(self._index(), (old_first, first), (old_total, total), 0, SCRATCH.rows)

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
        self._fit_partners(query)
        places = [number - self._origin for number in (*self._searched, slide.first, slide.total)]
        while True:
            work = SCRATCH.itemset_work(len(self._new), self._bits.shape[1])
            try:
                cache = Cache(self._old, self._new, *work, *places)
                outcome = search_itemsets(self._index(), cache, SCRATCH.frontier, query)
                break
            except CellsFull:
                self._new = np.zeros(2 * max(len(self._new), len(query.ranked)), CELL)
            except FrontierFull:
                SCRATCH.grow_frontier()
        self._old, self._new = (
            self._new,
            self._old if len(self._old) == len(self._new) else np.zeros(len(self._new), CELL),
        )
        self._searched = slide.first, slide.total
        return Section.taken_from(SCRATCH.frontier, outcome)

    def _fit_partners(self, query: Query) -> None:
        """Under a cap the level wanders, so the bar for partners stands somewhat lower."""
        slide = self._slide
        newest = weight_of(slide.decay, slide.epoch_end, slide.total - 1) if slide.total else 1
        least = max(query.min_count, query.min_weight // newest)
        wanted = least if query.max_patterns == UNLIMITED else max(query.min_count, least * 3 // 4)
        if len(self._bits) > ROW_BLOCK and (least < self._least_pair or wanted > 1.2 * self._least_pair):
            self._least_pair = wanted
            find_partners(self._index())

    def _index(self) -> Bitmaps:
        window = self._window
        parts = self._bits, self._pairs, self._partners, self._weights, self._rows, self._items
        return Bitmaps(*parts, window.clicks, window.starts, self._origin - window.base, self._least_pair)

    def _fit_ids(self) -> None:
        if (missing := len(self._window.vocabulary.names) - len(self._rows)) > 0:
            self._rows = np.concatenate([self._rows, np.full(missing + len(self._rows) // 2, -1, np.int32)])

    def _give_rows(self, query: Query) -> None:
        """To every frequent item, and while at it to the nearly frequent, so that this is seldom needed."""
        if len(self._items) and not lacks_rows(self._rows, query.ranked, query.totals, query.min_weight):
            return
        self._fit_ids()
        ranked, slide, first_row = query.ranked, self._slide, len(self._items)
        near = query.totals["weight"][ranked] >= query.min_weight * 2 // 3
        new = ranked[near & (self._rows[ranked] < 0)]
        if not first_row or first_row + len(new) > len(self._bits):
            new, first_row = ranked[near], 0
            self._start_over(len(new))
        self._rows[new] = np.arange(first_row, first_row + len(new)) % len(self._bits)
        self._items = np.concatenate([self._items, new])
        index_sessions(
            self._index(), (0, 0), (slide.first - self._origin, slide.total - self._origin), first_row, SCRATCH.rows
        )

    def _start_over(self, items: int) -> None:
        slide, window = self._slide, self._window
        budget = _FREE_BITMAP_BYTES + _BITMAP_BYTES_A_CLICK * (
            window.start_of(slide.total) - window.start_of(slide.first)
        )
        rows = min(items * 4 // 3 + ROW_BLOCK - 1, MOST_ROWS, 4 * budget // (slide.total - slide.first + 1))
        rows = max(1, rows // ROW_BLOCK) * ROW_BLOCK
        self._bits, self._pairs = np.zeros((0, 0), np.int64), np.zeros((rows, rows), np.int32)
        self._partners = np.full((rows, -(-rows // 64)), (1 << ROW_BLOCK) - 1 if rows == ROW_BLOCK else 0)
        self._rows[:], self._items, self._origin = -1, _NO_ITEMS, slide.first
        self._old[0].first = self._old[0].end = 0
        self._move_origin(slide.first, rows)
        self._weigh(slide.first)

    def _move_origin(self, first: int, rows: int) -> None:
        """Drop the words before a session, and leave room for half as many sessions again."""
        gone = (first - self._origin) // 64
        old, self._origin = self._bits, self._origin + 64 * gone
        words = 3 * (self._slide.total - self._origin) // 128 + 2
        if words > old.shape[1]:
            self._bits = np.zeros((rows, words * 9 // 8 | 1), np.int64)  # odd, to spread the rows over the cache
        shift_words(old[: len(self._items)], self._bits, gone)
        if self._slide.decay.epoch_length:
            self._weights = with_room(self._weights[64 * gone :], 64 * self._bits.shape[1])

    def _weigh(self, first: int) -> None:
        slide = self._slide
        if slide.decay.epoch_length:
            weigh(self._weights[first - self._origin : slide.total - self._origin], slide.decay, slide.epoch_end, first)
