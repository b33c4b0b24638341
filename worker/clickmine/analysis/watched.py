"""The section `watched`."""

import numpy as np

from clickmine.mining.counts import Counts
from clickmine.mining.watch import WatchedCount
from clickmine.model.figures import baseline_of, confidence_of
from clickmine.model.pattern import packed_step
from clickmine.model.snapshot.rows import Sequence
from clickmine.model.snapshot.section import Section


class Watched(Section[Sequence], frozen=True):
    """The patterns of the watch setting, in its order, frequent or not."""

    name = "watched"
    title = "Watched"
    always_whole = True


def _row(counts: Counts, counted: WatchedCount) -> Sequence:
    steps, query, ids = counted.pattern.steps, counts.query, counts.window.vocabulary
    packed = np.array([packed_step(query.ranks[ids[step.item]], step.absent) for step in steps])
    return Sequence(
        **counts.fields_of(steps, counted.amount),
        base_count=counted.base_count,
        confidence=confidence_of(counted.amount.count, counted.base_count),
        baseline=baseline_of(packed, query.item_counts, query.window.count, watched=True),
    )


def find(counts: Counts) -> Watched:
    return Watched(truncated=False, patterns=[_row(counts, one) for one in counts.watched if counts.query.window.count])
