"""A closer look at some sessions, given by their numbers. Each kernel writes a result for each."""

from clickmine.mining.behaviour.tallies import BACKGROUND, stratum_of
from clickmine.mining.window import HeldSessions, start_of
from clickmine.model.sessions import NO_PAUSE
from clickmine.native.jit import Array, short_kernel, unsigned, wide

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


@short_kernel
def next_items(held: HeldSessions, roles: Array, numbers: Array, source: int, out: Array) -> None:
    """The id that follows an item's first run of clicks, or NONE."""
    for at in range(len(numbers)):
        out[at], reached = NONE, False
        for item in held.clicks[start_of(held, numbers[at]) : start_of(held, numbers[at] + 1)]:
            if reached and item != source and roles[item].step != BACKGROUND:
                out[at] = item
                break
            reached = reached or item == source


@short_kernel
def last_items(held: HeldSessions, roles: Array, first: int, out: Array) -> None:
    """Of the sessions from a number on. For one that has only background, it is its first click."""
    for at in range(len(out)):
        click = start_of(held, first + at + 1) - 1
        while roles[held.clicks[unsigned(click)]].step == BACKGROUND and click > start_of(held, first + at):
            click -= 1
        out[at] = held.clicks[unsigned(click)]
