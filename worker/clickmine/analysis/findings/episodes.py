"""Runs of sessions in which an item, a goal, a watched pattern or a step's conversion was unlike the rest."""

from collections import Counter
from collections.abc import Callable, Iterator
from heapq import heapify, heappop, heappush
from typing import NamedTuple

import numpy as np

from clickmine.analysis.findings import fairness
from clickmine.analysis.findings.lead import present
from clickmine.analysis.findings.probe import COME_OR_GONE, Episode, Probe, Sides
from clickmine.analysis.findings.scan import runs_tried, scan
from clickmine.analysis.funnel_steps import Route
from clickmine.analysis.scene import Scene
from clickmine.analysis.surprise import contrast, least_surprise, p_value
from clickmine.mining.behaviour.groups import Group, group_between, words_of
from clickmine.native.jit import Array

MOST_EPISODES = 8
_FUNNEL_FACTOR, _ITEM_FACTOR, _BROKEN = 1.2, 1.5, 4
_MOST_EXAMINED = 12  # of each order
_MOST_OF_A_PROBE, _MOST_SEGMENTS = 3, 2
_LEAST_EXCESS = 0.002  # of the window's sessions, for an item that is no step
_LEAST_CONVERTING, _USUALLY_BEFORE_GOAL = 5, 0.7
_STEP, _KEY_ITEM, _WATCHED, _ITEM = range(4)  # the order in which they may explain each other


class _Family(NamedTuple):
    order: int
    probes: int  # that share one rate of false alarms

    @property
    def factor(self) -> float:
        return _ITEM_FACTOR if self.order == _ITEM else _FUNNEL_FACTOR


class _Candidate(NamedTuple):
    rank: tuple[int, float, int]
    probe: Probe
    family: _Family
    first: int  # places in the window
    end: int
    left_out: tuple[Group, ...]  # the probe's earlier runs


class Episodes:
    def __init__(self, scene: Scene, routes: list[Route], remembered: list[Episode]) -> None:
        self._scene, self._scanned = scene, 0
        self._goals = {item: route.goal for route in routes[::-1] for item in route.steps}
        self._goals |= {route.goal: route.goal for route in routes}
        self._steps = list(
            dict.fromkeys(pair for one in routes for pair in zip(one.steps, one.steps[1:], strict=False))
        )
        self._ends = list(dict.fromkeys(item for route in routes for item in (route.steps[0], route.goal)))
        self.listed = list(remembered)
        self.echoes: list[Episode] = []  # of watched patterns, which a listed one explains
        self.unsteady = {one.probe.item for one in remembered if self._came_or_went(one) and one.probe.item}
        self._waiting = list(self._candidates())
        heapify(self._waiting)
        examined = Counter[int]()
        while self._waiting and len(self.listed) < MOST_EPISODES + len(remembered):
            examined[(candidate := heappop(self._waiting)).family.order] += 1
            if examined[candidate.family.order] <= _MOST_EXAMINED:
                self._examine(candidate)

    def _words(self, group: Group) -> Array:
        return words_of(group, self._scene.size)

    def _standing_out(
        self, runs: Array, probe_of: Callable[[int], Probe], family: _Family, left_out: tuple[Group, ...] = ()
    ) -> Iterator[_Candidate]:
        least = least_surprise(family.probes * runs_tried(self._scene.size, ongoing=True))
        for at in np.flatnonzero(np.abs(runs["surprise"]) >= least).tolist():
            first, end, surprise, factor = runs[at].tolist()
            if factor >= family.factor:
                self._scanned += 1
                yield _Candidate(
                    (family.order, -abs(surprise), self._scanned), probe_of(at), family, first, end, left_out
                )

    def _scan_one(self, probe: Probe, family: _Family, left_out: tuple[Group, ...] = ()) -> Iterator[_Candidate]:
        base, hits = self._words(_without(probe.base(self._scene), left_out)), self._words(probe.hits(self._scene))
        return self._standing_out(
            scan(base[None], base, hits[None], self._scene.size), lambda _: probe, family, left_out
        )

    def _scan_segments(self, probe: Probe, family: _Family) -> Iterator[_Candidate]:
        scene, (listed, bitmaps, _) = self._scene, self._scene.segments
        runs = scan(bitmaps, self._words(probe.base(scene)), self._words(probe.hits(scene))[None], scene.size)
        found = self._standing_out(runs, lambda at: probe._replace(segment=listed[at]), family)
        return iter(sorted(found)[:_MOST_SEGMENTS])

    def _candidates(self) -> Iterator[_Candidate]:
        scene, everyone = self._scene, self._words(self._scene.everyone)
        funnel = {Probe(present(target), source): _STEP for source, target in self._steps}
        funnel |= {Probe(present(item)): _KEY_ITEM for item in self._ends}
        for probe, order in funnel.items():
            yield from self._scan_one(
                probe, _Family(order, len(funnel) if probe.item not in self._goals.values() else 1)
            )
            if scene.segments.listed:
                yield from self._scan_segments(probe, _Family(order, len(funnel) * len(scene.segments.listed)))
        if watched := scene.counts.watch.patterns:
            runs = scan(everyone[None], everyone, scene.marks.watched, scene.size)
            yield from self._standing_out(runs, lambda at: Probe(watched[at].steps), _Family(_WATCHED, len(watched)))
        runs = scan(everyone[None], everyone, scene.bitmaps, scene.size)
        items = self._standing_out(runs, lambda at: Probe(present(scene.items[at])), _Family(_ITEM, len(scene.items)))
        yield from (one for one in items if one.probe.item not in self._ends)

    def _examine(self, candidate: _Candidate) -> None:
        scene, probe, family = self._scene, candidate.probe, candidate.family
        if not (episode := self._episode(candidate)):
            return
        known = next((known for known in self.listed if fairness.explains(scene, known, episode)), None)
        if not known:
            self.listed.append(self._with_goals(self._for_whom(episode, candidate)))
        elif family.order == _WATCHED and known.probe.target != probe.target:
            self.echoes.append(episode)
        if probe.item and self._came_or_went(episode) and self._came_or_went(known or episode):
            self.unsteady.add(probe.item)
        if len(candidate.left_out) + 1 < _MOST_OF_A_PROBE and (not known or known.probe == probe):
            for later in self._scan_one(probe, family, (*candidate.left_out, episode.run(scene))):
                heappush(self._waiting, later)

    def _came_or_went(self, episode: Episode) -> bool:
        return episode.is_beyond(COME_OR_GONE) and episode.probe.item not in self._goals and not episode.goal

    def _for_whom(self, episode: Episode, candidate: _Candidate) -> Episode:
        """An item is scanned by segment only once it has stood out for everyone."""
        if candidate.family.order < _WATCHED or candidate.left_out or not self._scene.segments.listed:
            return episode
        best = min(self._scan_segments(candidate.probe, candidate.family), default=candidate)
        own = self._episode(best) if best.rank < candidate.rank else None
        return own if own and fairness.explains(self._scene, own, episode) else episode

    def _side(self, candidate: _Candidate, hits: Group, base: Group) -> tuple[int, int]:
        """A single change parts the window in two. The newer part is the news, unless the older is short or broken."""
        size, first, end = self._scene.size, candidate.first, candidate.end
        change = first or end
        if first > 0 and end < size:
            own = Sides.of(hits, base, group_between(first, end))
            if 3 * (end - first) < 2 * size or own.is_beyond(_BROKEN):
                return first, end
            return (0, first) if first > size - end else (end, size)  # most of a window is what is usual
        newer = Sides.of(hits, base, group_between(change, size))
        if candidate.probe.item in self._goals and newer.is_beyond(_BROKEN):
            return (change, size) if newer.rate < newer.usual else (0, change)
        return (0, change) if 3 * change < size and not newer.is_beyond(COME_OR_GONE) else (change, size)

    def _episode(self, candidate: _Candidate) -> Episode | None:
        scene, probe, family = self._scene, candidate.probe, candidate.family
        hits, base = probe.hits(scene), _without(probe.base(scene), candidate.left_out)
        first, end = self._side(candidate, hits, base)
        run, tests = group_between(first, end), family.probes * runs_tried(scene.size, end == scene.size)
        if any(run & earlier for earlier in candidate.left_out):
            return None  # two levels of one change
        sides = fair = Sides.of(hits, base, run)
        if probe.item and probe.source is None:
            fair = min(
                sides,
                fairness.by_length(scene, probe.item, base, run, sides),
                key=lambda one: one.excess * sides.excess,
            )
        if contrast(*fair) * np.sign(sides.excess) < least_surprise(tests) or not fair.is_beyond(family.factor):
            return None
        surprise = abs(contrast(*sides)) / fairness.restlessness(scene, hits, base & ~run, run)
        if (surprise := min(surprise, abs(contrast(*fair)))) < least_surprise(tests):
            return None
        if family.order == _ITEM and _is_slight(sides, scene.size):
            return None
        if probe.segment and fairness.is_for_others_too(scene, probe, run, sides):
            return None
        numbers = scene.span.first + first, scene.span.first + end
        return Episode(probe, *numbers, scene.time_at(first), sides.rate, sides.usual, p_value(surprise, tests))

    def _while_missing(self, episode: Episode) -> Episode:
        """The news of a step that came back is the time without it."""
        if episode.rate < episode.usual or episode.end < self._scene.span.end:
            return episode
        first, since_ts = self._scene.span.first, self._scene.time_at(0)
        return Episode(episode.probe, first, episode.first, since_ts, episode.usual, episode.rate, episode.p_value)

    def _with_goals(self, episode: Episode) -> Episode:
        scene, probe = self._scene, episode.probe
        if not self._goals or probe.item is None:
            return episode
        goal = self._goals.get(probe.item) or scene.counts.settings.all_goals[0]
        hits, converting, run = probe.hits(scene), scene.having(goal), episode.run(scene)
        among = Sides.of(hits, converting & scene.within(probe.segment), run)
        low, high = sorted([among.rate, among.usual])
        enough = min(among.trials, among.other_trials) >= _LEAST_CONVERTING
        if enough and high >= max(2 * low, _USUALLY_BEFORE_GOAL) and episode.is_beyond(2):
            return self._while_missing(episode)._replace(bypassed=goal)
        if probe.item not in self._goals:
            return episode
        return episode._replace(goal=goal, worth=Sides.of(converting, hits, run).usual if probe.item != goal else 1)


def _is_slight(sides: Sides, sessions: int) -> bool:
    return not sides.is_beyond(COME_OR_GONE) and abs(sides.excess) < _LEAST_EXCESS * sessions


def _without(group: Group, others: tuple[Group, ...]) -> Group:
    for other in others:
        group &= ~other
    return group
