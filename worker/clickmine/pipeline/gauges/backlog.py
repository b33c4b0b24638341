"""The clicks that a worker has yet to mine, and how many of them it holds in memory."""

from clickmine.mining.window import Span
from clickmine.pipeline.state.task_state import TaskState

MOST_WAITING_CLICKS = 20_000_000
_CLICKS_AN_ITEM = 40  # a name takes the memory of so many
_MEMORY = 0.9  # the weight that earlier reads keep at each read


class Backlog:
    """Keys take turns only with what has been read, so a worker reads far ahead of a key that is slow to mine."""

    def __init__(self) -> None:
        self._waiting: dict[int, int] = {}  # clicks, by partition
        self._load: dict[int, int] = {}  # the same, with what their items' names may take
        self._clicks = self._offsets = 0.0

    def note_read(self, clicks: int, offsets: int) -> None:
        if offsets:
            self._clicks, self._offsets = _MEMORY * self._clicks + clicks, _MEMORY * self._offsets + offsets

    def measure(self, partitions: dict[int, TaskState]) -> None:
        self._waiting, self._load = {}, {}
        for partition, state in partitions.items():
            windows = [state.windows.miners[key].window for key in state.windows.waiting_since]
            clicks = [window.click_count(Span(window.total, window.end)) for window in windows]
            items = sum(min(own, len(window.vocabulary)) for own, window in zip(clicks, windows, strict=True))
            self._waiting[partition] = sum(clicks) + sum(sessions.click_count for sessions in state.arriving.lined_up)
            self._load[partition] = self._waiting[partition] + _CLICKS_AN_ITEM * items

    def is_flooded(self, partition: int, was_flooded: bool) -> bool:
        """Whether to stop reading it. One that holds less than its share is always read."""
        most = MOST_WAITING_CLICKS * (0.9 if was_flooded else 1)
        return sum(self._load.values()) > most and self._load[partition] > most / len(self._load)

    def clicks(self, unread_offsets: int) -> int:
        """An unread offset is taken to hold as many as those read lately."""
        return sum(self._waiting.values()) + round(unread_offsets * self._clicks / max(1, self._offsets))
