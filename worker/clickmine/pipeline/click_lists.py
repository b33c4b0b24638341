"""Kernels for open sessions. Each id has a slot, and its clicks form a linked list, newest first."""

from typing import NamedTuple

import numpy as np

from clickmine.jit import Array, device, kernel, record

NONE = 0  # click 0 is never used
NEVER = (1 << 63) - 1

CLICK = record(time=np.int64, arrival=np.int64, serial=np.int64, source=np.int32, previous=np.int32, slot=np.int64)
SLOT = record(newest=np.int32, count=np.int32)
POOL = record(free=np.int64, used=np.int64, serial=np.int64, count=np.int64)
CLOSED = record(slot=np.int64, length=np.int64, arrival=np.int64, by_length=np.bool_)


class Lists(NamedTuple):
    clicks: Array
    slots: Array
    due: Array  # by slot: an arrival in its earliest run of arrivals, which can't end before that
    pool: Array


@kernel
def link(lists: Lists, gap: int, most_clicks: int, new: Array, places: Array) -> None:
    """Add clicks, and note where each one went."""
    pool = lists.pool[0]
    for row in range(len(new)):
        if pool.free != NONE:
            place, pool.free = pool.free, lists.clicks[pool.free].previous
        else:
            pool.used += 1
            place = pool.used
        lists.clicks[place] = new[row]
        click, slot = lists.clicks[place], lists.slots[new[row].slot]
        due = lists.due[click.slot]
        if slot.count >= most_clicks:
            lists.due[click.slot] = -NEVER
        elif slot.count == 0 or not (0 <= due - click.arrival <= gap or click.arrival - gap > due):
            lists.due[click.slot] = click.arrival
        click.serial, click.previous, slot.newest = pool.serial, slot.newest, place
        slot.count += 1
        pool.serial += 1
        places[row] = place
    pool.count += len(new)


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


@kernel
def close(
    lists: Lists, chosen: Array, before: int, gap: int, most_clicks: int, places: Array, closed: Array
) -> tuple[int, int]:
    """Close the chosen slots' runs of arrivals that ended before a time, or reached the most clicks.

    Writes the sessions to `closed`, and their clicks in order to `places`. Returns both counts.
    """
    clicks, pool = lists.clicks, lists.pool[0]
    sessions = done = 0
    for number in chosen:
        slot = lists.slots[number]
        end, place = done + slot.count, slot.newest
        for at in range(end - 1, done - 1, -1):
            places[at], place = place, clicks[place].previous
        _order(clicks, places[done:end], False)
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
            _order(clicks, places[done:stop], True)
            for at in range(done, stop):
                click = clicks[places[at]]
                if at == done or click.time - clicks[places[at - 1]].time > gap:
                    session = closed[sessions]
                    session.slot, session.length, session.arrival = number, 0, last_arrival
                    session.by_length = too_long and at == done
                    sessions += 1
                closed[sessions - 1].length += 1
                click.slot, click.previous, pool.free = -1, pool.free, places[at]
            done = stop
        slot.newest, slot.count = NONE, end - done
        for place in places[done:end]:
            clicks[place].previous, slot.newest = slot.newest, place
    pool.count -= done
    return sessions, done
