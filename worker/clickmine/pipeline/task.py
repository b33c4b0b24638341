"""The key task: one shuffle partition's records on their way through open sessions and windows to snapshots."""

from clickmine.model.sessions import Sessions
from clickmine.pipeline import key_limit, watch_counters
from clickmine.pipeline.formats.codec import FormatError
from clickmine.pipeline.formats.shuffle import Shuffle
from clickmine.pipeline.outbox import Outbox
from clickmine.pipeline.publisher import Publisher
from clickmine.pipeline.sessions.closing import close_due
from clickmine.pipeline.settings import Plan
from clickmine.pipeline.state.checkpoints import Checkpoints
from clickmine.pipeline.state.log import StateLog
from clickmine.pipeline.state.task_state import TaskState
from clickmine.pipeline.windows import SearchBudget
from clickmine.telemetry import metrics


class KeyTask:
    """Its stage calls, in each cycle: `receive`, `close_sessions`, `check_timers`, `work` while busy, and `checkpoint`.

    After an abort, a task is thrown away and another restored. It never reads the wall clock for sessions.
    """

    def __init__(self, partition: int, plan: Plan, budget: SearchBudget) -> None:
        self._plan = plan
        self.state, self.log = TaskState(plan, budget), StateLog(partition, plan.partitions)
        self._checkpoints, self._publisher = Checkpoints(self.state, self.log), Publisher(self.state, plan)
        self._received = False  # since sessions were last closed
        self._changed = False  # since the last checkpoint

    def restore(self, latest: dict[bytes, bytes]) -> None:
        """Take up the state in each state key's latest value. Raises FormatError."""
        self._checkpoints.restore(latest)
        self._check_partitions(self.log.head.partitions)
        self._publisher.note_sessions(self.state.windows.miners)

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
            self._queue(shuffle.sessions, outbox)
        if shuffle.clocks:
            self.state.clocks.merge(shuffle.clocks)
            pending.clocks = self.state.clocks
        if batch := shuffle.clicks or shuffle.sessions:
            outbox.ledger.count(metrics.CLICKS.labels("mine"), batch.click_count)
            outbox.ledger.wait(metrics.CLICK_LATENCY, shuffle.oldest_arrival / 1e6)

    def close_sessions(self, outbox: Outbox) -> None:
        if not self._received:
            return
        self._received = False
        for closed in close_due(self.state.open, self.state.clocks.watermark().time, self._plan.task, outbox.ledger):
            self._changed = True
            self._checkpoints.pending.closed.append(closed.serials)
            self._queue(closed.sessions, outbox)

    def _queue(self, sessions: Sessions, outbox: Outbox) -> None:
        windows = self.state.windows
        if not (sessions := key_limit.admitted(sessions, windows.miners, self._plan, outbox)):
            return
        if self._plan.input.collapse_repeats:
            sessions = sessions.without_repeats()
        keys_before, counts = len(windows.miners), windows.queue(sessions)
        self._checkpoints.pending.sessions.append(sessions)
        self._checkpoints.touched.update(counts)
        self._publisher.note_sessions(counts)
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
        if (key := self._publisher.work(outbox)) is not None:
            self._changed = True
            self._checkpoints.touched.add(key)

    def checkpoint(self, offset: int, outbox: Outbox) -> bool:
        """Write what changed, as of a shuffle offset. Returns whether anything did."""
        changed, self._changed = self._changed, False
        if changed:
            self._checkpoints.write(offset, outbox)
        return changed
