"""Clicks, and pairs of them, after which the goal comes more or less often than after others at that stage and depth.

A click has two fair comparisons: the first clicks of other items that are no steps, and any click at all. The first
alone would flatter a click that accompanies the steps, and the second would blame all browsing. It must differ from
both, unless it leads to the steps no more than the others do. For the companion of one step, that step's clicks
stand in for any; and they are the only comparison if it is nearly alone at its stage.
"""

import math
from typing import NamedTuple

import numpy as np

from clickmine.analysis.findings import words
from clickmine.analysis.findings.background import AUTOMATIC, NEWCOMERS
from clickmine.analysis.findings.companions import Companions
from clickmine.analysis.findings.ground import Ground
from clickmine.analysis.findings.landings import with_landings_joined
from clickmine.analysis.findings.lead import Lead
from clickmine.analysis.findings.lengths import conversion_without, is_only_length
from clickmine.analysis.funnel_steps import Route
from clickmine.analysis.surprise import STILL_THERE, Tested, least_surprise, p_value, weakest
from clickmine.mining.behaviour import walks
from clickmine.mining.behaviour.behaviour import MOST_PAIRED
from clickmine.mining.behaviour.depths import CLASSES
from clickmine.mining.behaviour.groups import Group
from clickmine.model.pattern import present
from clickmine.model.text import short_name
from clickmine.native.jit import Array

_FACTOR, _PAIR_FACTOR = 1.17, 1.25
_PRIOR = 20  # clicks at the rate of any click, for where there are few others
_OVERLAP = 0.2  # of a driver's sessions, from which another may explain it
_MOST_TESTED, _MOST_PAIRS = 16, 3


class _Driver(NamedTuple):
    items: tuple[str, ...]
    tested: Tested
    tests: float


def _scaled(tested: Tested, *parts: Tested) -> Tested:
    """Its expectation times their ratios, which are estimates too."""
    expected = tested.expected * math.prod(part.ratio for part in parts)
    doubt = sum(1 / (part.count + 1) for part in parts)
    return Tested(tested.count, tested.trials, expected, expected + expected**2 * doubt)


class Drivers:
    def __init__(self, ground: Ground, route: Route) -> None:
        self._ground, self._scene, self._goal, self._steps = ground, ground.scene, route.goal, route.steps
        tables = ground.tallies.tables
        self._before_goal = len(tables.clicks) - CLASSES  # so many strata
        self._strata = np.flatnonzero(tables.clicks[: self._before_goal].any(axis=1))
        clicks, converting = tables.clicks[self._strata], tables.converting[self._strata]
        self._any_rate = converting.sum(axis=1, keepdims=True) / clicks.sum(axis=1, keepdims=True)
        self._is_before_steps, hosts = Companions.of(ground, route)
        self._second_rates = self._any_rate.repeat(len(self._scene.items), axis=1)
        for item, host in hosts.items():
            self._second_rates[:, item] = (converting[:, host] + self._any_rate[:, 0]) / (clicks[:, host] + 1)
        firsts = tables.firsts.take(self._strata, axis=1)
        own = firsts.take(self._scene.slots, axis=2)
        self._clicks, self._goals = own.sum(axis=0), own[1]
        self._eligible = ground.free & self._scene.without(AUTOMATIC)
        self._pool = firsts.sum(axis=2) - own[:, :, ~ground.free].sum(axis=2)  # by outcome, then stratum
        pooled = self._pool.sum(axis=0) @ (self._clicks > 0)
        self._is_alone = (2 * self._clicks.sum(axis=0) > pooled) & np.isin(np.arange(len(pooled)), list(hosts))

    def _others_rate(self, clicks: Array, goals: Array) -> tuple[Array, Array]:
        """And how many clicks it rests on."""
        others = np.maximum(self._pool.sum(axis=0)[:, None] - clicks, 0) + _PRIOR
        converting = np.maximum(self._pool[1][:, None] - goals, 0) + _PRIOR * self._any_rate
        return np.minimum(converting / others, 1), others

    def _figures(self, clicks: Array, pooled_clicks: Array, pooled_goals: Array, second: Array) -> list[Array]:
        """For columns of clicks by stratum: each comparison's expectation and variance. `pooled` leave the pool."""
        rate, others = self._others_rate(pooled_clicks, pooled_goals)
        by_others, by_any = clicks * rate, clicks * second
        spread = by_others * (1 - rate) * (1 + clicks / others), by_any * (1 - second)
        return [figure.sum(axis=0) for figure in (by_others, spread[0], by_any, spread[1])]

    def _walked(self, items: tuple[str, ...], among: Group) -> tuple[Array, Array]:
        """The numbers of the sessions that have the items before any goal, and their strata."""
        scene, one, other = self._scene, items[0], items[-1]
        numbers = scene.numbers_of(scene.having(one) & scene.having(other) & among)
        strata, roles = np.empty_like(numbers), self._ground.tallies.roles
        walks.strata_at(scene.window.held, roles, numbers, scene.id_of(one), scene.id_of(other), strata)
        return numbers[strata < self._before_goal], strata[strata < self._before_goal]

    def _by_stratum(self, items: tuple[str, ...], among: Group) -> tuple[Array, Array]:
        """Their sessions, and those with the goal."""
        groups = among & ~self._scene.having(self._goal), among & self._scene.having(self._goal)
        missed, goals = (np.bincount(self._walked(items, one)[1], minlength=self._before_goal) for one in groups)
        return (missed + goals)[self._strata], goals[self._strata]

    def _tested(self, items: tuple[str, ...], without: Group = 0) -> Tested:
        columns = [self._scene.index[item] for item in items]
        pooled = [table[:, columns].sum(axis=1, keepdims=True) for table in (self._clicks, self._goals)]
        if len(items) > 1:
            clicks, goals = self._by_stratum(items, ~without)
        else:
            gone = self._by_stratum(items, without) if without else (0, 0)
            clicks, goals = pooled[0][:, 0] - gone[0], pooled[1][:, 0] - gone[1]
        scale = conversion_without(self._scene, without, self._scene.having(self._goal)) if without else 1
        second = self._second_rates[:, columns].max(axis=1, keepdims=True)
        figures = [scale * float(figure[0]) for figure in self._figures(clicks[:, None], pooled[0], pooled[1], second)]
        return self._compared(columns, int(goals.sum()), int(clicks.sum()), *figures)

    def _compared(self, columns: list[int], count: int, trials: int, *figures: float) -> Tested:
        by_others, by_any = Tested(count, trials, *figures[:2]), Tested(count, trials, *figures[2:])
        if self._is_alone[columns].all():
            return by_any
        return weakest(by_others, by_any) if self._is_before_steps[columns].any() else by_others

    def _singles(self, counts: Array, figures: list[Array]) -> list[_Driver]:
        expected, variance = np.where(self._is_alone, figures[2:], figures[:2])
        rough, tests = np.abs(counts - expected) / np.sqrt(variance + 1) * self._eligible, len(counts)
        large = (counts >= _FACTOR * expected) | (expected >= _FACTOR * counts)
        likely = np.argsort(-rough * large, kind="stable")[:_MOST_TESTED]
        likely = likely[(rough * large)[likely] > 2.5]
        columns = (column[likely].tolist() for column in (counts, self._clicks.sum(axis=0), *figures))
        drivers = (
            _Driver((self._scene.items[at],), self._compared([at], *own), tests)
            for at, *own in zip(likely, *columns, strict=True)
        )
        return [one for one in drivers if one.tested.differs(_FACTOR, least_surprise(tests))]

    def _likely_pairs(self, ratios: Array) -> list[tuple[str, ...]]:
        """By their stage alone, against all pairs, and beyond what either item's own ratio suggests."""
        scene = self._scene
        chosen = np.flatnonzero(self._ground.eligible & (scene.reach >= scene.behaviour.least_paired))
        pairs = self._ground.tallies.tables.pairs.take(scene.slots[chosen], axis=2).take(scene.slots[chosen], axis=3)
        pairs = pairs + pairs.swapaxes(2, 3)
        sessions, counts, own = pairs.sum(axis=0), pairs[1].sum(axis=0), ratios[chosen]
        rates = pairs[1].sum(axis=(1, 2)) / np.maximum(sessions.sum(axis=(1, 2)), 1)
        expected = (sessions * rates[:, None, None]).sum(axis=0)
        nearest = np.clip(
            counts, expected * np.minimum.outer(own, own).clip(None, 1), expected * np.maximum.outer(own, own).clip(1)
        )
        rough = np.triu(2 * np.abs(np.sqrt(counts) - np.sqrt(nearest))).ravel()
        best = [at for at in np.argsort(-rough, kind="stable")[:_MOST_PAIRS].tolist() if rough[at] > 2.1]
        return [tuple(scene.items[chosen[at]] for at in divmod(cell, len(chosen))) for cell in best]

    def _pair(self, items: tuple[str, ...]) -> _Driver | None:
        """If neither item explains it, nor the two multiplied."""
        tested, tests = self._tested(items), min(len(self._scene.items), MOST_PAIRED) ** 2 / 2
        if not tested.differs(_PAIR_FACTOR, least_surprise(tests)):
            return None
        one, other = (self._tested((own,), self._scene.having(partner)) for own, partner in (items, items[::-1]))
        scaled = (_scaled(tested, *parts) for parts in ([one], [other], [one, other]))
        return _Driver(items, tested, tests) if weakest(tested, *scaled).differs(_FACTOR, STILL_THERE) else None

    def _sessions_of(self, driver: _Driver) -> Group:
        return self._scene.having(driver.items[0]) & self._scene.having(driver.items[-1])

    def _is_only_length(self, own: Group, tested: Tested) -> bool:
        converting = self._scene.having(self._goal)
        return tested.ratio > 1 and is_only_length(self._scene, own, self._scene.everyone & ~own, converting)

    def _stands(self, driver: _Driver, stronger: list[_Driver]) -> bool:
        """With those out of the comparison, and without the sessions of those that it often meets."""
        own, shared = self._sessions_of(driver), 0
        if driver.items[0] in self._ground.background and self._is_only_length(own, driver.tested):
            return False
        for other in (other for other in stronger if other.tested.agrees_with(driver.tested)):
            if (own & self._sessions_of(other)).bit_count() >= _OVERLAP * own.bit_count() or other.items[1:]:
                shared |= self._sessions_of(other)
        rest = self._tested(driver.items, shared) if stronger else driver.tested
        return rest.agrees_with(driver.tested) and rest.differs(_FACTOR, STILL_THERE)

    def leads(self, most: int) -> list[Lead]:
        counts = self._goals.sum(axis=0)
        figures = self._figures(self._clicks, self._clicks, self._goals, self._second_rates)
        pairs = filter(None, map(self._pair, self._likely_pairs((counts + 1) / (figures[0] + 1))))
        kept: list[_Driver] = []
        for one in sorted([*self._singles(counts, figures), *pairs], key=lambda one: -abs(one.tested.surprise)):
            if len(kept) < most and self._stands(one, kept):
                kept.append(one)
                if len(one.items) == 1:
                    at = self._scene.index[one.items[0]]
                    self._pool = self._pool - [self._clicks[:, at] - self._goals[:, at], self._goals[:, at]]
        # That new visitors buy less is no news, though it may explain others.
        news = [self._lead(one) for one in kept if not NEWCOMERS.issuperset(one.items)]
        return with_landings_joined(self._ground, news, self._goal)

    def _where(self, driver: _Driver) -> str:
        """A sentence, if the few who came upon a click late in the funnel make most of its gap."""
        if len(driver.items) > 1:
            return ""
        at, tested = self._scene.index[driver.items[0]], driver.tested
        usual = self._clicks[:, at] * self._second_rates[:, at]
        columns = self._goals[:, at], self._clicks[:, at], usual * tested.expected / max(usual.sum(), 1e-9)
        for stage in range(len(self._steps) - 1, 0, -1):
            count, trials, expected = (column[self._strata >= stage * CLASSES].sum() for column in columns)
            if (count - expected) / (tested.count - tested.expected) > 0.5 and 3 * trials < tested.trials:
                late = words.beside_expected(Tested(int(count), int(trials), float(expected)))
                step = short_name(self._steps[stage - 1])
                return f" Most of that gap is among those that had got as far as {step}: {late}."
        return ""

    def _lead(self, driver: _Driver) -> Lead:
        tested, converting = driver.tested, self._scene.having(self._goal)
        hits = self._scene.numbered(self._walked(driver.items, converting)[0])
        text = (
            f"Sessions with {'both ' * (len(driver.items) - 1)}{words.listed(driver.items)} go on to "
            f"{short_name(self._goal)} {'more' if tested.ratio > 1 else 'less'} often than others at the same point "
            f"in the funnel: {words.beside_expected(tested)}.{self._where(driver)}"
        )
        goals, base = tested.count - tested.expected, self._sessions_of(driver) & ~converting | hits
        chance, weight = p_value(tested.surprise, driver.tests), abs(goals)
        return Lead("driver", present(*driver.items), tested, chance, weight, text, base, hits, None, self._goal, goals)
