"""A closer look at some sessions."""

from clickmine.mining.behaviour.tallies import BACKGROUND, stratum_of
from clickmine.mining.window import HeldSessions, start_of
from clickmine.model.sessions import NO_PAUSE
from clickmine.native.bits import trailing_zeros, without_lowest_bit
from clickmine.native.jit import Array, device, short_kernel, unsigned, wide

NONE, UNTIMED = -1, -2


@short_kernel
def first_clicks(held: HeldSessions, numbers: Array, ids: Array, out: Array) -> None:
    """By item, then session: how many clicks precede the item's first, or NONE."""
    for at in range(len(numbers)):
        clicks = held.clicks[start_of(held, numbers[at]) : start_of(held, numbers[at] + 1)]
        for which in range(len(ids)):
            place = 0
            while place < len(clicks) and clicks[unsigned(place)] != ids[which]:
                place += 1
            out[which, at] = place if place < len(clicks) else NONE


@short_kernel
def seconds_in_order(held: HeldSessions, pauses: Array, numbers: Array, ids: Array, out: Array) -> None:
    """By step, then session: the time since the step before, or UNTIMED. It writes nothing for a step not reached."""
    for at in range(len(numbers)):
        step, seconds, timed = 0, 0, len(pauses) > 0
        for click in range(start_of(held, numbers[at]), start_of(held, numbers[at] + 1)):
            if timed:
                seconds, timed = seconds + pauses[unsigned(click)], pauses[unsigned(click)] != NO_PAUSE
            if held.clicks[unsigned(click)] == ids[step]:
                out[step, at], seconds, step = seconds if timed else UNTIMED, 0, step + 1
                if step == len(ids):
                    break


@short_kernel
def strata_at(held: HeldSessions, roles: Array, numbers: Array, one: int, other: int, out: Array) -> None:
    """The stratum of the click by which both items have come. They may be the same."""
    for at in range(len(numbers)):
        stage, depth, has_one, has_other = 0, 0, False, False
        for item in held.clicks[start_of(held, numbers[at]) : start_of(held, numbers[at] + 1)]:
            stage, depth = max(stage, wide(roles[item].step)), depth + 1
            has_one, has_other = has_one or item == one, has_other or item == other
            if has_one and has_other:
                break
        out[at] = stratum_of(stage, depth)


@device
def _next_item(held: HeldSessions, roles: Array, number: int, source: int) -> int:
    """The id that follows an item's first run of clicks, or NONE."""
    reached = False
    for click in range(start_of(held, number), start_of(held, number + 1)):
        item = wide(held.clicks[unsigned(click)])
        if reached and item != source and roles[unsigned(item)].step != BACKGROUND:
            return item
        reached |= item == source
    return NONE


@short_kernel
def keep_followed(held: HeldSessions, roles: Array, first: int, source: int, target: int, words: Array) -> None:
    """Of a bitmap of the sessions from a number on, keep those whose first visit to one item leads to another."""
    for at in range(len(words)):
        left = words[at]
        while left:
            bit, left = trailing_zeros(left), without_lowest_bit(left)
            words[at] ^= wide(_next_item(held, roles, first + 64 * at + bit, source) != target) << bit


@short_kernel
def count_landings(held: HeldSessions, roles: Array, numbers: Array, item: int) -> int:
    """The sessions in which only background precedes an item that they all have."""
    count = 0
    for number in numbers:
        click = start_of(held, number)
        while held.clicks[unsigned(click)] != item and roles[held.clicks[unsigned(click)]].step == BACKGROUND:
            click += 1
        count += held.clicks[unsigned(click)] == item
    return count


@short_kernel
def last_items(held: HeldSessions, roles: Array, first: int, out: Array) -> None:
    """Of the sessions from a number on. For one that has only background, it is its first click."""
    for at in range(len(out)):
        click = start_of(held, first + at + 1) - 1
        while roles[held.clicks[unsigned(click)]].step == BACKGROUND and click > start_of(held, first + at):
            click -= 1
        out[at] = held.clicks[unsigned(click)]
