"""From the itemsets found to those listed: with their twins, and without too many huge ones."""

import numpy as np

from clickmine.mining.itemsets.twins import Twins
from clickmine.mining.ranked_items import RankedItems
from clickmine.mining.search.results import GAVE_UP, Found
from clickmine.model.pattern import packed_step, rank_of

# In bytes of names. All the huge itemsets together leave a Kafka record room for the other sections.
HUGE, ALL_HUGE = 8 << 10, 256 << 10


def listed(found: Found, ranked: RankedItems, twins: Twins | None = None) -> Found:
    """The list ends before the first huge itemset that doesn't fit."""
    if len(found.rows) and (twins or (found.rows["end"] - found.rows["first"]).max() * ranked.longest > HUGE):
        found = _fitting(found, ranked, twins)
    return _with_twins(found, twins) if twins else found


def _fitting(found: Found, ranked: RankedItems, twins: Twins | None) -> Found:
    ranks, name_bytes = rank_of(found.steps), np.diff(ranked.json_starts)  # type: ignore[arg-type]
    sums = np.concatenate([[0], (twins.summed(name_bytes) if twins else name_bytes)[ranks].cumsum()])
    sizes = sums[found.rows["end"]] - sums[found.rows["first"]]
    fits = (sizes * (sizes > HUGE)).cumsum() <= ALL_HUGE
    return found if fits.all() else Found(found.rows[fits], found.steps, GAVE_UP)


def _with_twins(found: Found, twins: Twins) -> Found:
    groups = np.split(twins.firsts.argsort(kind="stable"), twins.summed().cumsum())
    itemsets = [
        np.sort(np.concatenate([groups[rank_of(step)] for step in found.steps[row["first"] : row["end"]].tolist()]))
        for row in found.rows
    ]
    rows, starts = found.rows.copy(), np.cumsum([0, *map(len, itemsets)])
    rows["first"], rows["end"] = starts[:-1], starts[1:]
    ranks = np.concatenate([np.zeros(0, np.int32), *itemsets])
    return Found(rows, np.asarray(packed_step(ranks, False), np.int32), found.outcome)  # type: ignore[arg-type]
