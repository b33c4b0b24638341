"""Which rates are scanned, and the runs that stand out in them."""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

from clickmine.analysis.episodes.fairness import by_mix
from clickmine.analysis.episodes.mix import Shifts
from clickmine.analysis.episodes.probe import COME_OR_GONE, Probe, Sides, are_apart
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
_MOST_SEGMENTS = 2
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
    shifted: Group = 0  # the sessions of segments whose changing share it must allow for
    is_gradual: bool = False  # then its run is the window's last quarter, beside the first

    def rank(self) -> tuple[int, float]:
        return self.family.order, -self.surprise


def middle_half(size: int) -> Group:
    return group_between(size // 4, size - size // 4)


class Scanner:
    def __init__(self, scene: Scene, shifts: Shifts) -> None:
        self._scene, self._shifts, self._everyone = scene, shifts, words_of(scene.everyone, scene.size)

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

    def _allowing_for(self, shifted: Group, found: Candidate) -> Candidate:
        if not shifted or found.is_gradual:
            return found._replace(shifted=shifted)
        hits, base = found.probe.hits(self._scene), found.probe.base(self._scene) & ~found.left_out
        sides = by_mix(hits, base, group_between(found.first, found.end), shifted)
        return found._replace(shifted=shifted, surprise=abs(contrast(*sides)))

    def _gradual(self, probe: Probe, family: Family, left_out: Group) -> list[Candidate]:
        """If a straight line fits the rate better than any run does."""
        scene, size = self._scene, self._scene.size
        hits, base, first = probe.hits(scene), probe.base(scene) & ~left_out, size - size // 4
        ends = Sides.of(hits, base & ~middle_half(size), group_between(first, size))
        least = least_surprise(family.probes * runs_tried(size, ongoing=True))
        if not ends.is_beyond(family.factor) or abs(contrast(*ends)) < least:
            return []
        line = abs(slope(scene.by_time(base & hits), scene.by_time(base)))
        (run,) = scan(self._everyone[None], *self._words(probe, left_out), size, least)["surprise"]
        return [Candidate(line, probe, family, first, size, came_or_went=False, is_gradual=True)] * bool(line > run)

    def without(self, shifted: Group, probe: Probe, family: Family, left_out: Group) -> list[Candidate]:
        found = self._gradual(probe, family, left_out | shifted) if family.order < WATCHED else []
        found = found or self._scan(
            self._everyone[None], *self._words(probe, left_out | shifted), lambda _: probe, family
        )
        return [self._allowing_for(shifted, one._replace(left_out=left_out)) for one in found]

    def of_one(self, probe: Probe, family: Family, left_out: Group) -> list[Candidate]:
        """A shift in the traffic could hide a step's own episode, or join it. So those are sought first."""
        shifted = self._shifts.bending(probe) if family.order < WATCHED and not probe.segment else 0
        own = self.without(shifted, probe, family, left_out) if shifted else []
        return own or self.without(0, probe, family, left_out)

    def by_segment(self, probe: Probe, family: Family) -> list[Candidate]:
        listed, bitmaps, _ = self._scene.segments
        if not listed:
            return []
        found = self._scan(bitmaps, *self._words(probe), lambda at: probe._replace(segment=listed[at]), family)
        return [self._allowing_for(self._shifts.bending(probe), one) for one in found[:_MOST_SEGMENTS]]

    def _of_each(self, bitmaps: Array, probe_of: ProbeOf, order: int) -> list[Candidate]:
        return self._scan(self._everyone[None], self._everyone, bitmaps, probe_of, Family(order, len(bitmaps)))

    def of_all(self, routes: list[Route], told: Callable[[Probe], Group]) -> list[Candidate]:
        scene, watched, found = self._scene, self._scene.counts.watch.patterns, []
        goals, ends = {route.goal for route in routes}, [item for one in routes for item in (one.steps[0], one.goal)]
        funnel = {Probe(present(target), source): STEP for one in routes for source, target in pairwise(one.steps)}
        funnel |= {Probe(present(item)): KEY_ITEM for item in ends}
        for probe, order in funnel.items():
            found += self.of_one(probe, Family(order, 1 if probe.item in goals else len(funnel)), told(probe))
            found += self.by_segment(probe, Family(order, len(funnel) * len(scene.segments.listed)))
        if watched:
            found += self._of_each(scene.marks.watched, lambda at: Probe(watched[at].steps), WATCHED)
        items = self._of_each(scene.bitmaps, lambda at: Probe(present(scene.items[at])), ITEM)
        return found + [one for one in items if one.probe.item not in ends]
