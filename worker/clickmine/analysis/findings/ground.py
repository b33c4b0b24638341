"""What drivers, paths, bundles and exits stand on: the tallies for one funnel, and the items that they may name."""

from typing import NamedTuple

import numpy as np

from clickmine.analysis.funnel_steps import Route
from clickmine.analysis.scene import UNSEEN, Scene
from clickmine.mining.behaviour.groups import group_of, overlaps
from clickmine.mining.behaviour.tallies import IGNORED, NO_GOAL, Layout, Tallies
from clickmine.native.jit import Array

_WIDE_REACH, _LONG_SHARE, _IN_LONG_SESSIONS = 1 / 3, 0.03, 0.95


class Ground(NamedTuple):
    scene: Scene
    route: Route | None
    tallies: Tallies
    background: list[str]
    eligible: Array  # a flag for each of the scene's items

    def aside(self) -> str:
        """For a sentence about a next or a last click."""
        return f" ({', '.join(self.background)} aside)" if self.background else ""


def background_of(scene: Scene) -> set[str]:
    """Clicks that come with any other, such as a scroll: many sessions have them, and nearly all long ones."""
    wide = np.flatnonzero(scene.reach >= _WIDE_REACH * scene.size)
    if not len(wide):
        return set()
    longest_first = scene.by_length(scene.everyone)[::-1].cumsum()
    classes = int(np.searchsorted(longest_first, _LONG_SHARE * scene.size)) + 1
    long = group_of(np.bitwise_or.reduce(scene.marks.lengths[-classes:]))
    among_long = overlaps(scene.bitmaps.take(wide, axis=0), long)
    return {scene.items[at] for at in wide[among_long >= _IN_LONG_SESSIONS * long.bit_count()]}


def ground_of(scene: Scene, route: Route | None, background: set[str], unsteady: set[str]) -> Ground:
    """`unsteady` items came or went within the window, which would bend any comparison."""
    stages, own = dict[str, int](), {*scene.counts.settings.all_goals, *(route.own if route else ())}
    for stage, step in enumerate(route.steps, 1) if route else ():
        stages |= dict.fromkeys([step, *route.twins.get(step, ())] if route else (), stage)
    ignored = sorted(background - own)
    parts = ((scene.id_of(item), part) for item, part in (stages | dict.fromkeys(ignored, IGNORED)).items())
    steps = tuple(sorted(part for part in parts if part[0] != UNSEEN))
    layout = Layout(steps, scene.id_of(route.goal), len(route.steps) + 1) if route else Layout(steps, NO_GOAL, 1)
    tallies, eligible = scene.behaviour.tallies(layout), scene.without(own | background | unsteady)
    if route:
        firsts = tallies.tables.firsts.reshape(2, layout.stages, -1, tallies.tables.firsts.shape[-1])
        eligible &= 2 * firsts[1, -1].sum(axis=0).take(scene.slots) < scene.reach  # not what mostly follows the goal
    return Ground(scene, route, tallies, ignored, eligible)
