"""Clicks, sessions and clocks as the shuffle and state topics both hold them.

Kernels trust a batch's shape, so each is checked as it is loaded.
"""

from typing import Annotated, Self, cast

import msgspec
import numpy as np

from clickmine.model.columns import Ids, Texts
from clickmine.model.sessions import Clicks, Sessions
from clickmine.native.jit import Array
from clickmine.pipeline.formats.codec import FormatError, Stored
from clickmine.pipeline.sessions.clocks import END_OF_TIME, Clocks


def _require(condition: object) -> None:
    if not condition:
        raise FormatError("is damaged (a batch's columns don't fit together)")


def _within(column: Array, least: int, most: int) -> bool:
    return not len(column) or (column.min() >= least and column.max() <= most)


def _add_up(lengths: Array, least: int, total: int) -> bool:
    return _within(lengths, least, total) and lengths.sum() == total


class StoredTexts(Stored):
    names: list[str]
    codes: np.ndarray

    @classmethod
    def of(cls, texts: Texts) -> Self:
        return cls(texts.names, texts.codes)

    def loaded(self) -> Texts:
        _require(_within(self.codes, 0, len(self.names) - 1))
        return Texts(self.names, self.codes)


class StoredIds(Stored):
    text: bytes
    lengths: np.ndarray

    def loaded(self) -> Ids:
        _require(_add_up(self.lengths, 0, len(self.text)))
        return Ids(self.text, self.lengths)


class _UnorderedClicks(Stored):
    keys: StoredTexts
    sessions: StoredIds
    items: StoredTexts
    times: np.ndarray
    arrivals: np.ndarray
    sources: np.ndarray


class StoredClicks(_UnorderedClicks):
    orders: np.ndarray | None = None

    @classmethod
    def of(cls, clicks: Clicks) -> Self:
        """The last field is written only if the `order` setting gave some."""
        keys, items = StoredTexts.of(clicks.keys), StoredTexts.of(clicks.items)
        ids = StoredIds(clicks.sessions.text, clicks.sessions.lengths)
        columns = keys, ids, items, clicks.times, clicks.arrivals, clicks.sources
        return cls(*columns, clicks.orders) if clicks.orders.any() else cast(Self, _UnorderedClicks(*columns))

    def loaded(self) -> Clicks:
        keys, ids, items = self.keys.loaded(), self.sessions.loaded(), self.items.loaded()
        _require(len(keys) == len(ids) == len(items) == len(self.times) == len(self.arrivals) == len(self.sources))
        orders = np.zeros(len(ids), np.int64) if self.orders is None else self.orders
        _require(len(orders) == len(ids) and _within(self.arrivals, 0, END_OF_TIME - 1))
        return Clicks(keys, ids, items, self.times, self.arrivals, self.sources, orders)


class StoredSessions(Stored):
    keys: StoredTexts
    lengths: np.ndarray
    items: StoredTexts
    times: np.ndarray

    @classmethod
    def of(cls, sessions: Sessions) -> Self:
        return cls(StoredTexts.of(sessions.keys), sessions.lengths, StoredTexts.of(sessions.items), sessions.times)

    def loaded(self) -> Sessions:
        keys, items = self.keys.loaded(), self.items.loaded()
        _require(len(keys) == len(self.lengths) == len(self.times) and _add_up(self.lengths, 1, len(items)))
        return Sessions(keys, self.lengths, items, self.times)


class StoredClocks(Stored):
    partition_counts: dict[str, int]
    readings: dict[str, dict[int, Annotated[int, msgspec.Meta(ge=0, lt=END_OF_TIME)]]]

    @classmethod
    def of(cls, clocks: Clocks) -> Self:
        return cls(clocks.partition_counts, clocks.readings)

    def loaded(self) -> Clocks:
        return Clocks(self.partition_counts, self.readings)
