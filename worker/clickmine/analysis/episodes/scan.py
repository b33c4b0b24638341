"""The run of sessions in which a rate differs most from the rest of the window.

Runs of whole blocks are tried at a ladder of lengths; then the ends of the best are moved, down to single sessions.
"""

from typing import NamedTuple

import numpy as np

from clickmine.analysis.surprise import contrast
from clickmine.native.bits import popcount
from clickmine.native.jit import Array, device, record, short_kernel, unsigned

RUN = record(first=np.int64, end=np.int64, surprise=np.float64, rate=np.float64, usual=np.float64)
_BLOCKS = 64
_GAIN_OF_REFINING = 1  # in surprise, at most, for all but a few runs
_REACHES_AN_EDGE = 7  # an end moves to the window's own unless that costs so much of the squared surprise
_KEPT_BY_A_LONG_RUN = 0.85  # and this share of it: over most of a window, no rate is quite steady


class _Rate(NamedTuple):
    base: Array  # words
    hits: Array
    trials_before: Array  # by word
    hits_before: Array


@device
def _up_to(rate: _Rate, place: int) -> tuple[int, int]:
    at = unsigned(place >> 6)
    base = rate.base[at] & ~(-1 << (place & 63))
    return rate.hits_before[at] + popcount(base & rate.hits[at]), rate.trials_before[at] + popcount(base)


@device
def _sides(rate: _Rate, first: int, end: int) -> tuple[int, int, int, int]:
    """The count and the trials inside a run, then outside it."""
    (hits_before, before), (hits_after, after) = _up_to(rate, first), _up_to(rate, end)
    count, trials = hits_after - hits_before, after - before
    return count, trials, rate.hits_before[-1] - count, rate.trials_before[-1] - trials


@device
def _surprise(rate: _Rate, first: int, end: int) -> float:
    count, trials, other_count, other_trials = _sides(rate, first, end)
    return abs(contrast(count, trials, other_count, other_trials))


@device
def _best_blocks(rate: _Rate, size: int, best: float) -> tuple[int, int, float]:
    words, all_hits, all_trials = len(rate.base), rate.hits_before[-1], rate.trials_before[-1]
    usual, block = all_hits / all_trials, -(-words // _BLOCKS)
    spread, first, end, length = usual * (1 - usual) / all_trials, 0, 0, 1
    while length < words:
        # What is shorter than a block is tried only among the newest sessions.
        for stop in range(words, length - 1 if length >= block else words - 1, -max(block, length // 4)):
            trials = rate.trials_before[unsigned(stop)] - rate.trials_before[unsigned(stop - length)]
            excess = rate.hits_before[unsigned(stop)] - rate.hits_before[unsigned(stop - length)] - trials * usual
            # A normal approximation spares most logarithms. It is never under half of the squared surprise.
            if 2 * excess * excess > best * best * spread * trials * (all_trials - trials):
                surprise = _surprise(rate, 64 * (stop - length), min(64 * stop, size))
                if surprise > best:
                    best, first, end = surprise, 64 * (stop - length), min(64 * stop, size)
        length = min(2 * length, block) if length < block else length + max(block, min(length, words - length) // 3)
    return first, end, best


@device
def _refined(rate: _Rate, size: int, first: int, end: int, best: float) -> tuple[int, int]:
    stride = max(end - first, 128) // 16
    while stride:
        for moves_first in (True, False):
            centre = first if moves_first else end
            for place in range(centre - 8 * stride, centre + 9 * stride, stride):
                start = max(place, 0) if moves_first else first
                stop = end if moves_first else min(place, size)
                surprise = _surprise(rate, start, stop) if start < stop else 0.0
                if surprise > best:
                    best, first, end = surprise, start, stop
        stride //= 4
    least = best * best * (_KEPT_BY_A_LONG_RUN if 2 * (end - first) > size else 1.0) - _REACHES_AN_EDGE
    if _surprise(rate, first, size) ** 2 > least:
        return first, size
    return 0 if _surprise(rate, 0, end) ** 2 > least else first, end


@short_kernel
def _scan(bases: Array, within: Array, hits: Array, size: int, least: float, room: _Rate, out: Array) -> None:
    for at in range(len(out)):
        rate = _Rate(room.base, hits[min(at, len(hits) - 1)], room.trials_before, room.hits_before)
        base = bases[min(at, len(bases) - 1)]
        for word in range(len(base)):
            rate.base[word] = base[word] & within[word]
            rate.trials_before[word + 1] = rate.trials_before[word] + popcount(rate.base[word])
            rate.hits_before[word + 1] = rate.hits_before[word] + popcount(rate.base[word] & rate.hits[word])
        if 0 < rate.hits_before[-1] < rate.trials_before[-1]:
            first, end, best = _best_blocks(rate, size, least - _GAIN_OF_REFINING)
            if end:
                run, (first, end) = out[at], _refined(rate, size, first, end, best)
                count, trials, other_count, other_trials = _sides(rate, first, end)
                run.first, run.end, run.surprise = first, end, _surprise(rate, first, end)
                run.rate, run.usual = count / max(trials, 1), other_count / max(other_trials, 1)


def scan(bases: Array, within: Array, hits: Array, size: int, least: float) -> Array:
    """A RUN for each row of `bases` or of `hits`; the other has one row for all. It is empty far below `least`."""
    runs = np.zeros(len(bases) * len(hits), RUN)
    base, trials_before, hits_before = np.zeros((3, len(within) + 1), np.int64)
    _scan(bases, within, hits, size, least, _Rate(base[:-1], within, trials_before, hits_before), runs)
    return runs


def runs_tried(size: int, ongoing: bool) -> int:
    """About how many independent tests a scan amounts to."""
    blocks = min(size // 64 + 1, 2 * _BLOCKS)
    return 4 * blocks.bit_length() if ongoing else 24 * blocks
