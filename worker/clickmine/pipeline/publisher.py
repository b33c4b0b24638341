"""Letting a task's queued sessions into their windows, and publishing what steps, timers and expiry give."""

import time

from clickmine.model.sessions import NO_TIME
from clickmine.model.snapshot.snapshot import Snapshot
from clickmine.pipeline.gauges.findings import Readings
from clickmine.pipeline.outbox import ANY_PARTITION, Outbox, Outgoing
from clickmine.pipeline.settings import Plan
from clickmine.pipeline.state.checkpoints import Checkpoints
from clickmine.pipeline.state.task_state import TaskState
from clickmine.pipeline.timing.key_clocks import KeyClocks
from clickmine.pipeline.timing.timers import Timers
from clickmine.pipeline.windows import never_seen
from clickmine.telemetry import metrics
from clickmine.telemetry.logs import warn_rarely

_SNAPSHOTS = {trigger: metrics.SNAPSHOTS.labels(trigger) for trigger in ("step", "timer")}


class Publisher:
    def __init__(self, state: TaskState, checkpoints: Checkpoints, clocks: KeyClocks, plan: Plan) -> None:
        self._state, self._windows, self._published = state, state.windows, state.published
        self._checkpoints, self._clocks = checkpoints, clocks
        self._rules, self._max_bytes = plan.mining.rules, plan.max_snapshot_bytes
        self._timers = Timers(plan.task.snapshot_interval, self._changed_share)
        self._checked_for_typos: set[str] = set()
        self.readings = Readings()

    @property
    def busy(self) -> bool:
        return bool(self._windows.waiting_since or self._timers.overdue)

    def start(self) -> None:
        """After a restore. From then on, a key's timer and alarm are set at the end of each of its turns."""
        for key in self._windows.miners:
            self._schedule(key)

    def check_timers(self, now: float) -> None:
        self._timers.check(now)

    def pass_time(self, watermark: int) -> None:
        """All sessions that arrived before it have been queued."""
        for key in self._clocks.move_to(watermark):
            self._schedule(key)

    def work(self, outbox: Outbox) -> None:
        """Do one piece of what makes it busy: at most one snapshot."""
        began, by_timer = time.monotonic(), bool(self._timers.overdue)
        key = self._timers.overdue.pop() if by_timer else self._windows.next_in_turn()
        if key not in self._windows.miners:
            return
        if snapshot := self._by_timer(key) if by_timer else self._by_step(key, outbox):
            self._publish(snapshot, outbox)
            metrics.MINING_TIME.observe(time.monotonic() - began)
        if snapshot or not by_timer:
            self._checkpoints.touched.add(key)
        if self._is_over(key):
            self.drop(key, outbox)
        else:
            self._schedule(key)

    def _by_step(self, key: str, outbox: Outbox) -> Snapshot | None:
        waiting_since = self._windows.waiting_since[key]
        if snapshot := self._windows.advance(key, self._clocks.now(key)):
            outbox.ledger.wait(metrics.SNAPSHOT_LATENCY, waiting_since)
        return snapshot

    def _by_timer(self, key: str) -> Snapshot | None:
        miner = self._windows.miners[key]
        if aged := self._aged(key) and key not in self._windows.waiting_since:
            miner.age_to(self._clocks.now(key))
        is_next_step = miner.window.until == miner.next_step_time  # whose name it would take
        is_news = aged or miner.window.total > self._published.get(key, 0)
        return self._windows.snapshot(key, "timer") if is_news and not is_next_step else None

    def _aged(self, key: str) -> int:
        """How many sessions are past `max_age`, in a window whose steps don't come with time."""
        window = self._windows.miners[key].window
        if self._rules.timed or not self._rules.follow_time or (now := self._clocks.now(key)) == NO_TIME:
            return 0
        return max(0, window.first_since(self._rules.last_stop(now) - self._rules.max_age) - window.first)

    def _changed_share(self, key: str) -> float:
        window = self._windows.miners[key].window
        return (window.total - self._published.get(key, 0) + self._aged(key)) / max(1, window.span.sessions)

    def _schedule(self, key: str) -> None:
        miner, rules, aged = self._windows.miners[key], self._rules, self._aged(key)
        window = miner.window
        if aged or self._published.get(key, 0) < window.end:
            self._timers.start(key)
        else:
            self._timers.stop(key)
        if not rules.follow_time:
            return
        due = min(miner.next_step_time, rules.expired_at(window.newest_time))
        if due <= self._clocks.now(key):
            self._windows.waiting_since.setdefault(key, time.time())
        elif rules.timed or aged or window.first == window.end:
            self._clocks.set_alarm(key, due)
        else:
            self._clocks.set_alarm(key, rules.empty_at(window.time_of(window.first)))

    def _is_over(self, key: str) -> bool:
        if not self._rules.follow_time or key in self._windows.waiting_since:
            return False
        return self._clocks.has_expired(key) and self._windows.miners[key].next_step_time > self._clocks.now(key)

    def drop(self, key: str, outbox: Outbox) -> None:
        self._state.drop(key)
        self._checkpoints.note_dropped(key)
        self._timers.forget(key)
        self.readings.forget(key)
        self._clocks.forget(key)
        self._checked_for_typos.discard(key)
        outbox.records.append(Outgoing("patterns", ANY_PARTITION, key.encode(), None))

    def _publish(self, snapshot: Snapshot, outbox: Outbox) -> None:
        key = snapshot.key.encode()
        value = snapshot.to_json(self._max_bytes - len(key))
        outbox.records.append(Outgoing("patterns", ANY_PARTITION, key, value))
        outbox.ledger.count(_SNAPSHOTS[snapshot.trigger])
        if snapshot.truncated or b'{"truncated":true' in value:
            outbox.ledger.count(metrics.TRUNCATED)
        for warning in snapshot.window.warnings():
            outbox.ledger.count(metrics.CROWDED)
            warn_rarely(warning, warning)
        if snapshot.window.truncated is True:
            warn_rarely("cut", f"the window of {snapshot.key!r} is cut to its newest sessions; raise --max-sessions")
        self._published[snapshot.key] = snapshot.total
        self.readings.note(snapshot)
        self._timers.note_snapshot(snapshot.key, snapshot.trigger == "timer")
        if snapshot.key not in self._checked_for_typos and snapshot.window.sessions:
            self._checked_for_typos.add(snapshot.key)
            for item, warning in never_seen([self._windows.miners[snapshot.key]]).items():
                warn_rarely(f"unseen {item}", warning)
