"""The analysis of one window, which several sections draw on. Each part is worked out when it is first wanted."""

from functools import cached_property, reduce
from operator import or_

from clickmine.analysis.episodes import history
from clickmine.analysis.episodes.judging import MOST_EPISODES, MOST_PLAIN, Episodes
from clickmine.analysis.episodes.mix import Shifts
from clickmine.analysis.episodes.probe import Episode
from clickmine.analysis.findings.background import background_of
from clickmine.analysis.findings.bundles import Bundles
from clickmine.analysis.findings.drivers import Drivers
from clickmine.analysis.findings.episodes import lead_of_episode, with_additions_joined, with_renames_joined
from clickmine.analysis.findings.exits import find_exits, leads_of_exits, with_exits
from clickmine.analysis.findings.ground import Ground, ground_of
from clickmine.analysis.findings.lead import Lead
from clickmine.analysis.findings.paths import detours, find_paths, lead_of_path
from clickmine.analysis.findings.segment_drivers import segment_drivers
from clickmine.analysis.findings.siblings import with_siblings_joined
from clickmine.analysis.funnel_steps import Route, route_to
from clickmine.analysis.scene import Scene
from clickmine.mining.counts import Counts

MOST_GOALS = 8
_MOST_DRIVERS, _MOST_PATHS, _MOST_BUNDLES, _MOST_EXITS = 8, 3, 3, 3


class Study:
    @staticmethod
    def of(counts: Counts) -> Study:
        if Study not in counts.shared:
            counts.shared[Study] = Study(counts)
        return counts.shared[Study]

    def __init__(self, counts: Counts) -> None:
        self._counts, self._settings = counts._replace(shared={}), counts.settings  # no cycle, to be freed at once

    @cached_property
    def scene(self) -> Scene:
        self._counts.behaviour.follow(self._counts.query.totals["count"], with_pairs=bool(self._settings.all_goals))
        return Scene(self._counts)

    @cached_property
    def routes(self) -> list[Route]:
        return [route_to(self.scene, goal) for goal in self._settings.all_goals[:MOST_GOALS]]

    @cached_property
    def _shifts(self) -> Shifts:
        return Shifts(self.scene)

    @cached_property
    def _remembered(self) -> list[Episode]:
        return history.remembered(self.scene, self._counts.history)

    @cached_property
    def _episodes(self) -> Episodes | None:
        if not self._settings.changes or not self.scene.size:
            return None
        return Episodes(self.scene, self._shifts, self.routes, self._remembered)

    @property
    def episodes(self) -> list[tuple[Episode, Lead]]:
        """One is only remembered if no session bears on it, or another episode turns its count the other way."""
        return [
            (episode, lead)
            for episode, lead in self._kept
            if lead.tested.trials and (lead.tested.count > lead.tested.expected) == (episode.rate > episode.usual)
        ]

    @cached_property
    def _kept(self) -> list[tuple[Episode, Lead]]:
        found = self._episodes.listed if self._settings.changes and self._episodes else []
        leads = ((episode, lead_of_episode(self.scene, self._shifts, episode)) for episode in found)
        ranked = sorted(leads, key=lambda pair: (pair[0].end < self.scene.span.end, -pair[1].weight))
        surplus = [episode for episode, _ in ranked if episode.is_plain and episode.probe.item][MOST_PLAIN:]
        return [pair for pair in ranked if pair[0] not in surplus][:MOST_EPISODES]

    @property
    def echoes(self) -> list[tuple[Episode, Lead]]:
        """Episodes of watched patterns that another explains."""
        found = self._episodes.echoes if self._settings.changes and self._episodes else []
        return [(episode, lead_of_episode(self.scene, self._shifts, episode)) for episode in found]

    def history(self) -> bytes:
        episodes = [episode for episode, _ in self._kept]
        return history.history_of(self.scene, episodes, self._remembered) if episodes else b""

    def leads(self) -> list[Lead]:
        """Each kind's best, with no story told twice."""
        scene, leads = self.scene, with_additions_joined(with_renames_joined(self.scene, self.episodes))
        if not scene.items:
            return leads
        background, unsteady = background_of(scene), self._episodes.unsteady if self._episodes else set()
        routes: list[Route | None] = [*self.routes] or [None]
        grounds = [ground_of(scene, route, background, unsteady) for route in routes]
        drivers = sorted((lead for one in grounds for lead in self._drivers(one)), key=lambda lead: -lead.weight)
        exits = find_exits(grounds[0]) if scene.is_ordered else []
        leads += with_siblings_joined([with_exits(lead, exits) for lead in drivers])[:_MOST_DRIVERS]
        company, are_parts = self._company(grounds[0], [lead.items for lead in leads])
        told = {item for lead in drivers if lead.goals < 0 for item in (*lead.items, *lead.also)}
        untold = [one for one in exits if one.item not in told][: 1 if are_parts else _MOST_EXITS]
        return leads + company + leads_of_exits(grounds[0], untold)

    def _drivers(self, ground: Ground) -> list[Lead]:
        if not ground.route or not self.scene.having(ground.route.goal):
            return []
        scene = self.scene
        local = (one.run(scene) & scene.within(one.probe.segment) for one, _ in self.episodes if one.probe.segment)
        by_segment = segment_drivers(scene, ground.route, reduce(or_, local, 0), _MOST_DRIVERS // 2)
        return by_segment + (Drivers(ground, ground.route).leads(_MOST_DRIVERS) if self.scene.is_ordered else [])

    def _company(self, ground: Ground, told: list[set[str]]) -> tuple[list[Lead], bool]:
        """Bundles and paths, and whether items are mere parts of pages. Two that come in one order are a path."""
        paths = find_paths(ground) if self.scene.is_ordered else []
        one_way = [path.ends for path in paths if path.one_way and path.tested.ratio > 1]
        leads, are_parts = Bundles(ground).leads(_MOST_BUNDLES, one_way, told)
        if are_parts:  # whose order is the page's, and no visitor's
            return leads, True
        used: set[str] = set()
        for path in paths + detours(ground)[: self.scene.is_ordered]:
            if len(used) < 2 * _MOST_PATHS and used.isdisjoint(path.ends) and not any(path.ends <= one for one in told):
                leads.append(lead_of_path(ground, path))
                used |= path.ends
        return leads, False
