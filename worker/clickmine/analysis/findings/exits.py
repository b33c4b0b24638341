"""Items at which sessions end far more often than at other clicks of the same stage and depth."""

from typing import NamedTuple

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
from clickmine.model.snapshot.sentences import rough_percent
from clickmine.model.text import short_name
from clickmine.native.jit import Array

_FACTOR, _OVER_TYPICAL, _LEAST_FOR_TYPICAL = 1.5, 1.3, 5
_LEAST_SHARE = 0.2
_PRIOR = 10  # clicks at the stratum's own rate, for where there are few others


class Exit(NamedTuple):
    surprise: float
    item: str
    tested: Tested


def _rates_a_click_earlier(ground: Ground) -> Array:
    """By stratum. An event that a page sends is one deeper than that page, and ends sessions as often."""
    rates = (ground.tallies.tables.exits.sum(axis=1) / np.maximum(ground.clicks.sum(axis=1), 1)).reshape(-1, CLASSES)
    return np.hstack([np.zeros((len(rates), 1)), rates[:, :-1]]).ravel()


def find_exits(ground: Ground) -> list[Exit]:
    """The strongest first."""
    scene, tables = ground.scene, ground.tallies.tables
    strata = np.flatnonzero(all_clicks := ground.clicks.sum(axis=1))
    all_clicks, all_exits = all_clicks[strata, None], tables.exits.sum(axis=1)[strata, None]
    clicks, ends = (table.take(strata, axis=0).take(scene.slots, axis=1) for table in (ground.clicks, tables.exits))
    others = all_clicks - clicks + _PRIOR
    rates = (all_exits - ends + _PRIOR * all_exits / all_clicks) / others
    expected, counts = (clicks * rates).sum(axis=0), ends.sum(axis=0)
    variance = (clicks * rates * (1 - rates) * (1 + clicks / others)).sum(axis=0)
    # Where sessions never end at a hub, they end more often at every other page.
    ratios = np.sort((counts / np.maximum(expected, 1))[ground.eligible & (expected >= _PRIOR)])
    typical = max(1, ratios[(len(ratios) - 1) // 2]) if len(ratios) >= _LEAST_FOR_TYPICAL else 1
    is_large = counts >= np.maximum(_FACTOR * expected, np.maximum(ground.least_count, _LEAST_SHARE * scene.reach))
    is_large &= counts >= _OVER_TYPICAL * (_rates_a_click_earlier(ground)[strata] @ clicks)
    expected, variance, tests, found = typical * expected, typical * variance, len(scene.items), []
    for at in np.flatnonzero(ground.eligible & is_large).tolist():
        tested = Tested(int(counts[at]), int(clicks[:, at].sum()), float(expected[at]), float(variance[at]))
        is_more = tested.ratio > 1 and tested.differs(_OVER_TYPICAL, least_surprise(tests))
        if is_more and not FAREWELL.fullmatch(short_name(scene.items[at])):
            found.append(Exit(tested.surprise, scene.items[at], tested._replace(trials=int(scene.reach[at]))))
    return sorted(found, reverse=True)


def with_exits(driver: Lead, exits: list[Exit]) -> Lead:
    """Where sessions end at a click that loses goals, that is the likely reason, and no story of its own."""
    for _, item, tested in exits:
        if driver.goals < 0 and driver.items == {item} and not driver.also:
            share = rough_percent(tested.count / tested.trials)
            return driver._replace(text=f"{driver.text} It was the last click of {share} of its sessions.")
    return driver


def leads_of_exits(ground: Ground, exits: list[Exit]) -> list[Lead]:
    scene, last = ground.scene, np.empty(ground.scene.size, np.int64)
    if exits:
        walks.last_items(scene.window.held, ground.tallies.roles, scene.span.first, last)
    return [_lead(ground, *one, last) for one in exits]


def _lead(ground: Ground, surprise: float, item: str, tested: Tested, last: Array) -> Lead:
    scene = ground.scene
    alone = int(ground.tallies.tables.having[::CLASSES, scene.slots[scene.index[item]]].sum())
    text = f"Sessions often end at {short_name(item)}{ground.aside()}: "
    text += f"{words.beside_expected(tested, ' that got there')} if it were like other items."
    text += f" For {alone:,} it was all that they saw." * (2 * alone > tested.count)
    hits, chance = flagged(last == scene.id_of(item)), p_value(surprise, len(scene.items))
    return Lead("exit", present(item), tested, chance, surprise, text, scene.having(item), hits)
