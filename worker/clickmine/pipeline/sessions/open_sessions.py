"""Clicks that wait for their session to end."""

import secrets
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from clickmine.mining.vocabulary import Vocabulary
from clickmine.model.columns import Ids, Texts, compacted
from clickmine.model.sessions import MAX_SESSION_CLICKS, SESSION_LABEL, Clicks, Sessions, Trace
from clickmine.native.byte_strings import SPARE
from clickmine.native.jit import Array, with_room, zeroed
from clickmine.pipeline.sessions import click_lists
from clickmine.pipeline.sessions.click_labels import ClickLabels
from clickmine.pipeline.sessions.click_lists import CLICK, GONE, NEVER, POOL, Closing, Limits, Lists, NewClicks
from clickmine.pipeline.sessions.session_table import NO_SLOT, SIZES, SLOT, Table, find_slots, refill
from clickmine.pipeline.sessions.visitors import homes_of

_LEAST_BATCH, _MOST_BATCH = 1 << 14, 1 << 20
OnJoin = Callable[[Array, Ids], None]  # gets the serials of strays, and the sessions that they joined


class Closed(NamedTuple):
    sessions: Sessions  # there may be none, since a click need have no item
    serials: Array  # of their clicks
    too_long: int


def _texts(vocabulary: Vocabulary, ids: Array) -> Texts:
    return Texts(*compacted(vocabulary.names, ids))


class OpenSessions:
    """The same clicks give the same sessions, however their input partitions were interleaved.

    Clicks have serial numbers in the order in which they were added, by which the journal names them.
    """

    def __init__(self, gap: int, on_join: OnJoin | None = None, with_ids: bool = False) -> None:
        self._limits, self._on_join, self._with_ids = Limits(gap, MAX_SESSION_CLICKS), on_join, with_ids
        self._keys, self._items = Vocabulary(), Vocabulary()
        self._labels = ClickLabels()
        self.traces = False  # whether closed sessions get theirs
        self._lists = Lists(np.zeros(1, CLICK), np.zeros(0, np.int64), zeroed(POOL))
        self._table = Table(np.zeros(0, SLOT), np.zeros(0, np.int32), np.zeros(0, np.uint8), zeroed(SIZES))
        # Clients choose the ids, and must not be able to choose their chains.
        self._table.sizes.free, self._table.sizes.seed = NO_SLOT, secrets.randbits(62)

    def __len__(self) -> int:
        return int(self._table.sizes.live)

    @property
    def click_count(self) -> int:
        return int(self._lists.pool.open)

    @property
    def id_bytes(self) -> int:
        return int(self._table.sizes.live_text)

    def add(self, clicks: Clicks, serials: Array | None = None) -> None:
        """A restore passes the serials that the clicks had."""
        self._make_room(len(clicks), len(clicks.sessions.text))
        keys = self._keys.encode(clicks.keys.names).take(clicks.keys.codes)
        items = self._items.encode(clicks.items.names).take(clicks.items.codes)
        slots, first = np.empty(len(clicks), np.int64), self._lists.pool.last_used + 1
        find_slots(self._table, keys, clicks.sessions.padded(), clicks.sessions.lengths, slots)
        new = NewClicks(slots, items, clicks.times, clicks.arrivals, clicks.sources, clicks.orders)
        click_lists.link(self._lists, self._table.slots, self._limits, new)
        self._labels.write(first, first + len(clicks), clicks.labels, len(self._lists.clicks))
        if serials is not None:
            self._lists.clicks["serial"][first : first + len(clicks)] = serials

    def reserve(self, clicks: int) -> None:
        """Room for so many, since growing needs it twice over for a moment."""
        self._lists = self._lists._replace(clicks=with_room(self._lists.clicks, clicks * 4 // 3 + 1))

    def _make_room(self, clicks: int, id_bytes: int) -> None:
        lists, table = self._lists, self._table
        if self._items.overgrown:
            items = lists.clicks["item_id"][1 : lists.pool.last_used + 1]
            self._items.keep_only(items[items != GONE])
        if self._keys.overgrown:
            self._keys.keep_only(table.slots["key"][table.slots["count"] > 0])
        room = lists.clicks
        if lists.pool.last_used + clicks >= len(room):
            self._compact()
            room = with_room(room, (self.click_count + clicks) * 4 // 3 + 1)
        slots = with_room(table.slots, len(self) + clicks)
        self._lists = Lists(room, with_room(lists.due, len(slots)), lists.pool)
        if slots is not table.slots or table.sizes.text + id_bytes + len(SPARE) > len(table.text):
            chains = np.full(1 << len(slots).bit_length(), NO_SLOT, np.int32)
            text = np.zeros(2 * (self.id_bytes + id_bytes) + len(SPARE), np.uint8)
            self._table = Table(slots, chains, text, table.sizes)
            refill(self._table, table.text)

    def _compact(self) -> None:
        if self._lists.pool.last_used > self.click_count:
            if self._labels:
                used = self._lists.clicks[: self._lists.pool.last_used + 1]
                self._labels.move_to_front(np.flatnonzero(used["item_id"] != GONE))
            click_lists.compact(self._lists, self._table.slots)

    def continue_from(self, serial: int) -> None:
        self._lists.pool.next_serial = serial

    def close_ended(self, watermark: int) -> Closed | None:
        """Close each session whose last arrival is more than the gap before the watermark."""
        if not self.click_count:  # as in most tasks, where there are few keys
            return None
        self._join_strays(watermark)
        before = watermark - self._limits.gap
        return self._close(np.flatnonzero(self._due() < before), before)

    def close_oldest(self, count: int) -> Closed | None:
        self._join_strays(NEVER)
        count = min(count, len(self))
        return self._close(np.argpartition(self._due(), count - 1)[:count], NEVER) if count else None

    def _join_strays(self, watermark: int) -> None:
        """Move each stray from under its user's id to its session, once all that arrived before it is here.

        The journal needs no word of it: a restored stray finds the same session again.
        """
        strays = self._labels.strays()
        if not len(strays := strays[self._lists.clicks["arrival"][strays] < watermark]):
            return
        slots = np.unique(self._lists.clicks["slot"][self._labels.sightings(strays)])
        places = np.empty(self._table.slots["count"][slots].sum(), np.int64)
        click_lists.list_places(self._lists.clicks, self._table.slots, slots, places)
        others = self._clicks_at(places)
        homes = homes_of(self._clicks_at(strays), others, self._limits.gap) if others else {}
        self._labels.settle(strays)
        if rows := sorted(homes):
            self._move(strays[rows], others.sessions.take(np.array([homes[row] for row in rows])))

    def _move(self, places: Array, sessions: Ids) -> None:
        clicks, old, pool = self._clicks_at(places), self._lists.clicks[places], self._lists.pool
        self._lists.clicks["item_id"][places] = GONE
        self._labels.forget(places)
        click_lists.unlink_gone(self._lists, self._table, np.unique(old["slot"]))
        pool.open, pool.next_serial = pool.open - len(places), pool.next_serial - len(places)
        self.add(replace(clicks, sessions=sessions), old["serial"])
        if self._on_join:
            self._on_join(old["serial"], sessions)

    def _due(self) -> Array:
        return self._lists.due[: self._table.sizes.slots]

    def _close(self, chosen: Array, before: int) -> Closed | None:
        if not len(chosen):
            return None
        chosen = chosen[np.argsort(self._lists.due[chosen])]
        room = self._table.slots["count"][chosen].sum()
        out = Closing(
            sessions=np.empty(room, click_lists.SESSION),
            places=np.empty(room, np.int64),
            items=np.empty(room, np.int64),
            pauses=np.empty(room, np.int64),
            serials=np.empty(room, np.int64),
            spare=np.empty(room, np.int64),
            counts=zeroed(click_lists.CLOSED_COUNTS),
        )
        click_lists.close(self._lists, self._table, chosen, before, self._limits, out)
        return self._lined_up(out) if out.counts.sessions else None

    def _lined_up(self, out: Closing) -> Closed:
        order, clicks = np.arange(out.counts.sessions), np.empty(out.counts.clicks, np.int64)
        click_lists.line_up(self._table, out, order, clicks)
        closed, items = out.sessions.take(order), _texts(self._items, out.items.take(clicks))
        lengths, arrivals = closed["end"] - closed["first"], closed["arrival"].copy()
        sessions = Sessions(_texts(self._keys, closed["key"]), lengths, items, arrivals, pauses=out.pauses.take(clicks))
        if self._labels:
            places = out.places.take(clicks)
            sessions.segments = self._labels.segments_of(places, sessions.starts)
            sessions.pauses = self._labels.with_given_pauses(places, out.pauses.take(clicks))
            sessions.segments |= self._labels.users_of(places, sessions.starts) if self._with_ids else {}
            self._labels.forget(places)
        if self._with_ids:  # a slot that was released has its id until more clicks are added
            sessions.segments[SESSION_LABEL] = Texts.of(self._ids_of(self._table.slots.take(closed["slot"])).values())
        if self.traces:
            times = self._lists.clicks["time"][out.places.take(clicks)]
            sessions.trace = Trace(self._ids_of(self._table.slots.take(closed["slot"])), times)
        if "" in items.names:
            sessions = sessions.with_clicks(items.codes != items.names.index(""))
        return Closed(sessions, out.serials[: len(clicks)], int(closed["too_long"].sum()))

    def renumbered_clicks(self) -> Iterator[Clicks]:
        """All the clicks, whose serials start again from 0."""
        self._compact()
        self.continue_from(self.click_count)
        self._lists.clicks["serial"][1 : self.click_count + 1] = np.arange(self.click_count)
        # Small batches fit the processor's cache, but each repeats its names.
        size = min(_LEAST_BATCH + 16 * (len(self._keys) + len(self._items)), _MOST_BATCH)
        for start in range(1, self.click_count + 1, size):
            yield self._clicks_at(slice(start, min(start + size, self.click_count + 1)))

    def _ids_of(self, slots: Array) -> Ids:
        return Ids.gathered(self._table.text, slots["start"].copy(), slots["length"].astype(np.int64))

    def _clicks_at(self, places: Array | slice) -> Clicks:
        part = self._lists.clicks[places]
        slots = self._table.slots.take(part["slot"])
        return Clicks(
            keys=_texts(self._keys, slots["key"]),
            sessions=self._ids_of(slots),
            items=_texts(self._items, part["item_id"]),
            times=part["time"].copy(),
            arrivals=part["arrival"].copy(),
            sources=part["source"].astype(np.int64),
            orders=part["order"].copy(),
            labels=self._labels.at(places),
        )
