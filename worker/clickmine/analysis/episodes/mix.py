"""A shift in who comes, as in a campaign or a wave of bots, moves every rate in which those sessions differ."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from clickmine.analysis.episodes import fairness
from clickmine.analysis.episodes.probe import Episode, Mix, Probe, Shifted, Sides, are_apart
from clickmine.analysis.episodes.scan import runs_tried, scan
from clickmine.analysis.scene import Scene, Segment
from clickmine.analysis.surprise import STILL_THERE, excess_within_strata, least_surprise, stratified
from clickmine.mining.behaviour.groups import Group, group_between, group_of, overlaps, words_of
from clickmine.model.durations import microseconds_of
from clickmine.native.jit import Array

_LEAST_SHIFT = 0.08  # of all sessions
_LEAST_EFFECT = 0.04  # of a rate
_MOST_SHIFTS = 3
_STILL_STAYING = 0.6
_TAKING_OVER = 20  # a factor between two odds
_DAY = microseconds_of("1d")


class _Shift(NamedTuple):
    segment: Segment | None  # None for the sessions of one click
    sessions: Group  # all such
    size: float  # how much larger their share is in its run
    first: int  # places in the window
    end: int

    @property
    def run(self) -> Group:
        return group_between(self.first, self.end)

    @property
    def strata(self) -> Shifted:
        """A wave's single clicks are compared with no others, since bots choose other pages than people do."""
        return (self.sessions,) if self.segment else (self.sessions, self.sessions & self.run)


def _came_on_top(scene: Scene, sessions: Group, first: int, end: int) -> bool:
    """Whether the other sessions kept their pace. A new release, or a broken page, displaces them instead."""
    if (times := scene.times) is None:
        return False
    inside = int(times[end - 1] - times[first]) + 1
    run, usual, outside = group_between(first, end), scene.everyone, max(int(times[-1] - times[0]) - inside, 1)
    # Traffic has a daily rhythm, so the same hours of another day are the better comparison.
    days = -(-inside // _DAY) * _DAY
    for start in (one for one in (times[first] + days, times[first] - days) if times[0] <= one <= times[-1] - inside):
        usual, outside = group_between(*np.searchsorted(times, [start, start + inside]).tolist()), inside
    others = Sides.of(~sessions, run | usual, run)
    counts = (others.count, others.other_count), (others.trials, others.other_trials)
    of_others, of_all = (abs(math.log((own + 1) / inside / ((other + 1) / outside))) for own, other in counts)
    return 2 * of_others < of_all


def _has_taken_over(shares: Sides) -> bool:
    """From next to nothing, or to next to all."""
    return are_apart(shares.rate * (1 - shares.usual), shares.usual * (1 - shares.rate), _TAKING_OVER)


class Shifts:
    def __init__(self, scene: Scene) -> None:
        self._scene = scene

    def _scanned(self, segments: list[Segment | None], bitmaps: Array, among: Group) -> list[_Shift]:
        """The clearest first. Of two that mirror each other, the rarer."""
        size, least = self._scene.size, least_surprise(runs_tried(self._scene.size, ongoing=False))
        runs = scan((within := words_of(among, size))[None], within, bitmaps, size, least)
        shifts = []
        for at in np.lexsort([overlaps(bitmaps, among), -runs["surprise"].round(3)]).tolist():
            first, end, surprise, share, usual = runs[at].tolist()
            if surprise >= least and abs(share - usual) >= _LEAST_SHIFT:
                shifts.append(_Shift(segments[at], group_of(bitmaps[at]), share - usual, first, end))
        return shifts

    @cached_property
    def _all(self) -> list[_Shift]:
        """At most one for each field, since its other values give way to that."""
        scene, (listed, bitmaps, _) = self._scene, self._scene.segments
        waves = self._scanned([None], scene.marks.lengths[:1], scene.everyone) if scene.times is not None else []
        waves = [one for one in waves if _came_on_top(scene, one.sessions, one.first, one.end)]
        among, by_field = scene.everyone & ~(waves[0].sessions if waves else 0), dict[str, _Shift]()
        for shift in self._scanned([*listed], bitmaps, among) if listed else ():
            by_field.setdefault(shift.segment.name if shift.segment else "", shift)
        return [*waves, *by_field.values()][:_MOST_SHIFTS]

    def _bends(self, shift: _Shift, probe: Probe) -> bool:
        """Whether the rate of its sessions differs from that of the others at the same time."""
        scene = self._scene
        if probe.segment and not shift.segment:
            wave = shift.run if shift.size > 0 else ~shift.run
            staying = Sides.of(scene.within(probe.segment), scene.everyone & ~shift.sessions, wave)
            if staying.rate < _STILL_STAYING * staying.usual:
                return False  # it is the segment's own visitors who leave at once
        hits, base = probe.hits(scene), probe._replace(segment=None).base(scene)
        counts = stratified(scene.by_time, base & shift.sessions, base & ~shift.sessions, hits)
        excess, variance = excess_within_strata(counts)
        return excess**2 > STILL_THERE**2 * variance and abs(shift.size * excess) >= _LEAST_EFFECT * variance

    def bending(self, probe: Probe) -> Shifted:
        """What must be allowed for, if a probe's rate is to show what visitors did, and not who came."""
        return tuple(sessions for shift in self._all if self._bends(shift, probe) for sessions in shift.strata)

    def behind(self, episode: Episode) -> Mix | None:
        """The shift that explains it."""
        scene, run = self._scene, episode.run(self._scene)
        for shift in (one for one in self._all if fairness.is_only_mix(scene, one.strata, episode)):
            shares = Sides.of(shift.sessions, episode.probe.base(scene), run)
            if abs(shares.rate - shares.usual) >= _LEAST_SHIFT / 2 and self._bends(shift, episode.probe):
                places = episode.first - scene.span.first, episode.end - scene.span.first
                may_be_new = bool(shift.segment) and _has_taken_over(shares)
                displaces = may_be_new and not _came_on_top(scene, shift.sessions, *places)
                return Mix(shift.segment, shares.rate, shares.usual, displaces)
        return None
