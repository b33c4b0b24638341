"""Drivers at which most of their sessions began. It is more likely the traffic that differs than the page."""

from typing import NamedTuple

from clickmine.analysis.findings import words
from clickmine.analysis.findings.ground import Ground
from clickmine.analysis.findings.lead import Lead
from clickmine.mining.behaviour import walks
from clickmine.model.text import short_name

_MOSTLY = 2 / 3


class _Landing(NamedTuple):
    lead: Lead
    item: str
    began: int
    reached: int


def _landing(ground: Ground, lead: Lead, goal: str) -> _Landing | None:
    scene, (item, *others) = ground.scene, lead.items
    if others or item in ground.background:
        return None
    began, reached = (
        walks.count_landings(scene.window.held, ground.tallies.roles, scene.numbers_of(group), scene.id_of(item))
        for group in (lead.base, lead.hits)
    )
    is_above_usual = reached * scene.size > began * scene.having(goal).bit_count()
    if began < _MOSTLY * lead.tested.trials or is_above_usual != (lead.goals > 0):
        return None
    return _Landing(lead, item, began, reached)


def _joined(goal: str, first: _Landing, *others: _Landing) -> Lead:
    lead, wins = first.lead, first.lead.goals > 0
    text = (
        f"Sessions that land on {short_name(first.item)} go on to {short_name(goal)} {'more' if wins else 'less'} "
        f"often than others: {first.reached:,} of {first.began:,} did. "
        f"Of all sessions with it, {words.beside_expected(lead.tested)}."
    )
    for is_alike, outcome in ((True, "do as well" if wins else "do as badly"), (False, "do better")):
        own = (one for one in others if ((one.lead.goals > 0) == wins) == is_alike)
        if names := [f"{short_name(one.item)} ({one.reached:,} of {one.began:,})" for one in own]:
            text += f" Those that land on {words.joined(names)} {outcome}."
    return lead._replace(text=text, also=tuple(one.item for one in others))


def with_landings_joined(ground: Ground, drivers: list[Lead], goal: str) -> list[Lead]:
    """They are one story, which is that of the one that loses most."""
    landings = {at: one for at, lead in enumerate(drivers) if (one := _landing(ground, lead, goal))}
    ranked = sorted(landings.values(), key=lambda one: (one.lead.goals > 0, -one.lead.weight))
    others = [lead for at, lead in enumerate(drivers) if at not in landings]
    return [*others, _joined(goal, *ranked)] if ranked else others
