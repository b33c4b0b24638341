"""Segments that take one step of the funnel more or less often than the others do."""

from itertools import islice
from typing import NamedTuple

from clickmine.analysis.findings import words
from clickmine.analysis.findings.lead import Lead
from clickmine.analysis.findings.lengths import is_only_length
from clickmine.analysis.funnel_steps import Route
from clickmine.analysis.scene import Scene, Segment
from clickmine.analysis.surprise import (
    STILL_THERE,
    Tested,
    contrast,
    excess_within_strata,
    least_surprise,
    p_value,
    stratified,
)
from clickmine.mining.behaviour.groups import Group, overlaps
from clickmine.model.pattern import present
from clickmine.model.snapshot.sentences import rough_percent
from clickmine.model.text import short_name

_FACTOR, _WHOLE_WAY_FACTOR = 1.18, 1.35
_UNKNOWN = {"(not set)", "(data deleted)", "<other>", "(other)", "unknown"}  # values that name nobody
_MINORITY, _WEIGHT_OF_THE_NORM = 1 / 3, 0.8
_KEPT_BY_TIME = 0.4


class _Gap(NamedTuple):
    segment: Segment
    source: str | None
    target: str
    inside: Group  # the segment's sessions with the source
    outside: Group
    reached: Group

    def counts(self) -> tuple[int, int, int, int]:
        inside, outside = self.inside, self.outside
        return (
            (inside & self.reached).bit_count(),
            inside.bit_count(),
            (outside & self.reached).bit_count(),
            outside.bit_count(),
        )

    def without(self, sessions: Group) -> _Gap:
        return self._replace(inside=self.inside & ~sessions, outside=self.outside & ~sessions)

    def tested(self) -> Tested:
        count, trials, others_count, others = self.counts()
        return Tested(count, trials, trials * others_count / max(others, 1))

    def surprise(self) -> float:
        return contrast(*self.counts())

    def differs(self, least: float) -> bool:
        return self.tested().differs(_FACTOR, 0) and abs(self.surprise()) >= least

    def rank(self) -> float:
        """Two values of a segment tell one story. It is that of the worse, unless the better is a small minority."""
        share = self.inside.bit_count() / (self.inside | self.outside).bit_count()
        is_the_norm = share > 1 - _MINORITY or (self.surprise() > 0 and share >= _MINORITY)
        return -round(abs(self.surprise()), 6) * (_WEIGHT_OF_THE_NORM if is_the_norm else 1)

    def is_only_timing(self, scene: Scene) -> bool:
        """As when a new version is commonest just while a step is broken for all."""
        counts = stratified(scene.by_time, self.inside, self.outside, self.reached)
        (excess, variance), (whole, whole_variance) = map(excess_within_strata, (counts, counts.sum(axis=1)))
        return excess * whole_variance / whole <= _KEPT_BY_TIME * variance

    def mirrors(self, other: _Gap, scene: Scene) -> bool:
        """Whether it is most of what another value leaves, and so that one's comparison."""
        is_beside = self.segment.name == other.segment.name and self.surprise() * other.surprise() < 0
        return is_beside and self.inside.bit_count() > (self.outside & ~scene.within(other.segment)).bit_count()


def _gaps(scene: Scene, source: str | None, target: str, steady: Group, least: float) -> list[_Gap]:
    segments, reached = scene.segments, scene.having(target)
    base = steady & (scene.everyone if source is None else scene.having(source))
    trials, counts = overlaps(segments.bitmaps, base).tolist(), overlaps(segments.bitmaps, base & reached).tolist()
    totals = {
        name: ((base & known & reached).bit_count(), (base & known).bit_count())
        for name, known in segments.known.items()
    }
    gaps = []
    for segment, count, tried in zip(segments.listed, counts, trials, strict=True):
        all_count, all_tried = totals[segment.name]
        # A cheap bound first: the squared surprise is at most twice Pearson's statistic.
        excess = count * all_tried - tried * all_count
        if 2 * excess**2 * all_tried > least**2 * tried * (all_tried - tried) * all_count * (all_tried - all_count):
            own = scene.within(segment)
            gaps.append(_Gap(segment, source, target, base & own, base & segments.known[segment.name] & ~own, reached))
    return [gap for gap in gaps if gap.differs(least)]


def segment_drivers(scene: Scene, route: Route, in_episodes: Group, most: int) -> list[Lead]:
    """A gap must also hold outside the episodes, or an outage for one segment would be told twice."""
    if not scene.segments.listed:
        return []
    steps = list(zip([None, *route.steps], route.steps, strict=False))
    tests = len(scene.segments.listed) * (len(steps) + 1)
    least, real = least_surprise(tests), list[_Gap]()
    # The whole way comes last, for a segment that is a little worse at each step.
    for some in (steps, [(None, route.goal)] * (len(steps) > 1)):
        gaps = [gap for source, target in some for gap in _gaps(scene, source, target, scene.everyone, least)]
        gaps = [gap for gap in gaps if some is steps or gap.tested().differs(_WHOLE_WAY_FACTOR, 0)]
        for gap in sorted(gaps, key=_Gap.rank):
            same_step = [other for other in real if other.target == gap.target or some is not steps]
            if gap.is_only_timing(scene) or any(gap.mirrors(other, scene) for other in same_step):
                continue
            rest = gap.without(in_episodes)
            for other in real:
                if other in same_step or other.segment == gap.segment:
                    rest = rest.without(scene.within(other.segment))
            if rest.differs(STILL_THERE) and rest.surprise() * gap.surprise() > 0:
                real.append(gap)
    named = (gap for gap in real if gap.segment.value.casefold() not in _UNKNOWN)
    kept = (gap for gap in named if not is_only_length(scene, gap.inside, gap.outside, gap.reached))
    return [_lead(scene, gap, route.goal, tests) for gap in islice(kept, most)]


def _lead(scene: Scene, gap: _Gap, goal: str, tests: int) -> Lead:
    tested, target = gap.tested(), short_name(gap.target)
    goals = (tested.count - tested.expected) * (gap.reached & scene.having(goal)).bit_count() / gap.reached.bit_count()
    move = f"reach {target}" if gap.source is None else f"go from {short_name(gap.source)} to {target}"
    text = (
        f"{words.sessions(gap.segment, opening=True)} {move} {'more' if tested.ratio > 1 else 'less'} often: "
        f"{tested.count:,} of {tested.trials:,} did ({rough_percent(tested.count / tested.trials)}), "
        f"against {rough_percent(tested.expected / tested.trials)} of the others."
    )
    steps, chance = present(gap.source, gap.target), p_value(gap.surprise(), tests)
    return Lead(
        "driver",
        steps,
        tested,
        chance,
        abs(goals),
        text,
        gap.inside,
        gap.inside & gap.reached,
        gap.segment,
        goal,
        goals,
    )
