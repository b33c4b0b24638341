"""Clicks, sessions and clocks as the shuffle and state topics both hold them.

Kernels trust a batch's shape, so each is checked as it is loaded.
"""

from typing import Self

import msgspec
import numpy as np

from clickmine.model.columns import Ids, Texts
from clickmine.model.sessions import LONGEST_PAUSE, NO_PAUSE, Clicks, Labels, Origins, Sessions
from clickmine.model.window_rules import FOREVER
from clickmine.native.jit import Array
from clickmine.pipeline.formats.codec import FormatError, Stored, tight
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


def _loaded_labels(stored: dict[str, StoredTexts], rows: int) -> Labels:
    labels = {name: texts.loaded() for name, texts in stored.items()}
    _require(all(len(texts) == rows for texts in labels.values()))
    return labels


class StoredIds(Stored):
    text: bytes
    lengths: np.ndarray

    def loaded(self) -> Ids:
        _require(_add_up(self.lengths, 0, len(self.text)))
        return Ids(self.text, self.lengths)


class StoredClicks(Stored):
    keys: StoredTexts
    sessions: StoredIds
    items: StoredTexts
    times: np.ndarray
    arrivals: np.ndarray
    sources: np.ndarray
    orders: np.ndarray | None = None
    labels: dict[str, StoredTexts] = msgspec.field(default_factory=dict)

    @classmethod
    def of(cls, clicks: Clicks) -> Self:
        keys, items = StoredTexts.of(clicks.keys), StoredTexts.of(clicks.items)
        ids = StoredIds(clicks.sessions.text, clicks.sessions.lengths)
        orders = clicks.orders if clicks.orders.any() else None
        labels = {name: StoredTexts.of(texts) for name, texts in clicks.labels.items() if any(texts.names)}
        return cls(keys, ids, items, clicks.times, clicks.arrivals, clicks.sources, orders, labels)

    def loaded(self) -> Clicks:
        keys, ids, items = self.keys.loaded(), self.sessions.loaded(), self.items.loaded()
        _require(len(keys) == len(ids) == len(items) == len(self.times) == len(self.arrivals) == len(self.sources))
        orders = np.zeros(len(ids), np.int64) if self.orders is None else self.orders
        _require(len(orders) == len(ids) and _within(self.arrivals, 0, END_OF_TIME - 1))
        labels = _loaded_labels(self.labels, len(ids))
        return Clicks(keys, ids, items, self.times, self.arrivals, self.sources, orders, labels)


class StoredOrigins(Stored):
    arrivals: np.ndarray
    sources: np.ndarray

    def loaded(self, rows: int) -> Origins:
        _require(len(self.arrivals) == len(self.sources) == rows and _within(self.arrivals, 0, FOREVER - 1))
        return Origins(self.arrivals, self.sources)


class StoredSessions(Stored):
    keys: StoredTexts
    lengths: np.ndarray
    items: StoredTexts
    times: np.ndarray
    segments: dict[str, StoredTexts] = msgspec.field(default_factory=dict)
    pauses: np.ndarray | None = None
    origins: StoredOrigins | None = None

    @classmethod
    def of(cls, sessions: Sessions) -> Self:
        items, pauses = StoredTexts.of(sessions.items), sessions.pauses
        if pauses is not None:  # they would take more room than the items, so both are deflated
            items.codes, pauses = tight(items.codes), tight(pauses)
        segments = {name: StoredTexts.of(texts) for name, texts in sessions.segments.items()}
        origins = StoredOrigins(*sessions.origins) if sessions.origins else None
        return cls(StoredTexts.of(sessions.keys), sessions.lengths, items, sessions.times, segments, pauses, origins)

    def loaded(self) -> Sessions:
        keys, items, pauses = self.keys.loaded(), self.items.loaded(), self.pauses
        _require(len(keys) == len(self.lengths) == len(self.times) and _add_up(self.lengths, 1, len(items)))
        _require(pauses is None or (len(pauses) == len(items) and _within(pauses, NO_PAUSE, LONGEST_PAUSE)))
        segments = _loaded_labels(self.segments, len(keys))
        origins = self.origins.loaded(len(keys)) if self.origins else None
        return Sessions(keys, self.lengths, items, self.times, segments, pauses, origins)


class StoredClocks(Stored):
    partition_counts: dict[str, int]
    readings: dict[str, dict[int, int]]
    named_at: dict[str, int] = msgspec.field(default_factory=dict)
    retire_before: int = 0

    @classmethod
    def of(cls, clocks: Clocks) -> Self:
        return cls(clocks.partition_counts, clocks.readings, clocks.named_at, clocks.retire_before)

    def loaded(self) -> Clocks:
        _require(all(0 <= one < END_OF_TIME for readings in self.readings.values() for one in readings.values()))
        return Clocks(self.partition_counts, self.readings, self.named_at, self.retire_before)
