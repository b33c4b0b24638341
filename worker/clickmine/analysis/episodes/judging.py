"""Which episodes are listed, so that each cause is told once, and what they mean for the goals."""

from bisect import insort
from collections import Counter
from functools import reduce
from operator import or_

from clickmine.analysis.episodes import fairness
from clickmine.analysis.episodes.candidates import ITEM, WATCHED, Candidate, Scanner
from clickmine.analysis.episodes.mix import Shifts
from clickmine.analysis.episodes.probe import COME_OR_GONE, Episode, Probe, Sides
from clickmine.analysis.episodes.trial import episode_of
from clickmine.analysis.funnel_steps import Route
from clickmine.analysis.scene import Scene
from clickmine.mining.behaviour.groups import Group

MOST_EPISODES, MOST_PLAIN = 8, 4  # in all, and of those that bear on no goal
_MOST_EXAMINED = 12  # of each order
_LEAST_CONVERTING, _USUALLY_BEFORE_GOAL, _COULD_BE_A_STEP = 5, 0.7, 0.05


class Episodes:
    def __init__(self, scene: Scene, shifts: Shifts, routes: list[Route], remembered: list[Episode]) -> None:
        self._scene, self._shifts, self._scanner = scene, shifts, Scanner(scene, shifts, routes)
        self._goals = {item: route.goal for route in routes[::-1] for item in route.steps}
        self._goals |= {route.goal: route.goal for route in routes}
        self.listed = list(remembered)
        self.echoes: list[Episode] = []  # of watched patterns, which a listed one explains
        waiting, examined, self._plain = self._scanner.of_all(self._told), Counter[int](), 0
        self.unsteady = {one.probe.item for one in waiting if one.came_or_went and one.family.order == ITEM}
        self.unsteady |= {one.probe.item for one in remembered if self._came_or_went(one)}
        waiting.sort(key=Candidate.rank)
        while waiting and len(self.listed) < MOST_EPISODES + len(remembered):
            candidate = waiting.pop(0)
            if examined[candidate.family.order] < _MOST_EXAMINED and self._has_room_for(candidate):
                examined[candidate.family.order] += 1
                for following in self._examine(candidate):
                    insort(waiting, following, key=Candidate.rank)

    def _told(self, probe: Probe) -> Group:
        """The sessions in listed episodes of its target. Beside them, the usual would look like news."""
        own = (one for one in self.listed if one.probe.target == probe.target)
        return reduce(or_, (one.run(self._scene) & self._scene.within(one.probe.segment) for one in own), 0)

    def _has_room_for(self, candidate: Candidate) -> bool:
        """There always is for an item that could be a step whose tracking broke."""
        if candidate.family.order != ITEM or self._plain < MOST_PLAIN:
            return True
        hits, goals = candidate.probe.hits(self._scene), map(self._scene.having, set(self._goals.values()))
        return any((hits & converting).bit_count() > _COULD_BE_A_STEP * converting.bit_count() for converting in goals)

    def _examine(self, candidate: Candidate) -> list[Candidate]:
        """Returns the next runs of its rate, which it may have hidden."""
        scene, probe, family = self._scene, candidate.probe, candidate.family
        if not (episode := self._episode(candidate)):
            was_sought_apart = candidate.shifted and not probe.segment
            return self._scanner.without((), probe, family, candidate.left_out) if was_sought_apart else []
        others = [one for one in self.listed if one.probe.target != probe.target]
        if family.order < WATCHED and (probe.source or probe.item not in self._goals.values()):
            # A later step says much about this one at any time, and yet is no cause of it.
            others = [one for one in others if fairness.is_all_within(scene, one, episode)]
        known = any(self._explains(one, episode) for one in others)
        if known and family.order == WATCHED:
            self.echoes.append(episode)
        if not known and not (family.order == ITEM and self._is_part_of_a_shift(episode)):
            self.listed.append(self._with_goals(self._for_whom(episode, candidate)))
            self._plain += family.order == ITEM and self.listed[-1].is_plain
        if known or candidate.is_gradual or not self._has_room_for(candidate):
            return []
        again = self._scanner.of_one(probe, family, candidate.left_out | episode.run(scene))
        return again + self._scanner.of_a_steps_segments(probe, self._told(probe))

    def _explains(self, known: Episode, episode: Episode) -> bool:
        scene = self._scene
        if known.mix and episode.mix and known.mix.segment == episode.mix.segment:
            return True
        return fairness.explains(scene, known, episode) or fairness.is_echo(scene, known, episode)

    def _is_part_of_a_shift(self, episode: Episode) -> bool:
        """When the mix of traffic changes, many items move at once. The first stands for all."""
        runs = (one.run(self._scene) for one in self.listed if one.is_plain)
        run = episode.run(self._scene)
        return not self._came_or_went(episode) and any(
            3 * (run & one).bit_count() > 2 * (run | one).bit_count() for one in runs
        )

    def _came_or_went(self, episode: Episode) -> bool:
        return episode.is_beyond(COME_OR_GONE) and episode.probe.item not in self._goals and not episode.goal

    def _for_whom(self, episode: Episode, candidate: Candidate) -> Episode:
        """An item is scanned by segment only once it has stood out for everyone."""
        if candidate.family.order < WATCHED or candidate.left_out:
            return episode
        best = min(self._scanner.by_segment(candidate.probe, candidate.family), key=Candidate.rank, default=candidate)
        own = self._episode(best) if best.surprise > candidate.surprise else None
        return own if own and fairness.is_all_within(self._scene, own, episode) else episode

    def _episode(self, candidate: Candidate) -> Episode | None:
        episode = episode_of(self._scene, candidate, self._told(candidate.probe), candidate.probe.item in self._goals)
        return episode._replace(mix=self._shifts.behind(episode)) if episode and not candidate.shifted else episode

    def _while_missing(self, episode: Episode) -> Episode:
        """The news of a step that came back is the time without it."""
        if episode.rate < episode.usual or episode.end < self._scene.span.end:
            return episode
        first, since_ts = self._scene.span.first, self._scene.time_at(0)
        return Episode(episode.probe, first, episode.first, since_ts, episode.usual, episode.rate, episode.p_value)

    def _with_goals(self, episode: Episode) -> Episode:
        scene, probe = self._scene, episode.probe
        if not self._goals or probe.item is None or (episode.mix and not episode.mix.displaces):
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
