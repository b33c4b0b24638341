"""The best-first order in which patterns are found and listed.

Entries leave the heap by falling score, then rising length, then the text of their path. No entry comes
before its parent, so a search can stop at the cap, and no item id has a say in a tie.
"""

import numpy as np

from clickmine.jit import Array, device, large_device
from clickmine.mining.query import UNLIMITED, Query
from clickmine.mining.scratch import KINDS, Frontier, FrontierFull
from clickmine.mining.tree import ROOT

UNOPENED = (1 << 63) - 1  # an entry's ceiling, until its heaviest extensions have been pushed

_SPELLING_BITS = 44
_LONGEST = (1 << (63 - _SPELLING_BITS)) - 1
_EFFORT, _EFFORT_PER_PATTERN = 20e6, 200.0


@device
def _letter(ranks: Array, code: int) -> int:
    return int(ranks[code // KINDS] * KINDS + code % KINDS + 1)


@large_device
def _path_precedes(entries: Array, ranks: Array, one: int, other: int) -> bool:
    shorter = entries[one].depth < entries[other].depth
    while entries[one].depth > entries[other].depth:
        one = entries[one].parent
    while entries[other].depth > entries[one].depth:
        other = entries[other].parent
    if one == other:
        return bool(shorter)
    while entries[one].parent != entries[other].parent:
        one, other = entries[one].parent, entries[other].parent
    return _letter(ranks, entries[one].code) < _letter(ranks, entries[other].code)


@device
def _precedes(heap: Array, entries: Array, ranks: Array, one: int, other: int) -> bool:
    left, right = heap[np.uint64(one)], heap[np.uint64(other)]
    tied = left.score == right.score
    if tied & (left.order == right.order):
        return _path_precedes(entries, ranks, left.entry, right.entry)
    return bool((left.score > right.score) | (tied & (left.order < right.order)))


@device
def _settle(heap: Array, entries: Array, ranks: Array, hole: int) -> None:
    """Move the slot parked at index 0 up from a hole. The heap itself starts at 1."""
    while hole > 1 and _precedes(heap, entries, ranks, 0, hole >> 1):
        heap[hole] = heap[hole >> 1]
        hole >>= 1
    heap[hole] = heap[0]


@device
def push(frontier: Frontier, ranks: Array, number: int) -> None:
    entry, parked, used = frontier.entries[number], frontier.heap[0], frontier.used[0]
    parked.score, parked.entry = entry.score, number
    parked.order = min(int(entry.shortest), _LONGEST) << _SPELLING_BITS | entry.spelling
    used.heap += 1
    _settle(frontier.heap, frontier.entries, ranks, used.heap)


@device
def pop(frontier: Frontier, ranks: Array) -> int:
    heap, used = frontier.heap, frontier.used[0]
    best = heap[1].entry
    heap[0] = heap[used.heap]
    used.heap -= 1
    hole = 1
    while 2 * hole <= used.heap:
        child = 2 * hole
        child += child < used.heap and _precedes(heap, frontier.entries, ranks, child + 1, child)
        heap[hole] = heap[child]
        hole = child
    _settle(heap, frontier.entries, ranks, hole)
    return int(best)


@device
def begin(frontier: Frontier, query: Query) -> None:
    """Start with the empty pattern, as entry 0."""
    used, root = frontier.used[0], frontier.entries[0]
    used.entries, used.heap, used.rows, used.steps, used.effort = 1, 0, 0, 0, 0.0
    root.count, root.weight, root.score = query.sessions, query.weight, query.weight
    root.node, root.ceiling, root.listed = ROOT, UNOPENED, False
    root.parent = root.code = root.depth = root.spelling = root.distinct = root.absences = root.shortest = 0
    if query.sessions >= query.min_count and query.weight >= query.min_weight:
        push(frontier, query.ranks, 0)


@device
def new_entry(frontier: Frontier, query: Query, parent: int, code: int, count: int, weight: int) -> int:
    """An entry that extends another. The caller completes and pushes it."""
    number = frontier.used[0].entries
    if number + 2 >= len(frontier.entries):
        raise FrontierFull
    frontier.used[0].entries += 1
    entry, above = frontier.entries[number], frontier.entries[parent]
    entry.count, entry.weight, entry.score, entry.ceiling = count, weight, weight, UNOPENED
    entry.parent, entry.code, entry.node = parent, code, -1
    entry.depth = entry.shortest = above.depth + 1
    # The path's first letters, packed, settle most ties in one comparison.
    shift = _SPELLING_BITS - entry.depth * query.rank_bits
    entry.spelling = above.spelling | (_letter(query.ranks, code) << shift if shift >= 0 else 0)
    return int(number)


@device
def out_of_effort(frontier: Frontier, query: Query, charge: float) -> bool:
    """Charge for a node that lists nothing. The charge must depend on the window alone."""
    frontier.used[0].effort += charge
    allowed = _EFFORT + _EFFORT_PER_PATTERN * query.max_patterns
    return bool(query.max_patterns != UNLIMITED and frontier.used[0].effort > allowed)
