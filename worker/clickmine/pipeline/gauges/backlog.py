"""The clicks that a worker has yet to mine, and how many of them it holds in memory."""

from clickmine.mining.window import Span
from clickmine.pipeline.state.task_state import TaskState

MOST_WAITING_CLICKS = 20_000_000
_MEMORY = 0.9  # the weight that earlier reads keep at each read


class Backlog:
    """Keys take turns only with what has been read, so a worker reads far ahead of a key that is slow to mine."""

    def __init__(self) -> None:
        self._waiting: dict[int, int] = {}  # clicks, by partition
        self._clicks = self._offsets = 0.0

    def note_read(self, clicks: int, offsets: int) -> None:
        if offsets:
            self._clicks, self._offsets = _MEMORY * self._clicks + clicks, _MEMORY * self._offsets + offsets

    def measure(self, partitions: dict[int, TaskState]) -> None:
        self._waiting = {}
        for partition, state in partitions.items():
            waiting = (state.windows.miners[key].window for key in state.windows.waiting_since)
            self._waiting[partition] = sum(window.click_count(Span(window.total, window.end)) for window in waiting)
            self._waiting[partition] += sum(sessions.click_count for sessions in state.arriving.lined_up)

    def is_flooded(self, partition: int, was_flooded: bool) -> bool:
        """Whether to stop reading it. One that holds less than its share is always read."""
        most = MOST_WAITING_CLICKS * (0.9 if was_flooded else 1)
        return sum(self._waiting.values()) > most and self._waiting[partition] > most / len(self._waiting)

    def clicks(self, unread_offsets: int) -> int:
        """An unread offset is taken to hold as many as those read lately."""
        return sum(self._waiting.values()) + round(unread_offsets * self._clicks / max(1, self._offsets))
