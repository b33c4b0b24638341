"""Items that share sessions far more often than they would among sessions of the same length and stage."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from clickmine.analysis.findings import words
from clickmine.analysis.findings.ground import Ground
from clickmine.analysis.findings.lead import Lead
from clickmine.analysis.surprise import Tested, least_surprise, p_value
from clickmine.mining.behaviour.depths import CLASSES
from clickmine.mining.behaviour.groups import Group
from clickmine.model.pattern import present
from clickmine.model.snapshot.sentences import rough_percent
from clickmine.model.text import short_name
from clickmine.native.jit import Array

_FACTOR, _GROUP_FACTOR = 1.3, 1.1
_LEAST_SHARE = 0.1
_ONE_THING = 0.9  # of either item's sessions: one action is recorded twice
_MOST_LINKS, _MOST_ITEMS = 600, 8


class _Bundle(NamedTuple):
    base: Group
    hits: Group
    expected: float
    outcome: str


class Bundles:
    def __init__(self, ground: Ground) -> None:
        self._ground, having = ground, ground.tallies.tables.having
        strata = np.flatnonzero(having[:, -1])
        self._alone = having[::CLASSES].sum(axis=0).take(ground.scene.slots)
        strata = strata[strata % CLASSES > 0]  # one click can't be two items
        self._sessions = having[strata, -1]
        self._shares = having.take(strata, axis=0).take(ground.scene.slots, axis=1).T / self._sessions
        self._tests = len(ground.scene.items) ** 2 / 2

    def _links(self) -> list[tuple[int, int]]:
        """Pairs of the scene's items, the strongest first."""
        scene, eligible = self._ground.scene, np.flatnonzero(self._ground.eligible)
        slots, reach = scene.slots.take(eligible), scene.reach.take(eligible)
        together = self._ground.tallies.tables.together.take(slots, axis=0).take(slots, axis=1)
        together = together + together.T
        one, other = np.nonzero(together >= np.maximum(self._ground.least_count, _LEAST_SHARE * reach)[:, None])
        rarer = (reach[one] < reach[other]) | (reach[one] == reach[other]) & (one < other)
        counts, one, other = together[one, other][rarer], eligible[one[rarer]], eligible[other[rarer]]
        expected = (self._shares[one] * self._shares[other] * self._sessions).sum(axis=1) + 0.5
        deviance = 2 * (counts * np.log(counts / expected) - counts + expected)
        linked = np.flatnonzero((counts >= _FACTOR * expected) & (deviance >= least_surprise(self._tests) ** 2))
        linked = linked[np.argsort(-deviance[linked], kind="stable")[:_MOST_LINKS]]
        return list(zip(one[linked].tolist(), other[linked].tolist(), strict=True))

    def groups(self) -> Iterator[list[str]]:
        """Each grows from the strongest link left, by items that are linked to most of it."""
        links, partners, taken = self._links(), defaultdict(list), set[int]()
        for one, other in links:
            partners[one].append(other)
            partners[other].append(one)
        for link in (link for link in links if taken.isdisjoint(link)):
            group = list(link)
            for member in group:
                for other in partners[member]:
                    if other not in taken and other not in group and _most_of(group, partners[other]):
                        group.append(other)
            taken.update(group)
            yield [self._ground.scene.items[at] for at in group]

    def _of_a_pair(self, items: list[str]) -> _Bundle:
        """Among the sessions of the rarer."""
        scene = self._ground.scene
        rare, common = sorted(items, key=lambda item: scene.reach[scene.index[item]])
        expected = float(self._sessions @ (self._shares[scene.index[rare]] * self._shares[scene.index[common]]))
        base, hits = scene.having(rare), scene.having(rare) & scene.having(common)
        return _Bundle(base, hits, expected, f"with {short_name(rare)} also had {short_name(common)}")

    def _of_several(self, items: list[str]) -> _Bundle:
        scene, some, several = self._ground.scene, 0, 0
        for sessions in map(scene.having, items):
            some, several = some | sessions, several | some & sessions
        columns = [scene.index[item] for item in items]
        none, one = _none_and_one(self._shares[columns])
        share = self._sessions @ (1 - none - one) / (self._sessions @ (1 - none) + self._alone[columns].sum())
        return _Bundle(
            some, several, some.bit_count() * float(share), f"with any of these {len(items)} had two or more"
        )

    def lead(self, group: list[str]) -> Lead | None:
        items = sorted(group[:_MOST_ITEMS])
        base, hits, expected, outcome = (self._of_a_pair if len(items) == 2 else self._of_several)(items)
        tested = Tested(hits.bit_count(), base.bit_count(), expected)
        is_one_thing = tested.count >= _ONE_THING * max(self._ground.scene.having(item).bit_count() for item in items)
        is_one_thing &= tested.count >= _ONE_THING * tested.trials
        if is_one_thing or tested.ratio < _GROUP_FACTOR or (surprise := tested.surprise) < least_surprise(self._tests):
            return None
        more = f", with {len(group) - len(items)} more items" * (len(group) > len(items))
        text = (
            f"{words.listed(items)} go together{more}: {tested.count:,} of {tested.trials:,} sessions {outcome} "
            f"({rough_percent(tested.count / tested.trials)}). Sessions of like length would give "
            f"{words.about(expected)} ({rough_percent(expected / tested.trials)})."
        )
        return Lead("bundle", present(*items), tested, p_value(surprise, self._tests), surprise, text, base, hits)


def _most_of(group: list[int], partners: list[int]) -> bool:
    return 2 * len(set(group).intersection(partners)) > len(group)


def _none_and_one(shares: Array) -> tuple[Array, Array]:
    """The chances of so many items in each stratum, from each item's."""
    none, one = 1 - shares[0], shares[0]
    for share in shares[1:]:
        none, one = none * (1 - share), one * (1 - share) + none * share
    return none, one
