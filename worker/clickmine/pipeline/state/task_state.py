"""All that a key task must not lose, and how it becomes changes."""

from collections.abc import Iterator

import numpy as np

from clickmine.mining.window import Span
from clickmine.model.sessions import NO_TIME, Sessions
from clickmine.pipeline.sessions.clocks import Clocks
from clickmine.pipeline.sessions.open_sessions import OpenSessions
from clickmine.pipeline.settings import Plan
from clickmine.pipeline.state.change import Change, KeyTimes, Progress
from clickmine.pipeline.state.extents import Extents
from clickmine.pipeline.timing.arriving import Arriving
from clickmine.pipeline.windows import SearchBudget, Windows

_LEAST_PIECE = 1 << 17  # clicks


class TaskState:
    def __init__(self, plan: Plan, budget: SearchBudget) -> None:
        self.open, self.arriving = OpenSessions(plan.input.gap, with_ids=plan.task.matches), Arriving()
        self.clocks = Clocks()
        self.extents = Extents(plan)
        self.windows = Windows(plan.mining, budget, self.extents.earlier)
        self.published: dict[str, int] = {}  # by key: the total of its last snapshot
        self.held_until: dict[str, int] = {}  # by key: the watermark up to which its clock stands still

    @property
    def waiting_sessions(self) -> int:
        return self.windows.waiting_sessions + sum(map(len, self.arriving.batches))

    def drop(self, key: str) -> None:
        self.windows.drop(key)
        self.published.pop(key, None)
        self.held_until.pop(key, None)

    def progress(self, key: str) -> Progress:
        if not (miner := self.windows.miners.get(key)):
            return Progress()
        window, published = miner.window, self.published.get(key, 0)
        times = KeyTimes(window.entered_time, window.reached, self.held_until.get(key, 0))
        timed = miner.settings.rules.follow_time or window.reached != NO_TIME
        return Progress(window.end, window.total, published, window.kept.first, miner.history, times if timed else None)

    def as_base(self) -> Iterator[Change]:
        """The changes that make this state from nothing. Open clicks get new serials."""
        for clicks in self.open.renumbered_clicks():
            yield Change(clicks=[clicks])
        for sessions in self.arriving.batches:
            yield Change(arriving=[sessions])
        for key in self.windows.miners:
            *pieces, last = self._pieces(key)
            yield from (Change(sessions=[self._compact(key, span)]) for span in pieces)
            sessions = self._compact(key, last) if pieces else self.windows.sessions_of(key, last)
            yield Change(sessions=[sessions] if sessions else [], keys={key: self.progress(key)})
        yield Change(clocks=self.clocks, released_before=self.arriving.released_before, extents=self.extents.left_at)

    def _pieces(self, key: str) -> list[Span]:
        """A restore unpacks a piece at a time, but each repeats its items' names."""
        window = self.windows.miners[key].window
        kept = window.kept
        count = min(window.click_count(kept) // (_LEAST_PIECE + 64 * len(window.vocabulary)), kept.sessions // 2) + 1
        ends = [kept.first + kept.sessions * number // count for number in range(count + 1)]
        return list(map(Span, ends, ends[1:], strict=False))

    def _compact(self, key: str, span: Span) -> Sessions:
        return self.windows.sessions_of(key, span).take(np.arange(span.sessions))
