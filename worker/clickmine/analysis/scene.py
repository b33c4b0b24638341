"""A window as groups of sessions, by the names that users know."""

from functools import cached_property
from itertools import pairwise, starmap
from typing import NamedTuple

import numpy as np

from clickmine.mining.behaviour.behaviour import commonest
from clickmine.mining.behaviour.groups import (
    Group,
    bitmaps_of,
    flagged,
    group_at,
    group_between,
    group_of,
    overlaps,
    places_of,
    word_count,
)
from clickmine.mining.counts import Counts
from clickmine.mining.segment_column import NO_VALUE
from clickmine.model.sessions import NO_TIME
from clickmine.native.bits import set_bit
from clickmine.native.jit import Array, short_kernel

UNSEEN = -1
_STRETCHES = 16
_ITEMS_FOR_ORDER, _MOVES_FOR_ORDER = 64, 30
_MOST_TESTED_VALUES, _LEAST_IN_SEGMENT = 24, 30


class Segment(NamedTuple):
    name: str
    value: str


class Segments(NamedTuple):
    """The values that are common enough to test."""

    listed: list[Segment]
    bitmaps: Array
    known: dict[str, Group]  # by name: the sessions that have any value


@short_kernel
def _mark_values(codes: Array, rows: Array, bitmaps: Array) -> None:
    for place in range(len(codes)):
        set_bit(bitmaps, rows[codes[place]], place)


class Scene:
    """Valid until the window next moves."""

    def __init__(self, counts: Counts) -> None:
        self.counts, self.window, self.behaviour = counts, counts.window, counts.behaviour
        self.span, self.marks = self.window.span, self.behaviour.marks
        self.size = self.span.sessions
        self.everyone = group_between(0, self.size)
        # By name, since ids and slots depend on the past, and the order of a sum or a tie must not.
        names = self.window.vocabulary.names
        ids = sorted(self.behaviour.common.tolist(), key=names.__getitem__)
        self.items, self.ids = [names[one] for one in ids], np.array(ids, np.int64)
        self.slots, self.reach = self.marks.slots.take(self.ids), counts.query.totals["count"].take(self.ids)
        self.bitmaps = self.marks.bitmaps.take(self.slots, axis=0)
        self.index = {item: at for at, item in enumerate(self.items)}
        self._having: dict[str, Group] = {}

    def id_of(self, item: str) -> int:
        return self.window.vocabulary.get(item, UNSEEN)

    def having(self, item: str) -> Group:
        if item not in self._having:
            common = item in self.index
            self._having[item] = group_of(self.bitmaps[self.index[item]]) if common else self._sought(item)
        return self._having[item]

    def _sought(self, item: str) -> Group:
        starts = self.window.starts[self.span.first - self.window.base :][: self.size + 1]
        clicks = starts[0] + np.flatnonzero(self.window.clicks[starts[0] : starts[-1]] == self.id_of(item))
        return group_at(np.searchsorted(starts, clicks, "right") - 1, self.size)

    def numbers_of(self, group: Group) -> Array:
        return places_of(group) + self.span.first

    def numbered(self, numbers: Array) -> Group:
        return group_at(numbers - self.span.first, self.size)

    def by_length(self, group: Group) -> Array:
        """How many of a group's sessions are in each class of length."""
        return overlaps(self.marks.lengths, group)

    def by_time(self, group: Group) -> Array:
        """And in each of some stretches of equally many sessions, the oldest first."""
        return overlaps(self._stretches, group)

    @cached_property
    def _stretches(self) -> Array:
        edges = [self.size * at // _STRETCHES for at in range(_STRETCHES + 1)]
        return bitmaps_of(list(starmap(group_between, pairwise(edges))), self.size).copy()

    def without(self, items: set[str]) -> Array:
        """A flag for each common item."""
        flags = np.ones(len(self.items), bool)
        for item in items & self.index.keys():
            flags[self.index[item]] = False
        return flags

    @cached_property
    def visits(self) -> int:
        """Runs of clicks on one item."""
        return int(self.marks.moves[:, :-1].sum())

    @cached_property
    def is_ordered(self) -> bool:
        """Baskets that a file lists in sorted order move between any two items in one direction only."""
        some = self.slots[np.argsort(-self.reach, kind="stable")[:_ITEMS_FOR_ORDER]]
        moves = self.marks.moves.take(some, axis=0).take(some, axis=1)
        return bool(np.count_nonzero(moves) < _MOVES_FOR_ORDER or np.minimum(moves, moves.T).any())

    @cached_property
    def times(self) -> Array | None:
        """Of each session, in microseconds."""
        times = self.window.times_of(self.span)
        return times if self.size and NO_TIME not in (times[0], times[-1]) else None

    def time_at(self, place: int) -> int | None:
        """In milliseconds."""
        time = NO_TIME if self.times is None else int(self.times[place])
        return None if time == NO_TIME else time // 1000

    @cached_property
    def segments(self) -> Segments:
        listed, known, parts = [], {}, [np.zeros((0, word_count(self.size)), np.int64)]
        for name, column in sorted(self.window.segments.items()):
            codes, values = column.codes[self.span.first - self.window.base :][: self.size], column.values.names
            sizes = np.bincount(codes, minlength=NO_VALUE + 1)
            sizes[NO_VALUE] = 0
            if np.count_nonzero(sizes) < 2 or column.is_crowded(*self.span.counted_from(self.window.base)):
                continue
            tested = sorted(commonest(sizes, _MOST_TESTED_VALUES, _LEAST_IN_SEGMENT).tolist(), key=values.__getitem__)
            rows = np.full(len(sizes), len(tested) + 1)
            rows[[*tested, NO_VALUE]] = np.arange(len(tested) + 1)
            _mark_values(codes, rows, bitmaps := np.zeros((len(tested) + 2, word_count(self.size)), np.int64))
            listed += [Segment(name, values[code]) for code in tested]
            known[name] = self.everyone & ~group_of(bitmaps[len(tested)])
            parts.append(bitmaps[: len(tested)])
        return Segments(listed, np.concatenate(parts), known)

    def within(self, segment: Segment | None) -> Group:
        if segment is None:
            return self.everyone
        listed = self.segments.listed
        if segment in listed:
            return group_of(self.segments.bitmaps[listed.index(segment)])
        column, (first, end) = self.window.segments.get(segment.name), self.span.counted_from(self.window.base)
        if column is None or column.is_crowded(first, end) or segment.value not in column.values:
            return 0
        return flagged(column.codes[first:end] == column.values[segment.value])
