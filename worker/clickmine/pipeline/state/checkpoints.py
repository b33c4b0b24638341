"""Collecting what changed in a task's state since the last commit, and writing it."""

from collections.abc import Iterable

from clickmine.mining.window import Span
from clickmine.pipeline.outbox import Outbox
from clickmine.pipeline.state.change import Change
from clickmine.pipeline.state.log import StateLog
from clickmine.pipeline.state.task_state import TaskState


class Checkpoints:
    """Whoever changes the state notes it in `pending`, or in `touched` if it is a key's progress."""

    def __init__(self, state: TaskState, log: StateLog) -> None:
        self._state, self._log = state, log
        self.pending, self.touched = Change(), set[str]()
        self._window_sizes: dict[str, int] = {}
        self._windows_size = self._size_at_base = 0

    def restore(self, latest: dict[bytes, bytes]) -> None:
        """Take up the state in each state key's latest value. Raises FormatError."""
        self._state.restore(list(self._log.load(latest)))
        self._measure(self._state.windows.miners)
        self._size_at_base = self._size()

    def write(self, offset: int, outbox: Outbox) -> None:
        """As of a shuffle offset."""
        change, touched = self.pending, self.touched
        self.pending, self.touched = Change(), set()
        change.keys = {key: self._state.progress(key) for key in touched}
        self._measure(touched)
        if not self._log.append(change, self._size() / max(self._size_at_base, 1), outbox):
            self._log.rebase(self._state.as_base(), outbox)
            self._size_at_base = self._size()
        self._log.seal(offset, outbox)

    def _measure(self, keys: Iterable[str]) -> None:
        for key in keys:
            window = self._state.windows.miners[key].window
            stored = Span(window.first, window.end)
            size = 2 * window.click_count(stored) + 8 * stored.sessions
            self._windows_size += size - self._window_sizes.get(key, 0)
            self._window_sizes[key] = size

    def _size(self) -> int:
        """Roughly the bytes of a base, which tells when the state has shrunk."""
        waiting = self._state.open
        return 100 + (20 + waiting.id_bytes // max(1, len(waiting))) * waiting.click_count + self._windows_size
