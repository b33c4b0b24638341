"""The reader of format 1, which release 0.1.0 wrote. Its types are frozen: only what they become may change."""

import zlib
from typing import Any

import msgspec
import numpy as np

from clickmine.pipeline.formats import codec
from clickmine.pipeline.formats.batches import StoredClicks, StoredClocks, StoredIds, StoredSessions, StoredTexts
from clickmine.pipeline.formats.codec import Stored
from clickmine.pipeline.sessions import clocks

FORMAT = codec.Format(version=1)
Fields = dict[str, Any]  # of today's stored type


class _Texts(Stored):
    names: list[str]
    codes: np.ndarray

    def upgraded(self) -> StoredTexts:
        return StoredTexts(self.names, self.codes)


class _Ids(Stored):
    text: bytes
    lengths: np.ndarray


class _Clicks(Stored):
    keys: _Texts
    sessions: _Ids
    items: _Texts
    times: np.ndarray
    arrivals: np.ndarray
    sources: np.ndarray
    orders: np.ndarray | None = None

    def upgraded(self) -> StoredClicks:
        texts = self.keys.upgraded(), StoredIds(self.sessions.text, self.sessions.lengths), self.items.upgraded()
        return StoredClicks(*texts, self.times, self.arrivals, self.sources, self.orders)


class _Sessions(Stored):
    keys: _Texts
    lengths: np.ndarray
    items: _Texts
    times: np.ndarray

    def upgraded(self) -> StoredSessions:
        """That release took a client's time on trust. One in the future would hold back all that follow it."""
        trusted = self.times <= (now := clocks.now())
        times = np.where(trusted, self.times, self.times.min(initial=now))
        return StoredSessions(self.keys.upgraded(), self.lengths, self.items.upgraded(), times)


class _Clocks(Stored):
    partition_counts: dict[str, int]
    readings: dict[str, dict[int, int]]

    def upgraded(self) -> StoredClocks:
        return StoredClocks(self.partition_counts, self.readings)


class _Shuffle(Stored):
    partitions: int
    oldest_arrival: int = 0
    clicks: _Clicks | None = None
    sessions: _Sessions | None = None
    clocks: _Clocks | None = None


class _Progress(Stored):
    queued: int
    entered: int
    published: int


class _Change(Stored):
    clicks: list[_Clicks]
    closed: list[np.ndarray]
    sessions: list[_Sessions]
    keys: dict[str, _Progress]
    clocks: _Clocks | None = None


class _Head(Stored):
    partitions: int
    offset: int = 0
    generation: int = 0
    base_chunks: int = 0
    journal_chunks: int = 0
    checksum: int = 0
    own_checksum: int = 0


def _column(kind: type, packed: Any) -> Any:
    """A byte with the width, eight with the least value, and each value's distance from that."""
    if not isinstance(packed, bytes) or len(packed) < 9 or packed[0] not in (1, 2, 4, 8):
        raise ValueError("not a column")
    least = int.from_bytes(packed[1:9], "little", signed=True)
    return np.frombuffer(packed, f"<u{packed[0]}", offset=9).astype(np.int64) + least


def shuffle(body: memoryview) -> Fields:
    old = codec.decode(body, _Shuffle, _column)
    batches = {name: one.upgraded() for name in ("clicks", "sessions", "clocks") if (one := getattr(old, name))}
    return {"partitions": old.partitions, "oldest_arrival": old.oldest_arrival, **batches}


def change(body: memoryview, progress: type) -> Fields:
    old = codec.decode(body, _Change, _column)
    return {
        "clicks": [clicks.upgraded() for clicks in old.clicks],
        "closed": old.closed,
        "sessions": [sessions.upgraded() for sessions in old.sessions],
        "keys": {key: progress(**msgspec.structs.asdict(one)) for key, one in old.keys.items()},
        "clocks": old.clocks and old.clocks.upgraded(),
    }


def head(body: memoryview) -> Fields:
    fields = msgspec.structs.asdict(codec.decode(body, _Head))
    if fields.pop("own_checksum") != zlib.crc32(msgspec.msgpack.encode(list(fields.values()))):
        raise codec.FormatError("is damaged (its head's checksum is wrong)")
    return fields
