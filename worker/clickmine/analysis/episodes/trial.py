"""Whether one candidate is an episode, taken alone."""

from functools import reduce
from operator import or_

from clickmine.analysis.episodes import fairness
from clickmine.analysis.episodes.candidates import ITEM, Candidate, middle_half
from clickmine.analysis.episodes.probe import COME_OR_GONE, Episode, Sides
from clickmine.analysis.episodes.scan import runs_tried
from clickmine.analysis.scene import Scene
from clickmine.analysis.surprise import contrast, least_surprise, p_value
from clickmine.mining.behaviour.groups import Group, group_between

_BROKEN = 4  # a factor between two rates
_LEAST_PAST = 0.15  # of the window, for an item to be new after it


def _side(scene: Scene, candidate: Candidate, base: Group, is_a_step: bool) -> tuple[int, int]:
    """A single change parts the window in two. The newer part is the news, unless the older is short or broken."""
    size, first, end, hits = scene.size, candidate.first, candidate.end, candidate.probe.hits(scene)
    change = first or end
    if first > 0 and end < size:
        own = Sides.of(hits, base, group_between(first, end))
        if 3 * (end - first) < 2 * size or own.is_beyond(_BROKEN):
            return first, end
        return (0, first) if first > size - end else (end, size)  # most of a window is what is usual
    newer = Sides.of(hits, base, group_between(change, size))
    if is_a_step and newer.is_beyond(_BROKEN):
        return (change, size) if newer.rate < newer.usual else (0, change)
    has_come_or_gone = newer.is_beyond(COME_OR_GONE) and (newer.rate < newer.usual or change >= _LEAST_PAST * size)
    return (0, change) if 3 * change < size and not has_come_or_gone else (change, size)


def _surprise(scene: Scene, candidate: Candidate, base: Group, first: int, end: int, least: float) -> float:
    """Of a run, by the strictest of the fair comparisons. Once it is under `least`, the rest are spared."""
    probe, family, run, hits = candidate.probe, candidate.family, group_between(first, end), candidate.probe.hits(scene)
    sides = fairness.by_mix(hits, base, run, candidate.shifted)
    matters = family.matters((end - first) / scene.size, end == scene.size, sides.rate, sides.usual)
    # The likelihood ratio overstates a few sessions that all had it.
    if not matters or (surprise := abs(contrast(sides.count - (sides.excess > 1) / 2, *sides[1:]))) < least:
        return 0
    if fairness.is_the_start(scene, first or end):
        return 0
    outside = base & ~run & ~reduce(or_, candidate.shifted, 0) or base & ~run
    if (surprise := surprise / fairness.restlessness(scene, hits, outside, run, family.order == ITEM)) < least:
        return 0
    if probe.segment and fairness.is_for_others_too(scene, probe, run, sides, candidate.shifted):
        return 0
    fair = fairness.by_length(scene, probe.item, base, run, sides) if probe.item and not probe.source else sides
    return min(surprise, contrast(*fair) * (1 if sides.excess > 0 else -1)) * fair.is_beyond(family.factor)


def episode_of(scene: Scene, candidate: Candidate, told: Group, is_a_step: bool) -> Episode | None:
    """`told` are the sessions of its target's other episodes."""
    probe, left_out = candidate.probe, candidate.left_out
    base = probe.base(scene) & ~(left_out | told)
    if candidate.is_gradual:
        first, end = candidate.first, candidate.end
        compared = base & ~middle_half(end), end - end // 4, end
    else:
        first, end = _side(scene, candidate, base, is_a_step)
        compared = base, first, end
        if (group_between(first, end) & left_out).bit_count() > left_out.bit_count() // 2:
            return None  # two levels of one change
    tests = candidate.family.probes * runs_tried(scene.size, end == scene.size)
    if (surprise := _surprise(scene, candidate, *compared, least := least_surprise(tests))) < least:
        return None
    sides = fairness.by_mix(probe.hits(scene), base, group_between(first, end), candidate.shifted)
    numbers = scene.span.first + first, scene.span.first + end
    return Episode(probe, *numbers, scene.time_at(first), sides.rate, sides.usual, p_value(surprise, tests))
