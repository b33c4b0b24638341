"""Limiting a capped search, in such a way that what it lists depends on the window alone.

Effort is counted, never timed. Its unit is about a nanosecond, and what takes memory costs one for each quarter byte.
A search keeps two sums:

- what it has *spent*, which depends on what earlier steps left in its cache;
- an *estimate* of what a search without a cache would spend, from the candidates that it opened.

A snapshot lists what a search *afresh*, without a cache, finds until both sums are past the limit. A search with a
cache opens all the candidates that such a one would. So if it ends with its estimate within the limit, it has the same
result. Otherwise, or if it spends too much, it gives way to a search afresh.

Should the estimate be far too low, a search afresh still stops, at `MOST_SPENT`. Only then can a cache list more.
"""

from typing import NamedTuple

import numpy as np

from clickmine.mining.search.query import ANY_ITEM, UNLIMITED, Query
from clickmine.mining.search.results import GAVE_UP
from clickmine.native.bits import popcount, without_lowest_bit
from clickmine.native.jit import Record, device, large_device, record, wide, zeroed

LIMIT = 500_000_000
MOST_SPENT = 2  # times the limit
CANDIDATE_COST, EXTENSION_COST = 400, 100
# Room for these takes no memory until it is touched, and saves a search afresh from starting over.
MOST_CANDIDATES, MOST_EXTENSIONS = ((MOST_SPENT + 1) * LIMIT // cost for cost in (CANDIDATE_COST, EXTENSION_COST))
FEW_ITEMS = 256  # a search may handle so many more extensions of a candidate than it needs yet

# The defaults. Past them, the limit grows with the patterns listed, and a session costs less.
_PATTERNS, SESSIONS = 500, 10_000
_LONGEST_REST = 7  # in steps
_LEVEL_BITS = 3

_METER = record(
    spent=np.int64,
    fixed=np.int64,  # the estimate is this, and `per_item` times the width
    per_item=np.int64,
    level=np.int64,  # the lowest score reached
    width=np.int64,  # how many items may extend a candidate at `width_level`
    width_level=np.int64,
    listed=np.int64,
)


class Effort(NamedTuple):
    meter: Record
    limit: int
    afresh: bool
    min_weight: int  # the settings', whatever floor the search is under

    @staticmethod
    def of(query: Query, *, afresh: bool) -> Effort:
        meter = zeroed(_METER)
        meter["level"] = query.window.weight
        limit = LIMIT if query.containing == ANY_ITEM else 2 * LIMIT  # it opens many patterns that lack the item
        return Effort(meter, limit, afresh, query.min_weight)


class Attempts:
    """When to try the search with a cache: after failures in a row, ever less often. It changes no result."""

    def __init__(self) -> None:
        self.failures = self._rest = 0

    def due(self) -> bool:
        self._rest -= 1
        return self._rest < 0

    def note(self, *, failed: bool) -> None:
        self._rest = min(self.failures * 2, _LONGEST_REST) * failed
        self.failures = (self.failures + 1) * failed


def times_the_defaults(sessions: int, max_patterns: int | None) -> float:
    """How much more work the user has asked for."""
    return max(1.0, sessions / SESSIONS) * max(1.0, (max_patterns or UNLIMITED) / _PATTERNS)


@device
def for_window(query: Query, cost: int) -> int:
    """A cost that grows with the sessions, as if the window had no more than the default."""
    return wide(cost * SESSIONS // max(SESSIONS, query.window.count))


@device
def spend(effort: Effort, cost: int) -> None:
    effort.meter.spent += cost


@device
def estimate(effort: Effort, fixed: int, per_item: int) -> None:
    """Once for each candidate opened. Neither cost may depend on the cache."""
    effort.meter.fixed += fixed
    effort.meter.per_item += per_item


@large_device
def _count_width(effort: Effort, query: Query) -> None:
    """At the level's leading bits, so that it is seldom counted."""
    meter, level = effort.meter, wide(effort.meter.level)
    while popcount(level) > _LEVEL_BITS:
        level = without_lowest_bit(level)
    if level != meter.width_level:
        frequent = heavy = 0
        for item in query.ids:
            total = query.totals[item]
            counts = wide(total.weight >= effort.min_weight and total.count >= query.min_count)
            frequent, heavy = frequent + counts, heavy + counts * (total.weight >= level)
        meter.width, meter.width_level = max(heavy, min(frequent, FEW_ITEMS)), level


@device
def out_of_effort(effort: Effort, query: Query, level: int, listed: int) -> bool:
    """Ask before each candidate, with its score."""
    if query.max_patterns == UNLIMITED:
        return False
    meter = effort.meter
    meter.level, meter.listed = min(meter.level, level), max(meter.listed, listed)
    limit = effort.limit // _PATTERNS * max(_PATTERNS, meter.listed)
    if meter.fixed + meter.per_item * len(query.ids) > limit:
        _count_width(effort, query)
        if meter.fixed + meter.per_item * meter.width > limit:
            return bool(meter.spent > limit or not effort.afresh)
    return bool(meter.spent > (MOST_SPENT * limit if effort.afresh else limit // 2))


@device
def ending(effort: Effort, query: Query, level: int, outcome: int) -> int:
    """The outcome of a search that got to its end, unless one afresh might not have."""
    return GAVE_UP if not effort.afresh and out_of_effort(effort, query, level, 0) else outcome
