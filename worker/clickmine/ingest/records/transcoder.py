"""A kernel that rewrites Avro as MessagePack, by following the moves that `avro.py` makes of a schema.

It gives up on whatever is damaged or unusual, and leaves that to fastavro, which takes ten times as long.
"""

from typing import NamedTuple

import numpy as np

from clickmine.model.columns import Ids
from clickmine.native.byte_strings import SPARE, copy_bytes
from clickmine.native.jit import Array, Record, device, record, short_kernel, wide, zeroed

# What a move reads. All from LONG on start with a number.
GIVE_UP, FINISH, NOTHING, BOOLEAN, FLOAT, FIXED, START_BLOCKS, NEXT_ENTRY, LONG, TIME, CHOICE, BYTES, TEXT, UUID = (
    range(14)
)
MOVE = record(
    reads=np.int64,
    writes=np.bool_,  # whether what it reads is wanted
    prefix=np.int64,  # the range of `prefixes` that it writes first
    prefix_end=np.int64,
    amount=np.int64,  # of bytes, of choices, or of a time's units in a second
    then=np.int64,  # the next move; or that of the first choice, which the others follow
    entry=np.int64,  # of NEXT_ENTRY: the move that reads one. The rest is how far its list has got.
    left=np.int64,
    total=np.int64,
    total_at=np.int64,
)
_PLACES = record(read=np.int64, end=np.int64, written=np.int64, room=np.int64, texts=np.int64, entries=np.int64)
_LEAST_ROOM, _ROOM_A_BYTE, _LONGEST_NUMBER = 1024, 8, 12
FIRST_SECOND, LAST_SECOND = -62_135_596_800, 253_402_300_799  # the years 1 and 9999
_NIL, _FALSE, _LIST_32 = 0xC0, 0xC2, 0xDD
_DASH, _ZERO, _NINE, _A, _F = b"-09af"


class Program(NamedTuple):
    moves: Array  # each of GIVE_UP and FINISH is at the index of its name
    prefixes: Array
    start: int


class _Streams(NamedTuple):
    avro: Array
    packed: Array
    texts: Array  # all of them, wanted or not, for one check that they are UTF-8
    at: Record


@device
def _read_long(streams: _Streams) -> int:
    """The place passes the end if there is none."""
    at, end, number, shift = streams.at.read + 1, streams.at.end, wide(0), 6
    first = byte = wide(streams.avro[at - 1])
    while byte >= 0x80 and at <= end:
        byte, at = wide(streams.avro[at]), at + 1
        if shift == 62 and byte > 1:
            at = end + 1
        else:
            number, shift = number | (byte & 0x7F) << shift, shift + 7
    streams.at.read = at
    return (number | (first & 0x7F) >> 1) ^ -(first & 1)


@device
def _write_number(packed: Array, at: int, number: int, width: int) -> int:
    for offset in range(width):
        packed[at + offset] = number >> 8 * (width - 1 - offset) & 0xFF
    return at + width


@device
def _is_plain_uuid(avro: Array, start: int, length: int) -> bool:
    """Spelt as Python would."""
    plain = length == 36
    for offset in range(36 * plain):
        sign = avro[start + offset]
        is_digit = (_ZERO <= sign <= _NINE) | (_A <= sign <= _F)
        plain &= sign == _DASH if 8 <= offset <= 23 and offset % 5 == 3 else is_digit
    return plain


@device
def _next_entry(streams: _Streams, move: Record) -> int:
    at = streams.at
    if not move.left:
        count = _read_long(streams)
        if count < 0:  # the block's size follows
            _read_long(streams)
        if not -at.entries <= count <= at.entries:
            return GIVE_UP
        move.left, move.total, at.entries = abs(count), move.total + abs(count), at.entries - abs(count)
    if move.left:
        move.left -= 1
        return wide(move.entry)
    if move.writes:
        _write_number(streams.packed, move.total_at, move.total, 4)
    return wide(move.then)


@device
def _take_bytes(streams: _Streams, move: Record, length: int) -> int:
    avro, packed, texts, at = streams.avro, streams.packed, streams.texts, streams.at
    if not 0 <= length <= at.end - at.read or (move.writes and at.written + length + _LONGEST_NUMBER > at.room):
        return GIVE_UP
    start, at.read = at.read, at.read + length
    if move.reads == UUID and not _is_plain_uuid(avro, start, length):
        return GIVE_UP
    if move.reads == TEXT:
        at.texts = _write_number(texts, copy_bytes(texts, at.texts, avro, start, at.read), 0, 1)
    if move.writes and move.reads == BOOLEAN:
        at.written = _write_number(packed, at.written, _FALSE + (avro[start] != 0), 1)
    elif move.writes and move.reads == FLOAT:
        for offset in range(length):
            packed[at.written + offset] = avro[at.read - 1 - offset]
        at.written += length
    elif move.writes:
        at.written = copy_bytes(packed, _write_number(packed, at.written, length, 4), avro, start, at.read)
    return wide(move.then)


@device
def _make(streams: _Streams, moves: Array, move: Record) -> int:
    """Returns the next move."""
    packed, at = streams.packed, streams.at
    number = _read_long(streams) if move.reads >= LONG else move.amount
    if move.reads >= BYTES or BOOLEAN <= move.reads <= FIXED:
        return _take_bytes(streams, move, number)
    if move.reads == CHOICE:
        return wide(move.then + number if 0 <= number < move.amount else GIVE_UP)
    if move.reads == NEXT_ENTRY:
        return _next_entry(streams, move)
    if move.reads == START_BLOCKS:
        loop = moves[move.then]
        loop.left, loop.total, loop.total_at = 0, 0, at.written
        at.written += 4 * move.writes
    elif move.reads == TIME:
        number, part = divmod(number, move.amount)
        if not FIRST_SECOND <= number <= LAST_SECOND:
            return GIVE_UP
        if move.writes:
            at.written = _write_number(packed, at.written, part * (1_000_000_000 // move.amount), 4)
    if move.writes and move.reads >= LONG:
        at.written = _write_number(packed, at.written, number, 8)
    return wide(move.then)


@short_kernel
def _transcode(program: Program, streams: _Streams, lengths: Array, skipped: int) -> None:
    packed, at = streams.packed, streams.at
    packed[0] = _LIST_32
    at.written = _write_number(packed, 1, len(lengths), 4)
    for length in lengths:
        written, texts, number = at.written, at.texts, program.start
        at.read, at.end, at.room = at.end + skipped, at.end + length, written + _LEAST_ROOM + _ROOM_A_BYTE * length
        at.entries = length  # only entries that take no bytes can be more
        while number > FINISH:
            move = program.moves[number]
            if at.read > at.end or at.written + move.prefix_end - move.prefix + _LONGEST_NUMBER > at.room:
                break
            at.written = copy_bytes(packed, at.written, program.prefixes, move.prefix, move.prefix_end)
            number = _make(streams, program.moves, move)
        if number != FINISH or at.read > at.end:
            at.written, at.texts = _write_number(packed, written, _NIL, 1), texts


def transcoded(program: Program, values: Ids, skipped: int) -> memoryview:
    """A list with each value less its first bytes, or nil where it gave up. Raises ValueError if a text isn't UTF-8."""
    avro = values.padded()
    room = _LEAST_ROOM * (len(values) + 1) + _ROOM_A_BYTE * len(avro)
    streams = _Streams(avro, np.empty(room, np.uint8), np.empty(len(avro) + len(SPARE), np.uint8), zeroed(_PLACES))
    _transcode(program, streams, values.lengths, skipped)
    str(streams.texts[: streams.at.texts], "utf-8")
    return streams.packed[: streams.at.written].data
