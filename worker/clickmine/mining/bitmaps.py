"""The window as a bitmap for each item that may be frequent, with a table of how much two weigh together.

A *place* is a session's number less that of the first bit.
"""

from typing import NamedTuple

import numpy as np

from clickmine.jit import Array, device, kernel, short_kernel, wide
from clickmine.mining.decay import Decay, weight_of
from clickmine.mining.query import Query, is_frequent
from clickmine.words import masked_sum, popcount, trailing_zeros

ROW_BLOCK = 32  # with so few rows, no pair is worth ruling out
COUNTING = 63  # as a `pair_shift`, leaves 1 of every weight


class Bitmaps(NamedTuple):
    bits: Array
    pairs: Array  # the sum of `pair_weight` over the sessions of the window that are in both of two rows
    partners: Array  # by row: a bit for each row with which that sum is at least `least_pair`
    weights: Array  # by place; empty without decay
    heaviest: Array  # by word: its last session's weight; empty unless that is close to its others'
    rows: Array  # by item id, or -1
    items: Array  # by row
    least_pair: int
    pair_shift: int


class Sessions(NamedTuple):
    clicks: Array
    starts: Array
    shift: int  # from a place to its index in `starts`


@device
def pair_weight(weight: int, pair_shift: int) -> int:
    """Rounded up to so few bits that a window's sum fits 31."""
    return (weight >> pair_shift) + 1


@short_kernel
def weigh(weights: Array, decay: Decay, epoch_end: int, first_number: int) -> None:
    for at in range(len(weights)):
        weights[at] = weight_of(decay, epoch_end, min(first_number + at, epoch_end - 1))


@kernel
def shift_words(source: Array, target: Array, gone: int) -> None:
    """Copy each row without its first words. The two may be one array."""
    kept = max(0, source.shape[1] - gone)
    for row in range(len(source)):
        for word in range(np.uint64(kept)):
            target[row, word] = source[row, word + np.uint64(gone)]
        target[row, kept:] = 0


@short_kernel
def lacks_rows(rows: Array, query: Query) -> bool:
    lacking = False
    for item in query.ranked:
        lacking |= is_frequent(query, query.totals[item].count, query.totals[item].weight) & (rows[item] < 0)
    return lacking


@short_kernel
def find_partners(index: Bitmaps, fewer: bool) -> None:
    """After `least_pair` has changed. If it rose, only the partners so far need a look."""
    rows = len(index.items)
    for one in range(rows):
        for word in range((rows + 63) >> 6):
            bits = kept = index.partners[one, word] if fewer else ~(wide(-2) << min(rows - 1 - 64 * word, 63))
            while bits:
                bit = trailing_zeros(bits)
                kept ^= np.int64(index.pairs[one, np.uint64(64 * word + bit)] < index.least_pair) << bit
                bits &= bits - 1
            index.partners[one, word] = kept


@device
def _add_pair(index: Bitmaps, one: int, other: int, amount: int) -> None:
    excess = index.pairs[np.uint64(one), np.uint64(other)] - index.least_pair
    index.pairs[np.uint64(one), np.uint64(other)] += amount
    if excess ^ (excess + amount) < 0:
        index.partners[one, other >> 6] ^= np.int64(1) << (other & 63)


@device
def _set_bits(index: Bitmaps, held: Sessions, low: int, high: int) -> None:
    place = low
    for at in range(np.uint64(held.starts[low + held.shift]), np.uint64(held.starts[high + held.shift])):
        place += held.starts[np.uint64(place + held.shift + 1)] == np.int64(at)
        row = index.rows[held.clicks[at]]
        index.bits[np.uint64(max(row, 0)), np.uint64(place >> 6)] |= np.int64(row >= 0) << (place & 63)


@device
def _count_pairs(index: Bitmaps, held: Sessions, low: int, high: int, sign: int, first_row: int, work: Array) -> None:
    rows, (clicks, starts, shift) = index.rows, held
    found, seen = work[0], work[1]
    seen[: len(index.bits) + 1] = -1
    place, last = low, np.uint64(starts[high + shift])
    while place < high:
        if first_row:  # few sessions have a new row, so run to the next click that does
            ahead = np.uint64(starts[np.uint64(place + shift)])
            while ahead < last and rows[clicks[ahead]] < first_row:
                ahead += np.uint64(1)
            while place < high and starts[np.uint64(place + shift + 1)] <= np.int64(ahead):
                place += 1
            if place == high:
                break
        count = 0
        for click in clicks[starts[np.uint64(place + shift)] : starts[np.uint64(place + shift + 1)]]:
            found[np.uint64(count)] = row = rows[click]
            count += (row >= 0) & (seen[np.uint64(row + 1)] != place)
            seen[np.uint64(row + 1)] = place
        amount = sign * pair_weight(index.weights[place] if len(index.weights) else 1, index.pair_shift)
        for one in range(count):
            row = found[np.uint64(one)]
            if row < first_row:
                continue
            index.bits[np.uint64(row), np.uint64(place >> 6)] |= np.int64(1) << (place & 63)
            for other in range(np.uint64(count)):
                _add_pair(index, row, found[other], amount)
            for other in range(np.uint64(count if first_row else 0)):
                if found[other] < first_row:
                    _add_pair(index, found[other], row, amount)
        place += 1


@kernel
def index_sessions(
    index: Bitmaps, held: Sessions, leaving: tuple[int, int], entering: tuple[int, int], first_row: int, work: Array
) -> None:
    """Take ranges of places out and in, as far as it concerns the rows from `first_row` on.

    Bits that leave stay set, since the next search subtracts them.
    """
    if len(index.bits) == ROW_BLOCK:
        return _set_bits(index, held, *entering)
    for sign, (low, high) in ((-1, leaving), (1, entering)):
        _count_pairs(index, held, low, high, sign, first_row, work)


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
    row = index.bits[index.rows[item]]
    for at in range(np.uint64(low), np.uint64(high)):
        word, sign = words[at].word, words[at].sign
        bits = words[at].bits & row[np.uint64(word)]
        listed = words[np.uint64(to)]
        listed.word, listed.sign, listed.bits = word, sign, bits
        to += bits != 0
    return to


@device
def measure(index: Bitmaps, item: int, exact: bool, words: Array, low: int, high: int) -> tuple[int, int]:
    """The signed count and weight of the listed sessions that have an item.

    Unless `exact`, each may weigh as much as the heaviest of its word, which saves a look at each bit.
    The end of `words` must have room for a copy of the list.
    """
    row, count, weight = index.bits[index.rows[item]], 0, 0
    if not len(index.weights):
        for at in range(np.uint64(low), np.uint64(high)):
            count += words[at].sign * popcount(words[at].bits & row[np.uint64(words[at].word)])
        return count, count
    if not exact and len(index.heaviest):
        for at in range(np.uint64(low), np.uint64(high)):
            sessions = words[at].sign * popcount(words[at].bits & row[np.uint64(words[at].word)])
            count, weight = count + sessions, weight + sessions * index.heaviest[np.uint64(words[at].word)]
        return count, weight
    spare = len(words) - (high - low)
    for at in range(np.uint64(spare), np.uint64(narrow(index, item, words, low, high, spare))):
        word, sign, bits = words[at].word, words[at].sign, words[at].bits
        count, weight = count + sign * popcount(bits), weight + sign * _weight_of_word(index.weights, word, bits)
    return count, weight


@device
def _weight_of_word(weights: Array, word: int, bits: int) -> int:
    if popcount(bits) > 2:
        return masked_sum(weights, 64 * word, bits)
    weight = 0
    for _ in range(2):  # most words hold no more, and this takes no branch
        weight += weights[np.uint64(word * 64 + (trailing_zeros(bits) & 63))] & -np.int64(bits != 0)
        bits &= bits - 1
    return weight
