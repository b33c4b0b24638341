"""Lists of Python values to arrays, without a Python call for each value.

msgspec writes a list as MessagePack at C speed, and a kernel reads that.
"""

import secrets
from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeVar

import msgspec
import numpy as np

from clickmine.jit import Array, device, record, short_kernel, wide
from clickmine.words import SPARE, copy_bytes, digest_of, leading_bytes, load_word, reversed_bytes, same_bytes

Value = TypeVar("Value")

ENTRY = record(head=np.int64, start=np.int64, length=np.int32, last=np.int32)
DONE, NEEDS_ROOM, NOT_PLAIN = range(3)

_TEXT, _BYTES, _UNSIGNED, _SIGNED, _ATOM, _LIST, _OTHER = range(7)
_SEED = secrets.randbits(62)  # clients choose the values, and must not be able to choose their slots


def _tags() -> Array:
    """By first byte: the kind of value, how many bytes hold its number, and the number if none do."""
    tags = np.tile(np.array([_OTHER, 0, 0, 0], np.int8), (256, 1))
    for kind, first, numbers in ((_UNSIGNED, 0, 128), (_LIST, 0x90, 16), (_TEXT, 0xA0, 32), (_SIGNED, 0xE0, 32)):
        tags[first : first + numbers, 0] = kind
        tags[first : first + numbers, 2] = np.arange(numbers) - numbers * (kind == _SIGNED)
    for kind, first, widths in (
        (_ATOM, 0xC0, (0, 0, 0, 0)),
        (_BYTES, 0xC4, (1, 2, 4)),
        (_ATOM, 0xCA, (4, 8)),
        (_UNSIGNED, 0xCC, (1, 2, 4, 8)),
        (_SIGNED, 0xD0, (1, 2, 4, 8)),
        (_TEXT, 0xD9, (1, 2, 4)),
        (_LIST, 0xDC, (2, 4)),
    ):
        tags[first : first + len(widths), 0], tags[first : first + len(widths), 1] = kind, widths
    return tags


_TAGS = _tags()


def _plain(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError
    return str.__str__(value)


_encode = msgspec.msgpack.Encoder(enc_hook=_plain).encode


def pack(values: object) -> Array:
    """Raises TypeError for what MessagePack can't hold."""
    try:
        return np.frombuffer(_encode(values) + SPARE, np.uint8)
    except (OverflowError, RecursionError) as error:
        raise TypeError(error) from None


@device
def _header(data: Array, at: int) -> tuple[int, int, int]:
    """A value's kind, its number or length, and where that ends."""
    tag = wide(data[np.uint64(at)])
    # These branches are predictable, so the next value needn't wait for a table.
    if tag >> 5 == 0b101:
        return _TEXT, tag & 31, at + 1
    kind, width = wide(_TAGS[tag, 0]), wide(_TAGS[tag, 1])
    if not width:
        return kind, wide(_TAGS[tag, 2]), at + 1
    word = reversed_bytes(load_word(data, at + 1))
    if width == 8:
        return _OTHER if kind == _UNSIGNED and word < 0 else kind, word, at + 9
    return kind, word >> 64 - 8 * width & (-1 if kind == _SIGNED else (1 << 8 * width) - 1), at + 1 + width


@short_kernel
def _read_numbers(data: Array, of_texts: bool, out: Array) -> bool:
    at = _header(data, 0)[2]
    for row in range(len(out)):
        kind, out[row], at = _header(data, at)
        if kind != _TEXT if of_texts else kind != _UNSIGNED and kind != _SIGNED:
            return False
        at += out[row] * of_texts
    return True


def _numbers(values: Sequence[object], of_texts: bool) -> Array:
    if not _read_numbers(pack(values), of_texts, out := np.empty(len(values), np.int64)):
        raise TypeError
    return out


def integers(values: Sequence[object]) -> Array:
    """Raises TypeError unless all are integers of 64 bits, which true and false are not."""
    return _numbers(values, False)


def utf8_lengths(values: Sequence[str]) -> Array:
    return _numbers(values, True)


class Seen(NamedTuple):
    """Different values, as packed. Entry 0 is unused."""

    slots: Array
    entries: Array
    text: Array
    sizes: Array  # of the entries and the text in use, then of the lists and the values last read

    @staticmethod
    def with_room(values: int, text: int) -> "Seen":
        slots, sizes = np.zeros(2 << values.bit_length(), np.int32), np.zeros(4, np.int64)
        return Seen(slots, np.empty(values + 1, ENTRY), np.empty(text + len(SPARE), np.uint8), sizes)

    def look_up(self, lists: Array, codes: Array, lengths: Array) -> int:
        """Give each value in some packed lists its entry's index less 1, and list the lengths but for zeros."""
        return _look_up(lists, _SEED, *self, codes, lengths)


@short_kernel
def _look_up(
    data: Array, seed: int, slots: Array, entries: Array, text: Array, sizes: Array, codes: Array, lengths: Array
) -> int:
    _, lists, at = _header(data, 0)
    mask, filled, row = len(slots) - 1, 0, 0
    for _ in range(lists):
        kind, count, at = _header(data, at)
        if kind != _LIST:
            return NOT_PLAIN
        for _ in range(count):
            kind, number, end = _header(data, at)
            if kind >= _LIST:
                return NOT_PLAIN
            length = end - at + (number if kind <= _BYTES else 0)
            head, slot = leading_bytes(data, at, length), digest_of(data, at, length, seed) & mask
            while slots[np.uint64(slot)]:
                entry = entries[np.uint64(slots[np.uint64(slot)])]
                alike = (entry.head == head) & (entry.length == length)
                if alike and same_bytes(text, entry.start + 8, data, at + 8, length - 8):
                    break
                slot = (slot + 1) & mask
            else:
                if sizes[0] + 1 == len(entries) or sizes[1] + length + 8 > len(text):
                    return NEEDS_ROOM
                slots[slot] = sizes[0] = sizes[0] + 1
                entry = entries[sizes[0]]
                entry.head, entry.start, entry.length = head, sizes[1], length
                sizes[1] = copy_bytes(text, sizes[1], data, at, at + length)
            entry.last, codes[np.uint64(row)] = row, slots[np.uint64(slot)] - 1
            row, at = row + 1, at + length
        lengths[filled] = count
        filled += count > 0
    sizes[2], sizes[3] = filled, row
    return DONE


def distinct(values: Sequence[object]) -> tuple[list[int], Array]:
    """The last row of each different value, and each value's index among those.

    Equal values of two types, such as 1 and true, may count as one. May raise TypeError for a value with parts.
    """
    if values and values[0] == values[-1] and values.count(values[0]) == len(values):
        return [len(values) - 1], np.zeros(len(values), np.int64)
    data, codes = pack([values]), np.empty(len(values), np.int64)
    seen = Seen.with_room(len(values), len(data))
    if seen.look_up(data, codes, np.empty(1, np.int64)) != DONE:
        raise TypeError
    return seen.entries["last"][1 : seen.sizes[0] + 1].tolist(), codes


def numbered(values: Iterable[Value]) -> tuple[list[Value], Array]:
    """The different values, and each value's index among them."""
    values = values if isinstance(values, list) else list(values)
    rows, codes = distinct(values)
    return list(map(values.__getitem__, rows)), codes
