"""Schema Registry's framing: a byte 0 and a schema's id, or a byte 1 and its GUID; then Avro, Protobuf or JSON.

A producer may put the frame in a header of the record, and not before the key or the value.
"""

from collections.abc import Callable
from typing import Any

ID_FRAME, GUID_FRAME = 5, 17
_HEADERS = {"key": "__key_schema_id", "value": "__value_schema_id"}

# Turns a framed value into JSON bytes or plain objects. Raises ValueError if it can't.
Unframe = Callable[[bytes], Any]


def frame_of(value: bytes) -> bytes:
    return value[: GUID_FRAME if value[0] else ID_FRAME]


def is_framed(value: object) -> bool:
    """No schema has the id 0, with which a small number of 64 bits would start."""
    if not isinstance(value, bytes) or value[:1] not in (b"\0", b"\1"):
        return False
    return len(frame := frame_of(value)) in (ID_FRAME, GUID_FRAME) and len(frame) <= len(value) and any(frame[1:])


def with_header_frame(part: str, data: bytes | None, headers: list[tuple[str, Any]] | None) -> bytes | None:
    """A record's "key" or "value", after the frame that a header holds for it."""
    frame = dict(headers or ()).get(_HEADERS[part])
    return frame + data if data is not None and is_framed(frame) and isinstance(frame, bytes) else data
