"""The latest records of a state partition, without all of them in memory."""

from collections.abc import Iterator, Mapping
from typing import Any

from clickmine.kafka.cluster import Cluster
from clickmine.kafka.reader import SPARING, Reader
from clickmine.model.errors import ClickmineError
from clickmine.pipeline.formats.state import HEAD_KEY
from clickmine.pipeline.sessions.clocks import Source

_MOST_KEPT_BYTES = 2 << 20


class Superseded(ClickmineError):
    """A record could not be read a second time. Another try may succeed."""


class StateRecords(Mapping[bytes, bytes]):
    """Each key's latest value. Past a size only its offset is kept, and looking it up reads it again.

    That is quick in the order of writing. A lookup blocks, and raises Superseded.
    """

    def __init__(self, cluster: Cluster, group: str, source: Source) -> None:
        self._cluster, self._group, self._source = cluster, group, source
        self._offsets: dict[bytes, int] = {}
        self._values: dict[bytes, bytes] = {}
        self._kept_bytes = 0
        self._reader: Reader | None = None
        self._ahead: Iterator[Any] = iter(())
        self._next_offset = -1  # of those

    def keep_latest(self, record: Any) -> None:
        key, value = record.key() or b"", record.value()
        self._offsets.pop(key, None)
        self._kept_bytes -= len(self._values.pop(key, b""))
        if value is not None:
            self._offsets[key] = record.offset()
            if self._kept_bytes + len(value) <= _MOST_KEPT_BYTES or key == HEAD_KEY:
                self._values[key], self._kept_bytes = value, self._kept_bytes + len(value)

    def __len__(self) -> int:
        return len(self._offsets)

    def __iter__(self) -> Iterator[bytes]:
        return iter(self._offsets)

    def __getitem__(self, key: bytes) -> bytes:
        if key in self._values:
            return self._values[key]
        try:
            return self._read(self._offsets[key])
        except ClickmineError as error:
            raise Superseded(str(error)) from None

    def _read(self, offset: int) -> bytes:
        if not 0 <= self._next_offset <= offset:
            self._reader = self._reader or Reader(self._cluster, self._group, SPARING)
            self._ahead = self._reader.between({self._source: offset}, {self._source: max(self._offsets.values()) + 1})
        record = next((record for record in self._ahead if record.offset() >= offset), None)
        if record is None or record.offset() > offset:
            raise ClickmineError(f"{self._source[0]}[{self._source[1]}] was compacted while it was read; try again")
        self._next_offset = offset + 1
        return bytes(record.value())

    def close(self) -> None:
        if self._reader:
            self._reader.close()
        self._reader, self._ahead, self._next_offset = None, iter(()), -1
