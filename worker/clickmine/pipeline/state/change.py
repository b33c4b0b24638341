"""What happened to a key task's state. Outcomes only, so that a restore decides nothing."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from clickmine.model.sessions import NO_TIME, Clicks, Sessions
from clickmine.model.window_rules import Extent
from clickmine.native.jit import Array
from clickmine.pipeline.formats.batches import StoredClicks, StoredClocks, StoredSessions
from clickmine.pipeline.formats.state import StoredChange, StoredExtent, StoredKeyTimes, StoredProgress
from clickmine.pipeline.sessions.clocks import Clocks


class KeyTimes(NamedTuple):
    entered: int = NO_TIME  # the time of the last session that entered
    reached: int = NO_TIME
    held_until: int = 0


class Progress(NamedTuple):
    """Counts of a key's sessions. One that has queued none was dropped."""

    queued: int = 0
    entered: int = 0
    published: int = 0
    forgotten: int = 0  # so many of its oldest are no longer needed
    history: bytes | None = None  # None: as it was
    times: KeyTimes | None = None

    def stored(self) -> StoredProgress:
        times = StoredKeyTimes(*self.times) if self.times else None
        return StoredProgress(self.queued, self.entered, self.published, self.forgotten, self.history, times)

    @staticmethod
    def loaded(one: StoredProgress) -> Progress:
        times = KeyTimes(one.times.entered, one.times.reached, one.times.held_until) if one.times else None
        return Progress(one.queued, one.entered, one.published, one.forgotten, one.history, times)


@dataclass
class Change:
    clicks: list[Clicks] = field(default_factory=list)  # opened; their serials go on from the base's first
    closed: list[Array] = field(default_factory=list)  # by those serials
    sessions: list[Sessions] = field(default_factory=list)  # queued for their windows
    keys: dict[str, Progress] = field(default_factory=dict)
    clocks: Clocks | None = None
    released_before: int = 0  # sessions that arrived before this wait no longer
    arriving: list[Sessions] = field(default_factory=list)  # those that begin to wait
    extents: dict[Extent, int] = field(default_factory=dict)  # all that there are, if they changed

    def stored(self) -> StoredChange:
        return StoredChange(
            clicks=list(map(StoredClicks.of, self.clicks)),
            closed=self.closed,
            sessions=list(map(StoredSessions.of, self.sessions)),
            keys={key: progress.stored() for key, progress in self.keys.items()},
            clocks=StoredClocks.of(self.clocks) if self.clocks else None,
            released_before=self.released_before,
            arriving=list(map(StoredSessions.of, self.arriving)),
            extents=[StoredExtent(*extent, left_at) for extent, left_at in self.extents.items()],
        )

    @staticmethod
    def loaded(stored: StoredChange, only_key: str | None = None) -> Change:
        """Raises FormatError."""
        if only_key is not None:
            batches = (sessions.loaded() for sessions in stored.sessions if only_key in sessions.keys.names)
            return Change(
                sessions=[batch.take(np.flatnonzero(batch.keys.values() == only_key)) for batch in batches],
                keys={only_key: Progress.loaded(stored.keys[only_key])} if only_key in stored.keys else {},
            )
        return Change(
            clicks=[clicks.loaded() for clicks in stored.clicks],
            closed=stored.closed,
            sessions=[sessions.loaded() for sessions in stored.sessions],
            keys={key: Progress.loaded(one) for key, one in stored.keys.items()},
            clocks=stored.clocks.loaded() if stored.clocks else None,
            released_before=stored.released_before,
            arriving=[sessions.loaded() for sessions in stored.arriving],
            extents={Extent(one.sessions, one.duration): one.left_at for one in stored.extents},
        )
