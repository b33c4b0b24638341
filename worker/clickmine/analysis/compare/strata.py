"""Testing a trait between two groups, among sessions that are otherwise alike (Mantel and Haenszel)."""

import math
from typing import NamedTuple

import numpy as np

from clickmine.analysis.compare.traits import Trait
from clickmine.analysis.surprise import STILL_THERE, Tested, weakest
from clickmine.model.mining_settings import MOST_FUNNEL_STEPS
from clickmine.native.jit import Array

FACTOR = 1.18
_EXACT_LENGTHS, _CLASSES_IN_A_DOUBLING = 24, 8  # within a class, lengths differ by half of FACTOR
_LEFT_TO_CHANCE = 0.1


class Gap(NamedTuple):
    tested: Tested  # the first group's count, and what the second's rates would give
    surprise: float
    log_odds: float
    spread: float  # of the trait within the strata, whatever the group


def _gap(trials: Array, counts: Array) -> Gap:
    """Both have a row for each stratum, and a column for each group."""
    count, tried = int(counts[:, 0].sum()), int(trials[:, 0].sum())
    sizes, hits = trials.sum(axis=1), counts.sum(axis=1)
    spreads = hits * (sizes - hits) / np.maximum(sizes, 1)
    telling = (trials.min(axis=1) > 0) & (spreads > 0)
    if not telling.any():
        return Gap(Tested(count, tried, count), 0, 0, float(spreads.sum()))
    shared = trials.min(axis=1) > 0
    own, other = ((counts[shared, side] * trials[shared, 1 - side] / sizes[shared]).sum() for side in (0, 1))
    expected = count * other / own if own else count + (trials[shared, 0] * counts[shared, 1] / trials[shared, 1]).sum()
    trials, counts, sizes, hits = trials[telling], counts[telling], sizes[telling], hits[telling]
    shares = trials[:, 0] / sizes
    variance = float((spreads[telling] * shares * (1 - shares) * sizes / (sizes - 1)).sum())
    # The test is of how the rarer outcome falls between the groups, so it is the same whichever group comes first.
    rarer, sign = (counts, 1) if 2 * hits.sum() <= sizes.sum() else (trials - counts, -1)
    split = Tested(int(rarer[:, 0].sum()), int(rarer.sum()), float(rarer.sum(axis=1) @ shares), variance)
    tested = Tested(count, tried, min(float(expected), tried))
    return Gap(tested, sign * split.surprise, sign * (split.count - split.expected) / variance, float(spreads.sum()))


class _Cells:
    """Each session's part, class of length and group, as one number."""

    def __init__(self, parts: Array, lengths: Array, seconds: Array, members: Array) -> None:
        doublings = np.log2(np.maximum(lengths / _EXACT_LENGTHS, 1))
        classes = np.minimum(lengths, _EXACT_LENGTHS) + np.ceil(_CLASSES_IN_A_DOUBLING * doublings).astype(np.int64)
        self._shape = int(parts.max()) + 1, int(classes.max()) + 1, 2
        self._cells = np.ravel_multi_index((parts, classes, seconds), self._shape)
        self._everyone = self._table(members)

    def _table(self, places: Array) -> Array:
        return np.bincount(self._cells.take(places), minlength=math.prod(self._shape)).reshape(self._shape)

    def gaps(self, trait: Trait) -> tuple[Gap, Gap]:
        """Within the parts, and within their classes too."""
        trials, counts = self._everyone if trait.base is None else self._table(trait.base), self._table(trait.hits)
        return _gap(trials.sum(axis=1), counts.sum(axis=1)), _gap(trials.reshape(-1, 2), counts.reshape(-1, 2))


class Strata:
    """Sessions in parts, and within each part by length. Those of neither group are never among a trait's."""

    def __init__(self, members: Array, seconds: Array, lengths: list[Array], parts: Array | None = None) -> None:
        """`members` are the places of both groups' sessions. The other arrays have an entry for each of the window's.

        `lengths` are in visits and in clicks, since a group may be longer in either way alone.
        """
        self._members, self._seconds, self._lengths = members, seconds, lengths
        self._parts = np.zeros(len(seconds), np.int64) if parts is None else parts
        self._cells = [_Cells(self._parts, own, seconds, members) for own in lengths]

    def allowing_for(self, trait: Trait) -> Strata:
        """With each part split by whether a session has the trait."""
        halves = 2 * self._parts
        halves[trait.hits] += 1
        return Strata(self._members, self._seconds, self._lengths, (np.bincount(halves) > 0).cumsum()[halves] - 1)

    def gap(self, trait: Trait, least: float) -> Gap | None:
        """None unless it is large and surprising, both as it stands and among sessions of like length."""
        (plain, by_visits), (_, by_clicks) = (cells.gaps(trait) for cells in self._cells)
        if abs(plain.surprise) < least or not plain.tested.differs(FACTOR, 0):
            return None
        if by_visits.spread < _LEFT_TO_CHANCE * plain.spread and self._makes_the_length(trait, plain.tested):
            return plain
        fair = by_visits, by_clicks
        if any(one.surprise * plain.surprise <= 0 for one in fair):
            return None
        if trait.kind == "step":  # whoever takes a step stays longer, so like lengths hide some of a true gap
            stays = all(abs(one.surprise) >= STILL_THERE and abs(one.log_odds) >= math.log(FACTOR) for one in fair)
            return plain if stays else None
        tested = weakest(*(one.tested for one in (plain, *fair)))
        surprise = min((one.surprise for one in (plain, *fair)), key=abs)
        is_found = abs(surprise) >= least and tested.differs(FACTOR, 0)
        return plain._replace(tested=tested, surprise=surprise) if is_found else None

    def _makes_the_length(self, trait: Trait, tested: Tested) -> bool:
        """Of a trait that a session's length all but settles: whether it and a few more steps explain the lengths."""
        base = self._members if trait.base is None else trait.base
        first, second = (self._lengths[0][base[self._seconds[base] == side]].mean() for side in (0, 1))
        explained = MOST_FUNNEL_STEPS * abs(tested.count - tested.expected) / tested.trials
        return trait.kind in ("step", "item") and bool(abs(first - second) <= explained)
