"""Letting a task's queued sessions into their windows, and publishing the snapshots of steps and timers."""

import time
from collections.abc import Iterable

from clickmine.model.snapshot.snapshot import Snapshot
from clickmine.pipeline.outbox import ANY_PARTITION, Outbox, Outgoing
from clickmine.pipeline.settings import Plan
from clickmine.pipeline.state.task_state import TaskState
from clickmine.pipeline.windows import never_seen
from clickmine.telemetry import metrics
from clickmine.telemetry.logs import warn_rarely

_SNAPSHOTS = {trigger: metrics.SNAPSHOTS.labels(trigger) for trigger in ("step", "timer")}


class Publisher:
    def __init__(self, state: TaskState, plan: Plan) -> None:
        self._windows, self._published = state.windows, state.published
        self._interval, self._max_bytes = plan.task.snapshot_interval, plan.max_snapshot_bytes
        self._published_at: dict[str, float] = {}  # or first seen
        self._unpublished: set[str] = set()  # keys that may have sessions since their last snapshot
        self._overdue: list[str] = []
        self._next_timer_check = 0.0
        self._checked_for_typos: set[str] = set()

    @property
    def busy(self) -> bool:
        return bool(self._windows.waiting_since or self._overdue)

    def note_sessions(self, keys: Iterable[str]) -> None:
        now = time.monotonic()
        for key in keys:
            self._unpublished.add(key)
            self._published_at.setdefault(key, now)

    def check_timers(self, now: float) -> None:
        if now >= self._next_timer_check and not self._overdue:
            self._next_timer_check = now + min(1, self._interval / 10)
            self._overdue = [key for key in self._unpublished if self._is_overdue(key, now)]

    def _is_overdue(self, key: str, now: float) -> bool:
        return now - self._published_at[key] >= self._interval

    def work(self, outbox: Outbox) -> str | None:
        """Do one piece of what makes it busy: at most one snapshot. Returns the key whose progress changed, if any."""
        began, timed = time.monotonic(), bool(self._overdue)
        key = self._overdue.pop() if timed else self._windows.next_in_turn()
        window, snapshot = self._windows.miners[key].window, None
        if not timed:
            waiting_since = self._windows.waiting_since[key]
            if snapshot := self._windows.advance(key):
                outbox.ledger.wait(metrics.SNAPSHOT_LATENCY, waiting_since)
        elif self._is_overdue(key, began) and window.total > self._published.get(key, 0):
            snapshot = self._windows.snapshot(key, "timer")
        if snapshot:
            self._publish(snapshot, outbox)
            metrics.MINING_TIME.observe(time.monotonic() - began)
        if self._published.get(key, 0) == window.end:
            self._unpublished.discard(key)
        return key if snapshot or not timed else None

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
        self._published[snapshot.key], self._published_at[snapshot.key] = snapshot.total, time.monotonic()
        if snapshot.key not in self._checked_for_typos:
            self._checked_for_typos.add(snapshot.key)
            for item, warning in never_seen([self._windows.miners[snapshot.key]]).items():
                warn_rarely(f"unseen {item}", warning)
