"""The records that the route stage sends to key tasks."""

from typing import NamedTuple

from clickmine.model.sessions import Clicks, Sessions
from clickmine.pipeline.formats import codec, version_1
from clickmine.pipeline.formats.batches import StoredClicks, StoredClocks, StoredSessions
from clickmine.pipeline.sessions.clocks import Clocks

SHUFFLE = codec.Format(version=2)


class StoredShuffle(codec.Stored):
    partitions: int
    oldest_arrival: int = 0
    clicks: StoredClicks | None = None
    sessions: StoredSessions | None = None
    clocks: StoredClocks | None = None
    forget: tuple[str, ...] = ()


class Shuffle(NamedTuple):
    """One record, in memory."""

    partitions: int  # of the topic, as the sender counted them
    oldest_arrival: int = 0
    clicks: Clicks | None = None
    sessions: Sessions | None = None
    clocks: Clocks | None = None
    forget: tuple[str, ...] = ()  # keys whose windows are to be deleted

    def to_record(self) -> bytes:
        stored = StoredShuffle(
            partitions=self.partitions,
            oldest_arrival=self.oldest_arrival,
            clicks=StoredClicks.of(self.clicks) if self.clicks else None,
            sessions=StoredSessions.of(self.sessions) if self.sessions else None,
            clocks=StoredClocks.of(self.clocks) if self.clocks else None,
            forget=self.forget,
        )
        return SHUFFLE.record(codec.encode(stored))

    @staticmethod
    def from_record(record: bytes | None) -> Shuffle:
        """Raises FormatError."""
        if version_1.FORMAT.wrote(record):
            stored = StoredShuffle(**version_1.shuffle(version_1.FORMAT.body_of(record)))
        else:
            stored = codec.decode(SHUFFLE.body_of(record), StoredShuffle)
        return Shuffle(
            partitions=stored.partitions,
            oldest_arrival=stored.oldest_arrival,
            clicks=stored.clicks.loaded() if stored.clicks else None,
            sessions=stored.sessions.loaded() if stored.sessions else None,
            clocks=stored.clocks.loaded() if stored.clocks else None,
            forget=stored.forget,
        )
