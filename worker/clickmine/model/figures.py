"""A pattern's figures, from its counts. Kernels and Python both call these; docs/patterns.md says what they mean."""

from typing import NamedTuple

from clickmine.model.pattern import is_absent, rank_of
from clickmine.native.jit import Array, device


class Amount(NamedTuple):
    """Some sessions: how many, and what they weigh together."""

    count: int  # type: ignore[assignment]
    weight: int


class Figures(NamedTuple):
    support: float
    decayed_support: float
    score: float


@device
def less(whole: Amount, part: Amount) -> Amount:
    return Amount(whole.count - part.count, whole.weight - part.weight)


@device
def figures_of(own: Amount, score: int, window: Amount) -> Figures:
    """`score` is a weight."""
    return Figures(own.count / window.count, own.weight / window.weight, score / window.weight)


@device
def confidence_of(count: int, base_count: int) -> float:
    return count / base_count if base_count else 0.0


@device
def baseline_of(steps: Array, item_counts: Array, sessions: int, watched: bool) -> float:
    """The confidence that packed steps would have, were their items unrelated. `item_counts` goes by rank."""
    lacking, negative = 1.0, False
    for step in steps:
        if is_absent(step):
            count, negative = int(item_counts[rank_of(step)]), True
            # The two differ in the last bit, which can show in a published figure.
            lacking *= 1 - count / sessions if watched else (sessions - count) / sessions
    return lacking if negative else int(item_counts[rank_of(steps[-1])]) / sessions
