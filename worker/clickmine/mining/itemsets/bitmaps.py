"""The window as a bitmap for each item that may be frequent, and counting sessions in them.

A *place* is a session's number less that of the first bit. A session's bits stay set when it leaves the window, since
the next search subtracts it. A set of sessions is a list of the words in which it has any.
"""

from typing import NamedTuple

import numpy as np

from clickmine.mining.search.query import Query, is_frequent
from clickmine.mining.window import HeldSessions, Span, start_of
from clickmine.model.figures import Amount
from clickmine.native.bits import bits_below, popcount, trailing_zeros
from clickmine.native.jit import Array, device, kernel, record, short_kernel, unsigned, wide

NO_BITMAP = -1
WORD = record(bits=np.int64, index=np.int32, sign=np.int32)  # the sign is -1 for sessions that left


class Bitmaps(NamedTuple):
    bits: Array  # by bitmap, then by word
    of_item: Array  # by item id: its bitmap, or NO_BITMAP
    items: Array  # by bitmap, for those in use
    weights: Array  # by place; empty without decay
    heaviest: Array  # by word: its last session's weight; empty unless that is close to its others'


@kernel
def shift_words(source: Array, target: Array, gone: int) -> None:
    """Copy each bitmap without its first words. The two may be one array."""
    kept = max(0, source.shape[1] - gone)
    for bitmap in range(len(source)):
        for word in range(kept):
            target[bitmap, word] = source[bitmap, unsigned(word + gone)]
        target[bitmap, kept:] = 0


@short_kernel
def lacks_bitmaps(of_item: Array, query: Query) -> bool:
    lacking = False
    for item in query.ids:
        lacking |= is_frequent(query, query.totals[item]) & (of_item[item] == NO_BITMAP)
    return lacking


@kernel
def set_bits(bitmaps: Bitmaps, held: HeldSessions, places: Span) -> None:
    """`held` must number its sessions by place."""
    place = places.first
    for click in range(start_of(held, places.first), start_of(held, places.end)):
        place += start_of(held, place + 1) == click
        bitmap = bitmaps.of_item[held.clicks[unsigned(click)]]
        bitmaps.bits[unsigned(max(bitmap, 0)), unsigned(place >> 6)] |= wide(bitmap != NO_BITMAP) << (place & 63)


@device
def list_words(bitmaps: Bitmaps, one: int, other: int, places: Span, sign: int, words: Array, to: int) -> int:
    """List, from `to` on, the sessions of some places that have both of two items. Returns the list's end."""
    if places.first == places.end:
        return to
    left, right = bitmaps.bits[bitmaps.of_item[one]], bitmaps.bits[bitmaps.of_item[other]]
    mask, last = wide(-1) << (places.first & 63), (places.end - 1) >> 6
    for index in range(places.first >> 6, last + 1):
        mask &= bits_below(places.end - 64 * last) if index == last else -1
        word = words[unsigned(to)]
        word.index, word.sign, word.bits = index, sign, mask & left[unsigned(index)] & right[unsigned(index)]
        to += word.bits != 0
        mask = wide(-1)
    return to


@device
def narrow(bitmaps: Bitmaps, item: int, listed: Array, words: Array, to: int) -> int:
    """Copy the listed sessions that have an item to `to`, which may be where they lie. Returns the copy's end."""
    bitmap = bitmaps.bits[bitmaps.of_item[item]]
    for word in listed:
        index, sign, bits = word.index, word.sign, word.bits & bitmap[unsigned(word.index)]
        copy = words[unsigned(to)]
        copy.index, copy.sign, copy.bits = index, sign, bits
        to += bits != 0
    return to


@device
def measure(bitmaps: Bitmaps, item: int, listed: Array, exact: bool, spare: Array) -> Amount:
    """The signed amount of the listed sessions that have an item.

    Unless `exact`, each may weigh as much as the heaviest of its word, which saves a look at each bit.
    """
    bitmap, count, weight = bitmaps.bits[bitmaps.of_item[item]], 0, 0
    if not len(bitmaps.weights):
        for word in listed:
            count += word.sign * popcount(word.bits & bitmap[unsigned(word.index)])
        return Amount(count, count)
    if not exact and len(bitmaps.heaviest):
        for word in listed:
            sessions = word.sign * popcount(word.bits & bitmap[unsigned(word.index)])
            count, weight = count + sessions, weight + sessions * bitmaps.heaviest[unsigned(word.index)]
        return Amount(count, weight)
    for word in spare[: narrow(bitmaps, item, listed, spare, 0)]:
        count += word.sign * popcount(word.bits)
        weight += word.sign * _weight_of_word(bitmaps.weights, 64 * wide(word.index), word.bits)
    return Amount(count, weight)


@device
def _weight_of_word(weights: Array, place: int, bits: int) -> int:
    weight = 0
    if popcount(bits) > 2:
        for offset in range(64):  # becomes a few vector instructions
            weight += weights[unsigned(place + offset)] & -(bits >> offset & 1)
        return weight
    for _ in range(2):  # most words hold no more, and this takes no branch
        offset = trailing_zeros(bits) & 63
        weight += weights[unsigned(place + offset)] & -(bits >> offset & 1)
        bits &= ~(wide(1) << offset)
    return weight
