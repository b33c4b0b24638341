"""What a session may have or lack: the things that two groups are compared in."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np

from clickmine.analysis.visits import NO_ITEM, Visits
from clickmine.mining.behaviour.behaviour import LEAST_SESSIONS, MOST_ITEMS, commonest
from clickmine.model.columns import Texts
from clickmine.native.jit import Array

Kind = Literal["step", "item", "path", "exit", "segment"]
_SESSION_BITS = 32


class Trait(NamedTuple):
    kind: Kind
    names: tuple[str, ...]  # items in order, or a segment and its value
    base: Array | None  # the places of the sessions that could have it; None for all
    hits: Array


def _sessions_by_code(codes: Array, owners: Array, least: int) -> dict[int, Array]:
    """For the codes that at least so many sessions have."""
    pairs = np.sort(codes.astype(np.int64) << _SESSION_BITS | owners)
    pairs = pairs[np.diff(pairs, prepend=-1) != 0]
    codes, owners = pairs >> _SESSION_BITS, pairs.astype(np.int32)
    edges = np.append(np.flatnonzero(np.diff(codes, prepend=-1)), len(codes))
    return {int(codes[first]): owners[first:end] for first, end in pairwise(edges.tolist()) if end - first >= least}


class Traits:
    """Which are worth a test depends on both groups together, and never on how they differ."""

    def __init__(self, visits: Visits, names: list[str]) -> None:
        self._visits, self._names = visits, names
        self._having = _sessions_by_code(visits.items, visits.owners, 1)
        self._ids = {names[item]: item for item in self._having}

    def having(self, item: str) -> Array:
        return self._having[self._ids[item]] if item in self._ids else np.zeros(0, np.int32)

    def step(self, source: str | None, target: str) -> Trait:
        """In any order, as the funnel counts."""
        if source is None:
            return Trait("step", (target,), None, self.having(target))
        base = self.having(source)
        return Trait("step", (source, target), base, np.intersect1d(base, self.having(target), assume_unique=True))

    def items(self) -> Iterator[Trait]:
        for item, sessions in self._having.items():
            if len(sessions) >= LEAST_SESSIONS:
                yield Trait("item", (self._names[item],), None, sessions)

    def paths(self) -> Iterator[Trait]:
        """Among the commonest items."""
        reach = np.zeros(len(self._names), np.int64)
        reach[list(self._having)] = list(map(len, self._having.values()))
        common = commonest(reach, MOST_ITEMS, LEAST_SESSIONS).tolist()
        slots = np.full(len(reach) + 1, -1)  # the last is for NO_ITEM
        slots[common] = np.arange(len(common))
        sources, targets = slots[self._visits.items], slots[self._visits.following()]
        moves = (sources >= 0) & (targets >= 0)
        codes = (sources * len(common) + targets)[moves]
        for code, sessions in _sessions_by_code(codes, self._visits.owners[moves], LEAST_SESSIONS).items():
            source, target = (common[slot] for slot in divmod(code, len(common)))
            yield Trait("path", (self._names[source], self._names[target]), self._having[source], sessions)

    def exits(self) -> Iterator[Trait]:
        last = self._visits.only(self._visits.following() == NO_ITEM)
        for item, sessions in _sessions_by_code(last.items, last.owners, LEAST_SESSIONS).items():
            yield Trait("exit", (self._names[item],), self._having[item], sessions)


def segment_traits(name: str, values: Texts, places: Array) -> Iterator[Trait]:
    """Among those of some sessions that have any value."""
    known = places[np.array(list(map(bool, values.names)), bool).take(values.codes[places])]
    for code, sessions in _sessions_by_code(values.codes[known], known, LEAST_SESSIONS).items():
        yield Trait("segment", (name, values.names[code]), known, sessions)
