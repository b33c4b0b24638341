"""The window as a bitmap for each item that may be frequent, with a table of how often two occur together.

Items share rows once a row each would take too much memory. Then a set bit only says "maybe", and is checked
against the session's clicks. A *place* is a session's number less that of the first bit.
"""

from typing import NamedTuple

import numpy as np

from clickmine.jit import Array, device, kernel
from clickmine.mining.decay import Decay, weight_of
from clickmine.mining.words import popcount, trailing_zeros

_DENSE = 10  # from this many bits on, adding all of a word's weights under a mask is quicker


class Bitmaps(NamedTuple):
    bits: Array
    pairs: Array  # sessions of the window in both of two rows
    weights: Array  # by place; empty without decay
    rows: Array  # by item id, or -1
    items: Array  # those with a row: the k-th has row k modulo the number of rows
    clicks: Array
    starts: Array
    shift: int  # from a place to its index in `starts`


@kernel
def weigh(weights: Array, decay: Decay, epoch_end: int, first_number: int) -> None:
    for at in range(len(weights)):
        weights[at] = weight_of(decay, epoch_end, first_number + at)


@kernel
def index_sessions(index: Bitmaps, low: int, high: int, sign: int, first_row: int, found: Array) -> None:
    """Enter (sign 1) or take out (-1) a range of places, as far as it concerns the rows from `first_row` on.

    Bits that leave stay set, since the next search subtracts them.
    """
    rows, pairs, clicks = index.rows, index.pairs, index.clicks
    seen = found[len(pairs) + 1 :]
    seen[: len(pairs) + 1] = -1
    for place in range(low, high):
        count = top = 0
        for at in range(np.uint64(index.starts[place + index.shift]), np.uint64(index.starts[place + index.shift + 1])):
            row = rows[clicks[at]]
            found[np.uint64(count)] = row
            count += (row >= 0) & (seen[np.uint64(row + 1)] != place)
            seen[np.uint64(row + 1)] = place
            top = max(top, row)
        for one in range(count if top >= first_row else 0):
            row = np.uint64(found[np.uint64(one)])
            if row < first_row:
                continue
            index.bits[row, np.uint64(place >> 6)] |= np.int64(1) << (place & 63)
            for other in range(np.uint64(count)):
                pairs[row, np.uint64(found[other])] += sign


@device
def _checked(index: Bitmaps, item: int, word: int, bits: int) -> int:
    left = bits
    while left:
        bit = trailing_zeros(left)
        left &= left - 1
        session, held = word * 64 + bit + index.shift, False
        for click in index.clicks[index.starts[session] : index.starts[session + 1]]:
            held |= click == item
        bits ^= np.int64(not held) << bit
    return bits


@device
def every_word(low: int, high: int, words: Array, masks: Array, used: int) -> int:
    """Append a range of places to a list of words and their masks. Returns the list's length."""
    if low >= high:
        return used
    first, count = low >> 6, ((high - 1) >> 6) + 1 - (low >> 6)
    for at in range(count):
        words[np.uint64(used + at)], masks[np.uint64(used + at)] = first + at, -1
    masks[used] &= np.int64(-1) << (low & 63)
    masks[used + count - 1] &= ~(np.int64(-2) << ((high - 1) & 63))
    return used + count


@device
def narrow(index: Bitmaps, item: int, words: Array, masks: Array, low: int, high: int) -> int:
    """Keep the listed sessions that have an item. Returns the list's new end."""
    row, shared, to = index.bits[index.rows[item]], len(index.items) > len(index.bits), low
    for at in range(np.uint64(low), np.uint64(high)):
        word = words[at]
        bits = masks[at] & row[np.uint64(word)]
        if shared:
            bits = _checked(index, item, word, bits)
        words[np.uint64(to)], masks[np.uint64(to)] = word, bits
        to += bits != 0
    return to


@device
def measure(index: Bitmaps, item: int, words: Array, masks: Array, low: int, high: int) -> tuple[int, int]:
    """The count and the weight of the listed sessions that have an item."""
    row, shared, weights = index.bits[index.rows[item]], len(index.items) > len(index.bits), index.weights
    count = weight = 0
    for at in range(np.uint64(low), np.uint64(high)):
        word = words[at]
        bits = masks[at] & row[np.uint64(word)]
        if shared:
            bits = _checked(index, item, word, bits)
        many = popcount(bits)
        count += many
        if not len(weights):
            continue
        if many >= _DENSE:
            for bit in range(64):
                weight += weights[np.uint64(word * 64 + bit)] & -((bits >> bit) & 1)
            continue
        # Most words hold one session or none, which takes no branch.
        weight += weights[np.uint64(word * 64 + (trailing_zeros(bits) & 63))] & -np.int64(bits != 0)
        bits &= bits - 1
        while bits:
            weight += weights[np.uint64(word * 64 + trailing_zeros(bits))]
            bits &= bits - 1
    return count, weight if len(weights) else count
