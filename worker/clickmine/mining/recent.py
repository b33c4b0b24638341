"""Counting, among a window's newest sessions, the frequent items and the patterns of two steps that a search listed.

To a pattern on two items, a session that has both looks like `a b`, `a b a`, `b a` or `b a b`: only which came first
matters, and whether that came back. So sessions are counted by *shape*, and each shape is matched once.
"""

from typing import NamedTuple

import numpy as np

from clickmine.mining.matching import contains, write_path
from clickmine.mining.search.query import Query
from clickmine.mining.search.results import Found
from clickmine.mining.window import HeldSessions, Span, start_of
from clickmine.model.pattern import rank_of
from clickmine.native.jit import Array, device, record, short_kernel, unsigned

PAIRED_ITEMS = 64  # pairs are counted among so many of the heaviest items
_UNPAIRED = PAIRED_ITEMS

_ITEM = record(
    first_click=np.int64,  # in the last session that had it
    last_click=np.int64,
    count=np.int32,
    paired=np.int32,  # its place among the paired items, or _UNPAIRED
)
PAIR = record(row=np.int32, count=np.int32)


class Recent(NamedTuple):
    sessions: int
    ids: Array  # by rank
    items: Array  # by rank; the last entry takes the clicks of unranked items
    in_turn: Array  # by two paired items: the sessions of shape `a b`; by one twice, those that repeat it
    came_back: Array  # and those of shape `a b a`

    @staticmethod
    def of(held: HeldSessions, span: Span, query: Query, frequent_items: Found) -> "Recent":
        paired = min(len(frequent_items.rows), PAIRED_ITEMS)
        in_turn, came_back = np.zeros((paired, paired), np.int32), np.zeros((paired, paired), np.int32)
        recent = Recent(span.sessions, query.ids, np.empty(len(query.ids) + 1, _ITEM), in_turn, came_back)
        _count_sessions(recent, held, span, query.ranks, frequent_items, np.empty(PAIRED_ITEMS + 1, np.int32))
        return recent

    def pairs(self, found: Found, ordered: bool) -> Array:
        """A PAIR for each row of two steps whose items are both paired."""
        pairs = np.empty(len(found.rows), PAIR)
        return pairs[: _count_pairs(self, found, ordered, np.empty(2, np.int32), np.empty(3, np.int32), pairs)]


@device
def _count_shapes(recent: Recent, ranks: Array) -> None:
    """Of one session, from its paired items in the order of their first clicks."""
    for at in range(len(ranks)):
        lead = recent.items[unsigned(ranks[at])]
        recent.in_turn[unsigned(lead.paired), unsigned(lead.paired)] += lead.first_click < lead.last_click
        for rank in ranks[at + 1 :]:
            trail = recent.items[unsigned(rank)]
            recent.in_turn[unsigned(lead.paired), unsigned(trail.paired)] += lead.last_click < trail.first_click
            recent.came_back[unsigned(lead.paired), unsigned(trail.paired)] += lead.last_click > trail.first_click


@short_kernel
def _count_sessions(recent: Recent, held: HeldSessions, span: Span, ranks: Array, frequent: Found, met: Array) -> None:
    for item in recent.items:
        item.last_click, item.count, item.paired = -1, 0, _UNPAIRED
    for at in range(len(recent.in_turn)):
        recent.items[rank_of(frequent.steps[frequent.rows[at].first])].paired = at
    for number in range(span.first, span.end):
        start, count = start_of(held, number), 0
        for click in range(start, start_of(held, number + 1)):
            met[unsigned(count)] = rank = ranks[held.clicks[unsigned(click)]]
            item = recent.items[rank]
            fresh = item.last_click < start
            item.first_click, item.last_click = click if fresh else item.first_click, click
            item.count += fresh
            count += fresh & (item.paired != _UNPAIRED)
        _count_shapes(recent, met[:count])


@device
def _with_both(recent: Recent, one: int, other: int) -> int:
    """Of two places among the paired items."""
    this_way = recent.in_turn[one, other] + recent.came_back[one, other]
    return this_way if one == other else this_way + recent.in_turn[other, one] + recent.came_back[other, one]


@device
def _matching_led_by(recent: Recent, lead: int, trail: int, path: Array, shape: Array) -> int:
    """The sessions that contain a path, among those in which the first of two ranks comes first or alone."""
    one, other = recent.items[lead].paired, recent.items[trail].paired
    shape[0], shape[1], shape[2] = recent.ids[lead], recent.ids[trail], recent.ids[lead]
    return (
        (recent.items[lead].count - _with_both(recent, one, other)) * contains(shape, path, 0, 1, False)
        + recent.in_turn[one, other] * contains(shape, path, 0, 2, False)
        + recent.came_back[one, other] * contains(shape, path, 0, 3, False)
    )


@short_kernel
def _count_pairs(recent: Recent, found: Found, ordered: bool, path: Array, shape: Array, out: Array) -> int:
    pairs = 0
    for at in range(len(found.rows)):
        steps = found.steps[found.rows[at].first : found.rows[at].end]
        if len(steps) != 2:
            continue
        one, other = rank_of(steps[0]), rank_of(steps[1])
        if _UNPAIRED in (recent.items[one].paired, recent.items[other].paired):
            continue
        if ordered:
            write_path(steps, recent.ids, False, path)
            count = _matching_led_by(recent, one, other, path, shape)
            count += _matching_led_by(recent, other, one, path, shape) if one != other else 0
        else:
            count = _with_both(recent, recent.items[one].paired, recent.items[other].paired)
        out[pairs].row, out[pairs].count = at, count
        pairs += 1
    return pairs
