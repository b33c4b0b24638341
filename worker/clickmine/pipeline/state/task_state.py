"""All that a key task must not lose, and how it becomes changes and comes back from them."""

from collections.abc import Iterator

import numpy as np

from clickmine.pipeline.formats.codec import FormatError
from clickmine.pipeline.sessions.clocks import Clocks
from clickmine.pipeline.sessions.open_sessions import OpenSessions
from clickmine.pipeline.settings import Plan
from clickmine.pipeline.state.change import Change, Progress
from clickmine.pipeline.windows import SearchBudget, Windows

_MOST_SESSIONS = 1 << 61


class TaskState:
    def __init__(self, plan: Plan, budget: SearchBudget) -> None:
        self.open = OpenSessions(plan.input.gap)
        self.clocks = Clocks()
        self.windows = Windows(plan.mining, budget)
        self.published: dict[str, int] = {}  # by key: the total of its last snapshot

    def progress(self, key: str) -> Progress:
        window = self.windows.miners[key].window
        return Progress(queued=window.end, entered=window.total, published=self.published.get(key, 0))

    def as_base(self) -> Iterator[Change]:
        """The changes that make this state from nothing. Open clicks get new serials."""
        for clicks in self.open.renumbered_clicks():
            yield Change(clicks=[clicks])
        for key in self.windows.miners:
            yield Change(sessions=[self.windows.sessions_of(key)], keys={key: self.progress(key)})
        yield Change(clocks=self.clocks)

    def restore(self, changes: list[Change]) -> None:
        """Of a new state. Raises FormatError."""
        self._restore_open_sessions(changes)
        progress: dict[str, Progress] = {}
        for change in changes:
            for sessions in filter(None, change.sessions):
                self.windows.queue(sessions)
            progress |= change.keys
            self.clocks = change.clocks or self.clocks
        for key, miner in self.windows.miners.items():
            own = progress.get(key, Progress())
            if not 0 <= own.queued - miner.window.end <= own.entered <= own.queued < _MOST_SESSIONS:
                raise FormatError("is damaged (a key's counts don't fit its sessions)")
            self.windows.resume(key, own.queued, own.entered)
            self.published[key] = own.published

    def _restore_open_sessions(self, changes: list[Change]) -> None:
        opened = [clicks for change in changes for clicks in change.clicks]
        closed = np.concatenate([np.zeros(0, np.int64), *(part for change in changes for part in change.closed)])
        still_open = np.ones(sum(map(len, opened)), bool)
        if len(closed) and not (closed.min() >= 0 and closed.max() < len(still_open)):
            raise FormatError("is damaged (it closes clicks that it never opened)")
        still_open[closed] = False
        serial = 0
        for clicks in opened:
            rows = np.flatnonzero(still_open[serial : serial + len(clicks)])
            if len(rows):
                self.open.add(clicks if len(rows) == len(clicks) else clicks.take(rows), serial + rows)
            serial += len(clicks)
        self.open.continue_from(serial)
