"""The records of the state topic: a head, and chunks of a stream of changes."""

import zlib
from collections.abc import Iterable, Iterator
from typing import Annotated

import msgspec
import numpy as np

from clickmine.model.window_rules import FOREVER
from clickmine.pipeline.formats import codec, version_1
from clickmine.pipeline.formats.batches import StoredClicks, StoredClocks, StoredSessions

STATE = codec.Format(version=2)
HEAD_KEY = b"head"
_LENGTH_BYTES = 8


class StoredKeyTimes(codec.Stored):
    entered: int
    reached: int
    held_until: int


class StoredExtent(codec.Stored):
    sessions: Annotated[int, msgspec.Meta(ge=0, le=FOREVER)]
    duration: Annotated[int, msgspec.Meta(ge=0, le=FOREVER)]
    left_at: Annotated[int, msgspec.Meta(ge=0, lt=1 << 37)]


class StoredProgress(codec.Stored):
    queued: int
    entered: int
    published: int
    forgotten: int = 0
    history: bytes | None = None
    times: StoredKeyTimes | None = None


class StoredChange(codec.Stored):
    clicks: list[StoredClicks]
    closed: list[np.ndarray]
    sessions: list[StoredSessions]
    keys: dict[str, StoredProgress]
    clocks: StoredClocks | None = None
    released_before: int = 0
    arriving: list[StoredSessions] = msgspec.field(default_factory=list)
    extents: list[StoredExtent] = msgspec.field(default_factory=list)


class Head(codec.Stored):
    partitions: int
    offset: int = 0  # in the shuffle partition: all before it is in this state
    generation: int = 0
    base_chunks: int = 0
    journal_chunks: int = 0
    checksum: int = 0  # CRC-32 of the base, then the journal
    own_checksum: int = 0  # of the fields above

    def _own_checksum(self) -> int:
        *above, _ = msgspec.structs.astuple(self)
        return zlib.crc32(codec.encode(above))

    def to_record(self) -> bytes:
        return STATE.record(codec.encode(msgspec.structs.replace(self, own_checksum=self._own_checksum())))

    @staticmethod
    def from_record(record: bytes) -> Head:
        """Raises FormatError."""
        if version_1.FORMAT.wrote(record):
            return Head(**version_1.head(version_1.FORMAT.body_of(record)))
        head = codec.decode(STATE.body_of(record), Head)
        if head.own_checksum != head._own_checksum():
            raise codec.FormatError("is damaged (its head's checksum is wrong)")
        return head

    def base_keys(self) -> Iterator[bytes]:
        # Two sets of keys, so that a half-written base spoils nothing.
        return (b"base/%d/%d" % (self.generation % 2, number) for number in range(self.base_chunks))

    def journal_keys(self, start: int = 0) -> Iterator[bytes]:
        return (b"journal/%d" % number for number in range(start, self.journal_chunks))


def chunks_of(changes: Iterable[StoredChange], size: int) -> Iterator[bytes]:
    stream = bytearray()
    for body in map(codec.encode, changes):
        stream += len(body).to_bytes(_LENGTH_BYTES, "little") + body
        while len(stream) > size:
            yield bytes(stream[:size])
            del stream[:size]
    yield bytes(stream)


def format_of(head: bytes) -> codec.Format:
    """That of all the records which a head counts."""
    return version_1.FORMAT if version_1.FORMAT.wrote(head) else STATE


def _bodies_in(chunks: Iterable[memoryview]) -> Iterator[memoryview]:
    stream = bytearray()
    for chunk in chunks:
        stream += chunk
        while len(stream) >= (end := _LENGTH_BYTES + int.from_bytes(stream[:_LENGTH_BYTES], "little")):
            body = stream[_LENGTH_BYTES:end]
            del stream[:end]
            yield memoryview(body)
    if stream:
        raise codec.FormatError("is damaged (its last change is cut short)")


def changes_in(chunks: Iterable[memoryview], written_in: codec.Format = STATE) -> Iterator[StoredChange]:
    """Raises FormatError."""
    for body in _bodies_in(chunks):
        if written_in == version_1.FORMAT:
            yield StoredChange(**version_1.change(body, StoredProgress))
        else:
            yield codec.decode(body, StoredChange)
