"""Longer sessions get further, whoever they belong to."""

import numpy as np

from clickmine.analysis.scene import Scene
from clickmine.mining.behaviour.depths import MIDDLES
from clickmine.mining.behaviour.groups import Group
from clickmine.native.jit import Array

_KEPT_BY_LENGTH, _LEFT_TO_CHANCE = 0.4, 0.1


def _excess(counts: Array) -> tuple[float, float]:
    """Over strata, with its variance (Mantel and Haenszel)."""
    count, trials, others_count, others = counts.astype(float)
    both = np.maximum(trials + others, 1)
    rate = (count + others_count) / both
    return float((count - trials * rate).sum()), float((trials * others / both * rate * (1 - rate)).sum())


def conversion_without(scene: Scene, sessions: Group, converting: Group) -> float:
    """How many times as often a click is in a converting session, once some sessions are left out."""
    groups = converting & ~sessions, scene.everyone & ~sessions, converting, scene.everyone
    rest_converting, rest, all_converting, whole = (float(scene.by_length(one) @ MIDDLES) + 1 for one in groups)
    return rest_converting / rest / (all_converting / whole)


def is_only_length(scene: Scene, inside: Group, outside: Group, reached: Group) -> bool:
    """Whether a gap between two groups closes among sessions of like length."""
    counts = np.array([scene.by_length(group) for group in (inside & reached, inside, outside & reached, outside)])
    (excess, variance), (whole, whole_variance) = _excess(counts), _excess(counts.sum(axis=1))
    if variance <= _LEFT_TO_CHANCE * whole_variance:  # the step itself makes the length
        return False
    return not whole or excess / variance / (whole / whole_variance) < _KEPT_BY_LENGTH or excess**2 < 2.5**2 * variance
