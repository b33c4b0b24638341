"""Items that share sessions far more often than they would among sessions of the same length and stage."""

import math
from collections import defaultdict
from collections.abc import Iterator
from functools import reduce
from itertools import islice
from operator import and_, or_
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
from clickmine.native.jit import Array, record, short_kernel

_FACTOR, _GROUP_FACTOR, _ONE_STEP_FACTOR = 1.3, 1.1, 1.6
_LEAST_SHARE = 0.1
_ONE_THING = 0.9  # of each item's sessions: one action is recorded twice
_MOSTLY_FIRST = 2 / 3
_BEHIND_A_PAGE, _OPTIONAL, _MOST_MENUS = 0.95, 0.6, 12
_MOST_LINKS, _MOST_ITEMS = 600, 8
_TIGHT, _LEAST_PARTS = 2 / 3, 4  # the share of a group's sessions with two or more; and its items
_PARTS = " Several other groups are as tight, as the files that one page loads would be; if so, leave them out."
_LINK = record(one=np.int64, other=np.int64, deviance=np.float64)


class _Items(NamedTuple):
    slots: Array
    least: Array  # sessions that it must share with a commoner item
    shares: Array  # by stratum


@short_kernel
def _list_links(together: Array, items: _Items, order: Array, sessions: Array, least: float, out: Array) -> int:
    """Among the items in `order`, rarest first. Returns how many there are."""
    found = 0
    for place, one in enumerate(order):
        for other in order[place + 1 :]:
            count = together[items.slots[one], items.slots[other]] + together[items.slots[other], items.slots[one]]
            if count >= items.least[one]:
                expected = 0.5
                for stratum in range(len(sessions)):
                    expected += items.shares[one, stratum] * items.shares[other, stratum] * sessions[stratum]
                link = out[found]
                link.one, link.other = one, other
                link.deviance = 2 * (count * math.log(count / expected) - count + expected)
                found += count >= _FACTOR * expected and link.deviance >= least**2
    return found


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
        self._sessions = having[strata, -1].astype(float)
        self._shares = np.divide(having[strata].T[ground.scene.slots], self._sessions, order="C")
        self._tests = len(ground.scene.items) ** 2 / 2

    def _links(self) -> list[tuple[int, int]]:
        """Pairs of the scene's items, the strongest first."""
        ground, scene, eligible = self._ground, self._ground.scene, np.flatnonzero(self._ground.eligible)
        items = _Items(scene.slots, np.maximum(ground.least_count, _LEAST_SHARE * scene.reach), self._shares)
        order, links = eligible[np.argsort(scene.reach[eligible], kind="stable")], np.empty(len(eligible) ** 2, _LINK)
        together, least = ground.tallies.tables.together, least_surprise(self._tests)
        links = links[: _list_links(together, items, order, self._sessions, least, links)]
        return links[["one", "other"]][np.argsort(-links["deviance"], kind="stable")[:_MOST_LINKS]].tolist()

    def _groups(self) -> Iterator[list[str]]:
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
        return _Bundle(some, several, some.bit_count() * float(share), "with one of those named had another too")

    def _is_a_menu(self, lead: Lead) -> bool:
        """A page, and options that are hardly ever seen without it. A site's owner knows those."""
        *below, top = sorted(map(self._ground.scene.having, lead.items), key=int.bit_count)
        sessions, are_options = reduce(or_, below), below[-1].bit_count() <= _OPTIONAL * top.bit_count()
        return are_options and (sessions & top).bit_count() >= _BEHIND_A_PAGE * sessions.bit_count()

    def _are_of_one_step(self, items: list[str]) -> bool:
        """Whoever lingers at a step sees more of all its side pages, however long the session is."""
        scene, clicks = self._ground.scene, self._ground.clicks
        own = clicks.take([scene.slots[scene.index[item]] for item in items], axis=1)
        by_stage = own.reshape(-1, CLASSES, len(items)).sum(axis=1)
        return bool((by_stage[1:] >= _ONE_THING * by_stage.sum(axis=0)).all(axis=1).any())

    def leads(self, most: int, paths: list[set[str]], told: list[set[str]]) -> tuple[list[Lead], bool]:
        """And whether the items are mere parts of pages; then one row stands for all. Adds the groups to `told`."""
        groups = (group for group in self._groups() if set(group) not in paths + told)
        leads, menus = list[Lead](), list[Lead]()
        while len(leads) < most and len(menus) < _MOST_MENUS and (group := next(groups, None)):
            told.append(set(group))
            if lead := self._lead(group):
                (menus if self._is_a_menu(lead) else leads).append(lead)
        further = islice(filter(None, map(self._lead, groups)), most)
        if leads and all(map(_is_tight, leads)) and any(map(_is_tight, further)):
            return [leads[0]._replace(text=leads[0].text + _PARTS)], True
        return (leads + [one._replace(weight=0) for one in menus[:1]])[:most], False

    def _order_of(self, items: list[str]) -> str:
        """Which of a pair leads to the other, if one mostly does."""
        scene, together = self._ground.scene, self._ground.tallies.tables.together
        one, other = (scene.slots[scene.index[item]] for item in items)
        (fewer, _), (more, first) = sorted(zip([together[one, other], together[other, one]], items, strict=True))
        share = more / (more + fewer)
        is_telling = scene.is_ordered and share >= _MOSTLY_FIRST
        return f" In {rough_percent(share)} of those with both, {short_name(first)} came first." * bool(is_telling)

    def _lead(self, group: list[str]) -> Lead | None:
        items = sorted(group[:_MOST_ITEMS])
        base, hits, expected, outcome = (self._of_a_pair if len(items) == 2 else self._of_several)(items)
        tested = Tested(hits.bit_count(), base.bit_count(), expected)
        groups = list(map(self._ground.scene.having, items))
        is_one_thing = reduce(and_, groups).bit_count() >= _ONE_THING * max(one.bit_count() for one in groups)
        if is_one_thing or tested.ratio < _GROUP_FACTOR or (surprise := tested.surprise) < least_surprise(self._tests):
            return None
        if tested.ratio < _ONE_STEP_FACTOR and self._are_of_one_step(items):
            return None
        more = f", with {len(group) - len(items)} more," * (len(group) > len(items))
        text = (
            f"{words.listed(items)}{more} go together: {tested.count:,} of {tested.trials:,} sessions {outcome} "
            f"({rough_percent(tested.count / tested.trials)}). Sessions of like length would give "
            f"{words.about(expected)} ({rough_percent(expected / tested.trials)})."
        ) + (self._order_of(items) if len(items) == 2 else "")
        return Lead("bundle", present(*items), tested, p_value(surprise, self._tests), surprise, text, base, hits)


def _is_tight(lead: Lead) -> bool:
    return len(lead.steps) >= _LEAST_PARTS and lead.tested.count >= _TIGHT * lead.tested.trials


def _most_of(group: list[int], partners: list[int]) -> bool:
    return 2 * len(set(group).intersection(partners)) > len(group)


def _none_and_one(shares: Array) -> tuple[Array, Array]:
    """The chances of so many items in each stratum, from each item's."""
    none, one = 1 - shares[0], shares[0]
    for share in shares[1:]:
        none, one = none * (1 - share), one * (1 - share) + none * share
    return none, one
