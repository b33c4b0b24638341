"""Lists of text to ids, with a Python call only for each text that is new.

msgspec writes the lists as MessagePack at C speed, and a kernel looks each text up in a hash table.
With a plain dict in its place, the itemset benchmarks take 1.14 times as long, and the first on MSNBC 1.29.
"""

import secrets
from collections.abc import Callable
from typing import Any, NamedTuple

import msgspec
import numpy as np

from clickmine.native.byte_strings import SPARE, copy_bytes, digest_of, leading_bytes, same_bytes
from clickmine.native.jit import Array, Record, device, record, short_kernel, unsigned, wide, zeroed

_ENTRY = record(head=np.int64, start=np.int64, length=np.int64)  # a packed text's first bytes, and its place
_USED = record(entries=np.int64, text=np.int64, texts_read=np.int64, lists_read=np.int64)
_SEED = secrets.randbits(62)  # clients choose the texts, and must not be able to choose their slots
_DONE, _NEEDS_ROOM, _NOT_TEXT = 0, -1, -2

# MessagePack's first bytes: the short forms hold their length, and the long ones are followed by it.
_SHORT_LIST, _SHORT_TEXT = 0x90, 0xA0
_TEXT_8, _TEXT_32, _LIST_16, _LIST_32 = 0xD9, 0xDB, 0xDC, 0xDD


def _plain(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError
    return str.__str__(value)


_pack = msgspec.msgpack.Encoder(enc_hook=_plain).encode
_unpack = msgspec.msgpack.Decoder(list[str]).decode


class _Header(NamedTuple):
    length: int  # _NOT_TEXT if the value is of another type
    end: int


class _Table(NamedTuple):
    slots: Array  # open addressing: an entry's index + 1
    entries: Array
    text: Array  # the different texts as they were packed, in the order of the entries
    used: Record


@device
def _long_header(data: Array, at: int, width: int) -> _Header:
    length = 0
    for offset in range(1, width + 1):
        length = length << 8 | wide(data[at + offset])
    return _Header(length, at + width + 1)


@device
def _list_header(data: Array, at: int) -> _Header:
    tag = wide(data[unsigned(at)])
    if tag & 0xF0 == _SHORT_LIST:
        return _Header(tag - _SHORT_LIST, at + 1)
    return _long_header(data, at, 2 << tag - _LIST_16) if _LIST_16 <= tag <= _LIST_32 else _Header(_NOT_TEXT, at)


@device
def _text_header(data: Array, at: int) -> _Header:
    tag = wide(data[unsigned(at)])
    if tag & 0xE0 == _SHORT_TEXT:
        return _Header(tag - _SHORT_TEXT, at + 1)
    return _long_header(data, at, 1 << tag - _TEXT_8) if _TEXT_8 <= tag <= _TEXT_32 else _Header(_NOT_TEXT, at)


@device
def _entry_of(table: _Table, data: Array, at: int, length: int, seed: int) -> int:
    """Of a packed text, which gets one if it is new; or _NEEDS_ROOM."""
    head, mask, used = leading_bytes(data, at, length), len(table.slots) - 1, table.used
    slot = digest_of(data, at, length, seed) & mask
    while table.slots[unsigned(slot)]:
        index = wide(table.slots[unsigned(slot)]) - 1
        entry = table.entries[unsigned(index)]
        alike = (entry.head == head) & (entry.length == length)
        if alike and same_bytes(table.text, entry.start + 8, data, at + 8, length - 8):
            return index
        slot = (slot + 1) & mask
    if used.entries == len(table.entries) or used.text + length + len(SPARE) > len(table.text):
        return _NEEDS_ROOM
    entry = table.entries[used.entries]
    entry.head, entry.start, entry.length = head, used.text, length
    used.text = copy_bytes(table.text, used.text, data, at, at + length)
    table.slots[slot] = used.entries = used.entries + 1
    return wide(used.entries - 1)


@short_kernel
def _look_up(table: _Table, data: Array, seed: int, entries: Array, lengths: Array) -> int:
    """Write each text's entry, and each list's length but for zeros. Returns _DONE, _NEEDS_ROOM or _NOT_TEXT."""
    (lists, at), count, filled = _list_header(data, 0), 0, 0
    for _ in range(lists):
        length, at = _list_header(data, at)
        if length == _NOT_TEXT:
            return _NOT_TEXT
        lengths[filled], filled = length, filled + (length > 0)
        for _ in range(length):
            header = _text_header(data, at)
            if header.length == _NOT_TEXT:
                return _NOT_TEXT
            entries[unsigned(count)] = entry = _entry_of(table, data, at, header.end + header.length - at, seed)
            if entry == _NEEDS_ROOM:
                return _NEEDS_ROOM
            at, count = header.end + header.length, count + 1
    table.used.texts_read, table.used.lists_read = count, filled
    return _DONE


class TextTable:
    """A cache in front of a function from text to id. Clear it when an id changes."""

    def __init__(self) -> None:
        self._room, self._text_room = 255, 4096
        self.clear()

    def clear(self) -> None:
        slots, text = np.zeros(8 << self._room.bit_length(), np.int32), np.empty(self._text_room, np.uint8)
        self._table = _Table(slots, np.empty(self._room, _ENTRY), text, zeroed(_USED))
        self._ids = np.zeros(self._room, np.uint32)  # by entry

    def encode(self, lists: list[Any], id_of: Callable[[str], int]) -> tuple[Array, Array]:
        """The texts' ids, and the lengths of the lists that have any. Raises TypeError unless all is text."""
        try:
            data = np.frombuffer(_pack(lists) + SPARE, np.uint8)
        except (OverflowError, RecursionError) as error:
            raise TypeError(error) from None
        entries, lengths = np.empty(len(data), np.int64), np.empty(len(lists), np.int64)
        try:
            while self._look_up(data, entries, lengths, id_of) == _NEEDS_ROOM:
                self._grow()
        except BaseException:
            self.clear()  # some entries have no id
            raise
        return self._ids.take(entries[: self._table.used["texts_read"]]), lengths[: self._table.used["lists_read"]]

    def _look_up(self, data: Array, entries: Array, lengths: Array, id_of: Callable[[str], int]) -> int:
        used = self._table.used
        known, start = int(used["entries"]), used["text"]
        outcome = _look_up(self._table, data, _SEED, entries, lengths)
        if outcome == _NOT_TEXT:
            raise TypeError
        if outcome == _DONE and (new := int(used["entries"]) - known):
            texts = _unpack(bytes([_LIST_32]) + new.to_bytes(4) + self._table.text[start : used["text"]].tobytes())
            self._ids[known : known + new] = list(map(id_of, texts))
        return outcome

    def _grow(self) -> None:
        if self._table.used["entries"] == self._room:
            self._room = 4 * self._room + 3
        else:
            self._text_room *= 4
        self.clear()
