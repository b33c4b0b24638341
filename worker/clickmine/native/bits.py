"""Bit tricks on words: integers of 64 bits. LLVM knows these idioms, and makes each an instruction or two."""

import numpy as np

from clickmine.native.jit import Array, device, unsigned, wide

_ONE = np.uint64(1)


@device
def popcount(word: int) -> int:
    bits = np.uint64(wide(word))
    bits -= bits >> _ONE & np.uint64(0x5555555555555555)
    bits = (bits & np.uint64(0x3333333333333333)) + (bits >> np.uint64(2) & np.uint64(0x3333333333333333))
    bits = bits + (bits >> np.uint64(4)) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return wide(np.multiply(bits, np.uint64(0x0101010101010101)) >> np.uint64(56))


@device
def trailing_zeros(word: int) -> int:
    """The place of the lowest bit that is set, or 64."""
    bits = np.uint64(wide(word))
    return popcount(wide(~bits & np.subtract(bits, _ONE)))


@device
def without_lowest_bit(word: int) -> int:
    return wide(np.uint64(word) & np.uint64(word) - _ONE)


@device
def wrapping_product(one: int, other: int) -> int:
    return wide(np.multiply(np.uint64(wide(one)), np.uint64(wide(other))))


@device
def bit(place: int) -> int:
    """A word with the one bit that stands for a place of a bitmap."""
    return wide(1) << (place & 63)


@device
def bits_below(place: int) -> int:
    """A word with its lowest bits set: from 1 to 64 of them."""
    return ~(wide(-2) << place - 1)


@device
def set_bit(bitmaps: Array, bitmap: int, place: int) -> None:
    bitmaps[unsigned(bitmap), unsigned(place >> 6)] |= bit(place)


@device
def has_bit(bitmap: Array, place: int) -> int:
    return bitmap[unsigned(place >> 6)] >> (place & 63) & 1
