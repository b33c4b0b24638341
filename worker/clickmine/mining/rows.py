"""A search's results. Each row names a range of steps: an item's rank * 2, plus 1 if it is absent."""

from typing import NamedTuple

import numpy as np

from clickmine.jit import Array, device
from clickmine.mining.scratch import ROW, Frontier, FrontierFull

COMPLETE, CAPPED, GAVE_UP = range(3)
_FEW = 256


class Section(NamedTuple):
    rows: Array
    steps: Array
    outcome: int

    @staticmethod
    def taken_from(frontier: Frontier, outcome: int, ordered: bool = True) -> "Section":
        count, steps = frontier.used.item()[:2]
        rows = frontier.rows[:count]
        # Copying bytes is many times faster than copying fields.
        copy = np.frombuffer(bytearray(rows.view(np.uint8)), ROW) if ordered else rows.take(_falling(rows["score"]))
        return Section(copy, frontier.steps[:steps].copy(), outcome)


def _falling(scores: Array) -> Array:
    """A stable order. NumPy sorts plain integers far faster, so each score's leading bits go first, with its row."""
    if len(scores) < _FEW:
        return (-scores).argsort(kind="stable")
    row_bits = len(scores).bit_length()
    dropped = max(0, int(scores.max()).bit_length() + row_bits - 62)
    order = np.sort(-(scores >> dropped) << row_bits | np.arange(len(scores))) & (1 << row_bits) - 1
    return order[(-scores[order]).argsort(kind="stable")] if dropped else order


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
