"""Lists of text to ids, without a Python call for each click.

msgspec writes the lists as MessagePack at C speed, and a kernel looks each text up in a table of those seen.
"""

from collections.abc import Callable
from typing import Any

import msgspec
import numpy as np

from clickmine.jit import Array, device, kernel, record
from clickmine.words import SPARE, copy_bytes, digest_of, leading_bytes, same_bytes

NAME = record(head=np.int64, start=np.int64, length=np.int32)
SIZES = record(names=np.int64, text=np.int64, sessions=np.int64, clicks=np.int64)
DONE, NEEDS_ROOM, NOT_TEXT = range(3)


def _plain(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError
    return str.__str__(value)


_pack = msgspec.msgpack.Encoder(enc_hook=_plain).encode


@device
def _header(data: Array, at: int, short: int, most: int, wide: int, narrowest: int) -> tuple[int, int]:
    """The length in a MessagePack header, or -1 if it is of another type, and where the header ends."""
    tag = int(data[np.uint64(at)])
    if short <= tag <= short + most:
        return tag - short, at + 1
    width = 4 >> (wide - tag) if wide - 2 <= tag <= wide else 0
    length = 0 if width >= narrowest else -1
    for offset in range(width if length == 0 else 0):
        length = length << 8 | int(data[at + 1 + offset])
    return length, at + 1 + width


@kernel
def _look_up(data: Array, table: Array, names: Array, text: Array, sizes: Array, codes: Array, lengths: Array) -> int:
    """Give each click its text's index in `names`, adding those that are new."""
    used, mask = sizes[0], len(table) - 1
    sessions, at = _header(data, 0, 0x90, 15, 0xDD, 2)
    for _ in range(sessions):
        count, at = _header(data, at, 0x90, 15, 0xDD, 2)
        if count < 0:
            return NOT_TEXT
        for click in range(used.clicks, used.clicks + count):
            length, at = _header(data, at, 0xA0, 31, 0xDB, 1)
            if length < 0:
                return NOT_TEXT
            head, slot = leading_bytes(data, at, length), digest_of(data, at, length, 0) & mask
            while table[np.uint64(slot)]:
                name = names[np.uint64(table[np.uint64(slot)])]
                if (name.head == head) & (name.length == length) and same_bytes(
                    text, name.start + 8, data, at + 8, length - 8
                ):
                    break
                slot = (slot + 1) & mask
            else:
                if used.names + 1 == len(names) or used.text + length + 8 > len(text):
                    return NEEDS_ROOM
                used.names = table[slot] = used.names + 1
                name = names[used.names]
                name.head, name.start, name.length = head, used.text, length
                used.text = copy_bytes(text, used.text, data, at, at + length)
            codes[np.uint64(click)] = table[np.uint64(slot)]
            at += length
        lengths[used.sessions] = count
        used.sessions, used.clicks = used.sessions + (count > 0), used.clicks + count
    return DONE


class NameTable:
    """A cache in front of a function from text to id. Clear it when an id changes."""

    def __init__(self) -> None:
        self._allocate(256, 4096)

    def clear(self) -> None:
        self._allocate(len(self._names), len(self._text))

    def _allocate(self, names: int, text: int) -> None:
        self._table, self._names = np.zeros(4 * names, np.int32), np.zeros(names, NAME)
        self._text, self._ids = np.zeros(text, np.uint8), np.zeros(names, np.uint32)
        self._count = self._text_used = 0

    def encode(self, sessions: list[Any], id_of: Callable[[str], int]) -> tuple[Array, Array]:
        """The clicks' ids, and the lengths of the sessions that have any. Raises TypeError unless all is text."""
        data = np.frombuffer(_pack(sessions) + SPARE, np.uint8)
        codes, lengths = np.empty(len(data), np.int32), np.empty(len(sessions), np.int64)
        while True:
            sizes = np.array([(self._count, self._text_used, 0, 0)], SIZES)
            outcome = _look_up(data, self._table, self._names, self._text, sizes, codes, lengths)
            count, text_used, sessions_read, clicks = sizes.item()
            if outcome == DONE:
                break
            more_names = count + 1 == len(self._names)
            grow = outcome == NEEDS_ROOM
            self._allocate(
                len(self._names) << 2 * (grow and more_names), len(self._text) << 2 * (grow and not more_names)
            )
            if outcome == NOT_TEXT:
                raise TypeError
        if count > self._count:
            new, text = self._names[self._count + 1 : count + 1], self._text.data
            spans = map(slice, new["start"].tolist(), (new["start"] + new["length"]).tolist())
            self._ids[self._count + 1 : count + 1] = [id_of(str(text[span], "utf-8")) for span in spans]
        self._count, self._text_used = count, text_used
        return self._ids.take(codes[:clicks]), lengths[:sessions_read]
