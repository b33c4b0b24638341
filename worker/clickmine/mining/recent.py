"""Counting, among a window's newest sessions, the frequent items and the patterns of two steps that a search listed."""

from typing import NamedTuple

import numpy as np

from clickmine.mining.matching import contains, write_path
from clickmine.mining.search.query import Query
from clickmine.mining.search.results import Found
from clickmine.mining.window import HeldSessions, Span, start_of
from clickmine.model.pattern import is_absent, rank_of
from clickmine.native.bits import popcount, set_bit, trailing_zeros, without_lowest_bit
from clickmine.native.jit import Array, record, short_kernel, unsigned

PAIRED_ITEMS = 64  # pairs are counted among so many of the heaviest items
_UNPAIRED = PAIRED_ITEMS  # as a bitmap, takes the bits of all others

_ITEM = record(last_session=np.int64, count=np.int32, bitmap=np.int32)
PAIR = record(row=np.int32, count=np.int32)


class Recent(NamedTuple):
    held: HeldSessions
    span: Span
    ids: Array  # by rank
    items: Array  # by rank; the last entry takes the clicks of unranked items
    bitmaps: Array  # for each paired item, the sessions of the span that have it

    @staticmethod
    def of(held: HeldSessions, span: Span, query: Query, frequent_items: Found) -> "Recent":
        bitmaps = np.zeros((PAIRED_ITEMS + 1, span.sessions // 64 + 1), np.int64)
        recent = Recent(held, span, query.ids, np.empty(len(query.ids) + 1, _ITEM), bitmaps)
        _count_items(recent, query.ranks, frequent_items)
        return recent

    def pairs(self, found: Found, ordered: bool) -> Array:
        """A PAIR for each row of two steps whose items are both paired."""
        pairs = np.empty(len(found.rows), PAIR)
        return pairs[: _count_pairs(self, found, ordered, np.empty(2, np.int32), pairs)]


@short_kernel
def _count_items(recent: Recent, ranks: Array, frequent: Found) -> None:
    held, span = recent.held, recent.span
    for item in recent.items:
        item.last_session, item.count, item.bitmap = -1, 0, _UNPAIRED
    for at in range(min(len(frequent.rows), PAIRED_ITEMS)):
        recent.items[rank_of(frequent.steps[frequent.rows[at].first])].bitmap = at
    number = span.first - 1
    for click in range(start_of(held, span.first), start_of(held, span.end)):
        number += start_of(held, number + 1) == click
        item = recent.items[ranks[held.clicks[unsigned(click)]]]
        item.count += item.last_session != number
        item.last_session = number
        set_bit(recent.bitmaps, item.bitmap, number - span.first)


@short_kernel
def _count_pairs(recent: Recent, found: Found, ordered: bool, path: Array, out: Array) -> int:
    """Only a session with both items needs matching: one with just the present item contains a negative pair."""
    held, pairs = recent.held, 0
    for at in range(len(found.rows)):
        steps = found.steps[found.rows[at].first : found.rows[at].end]
        one, other = recent.items[rank_of(steps[0])], recent.items[rank_of(steps[-1])]
        if len(steps) != 2 or one.bitmap == _UNPAIRED or other.bitmap == _UNPAIRED:
            continue
        write_path(steps, recent.ids, False, path)
        with_both = matching = 0
        for word in range(recent.bitmaps.shape[1]):
            bits = recent.bitmaps[one.bitmap, word] & recent.bitmaps[other.bitmap, word]
            with_both += popcount(bits)
            while bits and ordered:
                number, bits = recent.span.first + 64 * word + trailing_zeros(bits), without_lowest_bit(bits)
                matching += contains(held.clicks, path, start_of(held, number), start_of(held, number + 1), False)
        if is_absent(steps[0]) or is_absent(steps[1]):
            matching += (other.count if is_absent(steps[0]) else one.count) - with_both
        out[pairs].row, out[pairs].count = at, matching if ordered else with_both
        pairs += 1
    return pairs
