"""Clicks that wait for their session to end."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from clickmine.ingest.batches import MAX_SESSION_CLICKS, Clicks, Sessions, Texts, spans
from clickmine.jit import Array, with_room
from clickmine.pipeline.click_lists import CLICK, CLOSED, NEVER, POOL, SLOT, Lists, close, link

_BATCH = 1 << 20
Name = tuple[str, str]  # key and session id


class Closed(NamedTuple):
    sessions: Sessions
    serials: Array  # of their clicks
    too_long: int


class _Slots(dict[Name, int]):
    def __init__(self) -> None:
        self.names: list[Name] = []
        self.free: list[int] = []

    def __missing__(self, name: Name) -> int:
        if self.free:
            slot = self.free.pop()
            self.names[slot] = name
        else:
            slot = len(self.names)
            self.names.append(name)
        self[name] = slot
        return slot

    def release(self, slots: list[int]) -> None:
        names = self.names
        for slot in slots:
            del self[names[slot]]
            names[slot] = ("", "")
        self.free += slots


class OpenSessions:
    """The same clicks give the same sessions, however their input partitions were interleaved.

    Clicks have serial numbers in the order in which they were added, by which the journal names them.
    """

    def __init__(self, gap: int) -> None:
        self._gap = gap
        self._slots = _Slots()
        self._items = np.zeros(0, object)
        self._lists = Lists(np.zeros(0, CLICK), np.zeros(0, SLOT), np.zeros(0, np.int64), np.zeros(1, POOL))

    def __len__(self) -> int:
        return len(self._slots)

    @property
    def click_count(self) -> int:
        return int(self._lists.pool[0].count)

    def add(self, clicks: Clicks, serials: Array | None = None) -> None:
        """A restore passes the serials that the clicks had."""
        new = np.empty(len(clicks), CLICK)
        names = zip(clicks.keys.values().tolist(), clicks.sessions, strict=True)
        new["slot"] = np.fromiter(map(self._slots.__getitem__, names), np.int64, len(new))
        new["time"], new["arrival"], new["source"] = clicks.times, clicks.arrivals, clicks.sources
        old, slots, room = self._lists, len(self._slots.names), self.click_count + len(new) + 1
        self._lists = Lists(
            with_room(old.clicks, room), with_room(old.slots, slots), with_room(old.due, slots), old.pool
        )
        self._items = with_room(self._items, room)
        places = np.empty(len(new), np.int64)
        link(self._lists, self._gap, MAX_SESSION_CLICKS, new, places)
        self._items[places] = clicks.items.values()
        if serials is not None:
            self._lists.clicks["serial"][places] = serials

    def continue_from(self, serial: int) -> None:
        self._lists.pool[0].serial = serial

    def close_ended(self, watermark: int) -> Closed | None:
        """Close each session whose last arrival is more than the gap before the watermark."""
        before = watermark - self._gap
        return self._close(np.flatnonzero(self._due() < before), before)

    def close_oldest(self, count: int) -> Closed | None:
        count = min(count, len(self))
        return self._close(np.argpartition(self._due(), count - 1)[:count], NEVER) if count else None

    def _due(self) -> Array:
        return self._lists.due[: len(self._slots.names)]

    def _close(self, chosen: Array, before: int) -> Closed | None:
        if not len(chosen):
            return None
        counts = self._lists.slots["count"]
        places = np.empty(counts[chosen].sum(), np.int64)
        closed = np.empty(len(places), CLOSED)
        count, click_count = close(self._lists, chosen, before, self._gap, MAX_SESSION_CLICKS, places, closed)
        if not count:
            return None
        closed, places = closed[:count], places[:click_count]
        keys, ids = zip(*map(self._slots.names.__getitem__, closed["slot"].tolist()), strict=True)
        self._slots.release(chosen[counts[chosen] == 0].tolist())
        by_id = np.array(sorted(range(count), key=ids.__getitem__))
        order = by_id[np.argsort(closed["arrival"][by_id], kind="stable")]
        lengths, names = closed["length"], Texts.of(keys)
        places = places[spans((lengths.cumsum() - lengths)[order], lengths[order])]
        items = Texts.of(self._items[places].tolist())
        self._items[places] = None
        sessions = Sessions(Texts(names.names, names.codes[order]), lengths[order], items, closed["arrival"][order])
        return Closed(sessions, self._lists.clicks["serial"][places], int(closed["by_length"].sum()))

    def renumbered_clicks(self) -> Iterator[Clicks]:
        """All the clicks, whose serials start again from 0."""
        clicks = self._lists.clicks
        live = 1 + np.flatnonzero(clicks["slot"][1 : self._lists.pool[0].used + 1] >= 0)
        live = live[np.argsort(clicks["serial"][live], kind="stable")]
        clicks["serial"][live] = np.arange(len(live))
        self.continue_from(len(live))
        for start in range(0, len(live), _BATCH):
            places = live[start : start + _BATCH]
            keys, ids = zip(*map(self._slots.names.__getitem__, clicks["slot"][places].tolist()), strict=True)
            numbers = (clicks["time"][places], clicks["arrival"][places], clicks["source"][places].astype(np.int64))
            yield Clicks(Texts.of(keys), list(ids), Texts.of(self._items[places].tolist()), *numbers)
