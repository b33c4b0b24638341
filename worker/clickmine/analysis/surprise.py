"""Whether a count differs from what was expected by more than chance.

A *surprise* is the signed root of a likelihood ratio. It reads like a z-score, but stays right for rare events.
"""

import math
from collections.abc import Callable
from functools import lru_cache
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from clickmine.mining.behaviour.groups import Group
from clickmine.native.jit import Array, device

FALSE_ALARMS = 0.001  # of each family of tests; all of them together stay under 1 window in 100
STILL_THERE = 3  # the surprise that must remain of a finding when another is allowed for
_LEAST_EXPECTED = 0.5


@device
def _deviance(count: float, trials: float, rate: float) -> float:
    hits = count * math.log(count / (trials * rate)) if count else 0.0
    return 2 * (hits + ((trials - count) * math.log((1 - count / trials) / (1 - rate)) if count < trials else 0.0))


@device
def contrast(count: float, trials: int, other_count: int, other_trials: int) -> float:
    """The surprise of one rate beside another."""
    if trials == 0 or other_trials == 0 or count * other_trials == other_count * trials:
        return 0.0
    rate = (count + other_count) / (trials + other_trials)
    size = math.sqrt(max(0.0, _deviance(count, trials, rate) + _deviance(other_count, other_trials, rate)))
    return size if count > trials * rate else -size


def stratified(sizes: Callable[[Group], Array], inside: Group, outside: Group, hits: Group) -> Array:
    """A row for each argument of `contrast`, and a column for each stratum that `sizes` counts."""
    return np.array([sizes(group) for group in (inside & hits, inside, outside & hits, outside)])


def excess_within_strata(counts: Array) -> tuple[float, float]:
    """Of one group beside another, with its variance (Mantel and Haenszel)."""
    count, trials, others_count, others = counts.astype(float)
    both = np.maximum(trials + others, 1)
    rate = (count + others_count) / both
    return float((count - trials * rate).sum()), float((trials * others / both * rate * (1 - rate)).sum())


def slope(counts: Array, trials: Array, flat_until: int = 0) -> float:
    """The surprise of a straight line through the rates of successive stretches (Cochran and Armitage)."""
    rate, places = counts.sum() / trials.sum(), (np.arange(len(trials)) + 0.5 - flat_until).clip(0)
    places = places - trials @ places / trials.sum()
    return float(counts @ places / math.sqrt(rate * (1 - rate) * (trials @ places**2)))


class Tested(NamedTuple):
    count: int  # type: ignore[assignment]
    trials: int
    expected: float
    variance: float = 0  # where the trials' chances differ, or the expectation is itself an estimate

    @property
    def ratio(self) -> float:
        return (self.count + _LEAST_EXPECTED) / (self.expected + _LEAST_EXPECTED)

    @property
    def surprise(self) -> float:
        if self.trials <= 1:
            return 0.0
        expected = min(max(self.expected, _LEAST_EXPECTED), self.trials - _LEAST_EXPECTED)
        plain = expected * (1 - expected / self.trials)
        deviance = _deviance(self.count, self.trials, expected / self.trials)
        scale = plain / max(self.variance, _LEAST_EXPECTED, plain / 4) if self.variance else 1
        return math.copysign(math.sqrt(max(0.0, deviance * scale)), self.count - expected)

    def differs(self, factor: float, surprise: float) -> bool:
        """By at least a factor, up or down."""
        return not 1 / factor < self.ratio < factor and abs(self.surprise) >= surprise

    def agrees_with(self, other: Tested) -> bool:
        return (self.count > self.expected) == (other.count > other.expected)


def weakest(*ways: Tested) -> Tested:
    """Of several fair expectations for one count, the nearest; or the count itself, if it lies between them."""
    if all(one.agrees_with(ways[0]) for one in ways):
        return min(ways, key=lambda one: abs(one.count - one.expected))
    return ways[0]._replace(expected=ways[0].count)


@lru_cache(maxsize=1024)
def least_surprise(tests: float) -> float:
    """For one of so many tests to count."""
    return -NormalDist().inv_cdf(FALSE_ALARMS / 2 / max(tests, 1))


def p_value(surprise: float, tests: float) -> float:
    return float(f"{min(1, max(tests, 1) * math.erfc(abs(surprise) / math.sqrt(2))):.2g}")
