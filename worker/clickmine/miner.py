"""One key's window and its snapshots."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any, Self

import numpy as np

from clickmine import arguments
from clickmine.analysis.sections import SECTIONS
from clickmine.mining.counting import Counting
from clickmine.mining.frequent_items import item_supports
from clickmine.mining.watch import Watch
from clickmine.mining.window import Window
from clickmine.model.columns import lengths_of
from clickmine.model.mining_settings import MiningSettings
from clickmine.model.sessions import DEFAULT_KEY, NO_TIME
from clickmine.model.snapshot.snapshot import Coverage, Snapshot, Trigger


class Miner:
    """Exact closed itemsets and positive and negative sequences of the last `window` sessions.

    A snapshot depends on the sessions and the settings alone, not on how they were batched.
    Raises ValueError for a wrong setting. Use a miner from one thread at a time.

    >>> miner = Miner(window=10, decay="none", min_count=1)
    >>> snapshots = miner.extend([["cart", "checkout"], ["cart"], ["home"]])
    >>> snapshots[-1].to_dict()["sequences"]["patterns"][0]["confidence"]
    0.5
    """

    def __init__(self, *, key: str = DEFAULT_KEY, **settings: Any) -> None:
        self._start(key, MiningSettings.of(**settings))

    @classmethod
    def with_settings(cls, key: str, settings: MiningSettings) -> Self:
        """A miner that shares settings that are already checked."""
        miner = cls.__new__(cls)
        miner._start(key, settings)
        return miner

    def _start(self, key: str, settings: MiningSettings) -> None:
        self.key, self.settings = key, settings
        self.history = b""  # what analysis remembers of earlier steps; it is stored with the window
        self.window = Window(settings.window)
        self.watch = Watch(self.window, settings.watched_for(key), settings.gaps_need_a_click)
        self._counting: Counting | None = None

    def extend(
        self,
        sessions: Iterable[Sequence[str]],
        times: Iterable[Any] | None = None,
        segments: Iterable[Mapping[str, Any] | None] | None = None,
    ) -> list[Snapshot]:
        """Add sessions, oldest first; return the snapshot of each step that they complete.

        `times` says when each ended, in epoch milliseconds or seconds, or as a datetime; no zone means UTC. A time
        never goes back: one that is earlier than the one before it, or missing, counts as that one.
        `segments` has a dict for each, as {"device": "mobile"}.

        Empty sessions are skipped. Adds nothing if it raises TypeError or ValueError.
        """
        window, batch = self.window, arguments.session_lists(sessions)
        ids, lengths = arguments.item_ids(batch, window.vocabulary)
        kept = np.arange(len(batch)) if len(lengths) == len(batch) else np.flatnonzero(lengths_of(batch))
        ended = NO_TIME if times is None else arguments.session_times(times, len(batch), window.newest_time)[kept]
        values = {} if segments is None else arguments.session_segments(segments, len(batch), window.segments)
        window.append(ids, lengths, ended, {name: column.take(kept) for name, column in values.items()})
        snapshots = []
        while snapshot := self.advance():
            snapshots.append(snapshot)
        return snapshots

    def advance(self) -> Snapshot | None:
        """Let waiting sessions enter up to the next prune step, and return its snapshot if they reach it."""
        window, step = self.window, self.settings.step
        next_step = (window.total // step + 1) * step
        self.skip_to(min(window.end, next_step))
        return self.snapshot("step") if window.total == next_step else None

    def skip_to(self, total: int) -> None:
        """Let waiting sessions enter without a snapshot."""
        window = self.window
        window.total = total
        if self._counting and window.first - self._counting.counted.first > 2 * window.size:
            self._counting = None
        window.forget_before(self._counting.counted.first if self._counting else window.first)

    def snapshot(self, trigger: Trigger = "request") -> Snapshot:
        """The patterns of the window as it is now."""
        counting = self._counting or Counting(self.settings, self.window, self.watch)
        self._counting = None  # while it counts, so that an exception discards it
        counts = counting.count()
        self._counting = counting
        parts = {kind: find(counts) for kind, find in SECTIONS.items()}
        supports = partial(item_supports, counts.items, counts.ranked, counts.query.window.count)
        self.window.forget_before(self.window.first)
        return Snapshot(self.key, trigger, self._coverage(), self.settings, parts, supports)

    def _coverage(self) -> Coverage:
        window, span = self.window, self.window.span
        if span.sessions:
            oldest, newest = window.time_of(span.first), window.time_of(span.end - 1)
            if NO_TIME not in (oldest, newest):
                return Coverage(span.sessions, window.total, oldest // 1000, newest // 1000)
        return Coverage(span.sessions, window.total)

    @property
    def search_bytes(self) -> int:
        return self._counting.nbytes if self._counting else 0

    def drop_search(self) -> None:
        """Free what the searches keep between steps. The next snapshot is the same, but takes longer."""
        self._counting = None
