"""The key task: one shuffle partition's open sessions, windows and state."""

import time
from collections.abc import Iterator

import msgspec
import numpy as np

from clickmine.ingest.batches import MAX_SESSION_CLICKS, Sessions
from clickmine.ingest.values import TOO_MANY_KEYS, Fault
from clickmine.mining.miner import Miner
from clickmine.mining.snapshot import Snapshot
from clickmine.pipeline import codec, watch_counters
from clickmine.pipeline.clocks import Clocks
from clickmine.pipeline.codec import FormatError
from clickmine.pipeline.messages import ANY_PARTITION, Outbox, Outgoing, Shuffle
from clickmine.pipeline.open_sessions import Closed, OpenSessions
from clickmine.pipeline.settings import Plan
from clickmine.pipeline.state import Change, Progress, StateLog
from clickmine.pipeline.windows import SearchBudget, Windows, never_seen
from clickmine.telemetry import metrics
from clickmine.telemetry.logs import warn_rarely

_TOO_LONG, _TOO_MANY = (metrics.CLOSED_EARLY.labels("session_clicks"), metrics.CLOSED_EARLY.labels("open_sessions"))
_SNAPSHOTS = {trigger: metrics.SNAPSHOTS.labels(trigger) for trigger in ("step", "timer")}
_KEY_ADVICE = "the keys look like user or session ids; set --key to a field such as a site, or to =all"
_SUSPICIOUS_KEYS = 100


class KeyTask:
    """After an abort, a task is thrown away and another restored. It never reads the wall clock for sessions."""

    def __init__(self, partition: int, plan: Plan, budget: SearchBudget) -> None:
        self.partition, self._plan = partition, plan
        self.open = OpenSessions(plan.input.gap)
        self.windows = Windows(plan.mining, budget)
        self.clocks = Clocks()
        self.log = StateLog(partition, plan.partitions)
        self.waiting_sessions = 0
        self._published: dict[str, int] = {}
        self._published_at: dict[str, float] = {}
        self._unpublished: set[str] = set()
        self._checked_for_typos: set[str] = set()
        self._overdue: list[str] = []
        self._next_timer_check = 0.0
        self._change, self._touched = Change(), set[str]()
        self._received = self._unsealed = False
        self._sizes: dict[str, int] = {}
        self._windows_size = self._size_at_base = 0

    @property
    def busy(self) -> bool:
        return bool(self.windows.waiting_since or self._overdue)

    def restore(self, latest: dict[bytes, bytes]) -> None:
        """Take up the state in each state key's latest value. Raises FormatError."""
        changes = list(self.log.load(latest))
        self._check_partitions(self.log.head.partitions)
        opened = [clicks for change in changes for clicks in change.clicks]
        closed = np.concatenate([np.zeros(0, np.int64), *(part for change in changes for part in change.closed)])
        still_open = np.ones(sum(map(len, opened)), bool)
        if len(closed) and not (closed.min() >= 0 and closed.max() < len(still_open)):
            raise FormatError("is damaged (it closes clicks that it never opened)")
        still_open[closed] = False
        serial = 0
        for clicks in opened:
            rows = np.flatnonzero(still_open[serial : serial + len(clicks)])
            if len(rows):
                self.open.add(clicks if len(rows) == len(clicks) else clicks.take(rows), serial + rows)
            serial += len(clicks)
        self.open.continue_from(serial)
        progress: dict[str, Progress] = {}
        for change in changes:
            for sessions in filter(None, change.sessions):
                self.windows.queue(sessions)
            progress |= change.keys
            self.clocks = change.clocks or self.clocks
        for key, miner in self.windows.miners.items():
            self._restore_key(miner, progress.get(key, Progress(0, 0, 0)))
        self._size_at_base = self._size()

    def _restore_key(self, miner: Miner, progress: Progress) -> None:
        window = miner.window
        if not 0 <= progress.queued - window.end <= progress.entered <= progress.queued < 1 << 61:
            raise FormatError("is damaged (a key's counts don't fit its sessions)")
        window.renumber(progress.queued)
        miner.skip_to(progress.entered)
        self._published[miner.key], self._published_at[miner.key] = progress.published, time.monotonic()
        self._unpublished.add(miner.key)
        self.waiting_sessions += window.end - window.total
        self._measure(miner)
        if window.total == window.end:
            del self.windows.waiting_since[miner.key]

    def _check_partitions(self, partitions: int) -> None:
        if partitions != self._plan.partitions:
            raise FormatError(f"was written for {partitions} partitions, and there are now {self._plan.partitions}")

    def receive(self, value: bytes | None, outbox: Outbox) -> None:
        """Take in a shuffle record. Raises FormatError."""
        shuffle = codec.decode(codec.body_of(value), Shuffle)
        self._check_partitions(shuffle.partitions)
        self._received = self._unsealed = True
        if shuffle.clicks:
            self.open.add(shuffle.clicks)
            self._change.clicks.append(shuffle.clicks)
        if shuffle.sessions:
            self._queue(shuffle.sessions, outbox)
        if shuffle.clocks:
            self.clocks.merge(shuffle.clocks)
            self._change.clocks = self.clocks
        if batch := shuffle.clicks or shuffle.sessions:
            outbox.ledger.count(metrics.CLICKS.labels("mine"), batch.click_count)
            outbox.ledger.wait(metrics.CLICK_LATENCY, shuffle.oldest_arrival / 1e6)

    def close_sessions(self, outbox: Outbox) -> None:
        if not self._received:
            return
        self._received, limits = False, self._plan.task
        self._take(self.open.close_ended(self.clocks.slowest()[0]), outbox)
        while len(self.open) > limits.max_open_sessions or self.open.click_count > limits.max_open_clicks:
            closed = self.open.close_oldest(max(len(self.open) - limits.max_open_sessions, len(self.open) // 100, 1))
            self._take(closed, outbox)
            outbox.ledger.count(_TOO_MANY, len(closed.sessions) if closed else 0)
            advice = "raise --max-open-sessions or --max-open-clicks, or lower --session-gap"
            warn_rarely("open", f"too many open sessions, so the oldest close early; {advice}")

    def _take(self, closed: Closed | None, outbox: Outbox) -> None:
        if not closed:
            return
        self._change.closed.append(closed.serials)
        self._queue(closed.sessions, outbox)
        if closed.too_long:
            outbox.ledger.count(_TOO_LONG, closed.too_long)
            warn_rarely("long", f"a session was closed early at {MAX_SESSION_CLICKS:,} clicks; check --session")

    def _queue(self, sessions: Sessions, outbox: Outbox) -> None:
        if len(self.windows.miners) + len(sessions.keys.names) > self._plan.task.max_keys:
            sessions = self._within_key_limit(sessions, outbox)
        if not sessions:
            return
        if self._plan.input.collapse_repeats:
            sessions = sessions.without_repeats()
        known, keys = len(self.windows.miners), self.windows.queue(sessions)
        self._change.sessions.append(sessions)
        self._touched.update(keys)
        self._unpublished.update(keys)
        self.waiting_sessions += len(sessions)
        outbox.ledger.count(metrics.SESSIONS, len(sessions))
        miners = self.windows.miners
        for key, count in keys.items() if self._plan.mining.watch else ():
            watch_counters.count_newest(miners[key], count, outbox.ledger)
        if len(miners) > known:
            for key in keys:
                self._published_at.setdefault(key, time.monotonic())
        grew = len(miners) // _SUSPICIOUS_KEYS > known // _SUSPICIOUS_KEYS
        if grew and 2 * sum(miner.window.end <= 2 for miner in miners.values()) > 1.8 * len(miners):
            warn_rarely("keys", f"most keys have only a session or two: {_KEY_ADVICE}")

    def _within_key_limit(self, sessions: Sessions, outbox: Outbox) -> Sessions:
        miners, most = self.windows.miners, self._plan.task.max_keys
        keys = sessions.keys.values().tolist()
        new = [key for key in dict.fromkeys(keys) if key not in miners]
        refused = set(new[max(0, most - len(miners)) :])
        if not refused:
            return sessions
        fault = Fault(TOO_MANY_KEYS, f"over {most:,} keys in one shuffle partition")
        warn_rarely("limit of keys", f"{fault.detail}, so new keys' sessions are dead letters: {_KEY_ADVICE}")
        is_refused = np.array([key in refused for key in keys])
        lost = sessions.take(np.flatnonzero(is_refused))
        for key, items, moment in zip(lost.keys.values(), lost.as_lists(), lost.times.tolist(), strict=True):
            value = msgspec.json.encode({"items": items, "ts": moment // 1000})
            record = Outgoing("dead-letters", ANY_PARTITION, key.encode(), value)
            outbox.dead_letter(record, fault, {}, self._plan.max_dead_letter_bytes)
        return sessions.take(np.flatnonzero(~is_refused))

    def check_timers(self, now: float) -> None:
        interval = self._plan.task.snapshot_interval
        if now >= self._next_timer_check and not self._overdue:
            self._next_timer_check = now + min(1, interval / 10)
            self._overdue = [key for key in self._unpublished if now - self._published_at[key] >= interval]

    def work(self, outbox: Outbox) -> None:
        """Do one piece of what makes the task busy: at most one snapshot."""
        began = time.monotonic()
        if self._overdue:
            key = self._overdue.pop()
            miner = self.windows.miners[key]
            due = began - self._published_at[key] >= self._plan.task.snapshot_interval
            if due and miner.window.total > self._published.get(key, 0):
                self._publish(self.windows.snapshot(key, "timer"), began, outbox)
        else:
            key, since = next(iter(self.windows.waiting_since.items()))
            entered = self.windows.miners[key].window.total
            miner, snapshot = self.windows.advance()
            self.waiting_sessions -= miner.window.total - entered
            self._touched.add(key)
            if snapshot:
                self._publish(snapshot, began, outbox)
                outbox.ledger.wait(metrics.SNAPSHOT_LATENCY, since)
        if self._published.get(key, 0) == miner.window.end:
            self._unpublished.discard(key)

    def _publish(self, snapshot: Snapshot, began: float, outbox: Outbox) -> None:
        key = snapshot.key.encode()
        value = snapshot.to_json(self._plan.max_snapshot_bytes - len(key))
        outbox.records.append(Outgoing("patterns", ANY_PARTITION, key, value))
        outbox.ledger.count(_SNAPSHOTS[snapshot.trigger])
        if snapshot.truncated or b'{"truncated":true' in value:
            outbox.ledger.count(metrics.TRUNCATED)
        self._published[snapshot.key], self._published_at[snapshot.key] = snapshot.total, time.monotonic()
        self._touched.add(snapshot.key)
        if snapshot.key not in self._checked_for_typos:
            self._checked_for_typos.add(snapshot.key)
            for item, warning in never_seen([self.windows.miners[snapshot.key]]).items():
                warn_rarely(f"unseen {item}", warning)
        metrics.MINING_TIME.observe(time.monotonic() - began)

    def checkpoint(self, offset: int, outbox: Outbox) -> bool:
        """Write what changed, as of a shuffle offset. Returns whether anything did."""
        change, touched = self._change, self._touched
        if not (touched or change.closed or self._unsealed):
            return False
        self._change, self._touched, self._unsealed = Change(), set(), False
        for key in touched:
            change.keys[key] = self._progress(key)
            self._measure(self.windows.miners[key])
        if not self.log.append(change, self._size() / max(self._size_at_base, 1), outbox):
            self.log.rebase(self._whole(), outbox)
            self._size_at_base = self._size()
        self.log.seal(offset, outbox)
        return True

    def _progress(self, key: str) -> Progress:
        window = self.windows.miners[key].window
        return Progress(window.end, window.total, self._published.get(key, 0))

    def _whole(self) -> Iterator[Change]:
        for clicks in self.open.renumbered_clicks():
            yield Change(clicks=[clicks])
        for key in self.windows.miners:
            yield Change(sessions=[self.windows.sessions_of(key)], keys={key: self._progress(key)})
        yield Change(clocks=self.clocks)

    def _measure(self, miner: Miner) -> None:
        window = miner.window
        size = 2 * (window.start_of(window.end) - window.start_of(window.first)) + 8 * (window.end - window.first)
        self._windows_size += size - self._sizes.get(miner.key, 0)
        self._sizes[miner.key] = size

    def _size(self) -> int:
        """Roughly the bytes of a base, which tells when the state has shrunk."""
        return 100 + (20 + self.open.id_bytes // max(1, len(self.open))) * self.open.click_count + self._windows_size
