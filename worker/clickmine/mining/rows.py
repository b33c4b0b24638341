"""A search's results. Each row names a range of steps: an item's rank * 2, plus 1 if it is absent."""

from typing import NamedTuple

import numpy as np

from clickmine.jit import Array, device
from clickmine.mining.scratch import ROW, Frontier, FrontierFull

COMPLETE, CAPPED, GAVE_UP = range(3)


class Section(NamedTuple):
    rows: Array
    steps: Array
    outcome: int

    @staticmethod
    def taken_from(frontier: Frontier, outcome: int) -> "Section":
        rows, steps = frontier.used.item()[:2]
        # Copying bytes is many times faster than copying fields.
        copy = np.frombuffer(bytearray(frontier.rows[:rows].view(np.uint8)), ROW)
        return Section(copy, frontier.steps[:steps].copy(), outcome)


EMPTY = Section(np.zeros(0, ROW), np.zeros(0, np.int32), COMPLETE)


@device
def room_for_steps(frontier: Frontier, count: int) -> int:
    """Where the next steps go."""
    start = frontier.used[0].steps
    if start + count > len(frontier.steps):
        raise FrontierFull
    return int(start)


@device
def add_row(frontier: Frontier, number: int, start: int, end: int, base_count: int, baseline: float) -> None:
    entry, used = frontier.entries[number], frontier.used[0]
    row = frontier.rows[used.rows]
    used.rows += 1
    used.steps = end
    row.count, row.weight, row.score, row.start, row.end = entry.count, entry.weight, entry.score, start, end
    row.base_count, row.baseline = base_count, baseline


@device
def sort_rows(frontier: Frontier) -> None:
    """By falling score, ties staying as they are: a radix sort between the two halves of `rows`."""
    count, half, places = frontier.used[0].rows, len(frontier.rows) // 2, frontier.digits
    source, target, differing = frontier.rows[:count], frontier.rows[half : half + count], 0
    for at in range(count):
        differing |= source[at].score ^ source[0].score
    shift, moved = 0, False
    while shift < 64 and differing >> shift:
        places[:] = 0
        for at in range(count):
            places[~source[at].score >> shift & 255] += 1
        total = 0
        for digit in range(256):
            places[digit], total = total, total + places[digit]
        for at in range(count):
            digit = ~source[at].score >> shift & 255
            target[np.uint64(places[digit])] = source[at]
            places[digit] += 1
        source, target, shift, moved = target, source, shift + 8, not moved
    for at in range(count if moved else 0):
        target[at] = source[at]
