"""Kernels for open sessions. Each id has a slot, and its clicks form a linked list, newest first.

Clicks lie in the order in which they were added, so those of sessions that end together share the cache.
"""

from typing import NamedTuple

import numpy as np

from clickmine.model.sessions import NO_PAUSE
from clickmine.native.jit import Array, Record, device, kernel, record, short_kernel, wide
from clickmine.native.sorting import sorter
from clickmine.pipeline.sessions.session_table import Table, id_follows, release

NONE = 0  # click 0 is never used
GONE = -1  # the item of a closed click
NEVER = (1 << 63) - 1
_SECOND, _DAY = 1_000_000, 86_400_000_000

CLICK = record(
    time=np.int64,
    order=np.int64,
    arrival=np.int64,
    serial=np.int64,
    source=np.int32,
    previous=np.int32,
    item_id=np.int32,
    slot=np.int32,
)
POOL = record(last_used=np.int64, next_serial=np.int64, open=np.int64)
SESSION = record(
    slot=np.int64,
    key=np.int64,
    first=np.int64,  # its range of closed clicks
    end=np.int64,
    arrival=np.int64,  # the last
    too_long=np.bool_,
)
CLOSED_COUNTS = record(sessions=np.int64, clicks=np.int64)


class Lists(NamedTuple):
    clicks: Array
    due: Array  # by slot: an arrival in its earliest run of arrivals, which can't end before that
    pool: Record


class NewClicks(NamedTuple):
    slots: Array
    items: Array
    times: Array
    arrivals: Array
    sources: Array
    orders: Array


class Limits(NamedTuple):
    gap: int
    most_clicks: int


class Closing(NamedTuple):
    """What `close` writes. Each array has room for all the clicks of the chosen slots."""

    sessions: Array  # SESSION
    places: Array  # of their clicks among the open ones, in order
    items: Array
    pauses: Array
    serials: Array
    spare: Array
    counts: Record


@short_kernel
def link(lists: Lists, slots: Array, limits: Limits, new: NewClicks) -> None:
    """Add clicks after the last that is used."""
    pool, count = lists.pool, len(new.items)
    first_place, first_serial = pool.last_used + 1, pool.next_serial
    for row in range(count):
        number, arrival = new.slots[row], new.arrivals[row]
        click, slot, due = lists.clicks[first_place + row], slots[number], lists.due[number]
        click.time, click.arrival, click.serial = new.times[row], arrival, first_serial + row
        click.source, click.item_id, click.slot = new.sources[row], new.items[row], number
        click.order = new.orders[row]
        moves = slot.count == 0 or due > arrival + limits.gap or arrival - limits.gap <= due < arrival
        lists.due[number] = -NEVER if slot.count >= limits.most_clicks else arrival if moves else due
        click.previous, slot.newest = slot.newest, first_place + row
        slot.count += 1
    pool.last_used, pool.next_serial, pool.open = pool.last_used + count, first_serial + count, pool.open + count


@kernel
def compact(lists: Lists, slots: Array) -> None:
    """Move the open clicks to the front."""
    clicks, end = lists.clicks, 1
    for place in range(1, lists.pool.last_used + 1):
        clicks[end] = clicks[place]
        end += clicks[place].item_id != GONE
    lists.pool.last_used = end - 1
    for slot in slots:
        slot.newest = NONE
    for place in range(1, end):
        slot = slots[clicks[place].slot]
        clicks[place].previous, slot.newest = slot.newest, place


@short_kernel
def list_places(clicks: Array, slots: Array, chosen: Array, places: Array) -> None:
    """Of the chosen slots' clicks."""
    done = 0
    for number in chosen:
        place = slots[number].newest
        while place != NONE:
            places[done], done, place = place, done + 1, clicks[place].previous


@short_kernel
def unlink_gone(lists: Lists, table: Table, chosen: Array) -> None:
    """Take the clicks that are marked as gone out of the chosen slots, whose runs must then be looked at afresh."""
    clicks = lists.clicks
    for number in chosen:
        slot = table.slots[number]
        place, newer = wide(slot.newest), wide(NONE)
        while place != NONE:
            if clicks[place].item_id != GONE:
                newer = place
            elif newer == NONE:
                slot.newest, slot.count = clicks[place].previous, slot.count - 1
            else:
                clicks[newer].previous, slot.count = clicks[place].previous, slot.count - 1
            place = wide(clicks[place].previous)
        lists.due[number] = -NEVER if slot.count else NEVER
        if not slot.count:
            release(table, number)


@device
def _arrived_after(clicks: Array, one: int, other: int) -> bool:
    left, right = clicks[one], clicks[other]
    return bool(left.arrival > right.arrival if left.arrival != right.arrival else left.source > right.source)


@device
def _happened_after(clicks: Array, one: int, other: int) -> bool:
    left, right = clicks[one], clicks[other]
    return bool(left.time > right.time if left.time != right.time else left.order > right.order)


_sort_by_arrival, _sort_by_time = sorter(_arrived_after), sorter(_happened_after)


@device
def _pause(earlier: int, later: int) -> int:
    """Between whole seconds, so that rounding doesn't add up. Mere dates tell no pause."""
    return NO_PAUSE if earlier == later and later % _DAY == 0 else later // _SECOND - earlier // _SECOND


@device
def _write_sessions(clicks: Array, slot: Record, run: Array, too_long: bool, gap: int, out: Closing) -> None:
    """A run of arrivals makes one session, or several where its clicks' own times are more than the gap apart."""
    counts, last_arrival = out.counts, clicks[run[-1]].arrival
    _sort_by_time(run, out.spare, clicks)
    for at in range(len(run)):
        click = clicks[run[at]]
        if at == 0 or click.time - clicks[run[at - 1]].time > gap:
            session = out.sessions[counts.sessions]
            session.slot, session.key, session.first = click.slot, slot.key, counts.clicks + at
            session.arrival, session.too_long = last_arrival, too_long and at == 0
            counts.sessions += 1
            out.pauses[counts.clicks + at] = 0
        else:
            out.pauses[counts.clicks + at] = _pause(clicks[run[at - 1]].time, click.time)
        out.sessions[counts.sessions - 1].end = counts.clicks + at + 1
        out.items[counts.clicks + at], out.serials[counts.clicks + at] = click.item_id, click.serial
        click.item_id = GONE
    counts.clicks += len(run)


@device
def _close_slot(lists: Lists, slot: Record, before: int, limits: Limits, out: Closing) -> int:
    """Returns when what is left of it is due."""
    clicks, places = lists.clicks, out.places
    start, end, place, due = out.counts.clicks, out.counts.clicks + slot.count, slot.newest, NEVER
    for at in range(end - 1, start - 1, -1):
        places[at], place = place, clicks[place].previous
    _sort_by_arrival(places[start:end], out.spare, clicks)
    while start < end:
        stop = start + 1
        while stop < end and clicks[places[stop]].arrival - clicks[places[stop - 1]].arrival <= limits.gap:
            stop += 1
        too_long, stop = stop - start > limits.most_clicks, min(stop, start + limits.most_clicks)
        if clicks[places[stop - 1]].arrival >= before and not too_long:
            due = clicks[places[stop - 1]].arrival
            break
        _write_sessions(clicks, slot, places[start:stop], too_long, limits.gap, out)
        start = stop
    slot.newest, slot.count = NONE, end - start
    for left in places[start:end]:
        clicks[left].previous, slot.newest = slot.newest, left
    return wide(due)


@kernel
def close(lists: Lists, table: Table, chosen: Array, before: int, limits: Limits, out: Closing) -> None:
    """Close the chosen slots' runs of arrivals that ended before a time, or reached the most clicks."""
    for number in chosen:
        lists.due[number] = _close_slot(lists, table.slots[number], before, limits, out)
        if not table.slots[number].count:
            release(table, number)
    lists.pool.open -= out.counts.clicks


class _Entering(NamedTuple):
    table: Table
    sessions: Array


@device
def _enters_after(entering: _Entering, one: int, other: int) -> bool:
    left, right = entering.sessions[one], entering.sessions[other]
    if left.arrival != right.arrival:
        return bool(left.arrival > right.arrival)
    return id_follows(entering.table, left.slot, right.slot)


_sort_sessions = sorter(_enters_after)


@kernel
def line_up(table: Table, closed: Closing, order: Array, clicks: Array) -> None:
    """Sort closed sessions by last arrival, then by id; and list their closed clicks in that order."""
    _sort_sessions(order, closed.spare, _Entering(table, closed.sessions))
    done = 0
    for number in order:
        for click in range(closed.sessions[number].first, closed.sessions[number].end):
            clicks[done], done = click, done + 1
