"""Clicks that come with a step of the funnel, as a zoom does with a product. They share its closeness to the next."""

from typing import NamedTuple

import numpy as np

from clickmine.analysis.findings.ground import Ground
from clickmine.analysis.funnel_steps import Route
from clickmine.native.jit import Array

_NEARER = 1.5
_MOSTLY = 2 / 3


class Companions(NamedTuple):
    before_steps: Array  # a flag for each item: it comes just before some step far more often than other items do
    hosts: dict[int, int]  # by item: the slot of a step that it mostly follows, and leads on from as that does

    @staticmethod
    def of(ground: Ground, route: Route) -> Companions:
        scene, moves, ordinary = ground.scene, ground.scene.marks.moves, ground.eligible
        steps = scene.slots.take([scene.index[step] for step in route.steps if step in scene.index])
        visits, onward = moves.sum(axis=1), moves.T[steps].take(scene.slots, axis=1)
        own = visits.take(scene.slots)
        others = (onward @ ordinary)[:, None] - onward * ordinary
        expected = own * others / np.maximum(own @ ordinary - own * ordinary, 1)
        before_steps = (onward > _NEARER * expected + 2 * np.sqrt(expected)).any(axis=0) | ~ordinary
        hosted = np.argwhere(moves[steps[:-1]].take(scene.slots, axis=1) >= _MOSTLY * own).tolist()
        hosts = {
            item: int(steps[at])
            for at, item in hosted
            if 2 * onward[at + 1, item] / own[item] >= moves[steps[at], steps[at + 1]] / visits[steps[at]]
        }
        return Companions(before_steps, hosts)
