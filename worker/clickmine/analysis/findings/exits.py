"""Items at which sessions end far more often than at other clicks of the same stage and depth."""

import numpy as np

from clickmine.analysis.findings import words
from clickmine.analysis.findings.ground import Ground
from clickmine.analysis.findings.lead import Lead
from clickmine.analysis.surprise import Tested, least_surprise, p_value
from clickmine.mining.behaviour import walks
from clickmine.model.pattern import present

_FACTOR = 1.5
_PRIOR = 10  # clicks at the stratum's own rate, for where there are few others


def exits(ground: Ground, told: set[str], most: int) -> list[Lead]:
    scene, tables = ground.scene, ground.tallies.tables
    chosen = ground.chosen_clicks()
    strata = np.flatnonzero(all_clicks := chosen.sum(axis=1))
    all_clicks, all_exits = all_clicks[strata, None], tables.exits.sum(axis=1)[strata, None]
    clicks, ends = (table.take(strata, axis=0).take(scene.slots, axis=1) for table in (chosen, tables.exits))
    others = all_clicks - clicks + _PRIOR
    rates = (all_exits - ends + _PRIOR * all_exits / all_clicks) / others
    expected, counts = (clicks * rates).sum(axis=0), ends.sum(axis=0)
    variance = (clicks * rates * (1 - rates) * (1 + clicks / others)).sum(axis=0)
    tests, found = len(scene.items), []
    for at in np.flatnonzero(ground.eligible & scene.without(told) & (counts >= _FACTOR * expected)).tolist():
        tested = Tested(int(counts[at]), int(clicks[:, at].sum()), float(expected[at]), float(variance[at]))
        if tested.differs(_FACTOR, least_surprise(tests)):
            found.append((tested.surprise, scene.items[at], tested._replace(trials=int(scene.reach[at]))))
    return [_lead(ground, item, tested, surprise, tests) for surprise, item, tested in sorted(found)[::-1][:most]]


def _lead(ground: Ground, item: str, tested: Tested, surprise: float, tests: int) -> Lead:
    scene = ground.scene
    numbers = scene.numbers_of(scene.having(item))
    walks.last_items(scene.window.held, ground.tallies.roles, numbers, last := np.empty_like(numbers))
    text = (
        f"Sessions often end at {words.name(item)}: it was the last click{ground.aside()} of {tested.count:,} of the "
        f"{tested.trials:,} that had it. Other clicks at the same depth would end {words.about(tested.expected)}."
    )
    hits = scene.numbered(numbers[last == scene.id_of(item)])
    return Lead("exit", present(item), tested, p_value(surprise, tests), surprise, text, scene.having(item), hits)
