"""Kernels for open sessions. Each id has a slot, and its clicks form a linked list, newest first."""

from typing import NamedTuple

import numpy as np

from clickmine.jit import Array, device, kernel, record
from clickmine.pipeline.session_table import Table, id_order, release

NONE = 0  # click 0 is never used
NEVER = (1 << 63) - 1
_AHEAD = 64

CLICK = record(time=np.int64, arrival=np.int64, serial=np.int64, source=np.int32, previous=np.int32, item=np.int64)
POOL = record(free=np.int64, used=np.int64, serial=np.int64, count=np.int64)
CLOSED = record(slot=np.int64, key=np.int64, length=np.int64, arrival=np.int64, by_length=np.bool_)


class Lists(NamedTuple):
    clicks: Array
    due: Array  # by slot: an arrival in its earliest run of arrivals, which can't end before that
    free: Array  # a stack of unused clicks
    pool: Array


@kernel
def link(
    lists: Lists, slots: Array, gap: int, most_clicks: int, columns: tuple[Array, ...], items: Array, places: Array
) -> None:
    """Add clicks, and note where each one went."""
    pool, (times, arrivals, sources, owners) = lists.pool[0], columns
    for row in range(len(items)):
        if pool.free:
            pool.free -= 1
            place = int(lists.free[pool.free])
        else:
            pool.used += 1
            place = pool.used
        click, slot, due = lists.clicks[place], slots[owners[row]], lists.due[owners[row]]
        click.time, click.arrival, click.source, click.item = times[row], arrivals[row], sources[row], items[row]
        if slot.count >= most_clicks:
            lists.due[owners[row]] = -NEVER
        elif slot.count == 0 or not (0 <= due - click.arrival <= gap or click.arrival - gap > due):
            lists.due[owners[row]] = click.arrival
        click.serial, click.previous, slot.newest = pool.serial, slot.newest, place
        slot.count += 1
        pool.serial += 1
        places[row] = place
    pool.count += len(items)


@device
def _after(clicks: Array, one: int, other: int, by_time: bool) -> bool:
    left, right = clicks[one], clicks[other]
    if by_time and left.time != right.time:
        return bool(left.time > right.time)
    if left.arrival != right.arrival:
        return bool(left.arrival > right.arrival)
    return bool(left.source > right.source if left.source != right.source else left.serial > right.serial)


@device
def _order(clicks: Array, places: Array, by_time: bool) -> None:
    """Shell sort, which is quick on the nearly sorted."""
    stride = (len(places) + 2) // 3
    while stride:
        for at in range(stride, len(places)):
            while at >= stride and _after(clicks, places[at - stride], places[at], by_time):
                places[at], places[at - stride] = places[at - stride], places[at]
                at -= stride
        stride = 0 if stride == 1 else (stride // 3) | 1


@device
def _fetch(clicks: Array, slots: Array, chosen: Array, work: Array) -> None:
    """Walk several lists side by side, so that their cache misses overlap."""
    for at in range(len(chosen)):
        work[at] = slots[chosen[at]].newest
    for _ in range(8):
        for at in range(len(chosen)):
            work[at] = clicks[np.uint64(work[at])].previous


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
        if turn % _AHEAD == 0:
            _fetch(clicks, table.slots, chosen[turn : turn + _AHEAD], out[0, done:])
        slot = table.slots[number]
        end, place, in_order = done + slot.count, slot.newest, True
        for at in range(end - 1, done - 1, -1):
            click, earlier = clicks[place], clicks[clicks[place].previous]
            in_order &= (at == done) | ((earlier.arrival < click.arrival) & (earlier.time <= click.time))
            places[at], place = place, click.previous
        _order(clicks, places[done : done if in_order else end], False)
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
            _order(clicks, places[done : done if in_order else stop], True)
            for at in range(done, stop):
                click = clicks[places[at]]
                if at == done or click.time - clicks[places[at - 1]].time > gap:
                    session = closed[sessions]
                    session.slot, session.key, session.length, session.arrival = number, slot.key, 0, last_arrival
                    session.by_length = too_long and at == done
                    sessions += 1
                closed[sessions - 1].length += 1
                out[1, at], out[2, at] = click.item, click.serial
                click.item, lists.free[pool.free] = -1, places[at]
                pool.free += 1
            done = stop
        slot.newest, slot.count = NONE, end - done
        for place in places[done:end]:
            clicks[place].previous, slot.newest = slot.newest, place
        if not slot.count:
            release(table, number)
    pool.count -= done
    return sessions


@kernel
def order_ties(table: Table, closed: Array, order: Array) -> None:
    """Sessions with one last arrival go by id, and those of one id stay as they were closed."""
    start = 0
    while start < len(order):
        end = start + 1
        while end < len(order) and closed[order[end]].arrival == closed[order[start]].arrival:
            end += 1
        stride = (end - start + 1) // 3
        while stride:
            for at in range(start + stride, end):
                while at - stride >= start:
                    one, other = order[at - stride], order[at]
                    if (id_order(table, closed[one].slot, closed[other].slot) or one - other) < 0:
                        break
                    order[at - stride], order[at] = other, one
                    at -= stride
            stride = 0 if stride == 1 else (stride // 3) | 1
        start = end


@kernel
def renumber(lists: Lists, table: Table, live: Array, out: Array) -> None:
    """Number the clicks afresh, slot by slot, and write them out as columns."""
    end = 0
    for turn, number in enumerate(live):
        if turn % _AHEAD == 0:
            _fetch(lists.clicks, table.slots, live[turn : turn + _AHEAD], out[0, end:])
        slot = table.slots[number]
        place, end = slot.newest, end + slot.count
        for at in range(end - 1, end - 1 - slot.count, -1):
            click = lists.clicks[place]
            click.serial, place = at, click.previous
            out[0, at], out[1, at], out[2, at], out[3, at] = slot.key, slot.start, slot.length, click.item
            out[4, at], out[5, at], out[6, at] = click.time, click.arrival, click.source
    lists.pool[0].serial = end
