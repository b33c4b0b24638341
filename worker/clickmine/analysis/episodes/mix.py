"""A segment's share of the traffic may shift, as in a campaign. That moves every rate in which the segment differs."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from clickmine.analysis.episodes import fairness
from clickmine.analysis.episodes.probe import Episode, Mix, Probe, Sides
from clickmine.analysis.episodes.scan import runs_tried, scan
from clickmine.analysis.scene import Scene, Segment
from clickmine.analysis.surprise import STILL_THERE, excess_within_strata, least_surprise
from clickmine.mining.behaviour.groups import Group, overlaps, words_of

_LEAST_SHIFT = 0.08  # of all sessions
_LEAST_EFFECT = 0.04  # of a rate


class _Shift(NamedTuple):
    segment: Segment
    sessions: Group  # all of the segment's
    size: float


class Shifts:
    def __init__(self, scene: Scene) -> None:
        self._scene = scene

    @cached_property
    def _all(self) -> list[_Shift]:
        """One for each field, since the other values give way to it. Of two that mirror each other, the rarer."""
        scene, (listed, bitmaps, _) = self._scene, self._scene.segments
        if not listed:
            return []
        everyone, least = words_of(scene.everyone, scene.size), least_surprise(runs_tried(scene.size, ongoing=False))
        runs, shifts = scan(everyone[None], everyone, bitmaps, scene.size, least), dict[str, _Shift]()
        sizes = np.abs(runs["rate"] - runs["usual"]) * (runs["surprise"] >= least)
        for at in np.lexsort([overlaps(bitmaps, scene.everyone), -runs["surprise"].round(3)]).tolist():
            if sizes[at] >= _LEAST_SHIFT and listed[at].name not in shifts:
                shifts[listed[at].name] = _Shift(listed[at], scene.within(listed[at]), sizes[at])
        return list(shifts.values())

    def _bends(self, shift: _Shift, hits: Group, base: Group) -> bool:
        """Whether its segment's rate differs from that of the others at the same time."""
        inside, outside = base & shift.sessions, base & ~shift.sessions
        counts = np.array([self._scene.by_time(group) for group in (inside & hits, inside, outside & hits, outside)])
        excess, variance = excess_within_strata(counts)
        return excess**2 > STILL_THERE**2 * variance and shift.size * abs(excess) >= _LEAST_EFFECT * variance

    def bending(self, probe: Probe) -> Group:
        """The sessions without which a probe's rate shows what visitors did, and not who came."""
        sessions = 0
        for shift in self._all:
            if self._bends(shift, probe.hits(self._scene), probe._replace(segment=None).base(self._scene)):
                sessions |= shift.sessions
        return sessions

    def behind(self, episode: Episode) -> Mix | None:
        """The shift that explains it."""
        scene, run = self._scene, episode.run(self._scene)
        for shift in (one for one in self._all if fairness.is_only_mix(scene, one.sessions, episode)):
            shares = Sides.of(shift.sessions, episode.probe.base(scene), run)
            if abs(shares.rate - shares.usual) >= _LEAST_SHIFT / 2:
                return Mix(shift.segment, shares.rate, shares.usual, self._came_on_top(shift, episode))
        return None

    def _came_on_top(self, shift: _Shift, episode: Episode) -> bool:
        """Whether the other sessions kept their pace, as under a campaign. A new release displaces them instead."""
        scene, times, run = self._scene, self._scene.times, episode.run(self._scene)
        if times is None:
            return False
        inside = float(times[episode.end - 1 - scene.span.first] - times[episode.first - scene.span.first]) + 1
        outside = max(float(times[-1] - times[0]) - inside, 1)
        others = Sides.of(~shift.sessions, scene.everyone, run)
        paces = ((others.count, others.other_count), (others.trials, others.other_trials))
        of_others, of_all = (abs(np.log((own + 1) / inside / ((usual + 1) / outside))) for own, usual in paces)
        return bool(of_others < of_all)
