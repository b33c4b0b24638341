"""The window as a bitmap for each item that may be frequent, with a table of how often two occur together.

Items share rows once a row each would take too much memory. Then a set bit only says "maybe", and is checked
against the session's clicks. A *place* is a session's number less that of the first bit.
"""

from typing import NamedTuple

import numpy as np

from clickmine.jit import Array, device, kernel
from clickmine.mining.decay import Decay, weight_of
from clickmine.mining.tree import position_of
from clickmine.words import popcount, trailing_zeros

ROW_BLOCK = 32  # with so few rows, no pair is worth ruling out
_DENSE = 10  # from this many bits on, adding all of a word's weights under a mask is quicker


class Bitmaps(NamedTuple):
    bits: Array
    pairs: Array  # the sessions of the window that are in both of two rows
    partners: Array  # by row: a bit for each row with which that count is at least `least_pair`
    weights: Array  # by place; empty without decay
    rows: Array  # by item id, or -1
    items: Array  # those with a row: the k-th has row k modulo the number of rows
    clicks: Array
    starts: Array
    shift: int  # from a place to its index in `starts`
    least_pair: int


@kernel
def weigh(weights: Array, decay: Decay, epoch_end: int, first_number: int) -> None:
    for at in range(len(weights)):
        weights[at] = weight_of(decay, epoch_end, first_number + at)


@kernel
def shift_words(source: Array, target: Array, gone: int) -> None:
    """Copy each row without its first words. The two may be one array."""
    kept = max(0, source.shape[1] - gone)
    for row in range(len(source)):
        for word in range(np.uint64(kept)):
            target[row, word] = source[row, word + np.uint64(gone)]
        target[row, kept:] = 0


@kernel
def lacks_rows(rows: Array, items: Array, totals: Array, least_weight: int) -> bool:
    lacking = False
    for item in items:
        lacking |= totals[item].weight >= least_weight and rows[item] < 0
    return lacking


@kernel
def find_partners(index: Bitmaps) -> None:
    rows = min(len(index.bits), len(index.items))
    index.partners[:] = 0
    for one in range(rows):
        for other in range(rows):
            if index.pairs[one, other] >= index.least_pair:
                index.partners[one, other >> 6] |= np.int64(1) << (other & 63)


@device
def _add_pair(index: Bitmaps, one: int, other: int, sign: int) -> None:
    count = index.pairs[np.uint64(one), np.uint64(other)] + sign
    index.pairs[np.uint64(one), np.uint64(other)] = count
    if count == index.least_pair - (sign < 0):
        index.partners[one, other >> 6] ^= np.int64(1) << (other & 63)


@device
def _set_bits(index: Bitmaps, low: int, high: int) -> None:
    place = low
    for at in range(np.uint64(index.starts[low + index.shift]), np.uint64(index.starts[high + index.shift])):
        place += index.starts[np.uint64(place + index.shift + 1)] == np.int64(at)
        row = index.rows[index.clicks[at]]
        index.bits[np.uint64(max(row, 0)), np.uint64(place >> 6)] |= np.int64(row >= 0) << (place & 63)


@device
def _count_pairs(index: Bitmaps, low: int, high: int, sign: int, first_row: int, work: Array) -> None:
    rows, clicks, starts = index.rows, index.clicks, index.starts
    found, seen = work[0], work[1]
    seen[: len(index.bits) + 1] = -1
    place, last = low, np.uint64(starts[high + index.shift])
    while place < high:
        if first_row:  # few sessions have a new row, so run to the next click that does
            ahead = np.uint64(starts[np.uint64(place + index.shift)])
            while ahead < last and rows[clicks[ahead]] < first_row:
                ahead += np.uint64(1)
            while place < high and starts[np.uint64(place + index.shift + 1)] <= np.int64(ahead):
                place += 1
            if place == high:
                break
        count = 0
        for click in clicks[starts[np.uint64(place + index.shift)] : starts[np.uint64(place + index.shift + 1)]]:
            found[np.uint64(count)] = row = rows[click]
            count += (row >= 0) & (seen[np.uint64(row + 1)] != place)
            seen[np.uint64(row + 1)] = place
        for one in range(count):
            row = found[np.uint64(one)]
            if row < first_row:
                continue
            index.bits[np.uint64(row), np.uint64(place >> 6)] |= np.int64(1) << (place & 63)
            for other in range(np.uint64(count)):
                _add_pair(index, row, found[other], sign)
            for other in range(np.uint64(count if first_row else 0)):
                if found[other] < first_row:
                    _add_pair(index, found[other], row, sign)
        place += 1


@kernel
def index_sessions(
    index: Bitmaps, leaving: tuple[int, int], entering: tuple[int, int], first_row: int, work: Array
) -> None:
    """Take ranges of places out and in, as far as it concerns the rows from `first_row` on.

    Bits that leave stay set, since the next search subtracts them.
    """
    if len(index.bits) == ROW_BLOCK:
        return _set_bits(index, *entering)
    for sign, (low, high) in ((-1, leaving), (1, entering)):
        _count_pairs(index, low, high, sign, first_row, work)


@device
def _checked(index: Bitmaps, item: int, word: int, bits: int) -> int:
    left = bits
    while left:
        bit = trailing_zeros(left)
        left &= left - 1
        session = word * 64 + bit + index.shift
        start, end = index.starts[session], index.starts[session + 1]
        bits ^= int(np.int64(position_of(index.clicks, item, start, end) == end) << bit)
    return bits


@device
def list_words(index: Bitmaps, one: int, other: int, low: int, high: int, sign: int, words: Array, to: int) -> int:
    """List, from `to` on, the words of a range of places in which two rows meet. Returns the list's end."""
    left, right = index.bits[index.rows[one]], index.bits[index.rows[other]]
    mask, last = np.int64(-1) << (low & 63), (high - 1) >> 6
    for word in range(low >> 6, last + 1 if low < high else low >> 6):
        mask &= ~(np.int64(-2) << ((high - 1) & 63)) if word == last else -1
        listed = words[np.uint64(to)]
        listed.word, listed.sign, listed.bits = word, sign, mask & left[np.uint64(word)] & right[np.uint64(word)]
        to += listed.bits != 0
        mask = np.int64(-1)
    return to


@device
def narrow(index: Bitmaps, item: int, words: Array, low: int, high: int, to: int) -> int:
    """Copy the listed sessions that have an item to `to`, which may be `low`. Returns the copy's end."""
    row, shared = index.bits[index.rows[item]], len(index.items) > len(index.bits)
    for at in range(np.uint64(low), np.uint64(high)):
        word, sign = words[at].word, words[at].sign
        bits = words[at].bits & row[np.uint64(word)]
        if shared:
            bits = _checked(index, item, word, bits)
        listed = words[np.uint64(to)]
        listed.word, listed.sign, listed.bits = word, sign, bits
        to += bits != 0
    return to


@device
def measure(index: Bitmaps, item: int, words: Array, low: int, high: int) -> tuple[int, int]:
    """The signed count and weight of the listed sessions that have an item."""
    row, shared, weights = index.bits[index.rows[item]], len(index.items) > len(index.bits), index.weights
    count = weight = 0
    for at in range(np.uint64(low), np.uint64(high)):
        word, sign = words[at].word, words[at].sign
        bits = words[at].bits & row[np.uint64(word)]
        if shared:
            bits = _checked(index, item, word, bits)
        count += sign * popcount(bits)
        if len(weights):
            weight += sign * _weight_of_word(weights, word, bits)
    return count, weight if len(weights) else count


@device
def _weight_of_word(weights: Array, word: int, bits: int) -> int:
    weight = 0
    if popcount(bits) >= _DENSE:
        for bit in range(64):
            weight += weights[np.uint64(word * 64 + bit)] & -((bits >> bit) & 1)
        return weight
    # Most words hold two sessions or fewer, which takes no branch.
    for _ in range(2):
        weight += weights[np.uint64(word * 64 + (trailing_zeros(bits) & 63))] & -np.int64(bits != 0)
        bits &= bits - 1
    while bits:
        weight += weights[np.uint64(word * 64 + trailing_zeros(bits))]
        bits &= bits - 1
    return weight
