"""Finding the steps that lead to a goal. docs/findings.md gives the rules."""

from typing import NamedTuple

import numpy as np

from clickmine.analysis.scene import Scene
from clickmine.analysis.surprise import STILL_THERE, Tested
from clickmine.mining.behaviour import walks
from clickmine.mining.behaviour.depths import MIDDLES
from clickmine.mining.behaviour.groups import Group, overlaps
from clickmine.model.mining_settings import MOST_FUNNEL_STEPS

_LEAST_CONVERTING = 5
_COVERAGE = 0.7  # some buyers filled their cart on an earlier visit
_NARROWING = 0.9
_MOST_LACKING, _LEAST_GAIN = 0.65, 0.015
_SAME_SESSIONS = 0.98
_MOST_CANDIDATES, _MOST_WALKED = 24, 500


class Route(NamedTuple):
    steps: tuple[str, ...]  # the goal last
    twins: dict[str, list[str]]  # by step: the items that come in the same sessions
    own: set[str]  # every item that is part of converting, on this route or beside it

    @property
    def goal(self) -> str:
        return self.steps[-1]


def _matters(scene: Scene, item: Group, outcome: Group) -> bool:
    """Whether sessions with an outcome lack the item far less often than others of their length."""
    reached, others = scene.by_length(outcome), scene.by_length(scene.everyone & ~outcome)
    # Where nearly all sessions of a length have the outcome, clicks dealt at random stand in for the others.
    click_share = min(item.bit_count() / float((reached + others) @ MIDDLES), 1)
    lacking = (scene.by_length(scene.everyone & ~outcome & ~item) + (1 - click_share) ** MIDDLES) / (others + 1)
    tested = Tested((outcome & ~item).bit_count(), outcome.bit_count(), float(reached @ lacking))
    gain = tested.expected - tested.count
    return tested.ratio <= _MOST_LACKING and tested.surprise <= -STILL_THERE and gain >= _LEAST_GAIN * tested.trials


class _Candidate(NamedTuple):
    item: str
    sessions: Group
    reach: int
    coverage: float
    first_clicks: np.ndarray  # in some converting sessions

    def precedes(self, other: _Candidate) -> bool:
        both = (self.first_clicks != walks.NONE) & (other.first_clicks != walks.NONE)
        return bool(2 * np.count_nonzero(both & (self.first_clicks < other.first_clicks)) > np.count_nonzero(both))

    def is_twin_of(self, other: _Candidate) -> bool:
        shared = (self.sessions & other.sessions).bit_count()
        return self is not other and shared >= _SAME_SESSIONS * max(self.reach, other.reach)


def _candidates(scene: Scene, goal: str) -> list[_Candidate]:
    """The goal, then the items that most of its sessions have, by rising reach."""
    converting = scene.having(goal)
    coverage = overlaps(scene.bitmaps, converting) / converting.bit_count()
    common = sorted(np.flatnonzero((coverage >= _COVERAGE) & scene.without({goal})), key=scene.reach.__getitem__)
    shares = {goal: 1.0} | {scene.items[at]: float(coverage[at]) for at in common[:_MOST_CANDIDATES]}
    numbers = scene.numbers_of(converting if common else 0)
    numbers = numbers[:: len(numbers) // _MOST_WALKED + 1].copy()
    firsts = np.empty((len(shares), len(numbers)), np.int64)
    walks.first_clicks(scene.window.held, numbers, np.array(list(map(scene.id_of, shares))), firsts)
    return [
        _Candidate(item, scene.having(item), scene.having(item).bit_count(), share, own)
        for (item, share), own in zip(shares.items(), firsts, strict=True)
    ]


def _merit(chain: list[_Candidate]) -> tuple[int, float, int]:
    return len(chain), round(sum(step.coverage for step in chain), 6), sum(step.reach for step in chain)


def route_to(scene: Scene, goal: str) -> Route:
    """The longest chain in which each item comes before the next, is narrowed by it, and matters to it."""
    given = scene.counts.settings.funnel
    given = given if len(given) > 1 and given[-1] == goal else ()
    if scene.having(goal).bit_count() < _LEAST_CONVERTING:
        return Route(given or (goal,), {}, {goal, *given})
    end, *candidates = _candidates(scene, goal)
    chains, own = [[end]], {goal}
    for one in candidates:
        later = (chain for chain in sorted(chains, key=_merit, reverse=True) if len(chain) < MOST_FUNNEL_STEPS)
        fitting = (chain for chain in later if chain[0].reach <= _NARROWING * one.reach and one.precedes(chain[0]))
        if (chain := next(fitting, None)) and one.precedes(end) and _matters(scene, one.sessions, chain[0].sessions):
            chains.append([one, *chain])
            own.add(one.item)
        elif _matters(scene, one.sessions, end.sessions):
            own.add(one.item)
    if given:
        return Route(given, {}, own | set(given))
    twins = {}
    for step in max(chains, key=_merit)[:-1]:
        item, *others = [one.item for one in candidates if one is step or one.is_twin_of(step)]
        twins[item] = others
    return Route((*twins, goal), twins, own.union(*twins.values(), twins))
