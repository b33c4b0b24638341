"""What happened to a key task's state. Outcomes only, so that a restore decides nothing."""

from dataclasses import dataclass, field
from typing import NamedTuple

from clickmine.model.sessions import Clicks, Sessions
from clickmine.native.jit import Array
from clickmine.pipeline.formats.batches import StoredClicks, StoredClocks, StoredSessions
from clickmine.pipeline.formats.state import StoredChange, StoredProgress
from clickmine.pipeline.sessions.clocks import Clocks


class Progress(NamedTuple):
    """Counts of a key's sessions."""

    queued: int = 0
    entered: int = 0
    published: int = 0


@dataclass
class Change:
    clicks: list[Clicks] = field(default_factory=list)  # opened; their serials go on from the base's first
    closed: list[Array] = field(default_factory=list)  # by those serials
    sessions: list[Sessions] = field(default_factory=list)  # queued for their windows
    keys: dict[str, Progress] = field(default_factory=dict)
    clocks: Clocks | None = None

    def stored(self) -> StoredChange:
        return StoredChange(
            clicks=list(map(StoredClicks.of, self.clicks)),
            closed=self.closed,
            sessions=list(map(StoredSessions.of, self.sessions)),
            keys={key: StoredProgress(one.queued, one.entered, one.published) for key, one in self.keys.items()},
            clocks=StoredClocks.of(self.clocks) if self.clocks else None,
        )

    @staticmethod
    def loaded(stored: StoredChange) -> "Change":
        """Raises FormatError."""
        return Change(
            clicks=[clicks.loaded() for clicks in stored.clicks],
            closed=stored.closed,
            sessions=[sessions.loaded() for sessions in stored.sessions],
            keys={key: Progress(one.queued, one.entered, one.published) for key, one in stored.keys.items()},
            clocks=stored.clocks.loaded() if stored.clocks else None,
        )
