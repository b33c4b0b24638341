"""Longer sessions get further, whoever they belong to."""

from clickmine.analysis.scene import Scene
from clickmine.analysis.surprise import excess_within_strata, stratified
from clickmine.mining.behaviour.depths import MIDDLES
from clickmine.mining.behaviour.groups import Group

_KEPT_BY_LENGTH, _KEPT_IF_LONGER, _LEFT_TO_CHANCE = 0.4, 0.65, 0.1
_LONGER = 1.1


def conversion_without(scene: Scene, sessions: Group, converting: Group) -> float:
    """How many times as often a click is in a converting session, once some sessions are left out."""
    groups = converting & ~sessions, scene.everyone & ~sessions, converting, scene.everyone
    rest_converting, rest, all_converting, whole = (float(scene.by_length(one) @ MIDDLES) + 1 for one in groups)
    return rest_converting / rest / (all_converting / whole)


def is_only_length(scene: Scene, inside: Group, outside: Group, reached: Group) -> bool:
    """Whether a gap between two groups closes among sessions of like length."""
    counts = stratified(scene.by_length, inside, outside, reached)
    (excess, variance), (whole, whole_variance) = map(excess_within_strata, (counts, counts.sum(axis=1)))
    if variance <= _LEFT_TO_CHANCE * whole_variance:  # the step itself makes the length
        return False
    # Those that did not get there show whether the sessions' lengths differ anyway, and in the gap's direction.
    own, others = (float(one @ MIDDLES) / max(one.sum(), 1) for one in counts[1::2] - counts[::2])
    least = _KEPT_IF_LONGER if (own > _LONGER * others if whole > 0 else others > _LONGER * own) else _KEPT_BY_LENGTH
    return not whole or excess / variance / (whole / whole_variance) < least or excess**2 < 2.5**2 * variance
