"""The bytes of internal records: a format version, then MessagePack. docs/architecture.md has the layout."""

import re
import zlib
from collections.abc import Callable
from typing import Any, NamedTuple

import msgspec
import numpy as np

from clickmine.model.errors import ClickmineError

_COLUMN_HEAD, _WIDTHS = 9, (1, 2, 4, 8)
_DEFLATED = 0x80  # beside a column's width
_LEAST_DEFLATED = 64  # values
_UNKNOWN_FIELD = re.compile(r"Expected `array` of at most length|Object contains unknown field")  # msgspec's words


class FormatError(ClickmineError):
    """An internal record can't be used. The message is the rest of a sentence about it."""


class NewerFormat(FormatError):
    """Another release wrote it, and may be able to read it."""


class Stored(msgspec.Struct, array_like=True, forbid_unknown_fields=True):
    """A release that dropped a field it doesn't know would write the state back without it."""


class Format(NamedTuple):
    """The records of one topic."""

    version: int

    def record(self, body: bytes | memoryview) -> bytes:
        return bytes([self.version]) + body

    def wrote(self, record: bytes | None) -> bool:
        return record is not None and record[:1] == bytes([self.version])

    def body_of(self, record: bytes | None) -> memoryview:
        if not record:
            raise FormatError("is empty")
        if record[0] != self.version:
            raise NewerFormat(f"has format version {record[0]}, and this release reads {self.version}")
        return memoryview(record)[1:]


class _Tight(np.ndarray):
    pass


def tight(column: np.ndarray) -> np.ndarray:
    """Marks a column to be deflated, which costs time and saves most where small values are commonest."""
    return column.view(_Tight) if len(column) >= _LEAST_DEFLATED else column


def _pack_column(column: Any) -> bytes:
    """Integers as their width, their least, and each one's distance from it."""
    if not isinstance(column, np.ndarray):
        raise NotImplementedError
    least, most = (int(column.min()), int(column.max())) if len(column) else (0, 0)
    width = np.min_scalar_type(most - least).itemsize
    distances = np.subtract(column, least, out=np.empty(len(column), f"<u{width}"), casting="unsafe")
    body: Any = distances.data
    if isinstance(column, _Tight):  # all first bytes, then all second bytes, since those are mostly alike
        deflater, planes = zlib.compressobj(strategy=zlib.Z_RLE), distances.view(np.uint8).reshape(-1, width).T
        width, body = width | _DEFLATED, deflater.compress(planes.tobytes()) + deflater.flush()
    return b"".join([bytes([width]), least.to_bytes(8, "little", signed=True), body])


def _unpack_column(kind: type, packed: Any) -> Any:
    if not isinstance(packed, bytes) or len(packed) < _COLUMN_HEAD or (width := packed[0] & ~_DEFLATED) not in _WIDTHS:
        raise ValueError("not a column")
    body: Any = memoryview(packed)[_COLUMN_HEAD:]
    if packed[0] & _DEFLATED:
        body = np.frombuffer(zlib.decompress(body), np.uint8).reshape(width, -1).T.tobytes()
    column = np.frombuffer(body, f"<u{width}").astype(np.int64)
    column += int.from_bytes(packed[1:_COLUMN_HEAD], "little", signed=True)
    return column


def refusal(error: Exception) -> FormatError:
    if _UNKNOWN_FIELD.match(str(error)):
        return NewerFormat(f"has a field that this release doesn't know ({error})")
    return FormatError(f"is damaged ({error})")


def encode(value: object) -> bytes:
    return msgspec.msgpack.encode(value, enc_hook=_pack_column)


def decode[Decoded](
    data: bytes | memoryview, kind: type[Decoded], column: Callable[..., Any] = _unpack_column
) -> Decoded:
    try:
        return msgspec.msgpack.decode(data, type=kind, dec_hook=column)
    except (ValueError, TypeError, RecursionError, MemoryError, zlib.error) as error:
        raise refusal(error) from None
