"""The window cut into stretches of equally many sessions, for charts."""

from collections.abc import Sequence
from typing import Annotated, NamedTuple

import numpy as np
from msgspec import UNSET, Meta, UnsetType

from clickmine.analysis.scene import Scene
from clickmine.mining.behaviour.groups import Group, bitmaps_of, word_count
from clickmine.model.snapshot.rows import Count

_MOST_STRETCHES = 48
FirstSession = Annotated[Count, Meta(description="Its first session, counted from the key's first, which is 1.")]
FirstTs = Annotated[int, Meta(description="Epoch milliseconds of its first session.")]


class Stretches(NamedTuple):
    """Each list has an entry for each stretch, the oldest first."""

    sessions: list[int]
    times: Sequence[int | UnsetType]
    counts: list[list[int]]  # for each group

    @staticmethod
    def of(scene: Scene, groups: Sequence[Group]) -> Stretches:
        words = word_count(scene.size - 1)
        edges = np.arange(0, words, -(-words // _MOST_STRETCHES))
        bitmaps = bitmaps_of(groups, scene.size)
        counts = np.add.reduceat(np.bitwise_count(bitmaps.view(np.uint64)), edges, axis=1, dtype=np.int64).tolist()
        times = [UNSET] * len(edges) if scene.times is None else (scene.times[64 * edges] // 1000).tolist()
        return Stretches((scene.span.first + 1 + 64 * edges).tolist(), times, counts)
