"""The windows of many keys."""

import time
from collections import OrderedDict
from collections.abc import Iterator, Sequence

import numpy as np

from clickmine.miner import Miner
from clickmine.mining.window import Span
from clickmine.model.columns import Texts
from clickmine.model.errors import did_you_mean
from clickmine.model.mining_settings import MiningSettings
from clickmine.model.sessions import NO_TIME, Sessions
from clickmine.model.snapshot.snapshot import Snapshot, Trigger
from clickmine.model.window_rules import Extent
from clickmine.native.jit import Array

_NAMES_COMPARED = 20_000


def never_seen(miners: list[Miner], items: set[str] | None = None) -> dict[str, str]:
    """A warning for each of some items, or of those that the settings name, that none of these windows holds."""
    named = items or {item for miner in miners for item in miner.settings.named_items(miner.key)}
    seen: set[str] = set()
    for held in (miner.window.columns() for miner in miners if named):
        seen.update(map(held.names.__getitem__, np.flatnonzero(np.bincount(held.items)).tolist()))
    if named <= seen:
        return {}
    sessions, some = sum(miner.window.end - miner.window.first for miner in miners), sorted(seen)[:_NAMES_COMPARED]
    return {
        item: f"the item {item!r} was never seen in the last {sessions:,} sessions{did_you_mean(item, some)}"
        for item in sorted(named - seen)
    }


def sessions_in(miner: Miner, span: Span | None = None) -> Sessions:
    names, items, lengths, times, segments, pauses = miner.window.columns(span)
    keys = Texts([miner.key], np.zeros(len(lengths), np.int64))
    return Sessions(keys, lengths, Texts(names, items), times, segments, pauses)


def miner_over(sessions: Sessions, whole: Miner) -> Miner:
    """Another miner, whose window is these of this one's sessions."""
    windows = Windows(whole.settings, SearchBudget())
    windows.queue(sessions)
    miner = windows.miner(whole.key)
    miner.skip_to(miner.window.end, whole.window.until)
    return miner


class SearchBudget:
    """Drops the search state of the keys that were mined longest ago, to keep the rest within a size."""

    def __init__(self, most_bytes: int = 512 << 20) -> None:
        self.bytes, self._most_bytes = 0, most_bytes
        self._sizes: OrderedDict[Miner, int] = OrderedDict()

    def note(self, miner: Miner) -> None:
        self.release(miner)
        self._sizes[miner] = size = miner.search_bytes
        self.bytes += size
        while self.bytes > self._most_bytes and len(self._sizes) > 1:
            oldest = next(iter(self._sizes))
            self.release(oldest)
            oldest.drop_search()

    def release(self, miner: Miner) -> None:
        self.bytes -= self._sizes.pop(miner, 0)


class Windows:
    """Sessions are queued at once and enter a step at a time, so that the caller can bound its work."""

    def __init__(self, settings: MiningSettings, budget: SearchBudget, also_keep: Sequence[Extent] = ()) -> None:
        self.miners: dict[str, Miner] = {}
        self.waiting_since: OrderedDict[str, float] = OrderedDict()  # keys with queued sessions, in turn
        self.waiting_sessions = 0
        self._settings, self._budget, self._also_keep = settings, budget, also_keep

    def miner(self, key: str) -> Miner:
        if key not in self.miners:
            self.miners[key] = Miner.with_settings(key, self._settings)
            self.miners[key].window.also_keeps = self._also_keep
        return self.miners[key]

    def adopt(self, settings: MiningSettings) -> None:
        """Settings with the same window and watched patterns."""
        self._settings = settings
        for miner in self.miners.values():
            miner.drop_search()
            miner.settings = settings

    def queue(self, sessions: Sessions) -> dict[str, int]:
        """Returns how many each key got."""
        counts = np.bincount(sessions.keys.codes, minlength=len(sessions.keys.names))
        keys = {key: count for key, count in zip(sessions.keys.names, counts.tolist(), strict=True) if count}
        if len(keys) == 1:
            window = self.miner(next(iter(keys))).window
            ids = window.vocabulary.encode(sessions.items.names)[sessions.items.codes]
            window.append(ids, sessions.lengths, sessions.times, sessions.segments, sessions.pauses)
        else:
            grouped = sessions.take(np.argsort(sessions.keys.codes, kind="stable"))
            items, ends = grouped.items.values().tolist(), counts[counts > 0].cumsum()
            start = first_click = 0
            for key, end, end_click in zip(
                keys, ends.tolist(), grouped.lengths.cumsum()[ends - 1].tolist(), strict=True
            ):
                window = self.miner(key).window
                ids = window.vocabulary.encode(items[first_click:end_click])
                segments = {name: values.take(np.arange(start, end)) for name, values in grouped.segments.items()}
                pauses = None if grouped.pauses is None else grouped.pauses[first_click:end_click]
                window.append(ids, grouped.lengths[start:end], grouped.times[start:end], segments, pauses)
                start, first_click = end, end_click
        self.waiting_sessions += len(sessions)
        now = time.time()
        for key in keys:
            self.waiting_since.setdefault(key, now)
        return keys

    def times_queued(self, keys: Texts) -> Array:
        """The times that the last batch got in its windows, which may be later than its own."""
        times, order = np.empty(len(keys), np.int64), np.argsort(keys.codes, kind="stable")
        counts = zip(keys.names, np.bincount(keys.codes, minlength=len(keys.names)).tolist(), strict=True)
        windows = ((self.miners[key].window, count) for key, count in counts if count)
        times[order] = np.concatenate([one.times_of(Span(one.end - count, one.end)) for one, count in windows])
        return times

    def resume(self, key: str, queued: int, entered: int, entered_time: int, reached: int) -> None:
        """Take a key's sessions, none of which has entered yet, for the last of `queued`; and let some enter."""
        miner = self.miner(key)
        self.waiting_sessions += queued - entered - miner.window.end
        miner.window.renumber(queued, entered_time)
        miner.skip_to(entered, reached)
        if entered == queued:
            self.waiting_since.pop(key, None)

    def next_in_turn(self) -> str:
        return next(iter(self.waiting_since))

    def advance(self, key: str, now: int = NO_TIME) -> Snapshot | None:
        """Give a key its turn, up to one step. No more of its sessions will come with a time before `now`."""
        miner = self.miners[key]
        entered = miner.window.total
        if snapshot := miner.advance(now):
            self._budget.note(miner)
        self.waiting_sessions -= miner.window.total - entered
        if miner.window.total == miner.window.end:
            self.waiting_since.pop(key, None)
        else:
            self.waiting_since.move_to_end(key)
        return snapshot

    def skip_waiting(self) -> None:
        """Let all queued sessions enter, without snapshots."""
        for miner in map(self.miners.__getitem__, self.waiting_since):
            miner.skip_to(miner.window.end)
        self.waiting_since.clear()
        self.waiting_sessions = 0

    def snapshot(self, key: str, trigger: Trigger) -> Snapshot:
        snapshot = self.miners[key].snapshot(trigger)
        self._budget.note(self.miners[key])
        return snapshot

    def sessions_of(self, key: str, span: Span | None = None) -> Sessions:
        """A key's window and then its queue, unless a span is given."""
        return sessions_in(self.miners[key], span)

    def final_snapshots(self) -> Iterator[Snapshot]:
        return (self.snapshot(key, "request") for key in sorted(self.miners))

    def forget_unneeded(self) -> None:
        for miner in self.miners.values():
            miner.skip_to(miner.window.total)

    def drop(self, key: str) -> None:
        miner = self.miners.pop(key)
        self._budget.release(miner)
        self.waiting_sessions -= miner.window.end - miner.window.total
        self.waiting_since.pop(key, None)

    def close(self) -> None:
        for miner in self.miners.values():
            self._budget.release(miner)
