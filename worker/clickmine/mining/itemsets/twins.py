"""Items that are in just the same sessions, as the pages that only crawlers visit are.

A closed itemset has all such *twins* or none, and no first path to it adds any but the first in text order. So a search
needs only that one, and lists the same itemsets in the same order.
"""

from typing import NamedTuple

import numpy as np

from clickmine.mining.itemsets.postings import Postings
from clickmine.mining.search.query import Query, frequent_ranks
from clickmine.mining.window import Window
from clickmine.native.jit import Array, kernel, wide

_MIX, _MASK = 0x2545F491, (1 << 31) - 1


@kernel
def _find_firsts(postings: Postings, apart: int, table: Array, digests: Array, firsts: Array) -> None:
    """`table` has room to spare for each rank + 1. The rank `apart` gets no twin."""
    for rank in range(len(firsts)):
        places = postings.places[postings.items[rank].first : postings.items[rank].end]
        if not len(places) or rank == apart:
            continue
        digest = 0
        for place in places:
            digest = ((digest ^ digest >> 15) + wide(place) + 1) * _MIX & _MASK
        digests[rank], slot = digest, digest % len(table)
        while table[slot] and firsts[rank] == rank:
            other = postings.items[table[slot] - 1]
            same = digests[table[slot] - 1] == digest and other.end - other.first == len(places)
            for at in range(len(places) if same else 0):
                same &= postings.places[other.first + at] == places[at]
            firsts[rank], slot = table[slot] - 1 if same else rank, (slot + 1) % len(table)
        if firsts[rank] == rank:
            table[slot] = rank + 1


class Twins(NamedTuple):
    firsts: Array  # by rank: the first of its twins

    @staticmethod
    def of(query: Query, window: Window) -> Twins:
        ranks, held = len(query.ids), window.held._replace(base=window.base - window.first)
        firsts, apart = np.arange(ranks), int(query.ranks[query.containing]) if query.containing >= 0 else -1
        postings = Postings.of(query, held, np.zeros(0, np.int64))
        _find_firsts(postings, apart, np.zeros(2 * ranks + 1, np.int64), np.zeros(ranks, np.int64), firsts)
        return Twins(firsts)

    def summed(self, amounts: Array | None = None) -> Array:
        """By rank: the sum, or the number, of the items that it stands for."""
        return np.bincount(self.firsts, amounts, len(self.firsts)).astype(np.int64)

    def thinned(self, query: Query) -> Query:
        """As if the window had only the frequent items, and of those only the first of their twins."""
        kept = frequent_ranks(query) & (self.firsts == np.arange(len(self.firsts)))
        totals = np.zeros(len(query.totals), query.totals.dtype)
        totals[query.ids[kept]] = query.totals[query.ids[kept]]
        return query._replace(totals=totals, item_counts=query.item_counts * kept)
