"""Strings of bytes that lie end to end in one array, handled eight bytes at a time."""

from clickmine.native.bits import wrapping_product
from clickmine.native.jit import Array, device, unsigned, wide

SPARE = bytes(8)  # must follow the last string, since a word may reach past its end
_MIX = 0x2545F4914F6CDD1D


@device
def load_word(data: Array, at: int) -> int:
    """Eight bytes, the first of them lowest. LLVM makes this loop one instruction, and the next one too."""
    word = wide(0)
    for offset in range(8):
        word |= wide(data[unsigned(at) + unsigned(offset)]) << 8 * offset
    return word


@device
def store_word(data: Array, at: int, word: int) -> None:
    for offset in range(8):
        data[unsigned(at) + unsigned(offset)] = word >> 8 * offset & 0xFF


@device
def leading_bytes(data: Array, at: int, count: int) -> int:
    """Up to eight."""
    half = 4 * min(count, 8)  # a shift by all 64 bits is undefined
    return load_word(data, at) & ~(wide(-1) << half << half)


@device
def digest_of(data: Array, at: int, length: int, seed: int) -> int:
    """31 bits."""
    for offset in range(0, length, 8):
        seed = wrapping_product(seed ^ leading_bytes(data, at + offset, length - offset), _MIX)
        seed ^= seed >> 32
    return wrapping_product(seed, _MIX) >> 32 & 0x7FFFFFFF


@device
def same_bytes(one: Array, one_at: int, other: Array, other_at: int, length: int) -> bool:
    differing = 0
    for offset in range(0, length, 8):
        left = length - offset
        differing |= leading_bytes(one, one_at + offset, left) ^ leading_bytes(other, other_at + offset, left)
    return differing == 0


@device
def copy_bytes(out: Array, at: int, source: Array, start: int, end: int) -> int:
    """Returns where the copy ends."""
    for offset in range(0, end - start, 8):
        store_word(out, at + offset, load_word(source, start + offset))
    return at + end - start
