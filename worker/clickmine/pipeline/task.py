"""The key task: one shuffle partition's records on their way through open sessions and windows to snapshots."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from clickmine.model.sessions import Origins, Sessions
from clickmine.model.window_rules import FOREVER
from clickmine.pipeline import key_limit, watch_counters
from clickmine.pipeline.formats.codec import FormatError
from clickmine.pipeline.formats.shuffle import Shuffle
from clickmine.pipeline.outbox import Outbox
from clickmine.pipeline.publisher import Publisher
from clickmine.pipeline.sessions.closing import close_due
from clickmine.pipeline.sessions.matches import matched
from clickmine.pipeline.sessions.too_long import short_enough
from clickmine.pipeline.settings import Plan
from clickmine.pipeline.state.checkpoints import Checkpoints
from clickmine.pipeline.state.log import StateLog
from clickmine.pipeline.state.task_state import TaskState
from clickmine.pipeline.timing.arriving import FROM_CLICKS
from clickmine.pipeline.timing.key_clocks import KeyClocks
from clickmine.pipeline.windows import SearchBudget
from clickmine.telemetry import metrics
from clickmine.telemetry.logs import warn_rarely


class KeyTask:
    """Its stage calls, in each cycle: `receive`, `close_sessions`, `check_timers`, `work` while busy, and `checkpoint`.

    After an abort, a task is thrown away and another restored. It never reads the wall clock for sessions.
    """

    def __init__(self, partition: int, plan: Plan, budget: SearchBudget) -> None:
        self._plan = plan
        self.state, self.log = TaskState(plan, budget), StateLog(partition, plan.partitions)
        self._checkpoints = Checkpoints(self.state, self.log, plan.mining.rules.max_age)
        self._clocks = KeyClocks(self.state, plan)
        self._publisher = Publisher(self.state, self._checkpoints, self._clocks, plan)
        self.readings = self._publisher.readings
        self._received = True  # since sessions were last closed
        self._changed = False  # since the last checkpoint

    def restore(self, latest: Mapping[bytes, bytes], only_key: str | None = None) -> None:
        """Take up the state in each state key's latest value: all of it, or one key's window. Raises FormatError."""
        self._checkpoints.restore(latest, only_key)
        self._check_partitions(self.log.head.partitions)
        self._publisher.start()

    def _check_partitions(self, partitions: int) -> None:
        if partitions != self._plan.partitions:
            raise FormatError(f"was written for {partitions} partitions, and there are now {self._plan.partitions}")

    def receive(self, record: bytes | None, outbox: Outbox) -> None:
        """Take in a shuffle record. Raises FormatError."""
        shuffle, pending = Shuffle.from_record(record), self._checkpoints.pending
        self._check_partitions(shuffle.partitions)
        self._received = self._changed = True
        if shuffle.clicks:
            self.state.open.add(shuffle.clicks)
            pending.clicks.append(shuffle.clicks)
        if shuffle.sessions:
            unknown = np.zeros(len(shuffle.sessions), np.int64)  # in format 1
            origins = shuffle.sessions.origins or Origins(unknown + min(shuffle.oldest_arrival, FOREVER - 1), unknown)
            self._take(shuffle.sessions, origins, outbox)
        for key in filter(self.state.windows.miners.__contains__, shuffle.forget):
            self._publisher.drop(key, outbox)
        if shuffle.clocks:
            self.state.clocks.merge(shuffle.clocks)
            pending.clocks = self.state.clocks
        if batch := shuffle.clicks or shuffle.sessions:
            outbox.ledger.count(metrics.CLICKS.labels("mine"), batch.click_count)
            outbox.ledger.wait(metrics.CLICK_LATENCY, shuffle.oldest_arrival / 1e6)

    def close_sessions(self, outbox: Outbox) -> None:
        if not self._received:
            return
        self._received, watermark = False, self.state.clocks.watermark().time
        for closed in close_due(self.state.open, watermark, self._plan.task, outbox.ledger):
            self._changed = True
            self._checkpoints.pending.closed.append(closed.serials)
            closings = closed.sessions.times + self._plan.input.gap
            self._take(closed.sessions, Origins(closings, np.full(len(closings), FROM_CLICKS)), outbox)
        self.state.arriving.line_up(watermark if self._plan.mining.rules.follow_time else FOREVER)
        if self.state.arriving.keep_within(self._plan.task.max_open_clicks):
            warn_rarely("arriving", "too many sessions wait for a slower input partition; raise --max-open-clicks")
        self._release(outbox)

    def _take(self, sessions: Sessions, origins: Origins, outbox: Outbox) -> None:
        """Only where their times matter need sessions wait for the watermark."""
        if not (sessions := self._short_enough(replace(sessions, origins=origins), outbox)):
            return
        sessions = matched(sessions, self._plan, outbox)
        if self._plan.mining.rules.follow_time or self.state.arriving.batches:
            self.state.arriving.add(sessions)
        else:
            self._queue(sessions, outbox)

    def _short_enough(self, sessions: Sessions, outbox: Outbox) -> Sessions:
        most, skipped = self._plan.mining.max_session_clicks, Counter[str]()
        sessions = short_enough(sessions, most, skipped, collapse=self._plan.input.collapse_repeats)
        for cause, count in skipped.items():
            outbox.ledger.count(metrics.SKIPPED.labels(cause), count)
        return sessions

    def _release(self, outbox: Outbox) -> None:
        """Queue the sessions that are lined up. The task's time stops at one whose key must first be dropped."""
        arriving = self.state.arriving
        while arriving.lined_up and len(times := self._clocks.entry_times(arriving.lined_up[0])):
            sessions, self._changed = arriving.release(len(times)), True
            self._queue(replace(sessions, times=times), outbox)
            self._clocks.hold(sessions)
        self._publisher.pass_time(arriving.released_before if arriving.lined_up else self.state.clocks.watermark().time)

    def _queue(self, sessions: Sessions, outbox: Outbox) -> None:
        windows = self.state.windows
        if not (sessions := key_limit.admitted(sessions, windows.miners, self._plan, outbox)):
            return
        if self._plan.input.collapse_repeats:
            sessions = sessions.without_repeats()
        keys_before, counts = len(windows.miners), windows.queue(sessions)
        self._checkpoints.pending.sessions.append(
            replace(sessions, times=windows.times_queued(sessions.keys), origins=None)
        )
        self._checkpoints.touched.update(counts)
        outbox.ledger.count(metrics.SESSIONS, len(sessions))
        for key, count in counts.items() if self._plan.mining.watch else ():
            watch_counters.count_newest(windows.miners[key], count, outbox.ledger)
        key_limit.warn_of_visitor_keys(windows.miners, keys_before)

    def check_timers(self, now: float) -> None:
        self._publisher.check_timers(now)

    @property
    def busy(self) -> bool:
        return self._publisher.busy

    def work(self, outbox: Outbox) -> None:
        """Do one piece of what makes the task busy: at most one snapshot."""
        self._publisher.work(outbox)
        self._changed |= bool(self._checkpoints.touched)
        if self.state.arriving.lined_up and self._clocks.awaited not in self.state.windows.miners:
            self._release(outbox)

    def checkpoint(self, offset: int, outbox: Outbox) -> bool:
        """Write what changed, as of a shuffle offset. Returns whether anything did."""
        changed, self._changed = self._changed, False
        if changed:
            self._checkpoints.write(offset, outbox)
        return changed
