"""Collecting what changed in a task's state since the last commit, and writing it."""

import time
from collections.abc import Iterable, Mapping

from clickmine.pipeline.outbox import Outbox
from clickmine.pipeline.state.change import Change, Progress
from clickmine.pipeline.state.log import StateLog
from clickmine.pipeline.state.restoring import Restoring
from clickmine.pipeline.state.task_state import TaskState

_HOUR = 3600
_SCRUBBED_BYTES_A_SECOND = 10_000


class Checkpoints:
    """Whoever changes the state notes it in `pending`, or in `touched` if it is a key's progress."""

    def __init__(self, state: TaskState, log: StateLog, max_age: int) -> None:
        self._state, self._log = state, log
        self.pending, self.touched = Change(), set[str]()
        self._histories: dict[str, bytes] = {}  # as they are stored
        self._window_sizes: dict[str, int] = {}
        self._windows_size = self._size_at_base = 0
        self._based_at, self._has_dropped_keys = time.monotonic(), False
        self._longest_use = max(_HOUR, max_age / 1e6 / 10)  # of one base

    def restore(self, latest: Mapping[bytes, bytes], only_key: str | None = None) -> None:
        """Take up the state in each state key's latest value. Raises FormatError."""
        self._log.open(latest)
        restoring = Restoring(self._state)
        restoring.survey(self._log.changes(latest, only_key))
        restoring.take_up(self._log.changes(latest, only_key))
        self._has_dropped_keys = restoring.has_dropped_keys
        self._histories = {key: miner.history for key, miner in self._state.windows.miners.items()}
        self._measure(self._state.windows.miners)
        self._size_at_base = self._size()

    def note_dropped(self, key: str) -> None:
        self.touched.add(key)
        self._histories.pop(key, None)
        self._has_dropped_keys = True

    def write(self, offset: int, outbox: Outbox) -> None:
        """As of a shuffle offset."""
        state, change = self._state, self.pending
        if shrank := state.extents.expire():
            state.windows.forget_unneeded()
            self.touched.update(state.windows.miners)
        change.keys = {key: self._progress(key) for key in self.touched}
        change.arriving, change.released_before = state.arriving.take_unwritten(), state.arriving.released_before
        change.extents = state.extents.take_change()
        self._measure(self.touched)
        self.pending, self.touched = Change(), set()
        live_share = self._size() / max(self._size_at_base, 1)
        if shrank or self._is_scrub_due() or not self._log.append(change, live_share, outbox):
            self._log.rebase(state.as_base(), outbox)
            self._size_at_base, self._based_at, self._has_dropped_keys = self._size(), time.monotonic(), False
        self._log.seal(offset, outbox)

    def _is_scrub_due(self) -> bool:
        """Only a new base rids the topic of what has expired. A large one waits, to serve for many keys."""
        wait = min(_HOUR, self._log.size / _SCRUBBED_BYTES_A_SECOND) if self._has_dropped_keys else self._longest_use
        return time.monotonic() - self._based_at >= wait

    def _progress(self, key: str) -> Progress:
        """With the history only if that has changed."""
        progress = self._state.progress(key)
        if progress.history is None or progress.history == self._histories.get(key):
            return progress._replace(history=None)
        self._histories[key] = progress.history
        return progress

    def _measure(self, keys: Iterable[str]) -> None:
        for key in keys:
            self._windows_size -= self._window_sizes.pop(key, 0)
            if miner := self._state.windows.miners.get(key):
                kept = miner.window.kept
                self._window_sizes[key] = 2 * miner.window.click_count(kept) + 8 * kept.sessions + len(miner.history)
                self._windows_size += self._window_sizes[key]

    def _size(self) -> int:
        """Roughly the bytes of a base, which tells when the state has shrunk."""
        waiting = self._state.open
        arriving = sum(2 * batch.click_count + 16 * len(batch) for batch in self._state.arriving.batches)
        open_size = (20 + waiting.id_bytes // max(1, len(waiting))) * waiting.click_count
        return 100 + open_size + arriving + self._windows_size
