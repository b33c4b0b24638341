"""One key's window and its snapshots."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any, Self

import numpy as np
from msgspec import UNSET

from clickmine import arguments
from clickmine.analysis.sections import SECTIONS
from clickmine.analysis.study import Study
from clickmine.mining.counting import Counting
from clickmine.mining.watch import Watch
from clickmine.mining.window import Window
from clickmine.model.columns import lengths_of
from clickmine.model.mining_settings import MiningSettings
from clickmine.model.sessions import DEFAULT_KEY, NO_TIME
from clickmine.model.snapshot.snapshot import Coverage, Snapshot, Trigger
from clickmine.model.window_rules import FOREVER


class Miner:
    """Exact closed itemsets and positive and negative sequences of the last `window` sessions, or hours.

    A snapshot depends on the sessions and the settings alone, not on how they were batched. Only an episode looks
    further back than the window.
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
        self.left_out = 0  # sessions that `extend` got with more than `max_session_clicks`
        self.window = Window(*settings.rules.extent)
        self.watch = Watch(self.window, settings.watched_for(key), settings.gaps_need_a_click)
        self._counting: Counting | None = None

    def extend(
        self,
        sessions: Iterable[Sequence[str]],
        times: Iterable[Any] | None = None,
        segments: Iterable[Mapping[str, Any] | None] | None = None,
        pauses: Iterable[Sequence[float] | None] | None = None,
    ) -> list[Snapshot]:
        """Add sessions, oldest first; return the snapshot of each step that they complete.

        `times` says when each ended, in epoch milliseconds or seconds, or as a datetime; no zone means UTC. A time
        never goes back: one that is earlier than the one before it, or missing, counts as that one.
        `segments` has a dict for each, as {"device": "mobile"}. `pauses` has the seconds before each of its clicks, as
        [0, 95], or None; funnels take their times from them.

        Empty sessions are skipped. So are those over `max_session_clicks`, which `left_out` counts.
        Adds nothing if it raises TypeError or ValueError.
        """
        window, batch = self.window, arguments.session_lists(sessions)
        most = self.settings.max_session_clicks
        too_long = np.flatnonzero(lengths_of(batch) > most).tolist() if most else []
        for row in too_long:
            batch[row] = []
        ids, lengths = arguments.item_ids(batch, window.vocabulary)
        kept = np.arange(len(batch)) if len(lengths) == len(batch) else np.flatnonzero(lengths_of(batch))
        ended = NO_TIME if times is None else arguments.session_times(times, len(batch), window.newest_time)[kept]
        if len(lengths) and self.lacks_times(NO_TIME if times is None else np.ravel(ended)[0]):
            raise ValueError("a window of time, or max_age, needs each session's time; pass times=[...]")
        values = {} if segments is None else arguments.session_segments(segments, len(batch), window.segments)
        seconds = None if pauses is None else arguments.session_pauses(pauses, batch)
        window.append(ids, lengths, ended, {name: column.take(kept) for name, column in values.items()}, seconds)
        self.left_out += len(too_long)
        return list(iter(self.advance, None))

    def lacks_times(self, first_time: int) -> bool:
        """Whether sessions can't be added, if this is the time of the first."""
        return self.settings.rules.follow_time and first_time == self.window.newest_time == NO_TIME

    def advance_to(self, time: Any) -> list[Snapshot]:
        """Say that every session before some time has been added; return the snapshots of the steps up to it.

        A time window drains, and has no steps after its first empty one. Sessions past `max_age` leave any window.
        """
        (now,) = arguments.session_times([time], 1, self.window.newest_time).tolist()
        if now == NO_TIME:
            raise ValueError(f"{time!r} is no time; give epoch milliseconds or a datetime")
        snapshots = list(iter(partial(self.advance, now), None))
        self.age_to(now)
        return snapshots

    @property
    def next_step_time(self) -> int:
        """FOREVER, unless it is a time window with a step to come."""
        window, rules = self.window, self.settings.rules
        waiting = window.time_of(window.total) if window.total < window.end else NO_TIME
        return rules.next_step(window.reached, window.entered_time, waiting) if rules.timed else FOREVER

    def advance(self, now: int = NO_TIME) -> Snapshot | None:
        """Let waiting sessions enter up to the next step, and return its snapshot if they or `now` reach it."""
        window, rules = self.window, self.settings.rules
        if not rules.timed:
            next_step = (window.total // rules.step + 1) * rules.step
            self.skip_to(min(window.end, next_step))
            return self.snapshot("step") if window.total == next_step else None
        if (step := self.next_step_time) > max(now, window.newest_time):
            self.skip_to(window.end)
            return None
        self.skip_to(window.first_since(step), step)
        return self.snapshot("step")

    def age_to(self, now: int) -> None:
        """Let the sessions leave that are too old by now, without a snapshot. None may wait."""
        rules, newest = self.settings.rules, self.window.entered_time
        if rules.follow_time and newest != NO_TIME:
            self.skip_to(self.window.total, rules.end_at(now, newest))

    def skip_to(self, total: int, reached: int = NO_TIME) -> None:
        """Let waiting sessions enter without a snapshot."""
        window = self.window
        window.move_to(total, reached)
        if self._counting and window.first - self._counting.counted.first > 2 * window.span.sessions:
            self._counting = None
        window.forget_before(self._counting.counted.first if self._counting else window.first)

    def snapshot(self, trigger: Trigger = "request") -> Snapshot:
        """The patterns of the window as it is now."""
        counting = self._counting or Counting(self.settings, self.window, self.watch)
        self._counting = None  # while it counts, so that an exception discards it
        counts = counting.count(self.history)
        self._counting = counting
        parts = {kind: find(counts) for kind, find in SECTIONS.items()}
        if trigger == "step":  # other snapshots come at times that differ from run to run
            self.history = Study.of(counts).history()
        self.window.forget_before(self.window.first)
        return Snapshot(self.key, trigger, self._coverage(), self.settings, parts)

    def _coverage(self) -> Coverage:
        window, rules = self.window, self.settings.rules
        oldest, newest = window.times_of(window.span)[[0, -1]].tolist() if window.span.sessions else [NO_TIME] * 2
        times = [oldest, NO_TIME if oldest == NO_TIME else newest, window.until if rules.follow_time else NO_TIME]
        oldest_ts, newest_ts, until_ts = (UNSET if one == NO_TIME else one // 1000 for one in times)
        truncated = window.is_cut if rules.timed else UNSET
        crowded = window.crowded_segments() or UNSET
        return Coverage(window.span.sessions, window.total, oldest_ts, newest_ts, until_ts, truncated, crowded)

    @property
    def search_bytes(self) -> int:
        return self._counting.nbytes if self._counting else 0

    def drop_search(self) -> None:
        """Free what the searches keep between steps. The next snapshot is the same, but takes longer."""
        self._counting = None
