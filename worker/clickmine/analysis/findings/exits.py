"""Items at which sessions end far more often than at other clicks of the same stage and depth."""

import numpy as np

from clickmine.analysis.findings import words
from clickmine.analysis.findings.background import FAREWELL
from clickmine.analysis.findings.ground import Ground
from clickmine.analysis.findings.lead import Lead
from clickmine.analysis.surprise import Tested, least_surprise, p_value
from clickmine.mining.behaviour import walks
from clickmine.mining.behaviour.depths import CLASSES
from clickmine.mining.behaviour.groups import flagged
from clickmine.model.pattern import present
from clickmine.model.text import short_name
from clickmine.native.jit import Array

_FACTOR = 1.5
_PRIOR = 10  # clicks at the stratum's own rate, for where there are few others


def exits(ground: Ground, told: set[str], most: int) -> list[Lead]:
    scene, tables = ground.scene, ground.tallies.tables
    strata = np.flatnonzero(all_clicks := ground.clicks.sum(axis=1))
    all_clicks, all_exits = all_clicks[strata, None], tables.exits.sum(axis=1)[strata, None]
    clicks, ends = (table.take(strata, axis=0).take(scene.slots, axis=1) for table in (ground.clicks, tables.exits))
    others = all_clicks - clicks + _PRIOR
    rates = (all_exits - ends + _PRIOR * all_exits / all_clicks) / others
    expected, counts = (clicks * rates).sum(axis=0), ends.sum(axis=0)
    variance = (clicks * rates * (1 - rates) * (1 + clicks / others)).sum(axis=0)
    tests, found = len(scene.items), []
    is_large = counts >= np.maximum(_FACTOR * expected, ground.least_count)
    for at in np.flatnonzero(ground.eligible & scene.without(told) & is_large).tolist():
        tested = Tested(int(counts[at]), int(clicks[:, at].sum()), float(expected[at]), float(variance[at]))
        if tested.differs(_FACTOR, least_surprise(tests)) and not FAREWELL.fullmatch(short_name(scene.items[at])):
            found.append((tested.surprise, scene.items[at], tested._replace(trials=int(scene.reach[at]))))
    if not found:
        return []
    walks.last_items(scene.window.held, ground.tallies.roles, scene.span.first, last := np.empty(scene.size, np.int64))
    return [_lead(ground, item, tested, surprise, last) for surprise, item, tested in sorted(found)[::-1][:most]]


def _lead(ground: Ground, item: str, tested: Tested, surprise: float, last: Array) -> Lead:
    scene = ground.scene
    alone = int(ground.tallies.tables.having[::CLASSES, scene.slots[scene.index[item]]].sum())
    text = f"Sessions often end at {short_name(item)}{ground.aside()}: "
    text += f"{words.beside_expected(tested, ' that got there')} by chance."
    text += f" For {alone:,} it was all that they saw." * (2 * alone > tested.count)
    hits, chance = flagged(last == scene.id_of(item)), p_value(surprise, len(scene.items))
    return Lead("exit", present(item), tested, chance, surprise, text, scene.having(item), hits)
