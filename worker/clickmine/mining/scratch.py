"""Working memory of the kernels. Each thread has one, which all its miners share."""

import threading
from typing import NamedTuple

import numpy as np

from clickmine.jit import Array, record, with_room

# What a pattern is extended by. A code is an item's id * KINDS + one of these.
NEXT = 0  # the item's first click after the pattern
GAP = 1  # the item, between the last present step and the one before
LATER = 2  # nsp-DS: the item's first click at least two clicks on
REST = 3  # as a cell, any click at all after the pattern; as a step, the item's absence at the end
KINDS = 4

MARK = record(stamp=np.int64, weight=np.int64, count=np.int32, bucket=np.uint32)
# A group of sessions that matches a pattern: its last gap starts at `gap`, and what follows it at `start`.
MATCH = record(weight=np.int64, count=np.int32, gap=np.uint32, start=np.uint32, end=np.uint32, next=np.uint32)
VISIT = record(node=np.int32, matches=np.uint32, top=np.uint32)
ENTRY = record(
    weight=np.int64,
    score=np.int64,
    ceiling=np.int64,
    spelling=np.int64,
    count=np.int32,
    parent=np.int32,
    code=np.int32,
    node=np.int32,
    depth=np.int32,
    distinct=np.int32,
    absences=np.int32,
    shortest=np.int32,
    listed=np.bool_,
)
SLOT = record(score=np.int64, order=np.int64, entry=np.int64)
# An itemset's entry: its cell, its old cells, and its ranges of heavy items, of steps and of words.
_RANGES = ("old", "old_end", "heavy", "heavy_end", "closure", "closure_end", "words", "words_end")
SPAN = record(cell=np.int32, **dict.fromkeys(_RANGES, np.int32))
BY_ITEM = record(
    old_cell=np.int32,  # valid if it points to that item among the node's old cells
    single=np.int32,  # the cell of the item alone, or the root's
    closed_by=np.int32,  # the last entry whose closure gained it
)
WORD = record(bits=np.int64, word=np.int32, sign=np.int32)
ROW = record(
    weight=np.int64,
    score=np.int64,
    baseline=np.float64,
    count=np.int32,
    base_count=np.int32,
    start=np.int32,
    end=np.int32,
)
# An item among the newest sessions.
RECENT = record(first=np.int64, last=np.int64, count=np.int32, total=np.int32, slot=np.int32, changed=np.bool_)
CHANGE = record(section=np.int64, row=np.int64, recent=np.int64, chance=np.float64)
USED = record(
    rows=np.int64,
    steps=np.int64,
    stamp=np.int64,
    touched=np.int64,
    matches=np.int64,
    entries=np.int64,
    heap=np.int64,
    words=np.int64,
    effort=np.float64,
)

MOST_ROWS = 3072  # of the itemsets' bitmaps
PAIRED_ITEMS = 64  # changes are sought among the pairs of this many items
NO_BUCKET = 0
END = 1  # ends a list of matches
FIRST_MATCH = 2


class TallyFull(Exception):
    pass


class FrontierFull(Exception):
    pass


class Tally(NamedTuple):
    """For counting. A mark is valid while its stamp is recent, so nothing is ever cleared."""

    marks: Array
    touched: Array
    matches: Array
    visits: Array
    path: Array
    used: Array


class Frontier(NamedTuple):
    """For a best-first search and its results."""

    entries: Array
    spans: Array
    heap: Array
    rows: Array
    steps: Array
    path: Array
    twins: Array
    used: Array


class Scratch(threading.local):
    def __init__(self) -> None:
        self._items = self._depth = 64
        self._matches = self._entries = 1 << 14
        self._make_tally()
        self._make_frontier()
        self.text = np.empty(1 << 16, np.uint8)
        self.rows = np.zeros((2, MOST_ROWS + 1), np.int32)
        self._heavy, self._by_item = np.zeros(0, np.int32), np.zeros(0, BY_ITEM)
        self._words, self._recent, self._changes = np.zeros(1 << 18, WORD), np.zeros(0, RECENT), np.zeros(0, CHANGE)
        self._pairs = np.zeros((3, PAIRED_ITEMS + 2, PAIRED_ITEMS + 2), np.int32)

    def itemset_work(self, cells: int, words: int) -> tuple[Array, Array, Array]:
        self._heavy, self._by_item = with_room(self._heavy, cells), with_room(self._by_item, self._items)
        self._words = with_room(self._words, 8 * words + 32)
        return self._heavy, self._by_item, self._words

    def change_work(self, items: int, patterns: int) -> tuple[Array, Array, Array]:
        self._recent, self._changes = with_room(self._recent, items), with_room(self._changes, patterns)
        return self._recent[:items], self._pairs, self._changes

    def fit(self, items: int, longest_session: int) -> None:
        depth = 2 * longest_session + 4
        if items > self._items or depth > self._depth:
            self._items = max(self._items, items * 5 // 4)
            self._depth = max(self._depth, depth * 5 // 4)
            self._make_tally()
            self._make_frontier()

    def grow_tally(self) -> None:
        self._matches *= 4
        self._make_tally()

    def grow_frontier(self) -> None:
        self._entries *= 4
        self._make_frontier()

    def _make_tally(self) -> None:
        codes = self._items * KINDS
        self.tally = Tally(
            np.zeros(codes, MARK),
            np.empty(codes, np.int32),
            np.empty(self._matches, MATCH),
            np.empty(self._matches, VISIT),
            np.empty(self._depth, np.int32),
            np.zeros(1, USED),
        )

    def _make_frontier(self) -> None:
        self.frontier = Frontier(
            np.empty(self._entries, ENTRY),
            np.empty(self._entries, SPAN),
            np.empty(self._entries, SLOT),
            np.empty(self._entries, ROW),
            np.empty(self._entries * 8, np.int32),
            np.empty(self._depth, np.int32),
            np.empty(self._depth, np.int32),
            np.zeros(1, USED),
        )


SCRATCH = Scratch()
