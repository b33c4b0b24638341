"""A key task's state as records of a compacted topic: a base, a journal of changes since, and a head.

The base is itself a list of changes, from nothing. Only the head says which records count.
"""

import zlib
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain

from clickmine.pipeline.formats.codec import FormatError
from clickmine.pipeline.formats.state import HEAD_KEY, STATE, Head, changes_in, chunks_of, format_of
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

    def open(self, latest: Mapping[bytes, bytes]) -> None:
        """Find the head among each key's latest value. Raises FormatError."""
        self._keys = set(latest) - {HEAD_KEY}
        if HEAD_KEY in latest:
            self.head, self._format = Head.from_record(latest[HEAD_KEY]), format_of(latest[HEAD_KEY])
        # A first base may have been cut short. A journal is only ever written with a head.
        elif any(not key.startswith(b"base/1/") for key in latest):
            raise FormatError("has no head record")

    def changes(self, latest: Mapping[bytes, bytes], only_key: str | None = None) -> Iterator[Change]:
        """One at a time. Raises FormatError, at the latest after the last, unless they are whole."""
        chunks = self._read(latest)
        try:
            yield from (Change.loaded(change, only_key) for change in changes_in(chunks, self._format))
        except FormatError:
            deque(chunks, maxlen=0)  # a wrong checksum is the better explanation
            raise

    def _read(self, latest: Mapping[bytes, bytes]) -> Iterator[memoryview]:
        checksum = self._base_bytes = self._journal_bytes = 0
        for key in chain(self.head.base_keys(), self.head.journal_keys()):
            if key not in self._keys:
                raise FormatError(f"lacks the record {key.decode()}")
            yield (chunk := self._format.body_of(latest[key]))
            checksum = zlib.crc32(chunk, checksum)
            if key.startswith(b"base/"):
                self._base_bytes += len(chunk)
            else:
                self._journal_bytes += max(len(chunk), _LEAST_ENTRY_BYTES)
        if checksum != self.head.checksum:
            raise FormatError("is damaged (its checksum is wrong)")

    def append(self, change: Change, live_share: float, outbox: Outbox) -> bool:
        """Journal a change, unless a new base is due. `live_share` is the state's size over the base's."""
        chunks = list(chunks_of([change.stored()], _CHUNK_BYTES))
        cost = max(sum(map(len, chunks)), _LEAST_ENTRY_BYTES)
        live = self._base_bytes * min(live_share, 1)
        if not self.head.base_chunks or self._format != STATE or self.size + cost > _MOST_GROWTH * live + _SLACK_BYTES:
            return False
        first, values = self.head.journal_chunks, self._values(chunks, outbox)
        self.head.journal_chunks += len(values)
        self._journal_bytes += cost
        outbox.records += self._records(self.head.journal_keys(first), values)
        return True

    def rebase(self, state: Iterable[Change], outbox: Outbox) -> None:
        stale, self._keys, self._format = self._keys, set(), STATE
        head = self.head = Head(self.head.partitions, generation=self.head.generation + 1)
        values = self._values(chunks_of(map(Change.stored, state), _CHUNK_BYTES), outbox)
        head.base_chunks, self._base_bytes, self._journal_bytes = len(values), sum(map(len, values)), 0
        outbox.ahead += self._records(head.base_keys(), values)
        outbox.records += [Outgoing("state", self._partition, key, None) for key in sorted(stale - self._keys)]

    def seal(self, offset: int, outbox: Outbox) -> None:
        self.head.offset = offset
        outbox.records.append(Outgoing("state", self._partition, HEAD_KEY, self.head.to_record()))

    def _values(self, chunks: Iterable[bytes], outbox: Outbox) -> list[bytes]:
        values = []
        for chunk in chunks:
            self.head.checksum = zlib.crc32(chunk, self.head.checksum)
            outbox.ledger.count(metrics.STATE_WRITTEN, len(chunk))
            values.append(STATE.record(chunk))
        return values

    def _records(self, keys: Iterable[bytes], values: list[bytes]) -> list[Outgoing]:
        records = dict(zip(keys, values, strict=True))
        self._keys.update(records)
        return [Outgoing("state", self._partition, key, value) for key, value in records.items()]
