"""The section `transitions`."""

from typing import Annotated

import msgspec
import numpy as np
from msgspec import Meta

from clickmine.analysis.scene import Scene
from clickmine.analysis.study import Study
from clickmine.mining.counts import Counts
from clickmine.model.snapshot.rows import Count, PatternCount, Row, Score, Support
from clickmine.model.snapshot.section import Section
from clickmine.model.snapshot.snapshot import Snapshot
from clickmine.model.snapshot.tables import Table
from clickmine.native.jit import Array

_MOST_ITEMS, _MOST_NEIGHBOURS = 50, 6


class Neighbour(msgspec.Struct, frozen=True, gc=False):
    """An item, and how many visits it came just before or just after."""

    item: str
    count: Count


class Transition(Row, frozen=True, kw_only=True):
    """One item's visits. A visit is a run of clicks on it."""

    not_in_csv = (*Row.not_in_csv, "before", "after")

    count: PatternCount
    support: Support
    score: Score
    visits: Count
    entries: Annotated[Count, Meta(description="Visits that began a session.")]
    exits: Annotated[Count, Meta(description="Visits that ended one.")]
    before: Annotated[list[Neighbour], Meta(description="The commonest; other items make up the rest of the visits.")]
    after: list[Neighbour]


class Transitions(Section[Transition], frozen=True):
    """What comes just before and just after each of the 50 commonest items."""

    name = "transitions"
    title = "Flow"

    def tables(self, top: int, snapshot: Snapshot) -> list[Table]:
        return []


def _neighbours(scene: Scene, moves: Array) -> list[list[Neighbour]]:
    """For each row of a table whose columns are the scene's items."""
    width = moves.shape[1]
    ranked = np.sort(np.arange(width) - moves.astype(np.int64) * width)[:, :_MOST_NEIGHBOURS]
    counts, names = (-(ranked // width)).tolist(), np.array(scene.items, object).take(ranked % width).tolist()
    return [
        list(map(Neighbour, items, filter(None, own), strict=False)) for items, own in zip(names, counts, strict=True)
    ]


def find(counts: Counts) -> Transitions:
    settings = counts.settings
    if not settings.findings or not (scene := Study.of(counts).scene).items or not scene.is_ordered:
        return Transitions(truncated=False, patterns=[])
    named = {*settings.named_items(""), *(item for route in Study.of(counts).routes for item in route.steps)}
    chosen = np.lexsort([-scene.reach, scene.without(named)])[:_MOST_ITEMS]
    chosen = chosen[np.argsort(-scene.reach[chosen], kind="stable")]
    leaving, arriving = (moves.take(scene.slots[chosen], axis=0) for moves in (scene.marks.moves, scene.marks.moves.T))
    figures = (
        one.tolist() for one in (chosen, scene.reach[chosen], leaving.sum(axis=1), arriving[:, -1], leaving[:, -1])
    )
    neighbours = (_neighbours(scene, moves.take(scene.slots, axis=1)) for moves in (arriving, leaving))
    rows = [
        Transition(
            items=[scene.items[at]],
            count=count,
            support=(share := round(count / scene.size, 8)),
            score=share,
            visits=visits,
            entries=entries,
            exits=exits,
            before=before,
            after=after,
        )
        for at, count, visits, entries, exits, before, after in zip(*figures, *neighbours, strict=True)
    ]
    return Transitions(truncated=False, patterns=rows)
