"""A key task's state as records of a compacted topic: a base, a journal of changes since, and a head.

The base is itself a list of changes, from nothing. Only the head says which records count.
"""

import zlib
from collections.abc import Iterable, Iterator
from itertools import chain

from clickmine.pipeline.formats.codec import FormatError
from clickmine.pipeline.formats.state import HEAD_KEY, STATE, Head, changes_in, format_of, stream_of
from clickmine.pipeline.outbox import Outbox, Outgoing
from clickmine.pipeline.state.change import Change
from clickmine.telemetry import metrics

_CHUNK_BYTES = 512 << 10
_LEAST_ENTRY_BYTES = 256  # what a tiny entry costs a restore
_SLACK_BYTES = 2048
_MOST_GROWTH = 2.5  # the promise is 3, and the live size is an estimate


class StateLog:
    def __init__(self, partition: int, partitions: int) -> None:
        self.head = Head(partitions)
        self._partition = partition
        self._keys: set[bytes] = set()
        self._format = STATE  # of the base; a journal can't go on in another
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
        head, self._format = Head.from_record(latest[HEAD_KEY]), format_of(latest[HEAD_KEY])
        stream = bytearray()
        for key in chain(head.base_keys(), head.journal_keys()):
            if key not in latest:
                raise FormatError(f"lacks the record {key.decode()}")
            stream += self._format.body_of(latest[key])
        if zlib.crc32(stream) != head.checksum:
            raise FormatError("is damaged (its checksum is wrong)")
        self.head, self._keys = head, set(latest) - {HEAD_KEY}
        self._base_bytes = sum(len(latest[key]) for key in head.base_keys())
        self._journal_bytes = sum(max(len(latest[key]), _LEAST_ENTRY_BYTES) for key in head.journal_keys())
        return map(Change.loaded, changes_in(memoryview(stream), self._format))

    def append(self, change: Change, live_share: float, outbox: Outbox) -> bool:
        """Journal a change, unless a new base is due. `live_share` is the state's size over the base's."""
        stream = stream_of([change.stored()])
        cost = max(len(stream), _LEAST_ENTRY_BYTES)
        live = self._base_bytes * min(live_share, 1)
        if not self.head.base_chunks or self._format != STATE or self.size + cost > _MOST_GROWTH * live + _SLACK_BYTES:
            return False
        first = self.head.journal_chunks
        self.head.journal_chunks += -(-len(stream) // _CHUNK_BYTES)
        self._journal_bytes += cost
        outbox.records += self._chunks(self.head.journal_keys(first), stream, outbox)
        return True

    def rebase(self, state: Iterable[Change], outbox: Outbox) -> None:
        stream, stale = stream_of(map(Change.stored, state)), self._keys
        head = self.head = Head(self.head.partitions, generation=self.head.generation + 1)
        head.base_chunks, self._format = -(-len(stream) // _CHUNK_BYTES), STATE
        self._keys, self._base_bytes, self._journal_bytes = set(), len(stream), 0
        outbox.ahead += self._chunks(head.base_keys(), stream, outbox)
        outbox.records += [Outgoing("state", self._partition, key, None) for key in sorted(stale - self._keys)]

    def seal(self, offset: int, outbox: Outbox) -> None:
        self.head.offset = offset
        outbox.records.append(Outgoing("state", self._partition, HEAD_KEY, self.head.to_record()))

    def _chunks(self, keys: Iterable[bytes], stream: memoryview, outbox: Outbox) -> list[Outgoing]:
        self.head.checksum = zlib.crc32(stream, self.head.checksum)
        outbox.ledger.count(metrics.STATE_WRITTEN, len(stream))
        chunks = {
            key: STATE.record(stream[start : start + _CHUNK_BYTES])
            for key, start in zip(keys, range(0, len(stream), _CHUNK_BYTES), strict=True)
        }
        self._keys.update(chunks)
        return [Outgoing("state", self._partition, key, value) for key, value in chunks.items()]
