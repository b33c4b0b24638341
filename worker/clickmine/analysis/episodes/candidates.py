"""Which rates are scanned, and the runs that stand out in them."""

from collections.abc import Callable
from functools import reduce
from itertools import pairwise
from operator import or_
from typing import NamedTuple

from clickmine.analysis.episodes.fairness import by_mix
from clickmine.analysis.episodes.mix import Shifts
from clickmine.analysis.episodes.probe import COME_OR_GONE, Probe, Shifted, Sides, are_apart
from clickmine.analysis.episodes.scan import runs_tried, scan
from clickmine.analysis.funnel_steps import Route
from clickmine.analysis.scene import Scene
from clickmine.analysis.surprise import contrast, least_surprise, slope
from clickmine.mining.behaviour.groups import Group, group_between, words_of
from clickmine.model.pattern import present
from clickmine.native.jit import Array

STEP, KEY_ITEM, WATCHED, ITEM = range(4)  # the order in which they may explain each other
_FUNNEL_FACTOR, _ITEM_FACTOR, _SPIKE = 1.2, 1.5, 6
# Shares of the window's sessions: that a run spans, and that had its item beyond the usual or short of it.
_BRIEF, _LASTING, _LONG = 0.03, 0.06, 0.1
_SLIGHT, _MARKED, _LARGE = 0.002, 0.005, 0.01
_MOST_SEGMENTS, _MOST_ADJUSTED = 2, 8
ProbeOf = Callable[[int], Probe]  # by a scan's row


class Family(NamedTuple):
    order: int
    probes: int  # that share one rate of false alarms

    @property
    def factor(self) -> float:
        return _ITEM_FACTOR if self.order == ITEM else _FUNNEL_FACTOR

    def matters(self, extent: float, is_ongoing: bool, rate: float, usual: float) -> bool:
        """The mix of traffic shifts all the time, so an item that is no part of a funnel needs more."""
        if self.order != ITEM or not are_apart(rate, usual, self.factor):
            return are_apart(rate, usual, self.factor)
        excess = extent * abs(rate - usual)
        if are_apart(rate, usual, COME_OR_GONE) and (is_ongoing or extent >= _LASTING or excess >= _MARKED):
            return True
        if extent >= _LONG or rate >= _SPIKE * usual:
            return excess >= _SLIGHT
        return extent >= _BRIEF and excess >= _LARGE


class Candidate(NamedTuple):
    surprise: float  # its size
    probe: Probe
    family: Family
    first: int  # places in the window
    end: int
    came_or_went: bool
    left_out: Group = 0  # the probe's earlier runs
    shifted: Shifted = ()  # what it must allow for
    is_gradual: bool = False  # then the window's last quarter is compared with its first

    def rank(self) -> tuple[int, float]:
        return self.family.order, -self.surprise


def middle_half(size: int) -> Group:
    return group_between(size // 4, size - size // 4)


def last_quarter(size: int) -> Group:
    return group_between(size - size // 4, size)


class Scanner:
    def __init__(self, scene: Scene, shifts: Shifts, routes: list[Route]) -> None:
        self._scene, self._shifts, self._everyone = scene, shifts, words_of(scene.everyone, scene.size)
        self._goals = {route.goal for route in routes}
        self._ends = [item for route in routes for item in (route.steps[0], route.goal)]
        self._funnel = {Probe(present(to), source): STEP for route in routes for source, to in pairwise(route.steps)}
        self._funnel |= {Probe(present(item)): KEY_ITEM for item in self._ends}

    def _scan(self, bases: Array, within: Array, hits: Array, probe_of: ProbeOf, family: Family) -> list[Candidate]:
        """The strongest first."""
        size, found = self._scene.size, []
        runs = scan(bases, within, hits, size, least := least_surprise(family.probes * runs_tried(size, ongoing=True)))
        for at, (first, end, surprise, rate, usual) in enumerate(runs.tolist()):
            if surprise >= least and family.matters((end - first) / size, end == size, rate, usual):
                found.append(
                    Candidate(surprise, probe_of(at), family, first, end, are_apart(rate, usual, COME_OR_GONE))
                )
        return sorted(found, key=Candidate.rank)

    def _words(self, probe: Probe, left_out: Group = 0) -> tuple[Array, Array]:
        scene = self._scene
        return words_of(probe.base(scene) & ~left_out, scene.size), words_of(probe.hits(scene), scene.size)[None]

    def _allowing_for(self, shifted: Shifted, left_out: Group, found: Candidate) -> Candidate:
        found = found._replace(shifted=shifted, left_out=left_out)
        if not shifted or found.is_gradual:
            return found
        hits, base = found.probe.hits(self._scene), found.probe.base(self._scene) & ~left_out
        return found._replace(
            surprise=abs(contrast(*by_mix(hits, base, group_between(found.first, found.end), shifted)))
        )

    def _gradual(self, probe: Probe, family: Family, left_out: Group) -> list[Candidate]:
        """If a straight line fits the rate better than any run does."""
        scene, size = self._scene, self._scene.size
        hits, base = probe.hits(scene), probe.base(scene) & ~left_out
        ends = Sides.of(hits, base & ~middle_half(size), last_quarter(size))
        least = least_surprise(family.probes * runs_tried(size, ongoing=True))
        if not ends.is_beyond(family.factor) or abs(contrast(*ends)) < least:
            return []
        counts, trials = scene.by_time(base & hits), scene.by_time(base)
        (run,) = scan(self._everyone[None], *self._words(probe, left_out), size, least)["surprise"]
        if (line := abs(slope(counts, trials))) <= run:
            return []
        onset = max(range(len(trials) * 3 // 4), key=lambda stretch: abs(slope(counts, trials, stretch)))
        first = max(size // 4, size * onset // len(trials))
        return [Candidate(line, probe, family, first, size, came_or_went=False, is_gradual=True)]

    def without(self, shifted: Shifted, probe: Probe, family: Family, left_out: Group) -> list[Candidate]:
        apart = reduce(or_, shifted, left_out)
        found = self._gradual(probe, family, apart) if family.order < WATCHED else []
        found = found or self._scan(self._everyone[None], *self._words(probe, apart), lambda _: probe, family)
        return [self._allowing_for(shifted, left_out, one) for one in found]

    def of_one(self, probe: Probe, family: Family, left_out: Group) -> list[Candidate]:
        """A shift in the traffic could hide a step's own episode, or join it. So those are sought first."""
        shifted = self._shifts.bending(probe) if family.order < WATCHED and not probe.segment else ()
        own = self.without(shifted, probe, family, left_out) if shifted else []
        return own or self.without((), probe, family, left_out)

    def by_segment(self, probe: Probe, family: Family, left_out: Group = 0) -> list[Candidate]:
        listed, bitmaps, _ = self._scene.segments
        if not listed:
            return []
        found = self._scan(
            bitmaps, *self._words(probe, left_out), lambda at: probe._replace(segment=listed[at]), family
        )
        fair = (self._allowing_for(self._shifts.bending(one.probe), left_out, one) for one in found[:_MOST_ADJUSTED])
        return sorted(fair, key=Candidate.rank)[:_MOST_SEGMENTS]

    def of_a_steps_segments(self, probe: Probe, left_out: Group) -> list[Candidate]:
        """None unless it is part of a funnel."""
        if (probe := probe._replace(segment=None)) not in self._funnel:
            return []
        tests = len(self._funnel) * len(self._scene.segments.listed)
        return self.by_segment(probe, Family(self._funnel[probe], tests), left_out)

    def _of_each(self, bitmaps: Array, probe_of: ProbeOf, order: int) -> list[Candidate]:
        return self._scan(self._everyone[None], self._everyone, bitmaps, probe_of, Family(order, len(bitmaps)))

    def of_all(self, told: Callable[[Probe], Group]) -> list[Candidate]:
        scene, watched, found = self._scene, self._scene.counts.watch.patterns, []
        for probe, order in self._funnel.items():
            family, left_out = Family(order, 1 if probe.item in self._goals else len(self._funnel)), told(probe)
            found += self.of_one(probe, family, left_out) + self.of_a_steps_segments(probe, left_out)
        if watched:
            found += self._of_each(scene.marks.watched, lambda at: Probe(watched[at].steps), WATCHED)
        items = self._of_each(scene.bitmaps, lambda at: Probe(present(scene.items[at])), ITEM)
        return found + [one for one in items if one.probe.item not in self._ends]
