"""Each item's count and weight in the window, and the section of frequent items."""

from typing import NamedTuple

import numpy as np

from clickmine.jit import Array, device, record, short_kernel
from clickmine.mining.decay import Decay, weight_of
from clickmine.mining.query import Query, is_frequent
from clickmine.mining.scratch import Frontier, FrontierFull

TOTAL = record(weight=np.int64, count=np.int32, seen=np.int32)


class Slide(NamedTuple):
    """How the window moved, in session numbers. When `afresh`, it is taken to have been empty."""

    old_first: int
    old_total: int
    first: int
    total: int
    afresh: bool
    decay: Decay
    epoch_end: int


@device
def _count(totals: Array, slide: Slide, low: int, high: int, sign: int, clicks: Array, starts: Array) -> int:
    """One loop over the clicks, since the end of each short session would be a mispredicted branch."""
    change, at = 0, -1
    for click in range(np.uint64(starts[0]), np.uint64(starts[high - low])):
        begins = starts[np.uint64(at + 1)] == np.int64(click)
        at += begins
        weight = sign * weight_of(slide.decay, slide.epoch_end, low + at)
        change += weight * begins
        # Not the stamp that the session entered with, nor that of any other in the window.
        stamp = np.int32(sign * (1 + ((low + at) & 0x3FFFFFFF)))
        total = totals[clicks[click]]
        fresh = total.seen != stamp
        total.seen = stamp
        total.count += sign * fresh
        total.weight += weight * fresh
    return change


@short_kernel
def update_totals(totals: Array, slide: Slide, clicks: Array, starts: Array, base: int) -> int:
    """Returns the change in the window's weight."""
    lost = _count(totals, slide, slide.old_first, slide.first, -1, clicks, starts[slide.old_first - base :])
    return lost + _count(totals, slide, slide.old_total, slide.total, 1, clicks, starts[slide.old_total - base :])


@short_kernel
def list_items(frontier: Frontier, query: Query) -> bool:
    """Write a row for every frequent item, in text order. Returns False, instead, if one has no rank."""
    used, unranked = frontier.used[0], False
    for item in range(len(query.totals)):
        unranked |= is_frequent(query, query.totals[item].count, query.totals[item].weight) & (query.ranks[item] < 0)
    if unranked:
        return False
    if len(query.ranked) > len(frontier.entries):
        raise FrontierFull
    count = 0
    for rank in range(len(query.ranked)):
        total, row = query.totals[query.ranked[rank]], frontier.rows[count]
        row.count, row.weight, row.score, row.start, row.end = total.count, total.weight, total.weight, count, count + 1
        frontier.steps[count] = 2 * rank
        count += is_frequent(query, total.count, total.weight)
    used.rows = used.steps = count
    return True
