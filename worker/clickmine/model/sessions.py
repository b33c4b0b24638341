"""Batches of clicks and of sessions, in columns. Times are microseconds since the epoch."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from clickmine.model.columns import Ids, Texts
from clickmine.native.jit import Array

DEFAULT_KEY = "all"
NO_TIME = -(1 << 63)
NO_PAUSE = -1
MAX_SESSION_CLICKS = 100_000

Segments = dict[str, Texts]  # by the segment's name; the text is empty where a row has no value


def _taken(segments: Segments, rows: Array) -> Segments:
    return {name: values.take(rows) for name, values in segments.items()}


@dataclass(slots=True)
class Clicks:
    keys: Texts
    sessions: Ids
    items: Texts
    times: Array  # by the client's clock
    arrivals: Array
    sources: Array  # tells input partitions apart, to order clicks that tie
    orders: Array  # the client's own order among clicks of one time; zeros if it has none

    @classmethod
    def joined(cls, parts: list["Clicks"]) -> Self:
        return cls(
            keys=Texts.joined([part.keys for part in parts]),
            sessions=Ids.joined([part.sessions for part in parts]),
            items=Texts.joined([part.items for part in parts]),
            times=np.concatenate([part.times for part in parts]),
            arrivals=np.concatenate([part.arrivals for part in parts]),
            sources=np.concatenate([part.sources for part in parts]),
            orders=np.concatenate([part.orders for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.sessions)

    @property
    def click_count(self) -> int:
        return len(self)

    def split(self, shares: list[Array]) -> Iterator["Clicks"]:
        """A batch for each list of rows."""
        for rows, ids in zip(shares, self.sessions.split(shares), strict=True):
            keys, items = self.keys.take(rows), self.items.take(rows)
            yield Clicks(keys, ids, items, self.times[rows], self.arrivals[rows], self.sources[rows], self.orders[rows])

    def take(self, rows: Array) -> "Clicks":
        return next(self.split([rows]))


@dataclass(slots=True)
class Sessions:
    """None is empty."""

    keys: Texts
    lengths: Array
    items: Texts
    times: Array
    segments: Segments = field(default_factory=dict)
    pauses: Array | None = None  # by click: whole seconds since the one before it, 0 for a first click, or NO_PAUSE

    def __len__(self) -> int:
        return len(self.lengths)

    @property
    def click_count(self) -> int:
        return len(self.items)

    @property
    def starts(self) -> Array:
        return self.lengths.cumsum() - self.lengths

    def take(self, rows: Array) -> "Sessions":
        lengths = self.lengths[rows]
        clicks = np.arange(lengths.sum()) + np.repeat(self.starts[rows] - lengths.cumsum() + lengths, lengths)
        segments, pauses = _taken(self.segments, rows), None if self.pauses is None else self.pauses[clicks]
        return Sessions(self.keys.take(rows), lengths, self.items.take(clicks), self.times[rows], segments, pauses)

    def split(self, shares: list[Array]) -> Iterator["Sessions"]:
        return map(self.take, shares)

    def as_lists(self) -> list[list[str]]:
        items, ends = self.items.values().tolist(), self.lengths.cumsum().tolist()
        return list(map(items.__getitem__, map(slice, [0, *ends], ends)))

    def without_repeats(self) -> "Sessions":
        """Each run of one item as a single click."""
        starts = self.starts
        kept = np.diff(self.items.codes, prepend=-1) != 0
        kept[starts] = True
        lengths = np.add.reduceat(kept, starts, dtype=np.int64)
        return Sessions(self.keys, lengths, Texts(self.items.names, self.items.codes[kept]), self.times)
