"""Clicks that wait for their session to end."""

import secrets
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from clickmine.ingest.batches import MAX_SESSION_CLICKS, Clicks, Ids, Sessions, Texts, compacted
from clickmine.jit import Array, with_room
from clickmine.mining.window import Vocabulary
from clickmine.pipeline.click_lists import CLICK, CLOSED, NEVER, POOL, Lists, close, compact, line_up, link, renumber
from clickmine.pipeline.session_table import NO_SLOT, SIZES, SLOT, Table, find_slots, refill
from clickmine.words import SPARE

_LEAST_BATCH, _MOST_BATCH = 1 << 14, 1 << 20


class Closed(NamedTuple):
    sessions: Sessions
    serials: Array  # of their clicks
    too_long: int


def _texts(vocabulary: Vocabulary, ids: Array) -> Texts:
    return Texts(*compacted(vocabulary.names, ids))


class OpenSessions:
    """The same clicks give the same sessions, however their input partitions were interleaved.

    Clicks have serial numbers in the order in which they were added, by which the journal names them.
    """

    def __init__(self, gap: int) -> None:
        self._gap = gap
        self._keys, self._items = Vocabulary(), Vocabulary()
        self._lists = Lists(np.zeros(1, CLICK), np.zeros(0, np.int64), np.zeros(1, POOL))
        self._table = Table(np.zeros(0, SLOT), np.zeros(0, np.int32), np.zeros(0, np.uint8), np.zeros(1, SIZES))
        # Clients choose the ids, and must not be able to choose their chains.
        self._table.sizes["free"], self._table.sizes["seed"] = NO_SLOT, secrets.randbits(62)

    def __len__(self) -> int:
        return int(self._table.sizes[0].live)

    @property
    def click_count(self) -> int:
        return int(self._lists.pool[0].count)

    @property
    def id_bytes(self) -> int:
        return int(self._table.sizes[0].live_text)

    def add(self, clicks: Clicks, serials: Array | None = None) -> None:
        """A restore passes the serials that the clicks had."""
        self._make_room(len(clicks), len(clicks.sessions.text))
        keys = self._keys.encode(clicks.keys.names).take(clicks.keys.codes)
        items = self._items.encode(clicks.items.names).take(clicks.items.codes)
        slots, first = np.empty(len(clicks), np.int64), self._lists.pool[0].used + 1
        find_slots(self._table, keys, clicks.sessions.padded(), clicks.sessions.lengths, slots)
        columns = clicks.times, clicks.arrivals, clicks.sources, slots
        link(self._lists, self._table.slots, self._gap, MAX_SESSION_CLICKS, columns, items)
        if serials is not None:
            self._lists.clicks["serial"][first : first + len(clicks)] = serials

    def _make_room(self, clicks: int, id_bytes: int) -> None:
        lists, table = self._lists, self._table
        if self._items.overgrown:
            items = lists.clicks["item"][1 : lists.pool[0].used + 1]
            self._items.keep_only(items[items >= 0])
        if self._keys.overgrown:
            self._keys.keep_only(table.slots["key"][table.slots["count"] > 0])
        room = lists.clicks
        if lists.pool[0].used + clicks >= len(room):
            self._compact()
            room = with_room(room, (self.click_count + clicks) * 4 // 3 + 1)
        slots = with_room(table.slots, len(self) + clicks)
        self._lists = Lists(room, with_room(lists.due, len(slots)), lists.pool)
        if slots is not table.slots or table.sizes[0].text + id_bytes + len(SPARE) > len(table.text):
            chains = np.full(1 << len(slots).bit_length(), NO_SLOT, np.int32)
            text = np.zeros(2 * (self.id_bytes + id_bytes) + len(SPARE), np.uint8)
            self._table = Table(slots, chains, text, table.sizes)
            refill(self._table, table.text)

    def _compact(self) -> None:
        if self._lists.pool[0].used > self.click_count:
            compact(self._lists, self._table.slots)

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
        return self._lists.due[: self._table.sizes[0].slots]

    def _close(self, chosen: Array, before: int) -> Closed | None:
        if not len(chosen):
            return None
        chosen = chosen[np.argsort(self._lists.due[chosen])]
        out = np.empty((3, self._table.slots["count"][chosen].sum()), np.int64)
        closed = np.empty(out.shape[1], CLOSED)
        count = close(self._lists, self._table, chosen, before, self._gap, MAX_SESSION_CLICKS, out, closed)
        if not count:
            return None
        closed, (items, as_closed, serials) = closed[:count], out[:, : closed[count - 1].end]
        keys, lengths, arrivals = columns = np.empty((3, count), np.int64)
        line_up(self._table, closed, np.argsort(closed["arrival"], kind="stable"), as_closed, columns, items)
        sessions = Sessions(_texts(self._keys, keys), lengths, _texts(self._items, items), arrivals)
        return Closed(sessions, serials, int(closed["by_length"].sum()))

    def renumbered_clicks(self) -> Iterator[Clicks]:
        """All the clicks, whose serials start again from 0."""
        self._compact()
        self.continue_from(self.click_count)
        clicks = self._lists.clicks[1 : self.click_count + 1]
        # Small batches fit the processor's cache, but each repeats its names.
        size = min(_LEAST_BATCH + 16 * (len(self._keys) + len(self._items)), _MOST_BATCH)
        for start in range(0, len(clicks), size):
            part = clicks[start : start + size]
            renumber(part, self._table.slots, start, columns := np.empty((7, len(part)), np.int64))
            keys, id_starts, id_lengths, items, *numbers = columns
            ids = Ids.gathered(self._table.text, id_starts, id_lengths)
            yield Clicks(_texts(self._keys, keys), ids, _texts(self._items, items), *numbers)
