"""Which of the runs that stand out are episodes."""

from bisect import insort
from collections import Counter
from functools import reduce
from operator import or_

from clickmine.analysis.episodes import fairness
from clickmine.analysis.episodes.candidates import ITEM, WATCHED, Candidate, Scanner, middle_half
from clickmine.analysis.episodes.mix import Shifts
from clickmine.analysis.episodes.probe import COME_OR_GONE, Episode, Probe, Sides
from clickmine.analysis.episodes.scan import runs_tried
from clickmine.analysis.funnel_steps import Route
from clickmine.analysis.scene import Scene
from clickmine.analysis.surprise import contrast, least_surprise, p_value
from clickmine.mining.behaviour.groups import Group, group_between

MOST_EPISODES, MOST_PLAIN = 8, 4  # in all, and of those that bear on no goal
_MOST_EXAMINED = 12  # of each order
_BROKEN = 4  # a factor between two rates
_LEAST_PAST = 0.15  # of the window, for an item to be new after it
_LEAST_CONVERTING, _USUALLY_BEFORE_GOAL, _COULD_BE_A_STEP = 5, 0.7, 0.05


class Episodes:
    def __init__(self, scene: Scene, shifts: Shifts, routes: list[Route], remembered: list[Episode]) -> None:
        self._scene, self._shifts, self._scanner = scene, shifts, Scanner(scene, shifts)
        self._goals = {item: route.goal for route in routes[::-1] for item in route.steps}
        self._goals |= {route.goal: route.goal for route in routes}
        self.listed = list(remembered)
        self.echoes: list[Episode] = []  # of watched patterns, which a listed one explains
        waiting, examined, self._plain = self._scanner.of_all(routes, self._told), Counter[int](), 0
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
        """Returns the probe's next run, if it has one."""
        scene, probe, family = self._scene, candidate.probe, candidate.family
        if not (episode := self._episode(candidate)):
            is_all_left = candidate.shifted and not probe.segment
            return self._scanner.without(0, probe, family, candidate.left_out) if is_all_left else []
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
        return self._scanner.of_one(probe, family, candidate.left_out | episode.run(scene))

    def _explains(self, known: Episode, episode: Episode) -> bool:
        scene = self._scene
        if known.mix and episode.mix and known.mix.segment == episode.mix.segment:
            return True
        return fairness.is_explained_by(scene, known.probe.hits(scene), episode) or fairness.is_echo(
            scene, known, episode
        )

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

    def _side(self, candidate: Candidate, hits: Group, base: Group) -> tuple[int, int]:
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
        has_come_or_gone = newer.is_beyond(COME_OR_GONE) and (newer.rate < newer.usual or change >= _LEAST_PAST * size)
        return (0, change) if 3 * change < size and not has_come_or_gone else (change, size)

    def _surprise(self, candidate: Candidate, base: Group, first: int, end: int, least: float) -> float:
        """Of a run, by the strictest of the fair comparisons. Once it is under `least`, the rest are spared."""
        scene, probe, family, run = self._scene, candidate.probe, candidate.family, group_between(first, end)
        sides = fairness.by_mix(hits := probe.hits(scene), base, run, candidate.shifted)
        matters = family.matters((end - first) / scene.size, end == scene.size, sides.rate, sides.usual)
        # The likelihood ratio overstates a few sessions that all had it.
        if not matters or (surprise := abs(contrast(sides.count - (sides.excess > 1) / 2, *sides[1:]))) < least:
            return 0
        if fairness.is_the_start(scene, first or end):
            return 0
        outside = base & ~run & ~candidate.shifted or base & ~run
        if (surprise := surprise / fairness.restlessness(scene, hits, outside, run, family.order == ITEM)) < least:
            return 0
        if probe.segment and fairness.is_for_others_too(scene, probe, run, sides, candidate.shifted):
            return 0
        fair = fairness.by_length(scene, probe.item, base, run, sides) if probe.item and not probe.source else sides
        return min(surprise, contrast(*fair) * (1 if sides.excess > 0 else -1)) * fair.is_beyond(family.factor)

    def _episode(self, candidate: Candidate) -> Episode | None:
        scene, probe, shifted = self._scene, candidate.probe, candidate.shifted
        hits, base = probe.hits(scene), probe.base(scene) & ~(candidate.left_out | self._told(probe))
        if candidate.is_gradual:
            compared, first, end = base & ~middle_half(scene.size), candidate.first, candidate.end
        else:
            compared, (first, end) = base, self._side(candidate, hits, base)
        if (group_between(first, end) & candidate.left_out).bit_count() > candidate.left_out.bit_count() // 2:
            return None  # two levels of one change
        tests = candidate.family.probes * runs_tried(scene.size, end == scene.size)
        if (surprise := self._surprise(candidate, compared, first, end, least := least_surprise(tests))) < least:
            return None
        first = scene.size // 4 if candidate.is_gradual else first
        sides = fairness.by_mix(hits, base, group_between(first, end), shifted)
        numbers = scene.span.first + first, scene.span.first + end
        episode = Episode(probe, *numbers, scene.time_at(first), sides.rate, sides.usual, p_value(surprise, tests))
        return episode if shifted else episode._replace(mix=self._shifts.behind(episode))

    def _while_missing(self, episode: Episode) -> Episode:
        """The news of a step that came back is the time without it."""
        if episode.rate < episode.usual or episode.end < self._scene.span.end:
            return episode
        first, since_ts = self._scene.span.first, self._scene.time_at(0)
        return Episode(episode.probe, first, episode.first, since_ts, episode.usual, episode.rate, episode.p_value)

    def _with_goals(self, episode: Episode) -> Episode:
        scene, probe = self._scene, episode.probe
        if not self._goals or probe.item is None or (episode.mix and episode.mix.came_on_top):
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
