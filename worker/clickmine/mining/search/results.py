"""What a search lists: rows of counts, each with a range of packed steps."""

from typing import NamedTuple

import numpy as np

from clickmine.model.figures import Amount
from clickmine.native.jit import Array, Record, device, record, zeroed

ROW = record(
    weight=np.int64,
    score=np.int64,
    baseline=np.float64,
    count=np.int32,
    base_count=np.int32,
    first=np.int32,  # its range of steps
    end=np.int32,
)
_USED = record(rows=np.int64, steps=np.int64)

# How a search ended: with nothing left, at the cap, or at its limit of effort.
COMPLETE, CAPPED, GAVE_UP = range(3)
_STEPS_A_ROW = 8
_FEW = 128


class SearchFull(Exception):
    """The results or the frontier have no room left. The search must start again with more."""


class Found(NamedTuple):
    """A finished search's rows, by falling score. Never changed."""

    rows: Array
    steps: Array
    outcome: int

    def amount_of(self, row: int) -> Amount:
        return Amount(int(self.rows[row]["count"]), int(self.rows[row]["weight"]))


NOTHING = Found(np.zeros(0, ROW), np.zeros(0, np.int32), COMPLETE)


class Results(NamedTuple):
    """Where a running search writes."""

    rows: Array
    steps: Array
    used: Record

    @staticmethod
    def with_room(rows: int) -> Results:
        return Results(np.empty(rows, ROW), np.empty(_STEPS_A_ROW * rows, np.int32), zeroed(_USED))

    def found(self, outcome: int, *, in_order: bool) -> Found:
        rows = self.rows[: self.used["rows"]]
        # Copying bytes is many times faster than copying fields.
        rows = np.frombuffer(bytearray(rows.view(np.uint8)), ROW) if in_order else by_falling_score(rows)
        return Found(rows, self.steps[: self.used["steps"]].copy(), outcome)


def falling_order(scores: Array) -> Array:
    """A stable one. NumPy sorts plain integers far faster, so each score's leading bits go first, with its index.

    With `argsort` alone, the benchmark on t10i4d100k takes 1.12 times as long.
    """
    if len(scores) < _FEW:
        return (-scores).argsort(kind="stable")
    index_bits = len(scores).bit_length()
    dropped = max(0, int(scores.max()).bit_length() + index_bits - 62)
    order = np.sort(-(scores >> dropped) << index_bits | np.arange(len(scores))) & (1 << index_bits) - 1
    return order[(-scores[order]).argsort(kind="stable")] if dropped else order


def by_falling_score(rows: Array) -> Array:
    return rows.take(falling_order(rows["score"]))


@device
def clear(results: Results) -> None:
    results.used.rows = results.used.steps = 0


@device
def room_for_steps(results: Results, count: int) -> int:
    """Where the next steps go. They are kept once `used.steps` is moved past them."""
    if results.used.steps + count > len(results.steps):
        raise SearchFull
    return int(results.used.steps)


@device
def add_row(results: Results, candidate: Record, first: int, end: int, base_count: int, baseline: float) -> None:
    """There is room for a row for each candidate."""
    row = results.rows[results.used.rows]
    row.count, row.weight, row.score = candidate.count, candidate.weight, candidate.score
    row.first, row.end, row.base_count, row.baseline = first, end, base_count, baseline
    results.used.rows += 1
    results.used.steps = end
