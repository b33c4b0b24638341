"""Drivers at which most of their sessions began. It is more likely the traffic that differs than the page."""

from typing import NamedTuple

import numpy as np

from clickmine.analysis.findings import words
from clickmine.analysis.findings.ground import Ground
from clickmine.analysis.findings.lead import Lead
from clickmine.model.text import short_name

_MOSTLY = 2 / 3


class _Landing(NamedTuple):
    lead: Lead
    item: str
    began: int
    reached: int


def _landing(ground: Ground, lead: Lead, goal: str) -> _Landing | None:
    scene, (item, *others), held = ground.scene, lead.items, ground.scene.window.held
    began = int(scene.marks.moves[-1, scene.slots[scene.index[item]]])
    if others or item in ground.background or began < _MOSTLY * lead.tested.trials:
        return None
    firsts = held.clicks[held.starts[scene.numbers_of(lead.hits) - held.base]]
    reached, usual = int(np.count_nonzero(firsts == scene.id_of(item))), scene.having(goal).bit_count() / scene.size
    return _Landing(lead, item, began, reached) if (reached > usual * began) == (lead.goals > 0) else None


def _joined(goal: str, first: _Landing, *others: _Landing) -> Lead:
    lead, alike = first.lead, [f"{short_name(one.item)} ({one.reached:,} of {one.began:,})" for one in others]
    item, how = short_name(first.item), "more" if lead.goals > 0 else "less"
    text = (
        f"Sessions that land on {item} go on to {short_name(goal)} {how} often than others: {first.reached:,} of "
        f"{first.began:,} did. Of all sessions with it, {words.beside_expected(lead.tested)}."
    )
    text += f" Landing on {words.joined(alike)} is no different." if alike else ""
    return lead._replace(text=text, also=tuple(one.item for one in others))


def with_landings_joined(ground: Ground, drivers: list[Lead], goal: str) -> list[Lead]:
    """All that lose goals are one story, and so are all that win them."""
    landings = {at: one for at, lead in enumerate(drivers) if (one := _landing(ground, lead, goal))}
    ranked = sorted(landings.values(), key=lambda one: -one.lead.weight)
    stories = ([one for one in ranked if (one.lead.goals > 0) == wins] for wins in (False, True))
    others = [lead for at, lead in enumerate(drivers) if at not in landings]
    return others + [_joined(goal, *story) for story in stories if story]
