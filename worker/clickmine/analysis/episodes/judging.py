"""Which of the runs that stand out are episodes."""

from bisect import insort
from collections import Counter
from functools import reduce
from operator import or_

from clickmine.analysis.episodes import fairness
from clickmine.analysis.episodes.candidates import ITEM, WATCHED, Candidate, Scanner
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
    def __init__(self, scene: Scene, routes: list[Route], remembered: list[Episode]) -> None:
        self._scene, self._scanner = scene, Scanner(scene)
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
            return []
        others = (one for one in self.listed if one.probe.target != probe.target)
        known = any(fairness.explains(scene, one, episode) or fairness.is_echo(scene, one, episode) for one in others)
        if known and family.order == WATCHED:
            self.echoes.append(episode)
        if not known and not (family.order == ITEM and self._is_part_of_a_shift(episode)):
            self.listed.append(self._with_goals(self._for_whom(episode, candidate)))
            self._plain += family.order == ITEM and self.listed[-1].is_plain
        if known or not self._has_room_for(candidate):
            return []
        return self._scanner.of_one(probe, family, candidate.left_out | episode.run(scene))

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

    def _episode(self, candidate: Candidate) -> Episode | None:
        scene, probe, family = self._scene, candidate.probe, candidate.family
        hits, base = probe.hits(scene), probe.base(scene) & ~(candidate.left_out | self._told(probe))
        first, end = self._side(candidate, hits, base)
        run, tests = group_between(first, end), family.probes * runs_tried(scene.size, end == scene.size)
        sides, least = Sides.of(hits, base, run), least_surprise(tests)
        if (run & candidate.left_out).bit_count() > candidate.left_out.bit_count() // 2:
            return None  # two levels of one change
        matters = family.matters((end - first) / scene.size, end == scene.size, sides.rate, sides.usual)
        # The likelihood ratio overstates a few sessions that all had it.
        if not matters or (surprise := abs(contrast(sides.count - (sides.excess > 1) / 2, *sides[1:]))) < least:
            return None
        if fairness.is_the_start(scene, first or end):
            return None
        if (surprise := surprise / fairness.restlessness(scene, hits, base & ~run, run, family.order == ITEM)) < least:
            return None
        fair = fairness.by_length(scene, probe.item, base, run, sides) if probe.item and not probe.source else sides
        surprise = min(surprise, contrast(*fair) * (1 if sides.excess > 0 else -1))
        if surprise < least or not fair.is_beyond(family.factor):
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
