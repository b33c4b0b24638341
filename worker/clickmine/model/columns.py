"""Columns of text."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain, count, repeat
from operator import getitem
from typing import Any, Self

import numpy as np

from clickmine.native.byte_strings import SPARE, copy_bytes
from clickmine.native.jit import Array, short_kernel


def numbered[Value](values: Iterable[Value]) -> tuple[list[Value], Array]:
    """The different values, and each value's index among them. Raises TypeError for one that has no hash."""
    values = values if isinstance(values, list) else list(values)
    if values and values[0] == values[-1] and values.count(values[0]) == len(values):
        return values[:1], np.zeros(len(values), np.int64)
    numbers: dict[Value, int] = defaultdict(count().__next__)
    codes = np.fromiter(map(getitem, repeat(numbers), values), np.int64, len(values))
    return list(numbers), codes


def compacted[Value](names: Sequence[Value], codes: Array) -> tuple[list[Value], Array]:
    """Without the names that no code uses."""
    if len(names) > 8 * len(codes):
        used, codes = np.unique(codes, return_inverse=True)
    else:
        used, renumbered = np.flatnonzero(np.bincount(codes)), np.empty(len(names), np.int64)
        renumbered[used] = np.arange(len(used))
        codes = renumbered.take(codes)
    return list(map(names.__getitem__, used.tolist())), codes


def objects(values: list[Any]) -> Array:
    return np.fromiter(values, object, len(values))


def lengths_of(values: Sequence[Any]) -> Array:
    return np.fromiter(map(len, values), np.int64, len(values))


@dataclass(slots=True)
class Texts:
    """A column of text with few different values."""

    names: list[str]
    codes: Array  # indexes into names

    @classmethod
    def of(cls, values: Iterable[str]) -> Self:
        return cls(*numbered(values))

    @classmethod
    def blank(cls, count: int) -> Self:
        return cls([""], np.zeros(count, np.int64))

    @classmethod
    def joined(cls, parts: list[Texts]) -> Self:
        names, merged = numbered(chain.from_iterable(part.names for part in parts))
        starts = accumulate((len(part.names) for part in parts), initial=0)
        codes = [merged[at:].take(part.codes) for part, at in zip(parts, starts, strict=False)]
        return cls(names, np.concatenate(codes))

    def __len__(self) -> int:
        return len(self.codes)

    def values(self) -> Array:
        return objects(self.names).take(self.codes)

    def take(self, rows: Array) -> Texts:
        return Texts(*compacted(self.names, self.codes[rows]))


@short_kernel
def _gather(out: Array, text: Array, starts: Array, lengths: Array) -> None:
    at = 0
    for row in range(len(starts)):
        at = copy_bytes(out, at, text, starts[row], starts[row] + lengths[row])


@dataclass(slots=True)
class Ids:
    """A column of text with many different values: UTF-8, end to end."""

    text: bytes
    lengths: Array

    @classmethod
    def of(cls, values: Sequence[str]) -> Self:
        """Raises TypeError unless all are text."""
        text = "".join(values)
        return cls(text.encode(), lengths_of(values if text.isascii() else list(map(str.encode, values))))

    @classmethod
    def gathered(cls, text: Array, starts: Array, lengths: Array) -> Self:
        out = np.empty(lengths.sum() + len(SPARE), np.uint8)
        _gather(out, text, starts, lengths)
        return cls(out[: -len(SPARE)].tobytes(), lengths)

    @classmethod
    def joined(cls, parts: list[Ids]) -> Self:
        return cls(b"".join(part.text for part in parts), np.concatenate([part.lengths for part in parts]))

    @classmethod
    def side_by_side(cls, columns: list[Ids]) -> Ids:
        """Each row's texts, joined."""
        if len(columns) == 1:
            return columns[0]
        pieces = cls.joined(columns).take(np.arange(len(columns) * len(columns[0])).reshape(len(columns), -1).T.ravel())
        return cls(pieces.text, np.sum([column.lengths for column in columns], axis=0))

    def __len__(self) -> int:
        return len(self.lengths)

    def take(self, rows: Array) -> Ids:
        return next(self.split([rows]))

    def only(self, chosen: Array) -> Ids:
        """With the other rows empty."""
        return Ids.gathered(self.padded(), self.lengths.cumsum() - self.lengths, self.lengths * chosen)

    def padded(self) -> Array:
        return np.frombuffer(bytearray().join((self.text, SPARE)), np.uint8)

    def encoded(self) -> Iterator[bytes]:
        ends = self.lengths.cumsum().tolist()
        return map(self.text.__getitem__, map(slice, [0, *ends], ends, strict=False))

    def values(self) -> list[str]:
        return list(map(bytes.decode, self.encoded()))

    def split(self, shares: list[Array]) -> Iterator[Ids]:
        text, starts = self.padded(), self.lengths.cumsum() - self.lengths
        return (Ids.gathered(text, starts[rows], self.lengths[rows]) for rows in shares)
