"""What drivers, paths, bundles and exits stand on: the tallies for one funnel, and the items that they may name."""

from typing import NamedTuple

from clickmine.analysis.findings import words
from clickmine.analysis.funnel_steps import Route
from clickmine.analysis.scene import UNSEEN, Scene
from clickmine.mining.behaviour.tallies import BACKGROUND, NO_GOAL, Layout, Tallies
from clickmine.native.jit import Array

_LEAST_COUNT, _LEAST_SHARE = 10, 0.0005


class Ground(NamedTuple):
    scene: Scene
    route: Route | None
    tallies: Tallies
    background: list[str]
    free: Array  # a flag for each of the scene's items: it is no part of converting, and was there all along
    eligible: Array  # those of them that are no background
    clicks: Array  # by stratum and slot, without the background

    def aside(self) -> str:
        """For a sentence about a next or a last click."""
        if len(self.background) > 2:
            return " (automatic events aside)"
        return f" ({words.listed(self.background)} aside)" if self.background else ""

    @property
    def least_count(self) -> float:
        """Of sessions, for a path, a bundle or an exit to be worth a row."""
        return max(_LEAST_COUNT, _LEAST_SHARE * self.scene.size)


def ground_of(scene: Scene, route: Route | None, background: set[str], unsteady: set[str | None]) -> Ground:
    """`unsteady` items came or went within the window, which would bend any comparison."""
    stages, own = dict[str, int](), {*scene.counts.settings.all_goals, *(route.own if route else ())}
    for stage, step in enumerate(route.steps, 1) if route else ():
        stages |= dict.fromkeys([step, *route.twins.get(step, ())] if route else (), stage)
    passed = sorted(background - own)
    parts = ((scene.id_of(item), part) for item, part in (stages | dict.fromkeys(passed, BACKGROUND)).items())
    steps = tuple(sorted(part for part in parts if part[0] != UNSEEN))
    layout = Layout(steps, scene.id_of(route.goal), len(route.steps) + 1) if route else Layout(steps, NO_GOAL, 1)
    tallies, free = scene.behaviour.tallies(layout), scene.without({*own, *filter(None, unsteady)})
    if route:
        firsts = tallies.tables.firsts.reshape(2, layout.stages, -1, tallies.tables.firsts.shape[-1])
        free &= 2 * firsts[1, -1].sum(axis=0).take(scene.slots) < scene.reach  # not what mostly follows the goal
    clicks = tallies.tables.clicks.copy()
    for item in passed:
        clicks[:, scene.slots[scene.index[item]]] = 0
    return Ground(scene, route, tallies, passed, free, free & scene.without(background), clicks)
