"""A group of a window's sessions is an int with a bit for each, the oldest lowest. Kernels take it as words."""

from collections.abc import Sequence

import numpy as np

from clickmine.native.bits import popcount, trailing_zeros, without_lowest_bit
from clickmine.native.jit import Array, short_kernel

Group = int


def word_count(sessions: int) -> int:
    return sessions // 64 + 1


def group_between(first: int, end: int) -> Group:
    return (1 << end) - (1 << first)


def group_of(words: Array) -> Group:
    return int.from_bytes(words.tobytes(), "little")


def words_of(group: Group, sessions: int) -> Array:
    return np.frombuffer(bytearray(group.to_bytes(8 * word_count(sessions), "little")), np.int64)


def bitmaps_of(groups: Sequence[Group], sessions: int) -> Array:
    size = 8 * word_count(sessions)
    return np.frombuffer(b"".join([one.to_bytes(size, "little") for one in groups]), np.int64).reshape(len(groups), -1)


def flagged(flags: Array) -> Group:
    return group_of(np.packbits(flags, bitorder="little"))


def group_at(places: Array, sessions: int) -> Group:
    flags = np.zeros(sessions, bool)
    flags[places] = True
    return flagged(flags)


@short_kernel
def _list_places(words: Array, out: Array) -> None:
    count = 0
    for at in range(len(words)):
        word = words[at]
        while word:
            out[count] = 64 * at + trailing_zeros(word)
            word, count = without_lowest_bit(word), count + 1


def places_of(group: Group) -> Array:
    _list_places(words_of(group, group.bit_length()), places := np.empty(group.bit_count(), np.int64))
    return places


@short_kernel
def _count_overlaps(bitmaps: Array, words: Array, out: Array) -> None:
    for row in range(len(out)):
        count = 0
        for at in range(len(words)):
            count += popcount(bitmaps[row, at] & words[at])
        out[row] = count


def overlaps(bitmaps: Array, group: Group) -> Array:
    """How many of a group's sessions each bitmap has."""
    _count_overlaps(bitmaps, words_of(group, 64 * bitmaps.shape[1] - 1), counts := np.empty(len(bitmaps), np.int64))
    return counts
