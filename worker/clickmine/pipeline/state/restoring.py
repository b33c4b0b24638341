"""A key task's state from its changes, which are read twice: to learn what is still needed, and to take just that."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from clickmine.model.sessions import NO_TIME, Clicks, Sessions
from clickmine.model.window_rules import FOREVER, Extent
from clickmine.native.jit import Array, with_room
from clickmine.pipeline.formats.codec import FormatError
from clickmine.pipeline.state.change import Change, KeyTimes, Progress
from clickmine.pipeline.state.extents import IN_USE
from clickmine.pipeline.state.task_state import TaskState

_MOST_SESSIONS = 1 << 61


def _require(condition: object, otherwise: str) -> None:
    if not condition:
        raise FormatError(f"is damaged ({otherwise})")


def _by_key(sessions: Sessions, weights: Array | None = None) -> dict[str, int]:
    sums = np.bincount(sessions.keys.codes, weights, len(sessions.keys.names)).astype(np.int64)
    return dict(zip(sessions.keys.names, sums.tolist(), strict=True))


class Restoring:
    """Call `survey` and then `take_up`, with the same changes. Both raise FormatError."""

    def __init__(self, state: TaskState) -> None:
        self._state = state
        self._progress: dict[str, Progress] = {}
        self._sessions, self._clicks = Counter[str](), Counter[str]()  # by key: those yet to be taken up or skipped
        self._unneeded = Counter[str]()  # by key: how many of its next sessions are
        self._opened, self._closed = 0, np.zeros(0, bool)  # clicks, by serial
        self._released_before = 0
        self.has_dropped_keys = False

    def survey(self, changes: Iterable[Change]) -> None:
        extents: dict[Extent, int] = {}
        for change in changes:
            self._note_clicks(change)
            for sessions in change.sessions:
                _require(len(set(sessions.keys.names)) == len(sessions.keys.names), "a batch names a key twice")
                self._sessions.update(_by_key(sessions))
                self._clicks.update(_by_key(sessions, sessions.lengths))
            for key, own in change.keys.items():
                if own.history is None and key in self._progress:
                    own = own._replace(history=self._progress[key].history)
                self._progress[key] = own
            self._released_before = max(self._released_before, change.released_before)
            extents = change.extents or extents
        _require(self._released_before <= FOREVER, "its sessions wait for a time that can't be")
        for key in self._sessions.keys() | self._progress.keys():
            self._count_unneeded(key)
        # Format 1 doesn't say how large the window was, so all that it holds may be needed.
        self._state.extents.restore(extents or {Extent(max(self._sessions.values(), default=0)): IN_USE})

    def _note_clicks(self, change: Change) -> None:
        self._opened += sum(map(len, change.clicks))
        self._closed = with_room(self._closed, self._opened)
        for serials in filter(len, change.closed):
            _require(serials.min() >= 0 and serials.max() < self._opened, "it closes clicks that it never opened")
            self._closed[serials] = True

    def _count_unneeded(self, key: str) -> None:
        held = self._sessions[key]
        _require(key in self._progress or not held, "a key has no counts")
        own = self._progress.get(key, Progress())
        oldest = max(own.forgotten, own.queued - held)
        fit = 0 <= oldest <= own.entered <= own.queued < _MOST_SESSIONS
        _require(fit and (oldest < own.queued or own.times or not own.queued), "a key's counts don't fit its sessions")
        _require(all(one == NO_TIME or abs(one) < FOREVER for one in own.times or ()), "a key's times can't be")
        self._unneeded[key] = held - (own.queued - oldest)
        self.has_dropped_keys |= held > own.queued

    def take_up(self, changes: Iterable[Change]) -> None:
        state, serial = self._state, 0
        state.open.reserve(self._opened - int(np.count_nonzero(self._closed)))
        for change in changes:
            for clicks in change.clicks:
                self._open(clicks, serial)
                serial += len(clicks)
            for sessions in change.sessions:
                self._queue(sessions)
            _require(all(sessions.origins for sessions in change.arriving), "a session waits that never arrived")
            state.arriving.restore(change.arriving, self._released_before)
            state.clocks = change.clocks or state.clocks
        state.open.continue_from(serial)
        for key, own in self._progress.items():
            if own.queued:
                times = own.times or KeyTimes()
                state.windows.resume(key, own.queued, own.entered, times.entered, times.reached)
                state.windows.miners[key].history, state.published[key] = own.history or b"", own.published
                state.held_until[key] = times.held_until

    def _open(self, clicks: Clicks, serial: int) -> None:
        if len(rows := np.flatnonzero(~self._closed[serial : serial + len(clicks)])):
            self._state.open.add(clicks if len(rows) == len(clicks) else clicks.take(rows), serial + rows)

    def _queue(self, sessions: Sessions) -> None:
        windows, needed = self._state.windows, self._needed(sessions)
        if needed and (new := [key for key in needed.keys.names if key not in windows.miners]):
            counts, clicks = _by_key(needed), _by_key(needed, needed.lengths)
            for key in filter(counts.get, new):
                windows.miner(key).window.reserve(counts[key] + self._sessions[key], clicks[key] + self._clicks[key])
        if needed:
            windows.queue(needed)

    def _needed(self, sessions: Sessions) -> Sessions | None:
        """Of the next batch."""
        counts = _by_key(sessions)
        skipped = {key: min(count, self._unneeded[key]) for key, count in counts.items()}
        self._unneeded.subtract(skipped)
        self._sessions.subtract(counts)
        self._clicks.subtract(_by_key(sessions, sessions.lengths))
        if skipped == counts:
            return None
        if not any(skipped.values()):
            return sessions
        order, sizes = np.argsort(sessions.keys.codes, kind="stable"), np.array(list(counts.values()))
        needed_from = np.repeat(sizes.cumsum() - sizes + list(skipped.values()), sizes)
        return sessions.take(order[np.arange(len(order)) >= needed_from])
