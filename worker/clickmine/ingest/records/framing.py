"""Schema Registry's framing: a byte 0 and a schema's id, or a byte 1 and its GUID; then Avro, Protobuf or JSON.

A producer may put the frame in a header of the record, and not before the key or the value.
"""

from collections.abc import Callable
from itertools import repeat
from typing import Any, NamedTuple, Protocol

import numpy as np

from clickmine.ingest.records.shape import Shape
from clickmine.model.columns import numbered

ID_FRAME, GUID_FRAME = 5, 17
_HEADERS = {"key": "__key_schema_id", "value": "__value_schema_id"}


class Unframe(Protocol):
    def __call__(self, value: bytes) -> Any:
        """A framed value as JSON bytes or plain objects, whole. Raises ValueError if it can't be read."""

    def records(self, values: list[bytes], shape: Shape) -> list[Any]:
        """Just what a shape reaches of each value, framed or not; or None, for one that needs a closer look."""


class SchemaReader(NamedTuple):
    """The same two, for the values of one schema. They raise whatever their parser ran into."""

    whole: Callable[[bytes], Any]
    records: Callable[[list[bytes], Shape], list[Any]]


def frame_of(value: bytes) -> bytes:
    return value[: GUID_FRAME if value[0] else ID_FRAME]


def is_framed(value: object) -> bool:
    """No schema has the id 0, with which a small number of 64 bits would start."""
    if not isinstance(value, bytes) or value[:1] not in (b"\0", b"\1"):
        return False
    return len(frame := frame_of(value)) in (ID_FRAME, GUID_FRAME) and len(frame) <= len(value) and any(frame[1:])


def by_head(
    values: list[bytes], head_of: Callable[[bytes], bytes], read: Callable[[bytes, list[bytes]], list[Any]]
) -> list[Any]:
    """Read those together that start alike. No head may be the start of another."""
    if values and all(map(bytes.startswith, values, repeat(head := head_of(values[0])))):
        return read(head, values)
    (heads, codes), results = numbered(map(head_of, values)), list[Any]()
    groups: list[list[bytes]] = [[] for _ in heads]
    for code, value in zip(codes.tolist(), values, strict=True):
        groups[code].append(value)
    for head, group in zip(heads, groups, strict=True):
        results += read(head, group)
    return list(map(results.__getitem__, np.argsort(np.argsort(codes, kind="stable")).tolist()))


def with_header_frames(part: str, data: list[Any], headers: list[Any]) -> list[Any]:
    """Each record's "key" or "value", after the frame that one of its headers holds for it."""
    name = _HEADERS[part]
    frames = [dict(own).get(name) if own else None for own in headers]
    if not (valid := set(filter(is_framed, set(frames)))):
        return data
    return [frame + one if one is not None and frame in valid else one for frame, one in zip(frames, data, strict=True)]
