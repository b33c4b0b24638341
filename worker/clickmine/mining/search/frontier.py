"""The best-first order in which patterns are found and listed.

A *candidate* is a pattern that a search has reached, by adding one *letter* to its parent. Candidates leave the heap
by falling score, then rising length, then the order of their letters. None comes before its parent, so a search can
stop at the cap. Letters follow the items' ranks, so no id has a say in a tie.
"""

from typing import NamedTuple

import numpy as np

from clickmine.mining.search.query import Query, is_frequent
from clickmine.mining.search.results import SearchFull
from clickmine.model.figures import Amount
from clickmine.native.jit import Array, Record, device, large_device, record, unsigned, wide, zeroed

CANDIDATE = record(
    weight=np.int64,
    score=np.int64,  # no pattern below it scores more
    prefix=np.int64,  # its first letters, packed, which settle most ties in one comparison
    count=np.int32,
    parent=np.int32,
    letter=np.int32,  # from 1 up
    depth=np.int32,  # how many letters it has
    shortest=np.int32,  # the least depth at which it, or a pattern below it, may still be listed
)
_QUEUED = record(score=np.int64, order=np.int64, candidate=np.int64)
_PROGRESS = record(candidates=np.int64, queued=np.int64, letter_bits=np.int64)

EMPTY_PATTERN = 0  # the first candidate
_PARKED, _BEST = 0, 1  # indexes in the heap: of what is on its way in, and of the top
_PREFIX_BITS = 44
_LONGEST = (1 << (63 - _PREFIX_BITS)) - 1


class Frontier(NamedTuple):
    candidates: Array
    heap: Array
    progress: Record

    @staticmethod
    def with_room(candidates: int) -> Frontier:
        return Frontier(np.empty(candidates, CANDIDATE), np.empty(candidates, _QUEUED), zeroed(_PROGRESS))


@device
def begin(frontier: Frontier, query: Query, letters: int) -> None:
    """Start with the empty pattern, which is queued if it is frequent."""
    progress, root = frontier.progress, frontier.candidates[EMPTY_PATTERN]
    progress.candidates, progress.queued, progress.letter_bits = 1, 0, 0
    while letters >> progress.letter_bits:
        progress.letter_bits += 1
    root.count, root.weight, root.score = query.window.count, query.window.weight, query.window.weight
    root.parent = root.letter = root.depth = root.prefix = root.shortest = 0
    if is_frequent(query, query.window):
        push(frontier, EMPTY_PATTERN)


@device
def new_candidate(frontier: Frontier, parent: int, letter: int, amount: Amount) -> int:
    """Its score is its weight. The caller may lower that before it pushes the candidate."""
    candidate_at = int(frontier.progress.candidates)
    if candidate_at + 2 >= len(frontier.candidates):
        raise SearchFull
    frontier.progress.candidates += 1
    candidate, above = frontier.candidates[candidate_at], frontier.candidates[parent]
    candidate.count, candidate.weight, candidate.score = amount.count, amount.weight, amount.weight
    candidate.parent, candidate.letter = parent, letter
    candidate.depth = candidate.shortest = above.depth + 1
    shift = _PREFIX_BITS - candidate.depth * frontier.progress.letter_bits
    candidate.prefix = above.prefix | (wide(letter) << shift if shift >= 0 else 0)
    return candidate_at


@large_device
def _letters_precede(candidates: Array, one: int, other: int) -> bool:
    shorter = candidates[one].depth < candidates[other].depth
    while candidates[one].depth > candidates[other].depth:
        one = candidates[one].parent
    while candidates[other].depth > candidates[one].depth:
        other = candidates[other].parent
    if one == other:
        return bool(shorter)
    while candidates[one].parent != candidates[other].parent:
        one, other = candidates[one].parent, candidates[other].parent
    return bool(candidates[one].letter < candidates[other].letter)


@device
def _precedes(frontier: Frontier, one: int, other: int) -> bool:
    """Of two indexes in the heap."""
    left, right = frontier.heap[unsigned(one)], frontier.heap[unsigned(other)]
    tied = left.score == right.score
    if tied & (left.order == right.order):
        return _letters_precede(frontier.candidates, left.candidate, right.candidate)
    return bool((left.score > right.score) | (tied & (left.order < right.order)))


@device
def _settle(frontier: Frontier, hole: int) -> None:
    """Move what is parked up from a hole."""
    heap = frontier.heap
    while hole > _BEST and _precedes(frontier, _PARKED, hole >> 1):
        heap[hole] = heap[hole >> 1]
        hole >>= 1
    heap[hole] = heap[_PARKED]


@device
def push(frontier: Frontier, candidate_at: int) -> None:
    candidate, parked = frontier.candidates[candidate_at], frontier.heap[_PARKED]
    parked.score, parked.candidate = candidate.score, candidate_at
    parked.order = min(int(candidate.shortest), _LONGEST) << _PREFIX_BITS | candidate.prefix
    frontier.progress.queued += 1
    _settle(frontier, frontier.progress.queued)


@device
def pop(frontier: Frontier) -> int:
    heap, progress = frontier.heap, frontier.progress
    best = heap[_BEST].candidate
    heap[_PARKED] = heap[progress.queued]
    progress.queued -= 1
    hole = _BEST
    while 2 * hole <= progress.queued:
        child = 2 * hole
        child += child < progress.queued and _precedes(frontier, child + 1, child)
        heap[hole] = heap[child]
        hole = child
    _settle(frontier, hole)
    return int(best)


@device
def next_ties_with(frontier: Frontier, score: int) -> bool:
    return bool(frontier.progress.queued and frontier.heap[_BEST].score == score)
