"""The bytes of internal records: a format version, then MessagePack. docs/architecture.md has the layout."""

from typing import Any, TypeVar

import msgspec
import numpy as np

from clickmine.errors import ClickmineError
from clickmine.extent import extent
from clickmine.jit import Array, short_kernel
from clickmine.words import SPARE, store_word

VERSION = 1
Decoded = TypeVar("Decoded")

_TAG = bytes([VERSION])
_COLUMN_HEAD = 9


class FormatError(ClickmineError):
    """An internal record is damaged, or comes from a newer release."""


@short_kernel
def _narrow(column: Array, least: int, width: int, out: Array) -> None:
    out[0] = width
    store_word(out, 1, least)
    for row in range(len(column)):
        store_word(out, _COLUMN_HEAD + width * row, column[row] - least)


def _pack_column(column: Any) -> memoryview:
    """Integers as their width, their least, and each one's distance from it."""
    if not isinstance(column, np.ndarray):
        raise NotImplementedError
    least, most, _ = extent(column := np.ascontiguousarray(column, np.int64))
    width = np.min_scalar_type(most - least).itemsize
    _narrow(column, least, width, out := np.empty(_COLUMN_HEAD + width * len(column) + len(SPARE), np.uint8))
    return out.data[: -len(SPARE)]


def _unpack_column(kind: type, packed: Any) -> Any:
    if not isinstance(packed, bytes) or len(packed) < _COLUMN_HEAD or packed[0] not in (1, 2, 4, 8):
        raise ValueError("not a column")
    column = np.frombuffer(packed, f"<u{packed[0]}", offset=_COLUMN_HEAD).astype(np.int64)
    column += int.from_bytes(packed[1:_COLUMN_HEAD], "little", signed=True)
    return column


def encode(value: object) -> bytes:
    return msgspec.msgpack.encode(value, enc_hook=_pack_column)


def decode(data: bytes | memoryview, kind: type[Decoded]) -> Decoded:
    try:
        return msgspec.msgpack.decode(data, type=kind, dec_hook=_unpack_column)
    except (ValueError, TypeError, RecursionError, MemoryError) as error:
        raise FormatError(f"is damaged ({error})") from None


def versioned(body: bytes | memoryview) -> bytes:
    return _TAG + body


def body_of(record: bytes | None) -> memoryview:
    if not record:
        raise FormatError("is empty")
    if record[0] != VERSION:
        raise FormatError(f"has format version {record[0]}, and this release reads {VERSION}")
    return memoryview(record)[1:]
