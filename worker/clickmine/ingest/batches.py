"""Clicks and sessions in columns: the form in which they travel between stages and are stored.

Times are microseconds since the epoch. Each batch checks its own shape, since it may come off a topic.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain
from typing import Any, Self, TypeVar

import msgspec
import numpy as np

from clickmine.extent import extent
from clickmine.jit import short_kernel
from clickmine.packed import numbered, utf8_lengths
from clickmine.words import SPARE, copy_bytes

Column = np.ndarray[Any, Any]
Value = TypeVar("Value")

NO_TIME = -(1 << 63)
MAX_SESSION_CLICKS = 100_000


def compacted(names: list[Value], codes: Column) -> tuple[list[Value], Column]:
    """Without the names that no code uses."""
    if len(names) > 8 * len(codes):
        used, codes = np.unique(codes, return_inverse=True)
    else:
        used, renumbered = np.flatnonzero(np.bincount(codes)), np.empty(len(names), np.int64)
        renumbered[used] = np.arange(len(used))
        codes = renumbered.take(codes)
    return list(map(names.__getitem__, used.tolist())), codes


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
        least, most, _ = extent(self.codes)
        _require(not len(self.codes) or (least >= 0 and most < len(self.names)))

    @classmethod
    def of(cls, values: Iterable[str]) -> Self:
        return cls(*numbered(values))

    def __len__(self) -> int:
        return len(self.codes)

    def values(self) -> Column:
        return objects(self.names).take(self.codes)

    def take(self, rows: Column) -> "Texts":
        return Texts(*compacted(self.names, self.codes[rows]))

    @classmethod
    def joined(cls, parts: list["Texts"]) -> Self:
        names, merged = numbered(chain.from_iterable(part.names for part in parts))
        starts = accumulate((len(part.names) for part in parts), initial=0)
        return cls(
            names, np.concatenate([merged[at:].take(part.codes) for part, at in zip(parts, starts, strict=False)])
        )


@short_kernel
def _gather(out: Column, text: Column, starts: Column, lengths: Column) -> None:
    at = 0
    for row in range(len(starts)):
        at = copy_bytes(out, at, text, starts[row], starts[row] + lengths[row])


class Ids(msgspec.Struct, array_like=True):
    """A column of text with many different values: UTF-8, end to end."""

    text: bytes
    lengths: np.ndarray

    def __post_init__(self) -> None:
        least, most, total = extent(self.lengths)
        _require(least >= 0 and most <= total == len(self.text))

    @classmethod
    def of(cls, values: Sequence[str]) -> Self:
        """Raises TypeError unless all are text."""
        return cls("".join(values).encode(), utf8_lengths(values))

    @classmethod
    def gathered(cls, text: Column, starts: Column, lengths: Column) -> Self:
        out = np.empty(extent(lengths)[2] + len(SPARE), np.uint8)
        _gather(out, text, starts, lengths)
        return cls(out[: -len(SPARE)].tobytes(), lengths)

    def __len__(self) -> int:
        return len(self.lengths)

    def padded(self) -> Column:
        return np.frombuffer(bytearray().join((self.text, SPARE)), np.uint8)

    def values(self) -> list[str]:
        ends = self.lengths.cumsum().tolist()
        return list(map(bytes.decode, map(self.text.__getitem__, map(slice, [0, *ends], ends))))

    def split(self, shares: list[Column]) -> Iterator["Ids"]:
        text, starts = self.padded(), self.lengths.cumsum() - self.lengths
        return (Ids.gathered(text, starts[rows], self.lengths[rows]) for rows in shares)


class Clicks(msgspec.Struct, array_like=True):
    keys: Texts
    sessions: Ids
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

    def split(self, shares: list[Column]) -> Iterator["Clicks"]:
        """A batch for each list of rows."""
        for rows, ids in zip(shares, self.sessions.split(shares), strict=True):
            numbers = self.times[rows], self.arrivals[rows], self.sources[rows]
            yield Clicks(self.keys.take(rows), ids, self.items.take(rows), *numbers)

    def take(self, rows: Column) -> "Clicks":
        return next(self.split([rows]))

    @classmethod
    def joined(cls, parts: list["Clicks"]) -> Self:
        keys, ids, items, *numbers = map(list, zip(*map(msgspec.structs.astuple, parts), strict=True))
        sessions = Ids(b"".join(part.text for part in ids), np.concatenate([part.lengths for part in ids]))
        return cls(Texts.joined(keys), sessions, Texts.joined(items), *map(np.concatenate, numbers))


class Sessions(msgspec.Struct, array_like=True):
    keys: Texts
    lengths: np.ndarray
    items: Texts
    times: np.ndarray

    def __post_init__(self) -> None:
        _require(len(self.keys) == len(self.lengths) == len(self.times))
        least, most, total = extent(self.lengths)
        _require((least > 0 or not len(self)) and most <= total == len(self.items))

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

    def split(self, shares: list[Column]) -> Iterator["Sessions"]:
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
