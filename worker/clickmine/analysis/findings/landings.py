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


def _landing(ground: Ground, lead: Lead) -> _Landing | None:
    scene, (item, *others), held = ground.scene, lead.items, ground.scene.window.held
    began = int(scene.marks.moves[-1, scene.slots[scene.index[item]]])
    if others or item in ground.background or began < _MOSTLY * lead.tested.trials:
        return None
    firsts = held.clicks[held.starts[scene.numbers_of(lead.hits) - held.base]]
    return _Landing(lead, item, began, int(np.count_nonzero(firsts == scene.id_of(item))))


def _joined(first: _Landing, *others: _Landing) -> Lead:
    text = f" It is mostly a landing page: {first.began:,} began there, and {first.reached:,} of those got to the goal."
    if others:
        alike = [f"{short_name(one.item)} ({one.reached:,} of {one.began:,})" for one in others]
        text += f" So it is for those who land on {words.joined(alike)}."
    return first.lead._replace(text=first.lead.text + text, also=tuple(one.item for one in others))


def with_landings_joined(ground: Ground, drivers: list[Lead]) -> list[Lead]:
    """All that lose goals are one story, and so are all that win them."""
    landings = {at: one for at, lead in enumerate(drivers) if (one := _landing(ground, lead))}
    ranked = sorted(landings.values(), key=lambda one: -one.lead.weight)
    stories = ([one for one in ranked if (one.lead.goals > 0) == wins] for wins in (False, True))
    return [lead for at, lead in enumerate(drivers) if at not in landings] + [_joined(*one) for one in stories if one]
