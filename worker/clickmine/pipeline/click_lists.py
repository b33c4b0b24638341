"""Kernels for open sessions. Each id has a slot, and its clicks form a linked list, newest first.

Clicks lie in the order in which they were added, so those of sessions that end together share the cache.
"""

from typing import NamedTuple

import numpy as np

from clickmine.jit import Array, device, kernel, record, short_kernel
from clickmine.pipeline.session_table import AHEAD, Table, id_order, release
from clickmine.sorting import sorter
from clickmine.words import prefetch

NONE = 0  # click 0 is never used
GONE = -1  # the item of a closed click
NEVER = (1 << 63) - 1

CLICK = record(
    time=np.int64, arrival=np.int64, serial=np.int64, source=np.int32, previous=np.int32, item=np.int32, slot=np.int32
)
POOL = record(used=np.int64, serial=np.int64, count=np.int64)
CLOSED = record(slot=np.int64, key=np.int64, start=np.int64, end=np.int64, arrival=np.int64, by_length=np.bool_)


class Lists(NamedTuple):
    clicks: Array
    due: Array  # by slot: an arrival in its earliest run of arrivals, which can't end before that
    pool: Array


@short_kernel
def link(lists: Lists, slots: Array, gap: int, most_clicks: int, columns: tuple[Array, ...], items: Array) -> None:
    """Add clicks after the last that is used."""
    pool, (times, arrivals, sources, owners) = lists.pool[0], columns
    used, serial = pool.used, pool.serial
    for row in range(len(items)):
        owner, arrival, place = np.uint64(owners[row]), arrivals[row], used + 1 + row
        click, slot, due = lists.clicks[np.uint64(place)], slots[owner], lists.due[owner]
        click.time, click.arrival, click.source, click.item = times[row], arrival, sources[row], items[row]
        moves = (slot.count == 0) | (due - arrival > gap) | ((due < arrival) & (arrival - gap <= due))
        lists.due[owner] = -NEVER if slot.count >= most_clicks else arrival if moves else due
        click.serial, click.slot, click.previous, slot.newest = serial + row, owner, slot.newest, place
        slot.count += 1
    pool.used, pool.serial, pool.count = used + len(items), serial + len(items), pool.count + len(items)


@kernel
def compact(lists: Lists, slots: Array) -> None:
    """Move the open clicks to the front."""
    clicks, end = lists.clicks, np.uint64(1)
    for place in range(np.uint64(1), np.uint64(lists.pool[0].used + 1)):
        clicks[end] = clicks[place]
        end += np.uint64(clicks[place].item != GONE)
    lists.pool[0].used = end - np.uint64(1)
    for slot in slots:
        slot.newest = NONE
    for place in range(np.uint64(1), end):
        click = clicks[place]
        slot = slots[np.uint32(click.slot)]
        click.previous, slot.newest = slot.newest, place


@device
def _arrived_after(clicks: Array, one: int, other: int) -> bool:
    left, right = clicks[one], clicks[other]
    if left.arrival != right.arrival:
        return bool(left.arrival > right.arrival)
    return bool(left.source > right.source if left.source != right.source else one > other)


@device
def _happened_after(clicks: Array, one: int, other: int) -> bool:
    if clicks[one].time != clicks[other].time:
        return bool(clicks[one].time > clicks[other].time)
    return _arrived_after(clicks, one, other)


@device
def _enters_after(sessions: tuple[Table, Array], one: int, other: int) -> bool:
    """Sessions go by last arrival, then by id, and those of one id stay as they were closed."""
    table, closed = sessions
    if closed[one].arrival != closed[other].arrival:
        return bool(closed[one].arrival > closed[other].arrival)
    return (id_order(table, closed[one].slot, closed[other].slot) or one - other) > 0


_sort_by_arrival, _sort_by_time, _sort_sessions = sorter(_arrived_after), sorter(_happened_after), sorter(_enters_after)


@device
def _fetch_ahead(lists: Lists, table: Table, chosen: Array, turn: int) -> None:
    last, mask = len(chosen) - 1, len(table.chains) - 1
    far = chosen[min(turn + 3 * AHEAD, last)]
    prefetch(table.slots, far)
    prefetch(lists.due, far)
    slot = table.slots[chosen[min(turn + 2 * AHEAD, last)]]
    prefetch(table.chains, slot.digest & mask)
    # The clicks just before a session's last are those of the sessions that close next.
    for back in range(-1, 8):
        prefetch(lists.clicks, slot.newest - back)
    slot = table.slots[chosen[min(turn + AHEAD, last)]]
    prefetch(table.slots, table.chains[slot.digest & mask])


@kernel
def close(
    lists: Lists, table: Table, chosen: Array, before: int, gap: int, most_clicks: int, out: Array, closed: Array
) -> int:
    """Close the chosen slots' runs of arrivals that ended before a time, or reached the most clicks.

    Writes the sessions to `closed` and counts them. `out` gets their clicks' places, items and serials, in order.
    """
    clicks, pool, places = lists.clicks, lists.pool[0], out[0]
    sessions = done = 0
    for turn, number in enumerate(chosen):
        _fetch_ahead(lists, table, chosen, turn)
        slot = table.slots[number]
        end, place, in_order = done + slot.count, slot.newest, True
        for at in range(end - 1, done - 1, -1):
            click = clicks[np.uint32(place)]
            earlier = clicks[np.uint32(click.previous)]
            in_order &= (at == done) | ((earlier.arrival < click.arrival) & (earlier.time <= click.time))
            places[np.uint64(at)], place = place, click.previous
        if not in_order:
            _sort_by_arrival(places[done:end], clicks)
        lists.due[number] = NEVER
        while done < end:
            stop = done + 1
            while stop < end and clicks[places[stop]].arrival - clicks[places[stop - 1]].arrival <= gap:
                stop += 1
            too_long = stop - done > most_clicks
            stop = min(stop, done + most_clicks)
            last_arrival = clicks[places[stop - 1]].arrival
            if last_arrival >= before and not too_long:
                lists.due[number] = last_arrival
                break
            if not in_order:
                _sort_by_time(places[done:stop], clicks)
            for at in range(done, stop):
                click = clicks[places[at]]
                if at == done or click.time - clicks[places[at - 1]].time > gap:
                    session = closed[sessions]
                    session.slot, session.key, session.start, session.arrival = number, slot.key, at, last_arrival
                    session.by_length = too_long and at == done
                    sessions += 1
                closed[sessions - 1].end = at + 1
                out[1, at], out[2, at] = click.item, click.serial
                click.item = GONE
            done = stop
        slot.newest, slot.count = NONE, end - done
        for place in places[done:end]:
            clicks[place].previous, slot.newest = slot.newest, place
        if not slot.count:
            release(table, number)
    pool.count -= done
    return sessions


@kernel
def line_up(table: Table, closed: Array, order: Array, items: Array, columns: Array, clicks: Array) -> None:
    """Write the sessions' keys, lengths and last arrivals, and their clicks. `order` is by last arrival already."""
    keys, lengths, arrivals = columns[0], columns[1], columns[2]
    start = done = 0
    while start < len(order):
        end = start + 1
        while end < len(order) and closed[order[end]].arrival == closed[order[start]].arrival:
            end += 1
        _sort_sessions(order[start:end], (table, closed))
        for row in range(start, end):
            session = closed[order[row]]
            keys[row], lengths[row], arrivals[row] = session.key, session.end - session.start, session.arrival
            for at in range(np.uint64(session.start), np.uint64(session.end)):
                clicks[np.uint64(done)] = items[at]
                done += 1
        start = end


@short_kernel
def renumber(clicks: Array, slots: Array, serial: int, out: Array) -> None:
    """Give clicks serials from one on, and write them out as columns."""
    for at in range(len(clicks)):
        click = clicks[at]
        slot, click.serial = slots[np.uint32(click.slot)], serial + at
        out[0, at], out[1, at], out[2, at], out[3, at] = slot.key, slot.start, slot.length, click.item
        out[4, at], out[5, at], out[6, at] = click.time, click.arrival, click.source
