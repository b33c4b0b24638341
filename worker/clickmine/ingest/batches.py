"""Clicks and sessions in columns: the form in which they travel between stages and are stored.

Times are microseconds since the epoch. Each batch checks its own shape, since it may come off a topic.
"""

from collections.abc import Hashable, Iterable
from typing import Any, Self, TypeVar

import msgspec
import numpy as np

Column = np.ndarray[Any, Any]
Value = TypeVar("Value", bound=Hashable)

NO_TIME = -(1 << 63)
MAX_SESSION_CLICKS = 100_000


class _Numbering(dict[Any, int]):
    def __missing__(self, value: Hashable) -> int:
        self[value] = number = len(self)
        return number


def numbered(values: Iterable[Value]) -> tuple[list[Value], Column]:
    """The different values, and each value's index among them."""
    numbers = _Numbering()
    codes = np.fromiter(map(numbers.__getitem__, values), np.int64)
    return list(numbers), codes


def objects(values: list[Any]) -> Column:
    return np.fromiter(values, object, len(values))


def spans(starts: Column, lengths: Column) -> Column:
    """The indexes of several ranges, end to end."""
    return np.arange(lengths.sum()) + np.repeat(starts - lengths.cumsum() + lengths, lengths)


def _require(condition: object) -> None:
    if not condition:
        raise ValueError("a batch's columns don't fit together")


class Texts(msgspec.Struct, array_like=True):
    """A column of text with few different values."""

    names: list[str]
    codes: np.ndarray

    def __post_init__(self) -> None:
        _require(not len(self.codes) or (self.codes.min() >= 0 and self.codes.max() < len(self.names)))

    @classmethod
    def of(cls, values: Iterable[str]) -> Self:
        return cls(*numbered(values))

    def __len__(self) -> int:
        return len(self.codes)

    def values(self) -> Column:
        return objects(self.names).take(self.codes)

    def take(self, rows: Column) -> "Texts":
        codes = self.codes[rows]
        used = np.flatnonzero(np.bincount(codes))
        renumbered = np.empty(len(self.names), np.int64)
        renumbered[used] = np.arange(len(used))
        return Texts(list(map(self.names.__getitem__, used.tolist())), renumbered[codes])


class Clicks(msgspec.Struct, array_like=True):
    keys: Texts
    sessions: list[str]
    items: Texts
    times: np.ndarray  # by the client's clock
    arrivals: np.ndarray
    sources: np.ndarray  # tells input partitions apart, to order clicks that tie

    def __post_init__(self) -> None:
        _require(len(set(map(len, msgspec.structs.astuple(self)))) == 1)

    def __len__(self) -> int:
        return len(self.sessions)

    @property
    def click_count(self) -> int:
        return len(self)

    def take(self, rows: Column) -> "Clicks":
        sessions = list(map(self.sessions.__getitem__, rows.tolist()))
        numbers = self.times[rows], self.arrivals[rows], self.sources[rows]
        return Clicks(self.keys.take(rows), sessions, self.items.take(rows), *numbers)


class Sessions(msgspec.Struct, array_like=True):
    keys: Texts
    lengths: np.ndarray
    items: Texts
    times: np.ndarray

    def __post_init__(self) -> None:
        _require(len(self.keys) == len(self.lengths) == len(self.times))
        _require(self.lengths.min(initial=1) > 0 and self.lengths.max(initial=0) <= len(self.items))
        _require(self.lengths.sum() == len(self.items))

    def __len__(self) -> int:
        return len(self.lengths)

    @property
    def click_count(self) -> int:
        return len(self.items)

    @property
    def starts(self) -> Column:
        return self.lengths.cumsum() - self.lengths

    def take(self, rows: Column) -> "Sessions":
        lengths = self.lengths[rows]
        items = self.items.take(spans(self.starts[rows], lengths))
        return Sessions(self.keys.take(rows), lengths, items, self.times[rows])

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
