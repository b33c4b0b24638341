"""The frequent items, as rows like a search's."""

import numpy as np

from clickmine.mining.ranked_items import UNRANKED
from clickmine.mining.search.query import Query, is_frequent
from clickmine.mining.search.results import COMPLETE, ROW, Found, by_falling_score
from clickmine.model.pattern import packed_step
from clickmine.native.jit import Array, short_kernel


@short_kernel
def lacks_ranks(query: Query) -> bool:
    """Whether some frequent item is not ranked."""
    lacking = False
    for item in range(len(query.totals)):
        lacking |= is_frequent(query, query.totals[item]) & (query.ranks[item] == UNRANKED)
    return lacking


@short_kernel
def _list_items(query: Query, rows: Array, steps: Array) -> int:
    count = 0
    for rank in range(len(query.ids)):
        total, row = query.totals[query.ids[rank]], rows[count]
        row.count, row.weight, row.score, row.base_count = total.count, total.weight, total.weight, 0
        row.first, row.end, steps[count] = count, count + 1, packed_step(rank, False)
        count += is_frequent(query, total)
    return count


def frequent_items(query: Query) -> Found:
    """All of them, whatever the cap."""
    rows, steps = np.empty(len(query.ids), ROW), np.empty(len(query.ids), np.int32)
    count = _list_items(query, rows, steps)
    return Found(by_falling_score(rows[:count]), steps[:count], COMPLETE)
