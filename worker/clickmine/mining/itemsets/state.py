"""What one search for itemsets works with."""

import threading
from typing import NamedTuple

import numpy as np

from clickmine.mining.itemsets.bitmaps import WORD, Bitmaps
from clickmine.mining.itemsets.postings import Postings
from clickmine.mining.search.effort import Effort
from clickmine.mining.search.frontier import Frontier
from clickmine.mining.search.query import Query
from clickmine.mining.search.results import Results
from clickmine.mining.window import Span
from clickmine.native.jit import Array, Record, device, record, unsigned, zeroed

# The sessions of an itemset that have one more item. If that was opened in turn, it has a range of its own extensions.
EXTENSION = record(weight=np.int64, count=np.int32, item_id=np.int32, first=np.int32, end=np.int32)
ROOT_EXTENSION = 0  # the extension that stands for the empty itemset
NOT_CACHED = ROOT_EXTENSION  # as an item's extension, which that one never is

# What the search knows of a candidate, beyond what the frontier does. The ranges are set as it is opened.
ITEMSET = record(
    item_id=np.int32,  # the last of its path
    extension=np.int32,  # the one of its parent's that it was made from
    old_first=np.int32,  # its extensions in the last search; empty if that did not open it
    old_end=np.int32,
    frequent_first=np.int32,  # in `frequent`
    frequent_end=np.int32,
    closure_first=np.int32,  # in the results' steps
    closure_end=np.int32,
    words_first=np.int32,  # in `words`, or NO_WORDS: its sessions that changed or, if it has no old extensions, all
    words_end=np.int32,
)
NO_WORDS = -1
_BY_ITEM = record(
    old_extension=np.int32,  # a hint, which `old_extension_of` checks
    alone=np.int32,  # the extension of the root by it, once that is opened
    closed_by=np.int32,  # the last candidate whose closure gained it
)
_USED = record(extensions=np.int64, words=np.int64)


class ExtensionsFull(Exception):
    pass


class Extensions(NamedTuple):
    """An extension's meaning depends on its path alone, so the last search's are a cache for this one."""

    old: Array
    new: Array
    leaving: Span  # the places that left the window since the old were counted
    entering: Span


class Enumeration(NamedTuple):
    """The candidates of a search, and its results."""

    frontier: Frontier
    itemsets: Array  # by candidate: ITEMSET
    frequent: Array  # for each opened candidate, the ranks of its frequent extensions outside its closure, in order
    by_item: Array  # by item id
    words: Array  # lists of sessions
    spare_words: Array
    ranks: Array  # a list of items for the candidate in hand
    spare_ranks: Array  # for sorting that
    used: Record
    results: Results


class Context(NamedTuple):
    bitmaps: Bitmaps
    partners: Array
    postings: Postings  # if there are any, it counts with them, and not with the bitmaps and the old extensions
    twin_counts: Array  # by rank: how many items it stands for; empty if each stands for itself
    extensions: Extensions
    enumeration: Enumeration
    query: Query
    effort: Effort


@device
def old_extension_of(context: Context, itemset: Record, item: int) -> int:
    """Its index, or NOT_CACHED. The hints must have been set for this itemset."""
    at = context.enumeration.by_item[unsigned(item)].old_extension
    right = itemset.old_first <= at < itemset.old_end and context.extensions.old[unsigned(at)].item_id == item
    return int(at if right else NOT_CACHED)


class Workspace(threading.local):
    """Memory that means nothing between searches, so all the keys of a thread share it."""

    def __init__(self, candidates: int = 1 << 14) -> None:
        self._least_candidates = candidates
        self.shrink()

    def shrink(self) -> None:
        self._candidates, self._extensions, self._items, self._words = self._least_candidates, 0, 0, 0
        self._allocate()

    def fit(self, extensions: int, items: int, words: int) -> Enumeration:
        """`words` is the length of a bitmap."""
        if extensions > self._extensions or items > self._items or words > self._words:
            self._extensions = max(self._extensions, extensions)
            self._items, self._words = max(self._items, items * 5 // 4), max(self._words, words * 5 // 4)
            self._allocate()
        return self._enumeration

    def grow_search(self) -> None:
        self._candidates *= 4
        self._allocate()

    def _allocate(self) -> None:
        self._enumeration = Enumeration(
            frontier=Frontier.with_room(self._candidates),
            itemsets=np.empty(self._candidates, ITEMSET),
            frequent=np.empty(self._extensions, np.int32),
            by_item=np.zeros(self._items, _BY_ITEM),
            words=np.empty(max(1 << 18, 8 * self._words + 32), WORD),
            spare_words=np.empty(self._words + 8, WORD),
            ranks=np.empty(self._items + 1, np.int32),
            spare_ranks=np.empty(self._items + 1, np.int32),
            used=zeroed(_USED),
            results=Results.with_room(self._candidates),
        )


WORKSPACE = Workspace()
