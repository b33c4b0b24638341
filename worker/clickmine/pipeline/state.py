"""A key task's state as records of a compacted topic: a base, a journal of changes since, and a head.

The base is itself a list of changes, from nothing. Only the head says which records count.
"""

import zlib
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

import msgspec
import numpy as np

from clickmine.ingest.batches import Clicks, Sessions
from clickmine.pipeline import codec
from clickmine.pipeline.clocks import Clocks
from clickmine.pipeline.codec import FormatError
from clickmine.pipeline.messages import Outbox, Outgoing
from clickmine.telemetry import metrics

HEAD_KEY = b"head"
_CHUNK_BYTES = 512 << 10
_LEAST_ENTRY_BYTES = 256  # what a tiny entry costs a restore
_SLACK_BYTES = 2048
_MOST_GROWTH = 2.5  # the promise is 3, and the live size is an estimate


class Progress(NamedTuple):
    """Counts of a key's sessions."""

    queued: int
    entered: int
    published: int


class Change(msgspec.Struct, array_like=True):
    """Outcomes only, so that a restore decides nothing."""

    clicks: list[Clicks] = []  # opened; numbered on from the base's first
    closed: list[np.ndarray] = []  # by those numbers
    sessions: list[Sessions] = []  # queued for their windows
    keys: dict[str, Progress] = {}
    clocks: Clocks | None = None


class Head(msgspec.Struct, array_like=True):
    partitions: int
    offset: int = 0  # in the shuffle partition: all before it is in this state
    generation: int = 0
    base_chunks: int = 0
    journal_chunks: int = 0
    checksum: int = 0  # CRC-32 of the base, then the journal
    own_checksum: int = 0  # of the fields above

    def sealed(self) -> "Head":
        fields = msgspec.structs.astuple(self)[:-1]
        return Head(*fields, own_checksum=zlib.crc32(codec.encode(fields)))  # type: ignore[misc]

    def base_keys(self) -> Iterator[bytes]:
        # Two sets of keys, so that a half-written base spoils nothing.
        return (b"base/%d/%d" % (self.generation % 2, number) for number in range(self.base_chunks))

    def journal_keys(self, start: int = 0) -> Iterator[bytes]:
        return (b"journal/%d" % number for number in range(start, self.journal_chunks))


def _framed(changes: Iterable[Change]) -> memoryview:
    bodies = map(codec.encode, changes)
    return memoryview(b"".join(part for body in bodies for part in (len(body).to_bytes(8, "little"), body)))


def _unframed(stream: memoryview) -> Iterator[Change]:
    while stream:
        end = 8 + int.from_bytes(stream[:8], "little")
        yield codec.decode(stream[8:end], Change)
        stream = stream[end:]


class StateLog:
    def __init__(self, partition: int, partitions: int) -> None:
        self.head = Head(partitions)
        self._partition = partition
        self._keys: set[bytes] = set()
        self._base_bytes = self._journal_bytes = 0

    @property
    def size(self) -> int:
        return self._base_bytes + self._journal_bytes

    def load(self, latest: dict[bytes, bytes]) -> Iterator[Change]:
        """The changes among each key's latest value. Raises FormatError unless they are whole."""
        if HEAD_KEY not in latest:
            # A first base may have been cut short. A journal is only ever written with a head.
            if any(not key.startswith(b"base/1/") for key in latest):
                raise FormatError("has no head record")
            self._keys = set(latest)
            return iter(())
        head = codec.decode(codec.body_of(latest[HEAD_KEY]), Head)
        if head != head.sealed():
            raise FormatError("is damaged (its head's checksum is wrong)")
        stream = bytearray()
        for key in chain(head.base_keys(), head.journal_keys()):
            if key not in latest:
                raise FormatError(f"lacks the record {key.decode()}")
            stream += codec.body_of(latest[key])
        if zlib.crc32(stream) != head.checksum:
            raise FormatError("is damaged (its checksum is wrong)")
        self.head, self._keys = head, set(latest) - {HEAD_KEY}
        self._base_bytes = sum(len(latest[key]) for key in head.base_keys())
        self._journal_bytes = sum(max(len(latest[key]), _LEAST_ENTRY_BYTES) for key in head.journal_keys())
        return _unframed(memoryview(stream))

    def append(self, change: Change, live_share: float, outbox: Outbox) -> bool:
        """Journal a change, unless a new base is due. `live_share` is the state's size over the base's."""
        stream = _framed([change])
        cost = max(len(stream), _LEAST_ENTRY_BYTES)
        live = self._base_bytes * min(live_share, 1)
        if not self.head.base_chunks or self.size + cost > _MOST_GROWTH * live + _SLACK_BYTES:
            return False
        first = self.head.journal_chunks
        self.head.journal_chunks += -(-len(stream) // _CHUNK_BYTES)
        self._journal_bytes += cost
        outbox.records += self._chunks(self.head.journal_keys(first), stream, outbox)
        return True

    def rebase(self, state: Iterable[Change], outbox: Outbox) -> None:
        stream, stale = _framed(state), self._keys
        head = self.head = Head(self.head.partitions, generation=self.head.generation + 1)
        head.base_chunks = -(-len(stream) // _CHUNK_BYTES)
        self._keys, self._base_bytes, self._journal_bytes = set(), len(stream), 0
        outbox.ahead += self._chunks(head.base_keys(), stream, outbox)
        outbox.records += [Outgoing("state", self._partition, key, None) for key in sorted(stale - self._keys)]

    def seal(self, offset: int, outbox: Outbox) -> None:
        self.head.offset = offset
        outbox.records.append(
            Outgoing("state", self._partition, HEAD_KEY, codec.versioned(codec.encode(self.head.sealed())))
        )

    def _chunks(self, keys: Iterable[bytes], stream: memoryview, outbox: Outbox) -> list[Outgoing]:
        self.head.checksum = zlib.crc32(stream, self.head.checksum)
        outbox.ledger.count(metrics.STATE_WRITTEN, len(stream))
        chunks = {
            key: codec.versioned(stream[start : start + _CHUNK_BYTES])
            for key, start in zip(keys, range(0, len(stream), _CHUNK_BYTES), strict=True)
        }
        self._keys.update(chunks)
        return [Outgoing("state", self._partition, key, value) for key, value in chunks.items()]
