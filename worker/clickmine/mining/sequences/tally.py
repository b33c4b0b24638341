"""Counting the extensions of one node from its projections. `update` and `scan` both count this way.

A *projection*, as in PrefixSpan, is a distinct session that matches the node's path, with a cursor to what remains.
A node's projections form a linked list.
"""

from typing import NamedTuple

import numpy as np

from clickmine.mining.matching import GAP, KINDS, LATER, NEXT, REST, TALLIED_KINDS, Cursor, edge_of
from clickmine.mining.sequences.distinct_sessions import FIRSTS_AHEAD, DistinctSessions
from clickmine.model.figures import Amount
from clickmine.native.bits import bits_below, popcount, trailing_zeros, without_lowest_bit
from clickmine.native.jit import Array, Record, device, record, unsigned, wide, zeroed
from clickmine.native.prefetch import prefetch

PROJECTION = record(weight=np.int64, count=np.int32, gap=np.uint32, rest=np.uint32, end=np.uint32, next=np.uint32)
COUNTER = record(
    stamp=np.int64,  # of the projection that last added to it; before `began_at`, the counter is void
    weight=np.int64,
    count=np.int32,
    passed_on=np.uint32,  # the list of projections for the node under this edge, or NOT_PASSED_ON
)
_PROGRESS = record(
    stamp=np.int64,
    began_at=np.int64,
    edges=np.int64,
    projections=np.int64,
    reads=np.int64,  # of the last tally, as in a node
    gap_reads=np.int64,
    work=np.int64,  # the clicks that were read, since it was last set to 0
)

NOT_PASSED_ON = 0
END = 1  # of a list, and so the empty list
FIRST_PROJECTION = 2
# Without prefetching, here and in `scan`, a first search of 100,000 sessions takes 1.35 times as long.
_AHEAD = 8  # projections
# Under nsp-DS, the extension for the sessions with any click after the path. No other extension has this kind.
ANY_CLICK = edge_of(0, REST)


class TallyFull(Exception):
    pass


class Tally(NamedTuple):
    counters: Array  # by edge
    edges: Array  # those whose counters the last tally used
    projections: Array
    progress: Record

    @staticmethod
    def with_room(items: int, projections: int) -> Tally:
        counters, edges = np.zeros(items * KINDS, COUNTER), np.empty(items * KINDS, np.int32)
        return Tally(counters, edges, np.empty(projections, PROJECTION), zeroed(_PROGRESS))


@device
def prepend(tally: Tally, head: int, amount: Amount, cursor: Cursor, end: int) -> int:
    """Put a projection at the head of a list, and return the new head."""
    at = tally.progress.projections
    if at == len(tally.projections):
        raise TallyFull
    projection = tally.projections[at]
    projection.count, projection.weight, projection.next = amount.count, amount.weight, head
    projection.gap, projection.rest, projection.end = cursor.gap, cursor.rest, end
    tally.progress.projections += 1
    return int(at)


@device
def was_tallied(tally: Tally, edge: int) -> bool:
    return bool(tally.counters[edge].stamp >= tally.progress.began_at)


@device
def include(tally: Tally, edge: int) -> None:
    """List an edge among those of the last tally, at zero if no session had it."""
    if not was_tallied(tally, edge):
        counter = tally.counters[edge]
        counter.stamp, counter.count, counter.weight = tally.progress.began_at, 0, 0
        tally.edges[tally.progress.edges] = edge
        tally.progress.edges += 1


@device
def _tally_kind(distinct: DistinctSessions, tally: Tally, head: int, kind: int) -> None:
    """Add each projection once to the counter of every item in its range, and pass it on where that is asked for."""
    projections, progress = tally.projections, tally.progress
    # The innermost loop of the search, so its state is in locals.
    stamp, began_at, edges, free = progress.stamp, progress.began_at, progress.edges, progress.projections
    work = all_reads = 0
    while head != END:
        projection = projections[unsigned(head)]
        soon = projections[unsigned(max(wide(head) - _AHEAD, 0))].rest  # a scan's list runs down the array
        prefetch(distinct.firsts, soon)
        prefetch(distinct.clicks, soon)
        head, count, weight = projection.next, projection.count, projection.weight
        gap, rest, end = wide(projection.gap), wide(projection.rest), wide(projection.end)
        first, last = (gap, rest - 1) if kind == GAP else (rest + (kind == LATER), end)
        if free + end - gap > len(projections):
            raise TallyFull
        stamp, reads, repeats = stamp + 1, 0, 0
        while first < last:
            bits = distinct.firsts[unsigned(first)] & bits_below(min(last - first, FIRSTS_AHEAD))
            reads += popcount(bits) + 1
            while bits:
                at, bits = first + trailing_zeros(bits), without_lowest_bit(bits)
                edge = edge_of(distinct.clicks[unsigned(at)], kind)
                counter = tally.counters[unsigned(edge)]
                if counter.stamp == stamp:
                    repeats += 1
                    continue
                if counter.stamp < began_at:
                    counter.count = counter.weight = 0
                    tally.edges[unsigned(edges)] = edge
                    edges += 1
                counter.stamp = stamp
                counter.count += count
                counter.weight += weight
                if counter.passed_on != NOT_PASSED_ON:
                    passed = projections[unsigned(free)]
                    passed.count, passed.weight, passed.next = count, weight, counter.passed_on
                    passed.gap, passed.rest, passed.end = rest, at + 1, end
                    counter.passed_on, free = free, free + 1
            first += FIRSTS_AHEAD
        reads += 2 * min(repeats, reads - repeats)  # a mix of new items and repeats defeats branch prediction
        work, all_reads = work + reads, all_reads + count * reads
    progress.stamp, progress.edges, progress.projections = stamp, edges, free
    progress.work += work
    progress.reads += all_reads * (kind == NEXT)
    progress.gap_reads += all_reads * (kind == GAP)


@device
def tally_projections(distinct: DistinctSessions, tally: Tally, head: int, kinds: int) -> Amount:
    """Count a list into the counters, for the kinds of edge whose bits are set. Returns the list's own amount."""
    progress = tally.progress
    progress.stamp += 1
    progress.began_at, progress.edges = progress.stamp, 0
    progress.reads = progress.gap_reads = 0
    for kind in TALLIED_KINDS:
        if kinds >> kind & 1:
            _tally_kind(distinct, tally, head, kind)
    with_any_click = kinds >> REST & 1
    if with_any_click:
        include(tally, ANY_CLICK)
    count = weight = 0
    while head != END:
        projection = tally.projections[head]
        head = projection.next
        count += projection.count
        weight += projection.weight
        if with_any_click and projection.rest < projection.end:
            tally.counters[ANY_CLICK].count += projection.count
            tally.counters[ANY_CLICK].weight += projection.weight
    return Amount(count, weight)
