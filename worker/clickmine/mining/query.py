"""What one search is asked for."""

from typing import Any, NamedTuple

from clickmine.jit import Array, device

ITEMSETS, POSITIVE, INFORMATIVE, NSP_DS = range(4)
UNLIMITED = (1 << 31) - 1


class Query(NamedTuple):
    mode: int
    expected_cut: int  # a guess at the lowest listed score; it affects the work, never the result
    pinned: Array  # items whose cells are needed however light: the goals, or what nsp-DS may find absent
    now: int  # the window's total
    sessions: int
    weight: int
    min_weight: int
    min_count: int
    min_items: int
    max_length: int
    max_patterns: int
    containing: int  # the id of an item that every listed pattern names, or -1
    rank_bits: int
    totals: Array  # by item id
    ranks: Array  # by item id: the place in text order, for every frequent item and goal
    ranked: Array  # by rank: the item's id


@device
def is_frequent(query: Query, count: Any, weight: Any) -> Any:
    """Of one pattern, or of columns."""
    return (weight >= query.min_weight) & (count >= query.min_count)
