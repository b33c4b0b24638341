"""Choosing the differences between two groups that are worth telling."""

from collections.abc import Iterable
from itertools import compress
from typing import NamedTuple

import numpy as np

from clickmine.analysis.compare.strata import Gap, Strata
from clickmine.analysis.compare.traits import Trait, Traits, segment_traits
from clickmine.analysis.findings.ground import ground_of
from clickmine.analysis.findings.section import MOST_FINDINGS
from clickmine.analysis.funnel_steps import Route
from clickmine.analysis.study import Study
from clickmine.analysis.surprise import STILL_THERE, contrast, least_surprise, p_value
from clickmine.analysis.visits import Visits
from clickmine.mining.counts import Counts
from clickmine.native.jit import Array

_FAMILIES = 5  # one for each kind of trait
_MOST_JUDGED = 100  # of each family
_MOST_ALLOWED_FOR = 8  # each halves the strata


class Cohort(NamedTuple):
    """One of the two groups."""

    label: str
    phrase: str  # follows the word "sessions"
    flags: Array  # for each of the window's sessions
    items: frozenset[str] = frozenset()  # that choose its sessions
    by_segment: bool = False


class Found(NamedTuple):
    trait: Trait
    gap: Gap
    others: tuple[int, int]  # the second group's count, and its base
    p_value: float
    goal: str | None = None
    goals: float = 0


def _roles(trait: Trait) -> set[tuple[str, str]]:
    """Two traits with one of these in common tell one story: more of one next click is less of the others."""
    if trait.kind == "segment":
        return {("segment", trait.names[0])}
    if len(trait.names) == 2:
        return {("from", trait.names[0]), ("to", trait.names[1])}
    return {("from" if trait.kind == "exit" else "to", trait.names[0])}


class Differences:
    """No session may be in both groups.

    What chooses a group is no finding. Nor do those items count towards a session's length, or the group that must
    have more of them would seem to lack all else.
    """

    def __init__(self, counts: Counts, first: Cohort, second: Cohort) -> None:
        self._window, self._study, self._cohorts = counts.window, Study.of(counts), (first, second)
        self._named, in_either = first.items | second.items, first.flags | second.flags
        self._members, self._seconds = np.flatnonzero(in_either), second.flags.astype(np.int64)
        ids, clicks = self._window.vocabulary, Visits.of_clicks(self._window)
        clicks = clicks.only(in_either[clicks.owners])
        free = clicks.only(~np.isin(clicks.items, [ids[item] for item in self._named if item in ids]))
        lengths = [np.bincount(one.owners, minlength=len(in_either)) for one in (free.merged(), free)]
        self.traits, self._strata = Traits(clicks.merged(), ids.names), Strata(self._members, self._seconds, lengths)
        self._sizes, self.routes = self.split(self._members), self._study.routes

    def split(self, places: Array) -> tuple[int, int]:
        """How many of some sessions are in each group."""
        in_second = int(self._seconds.take(places).sum())
        return len(places) - in_second, in_second

    def listed(self) -> tuple[list[Found], bool]:
        """Steps first, by goals won or lost; and whether more were found than are listed."""
        kept, told, strata = list[Found](), set[tuple[str, str]](), self._strata
        others = sorted(self._others(), key=lambda one: (-round(abs(one.gap.surprise), 6), one.trait[:2]))
        for one in [*self._steps(), *others]:
            if told.isdisjoint(roles := _roles(one.trait)) and self._remains(one, strata):
                if len(kept) == MOST_FINDINGS:
                    return sorted(kept, key=_rank), True
                kept.append(one)
                told |= roles
                if len(kept) <= _MOST_ALLOWED_FOR and one.trait.kind != "segment":  # who came explains no behaviour
                    strata = strata.allowing_for(one.trait)
        return sorted(kept, key=_rank), False

    def _remains(self, one: Found, strata: Strata) -> bool:
        rest = one.gap if one.trait.kind == "segment" else strata.gap(one.trait, STILL_THERE)
        return rest is not None and rest.surprise * one.gap.surprise > 0

    def _judged(self, family: Iterable[Trait]) -> list[Found]:
        """In the family's order."""
        traits = list(family)
        least, counted = least_surprise(len(traits)), []
        bases: dict[int, tuple[int, int]] = {id(None): self._sizes}  # many traits share one
        for trait in traits:
            if trait.base is not None and id(trait.base) not in bases:
                bases[id(trait.base)] = self.split(trait.base)
            (count, other_count), (trials, other_trials) = self.split(trait.hits), bases[id(trait.base)]
            if (surprise := abs(contrast(count, trials, other_count, other_trials))) >= least:
                counted.append((surprise, trait, (other_count, other_trials)))
        gaps = ((trait, self._strata.gap(trait, least), others) for _, trait, others in counted)
        tests = _FAMILIES * len(traits)
        found = [Found(trait, gap, others, p_value(gap.surprise, tests)) for trait, gap, others in gaps if gap]
        cut = sorted((abs(one.gap.surprise) for one in found), reverse=True)[:_MOST_JUDGED]
        return [one for one in found if abs(one.gap.surprise) >= cut[-1]]

    def _open_steps(self, route: Route) -> list[Trait]:
        """Those after the last that chooses a group. The whole way comes last, for a small loss at every step."""
        first = max((at + 1 for at, step in enumerate(route.steps) if step in self._named), default=0)
        sources = [None, *route.steps][first:]
        ends = list(zip(sources, route.steps[first:], strict=False))
        return [self.traits.step(*pair) for pair in ends + [(sources[0], route.goal)] * (len(ends) > 1)]

    def _steps(self) -> list[Found]:
        steps = [(trait, route.goal) for route in self.routes for trait in self._open_steps(route)]
        goals = {trait.names: goal for trait, goal in reversed(steps)}
        return [self._with_goals(one, goals[one.trait.names]) for one in self._judged(trait for trait, _ in steps)]

    def _with_goals(self, one: Found, goal: str) -> Found:
        onward = self.traits.step(reached := one.trait.names[-1], goal)
        goals = (one.gap.tested.count - one.gap.tested.expected) * len(onward.hits) / len(self.traits.having(reached))
        return one._replace(goal=goal, goals=goals)

    def _implied(self, route: Route) -> set[str]:
        """Where a step of a funnel chooses a group: the rest of converting, and what mostly follows the goal."""
        if route.own.isdisjoint(self._named):
            return set()
        scene = self._study.scene
        return route.own | set(compress(scene.items, ~ground_of(scene, route, set(), set()).eligible))

    def _others(self) -> list[Found]:
        steps = {item for route in self.routes for step in route.steps for item in (step, *route.twins.get(step, ()))}
        taken = steps.union(self._named, *map(self._implied, self.routes))
        found = self._judged(trait for trait in self.traits.items() if trait.names[0] not in taken)
        if not self._named and self._study.scene.is_ordered:  # a pattern dictates what follows what
            found += self._judged(self.traits.paths()) + self._judged(self.traits.exits())
        if not any(cohort.by_segment for cohort in self._cohorts):
            segments, crowded = self._window.columns(self._window.span).segments, self._window.crowded_segments()
            usable = (name for name in sorted(segments) if name not in crowded)
            found += self._judged(one for name in usable for one in segment_traits(name, segments[name], self._members))
        return found


def _rank(one: Found) -> tuple[bool, float]:
    return one.trait.kind != "step", -abs(one.goals)
