"""What a search is asked for."""

from types import SimpleNamespace
from typing import Any, NamedTuple

from clickmine.model.figures import Amount
from clickmine.native.jit import Array, device

UNLIMITED = (1 << 31) - 1
ANY_ITEM = -1
TOLERANCE = 1 - 1e-9  # a pattern exactly at a threshold is frequent, however the product was rounded


class Query(NamedTuple):
    window: Amount
    min_weight: int
    min_count: int
    min_items: int
    max_patterns: int  # or UNLIMITED
    containing: int  # the id of an item that every listed pattern names, or ANY_ITEM
    totals: Array  # by id: TOTAL
    ranks: Array  # by id; every frequent item has one, and so has every item that the settings name
    ids: Array  # by rank
    item_counts: Array  # by rank


@device
def is_frequent(query: Query, amount: Any) -> Any:
    """Of an Amount, or of any record with its two fields."""
    return (amount.weight >= query.min_weight) & (amount.count >= query.min_count)


@device
def wants_all(query: Query) -> bool:
    return query.max_patterns == UNLIMITED and query.containing == ANY_ITEM


def frequent_ranks(query: Query) -> Array:
    """As a mask."""
    return is_frequent(query, SimpleNamespace(count=query.item_counts, weight=query.totals["weight"].take(query.ids)))
