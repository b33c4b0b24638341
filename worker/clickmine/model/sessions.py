"""Batches of clicks and of sessions, in columns. Times are microseconds since the epoch."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from clickmine.model.columns import Ids, Texts
from clickmine.native.jit import Array

DEFAULT_KEY = "all"
NO_TIME = -(1 << 63)
NO_PAUSE, LONGEST_PAUSE = -1, (1 << 31) - 1
MAX_SESSION_CLICKS = 100_000
MOST_SEGMENTS, MOST_VALUES, LONGEST_VALUE = 8, 1000, 100
LOST_VALUE = "\x1d"  # stands for a value of a segment that had too many; no real one is this, since it is padding
WHOLE_SESSION_MARK = "\x1d"  # no id of a file's starts with it, for the same reason

Segments = dict[str, Texts]  # by the segment's name; the text is empty where a row has no value
Labels = dict[str, Texts]  # the same, with these beside the segments:
OWN_LABEL = "@"
GIVEN_PAUSE = "@pause"  # of a click that was part of a whole session, and so has no time of its own
SESSION_LABEL = "@session"  # a closed session's id; it and the users' are among its segments until it has been matched
USER_LABEL = "@user"  # followed by a number, since a user may have several kinds of id
STRAY = "@stray"  # has a value where a click has a user and no session id, and so joins a session if it can
UNSETTLED, SETTLED = "yes", "settled"  # its values, before and after that


def whole_session_ids(numbers: Iterable[int], prefix: str = WHOLE_SESSION_MARK) -> Ids:
    """They sort as the numbers do."""
    return Ids.of([f"{prefix}{number:012}" for number in numbers])


@dataclass(slots=True)
class Trace:
    """What leads from sessions back to their source."""

    ids: Ids
    times: Array  # by click

    def take(self, rows: Array, clicks: Array) -> Trace:
        return Trace(self.ids.take(rows), self.times[clicks])


def crowding(name: str) -> str:
    return (
        f"the segment {name!r} has over {MOST_VALUES:,} values, or many that occur once, so it is left out; "
        "give --segments a field with few values"
    )


def _taken(labels: Labels, rows: Array) -> Labels:
    return {name: values.take(rows) for name, values in labels.items()}


def _joined_labels(parts: list[tuple[Labels, int]]) -> Labels:
    """Each part comes with its number of rows."""
    return {
        name: Texts.joined([labels.get(name) or Texts.blank(rows) for labels, rows in parts])
        for name in dict.fromkeys(name for labels, _ in parts for name in labels)
    }


@dataclass(slots=True)
class Clicks:
    keys: Texts
    sessions: Ids
    items: Texts
    times: Array  # by the client's clock
    arrivals: Array
    sources: Array  # tells input partitions apart, to order clicks that tie
    orders: Array  # the client's own order among clicks of one time; zeros if it has none
    labels: Labels = field(default_factory=dict)

    @classmethod
    def joined(cls, parts: list[Clicks]) -> Self:
        return cls(
            keys=Texts.joined([part.keys for part in parts]),
            sessions=Ids.joined([part.sessions for part in parts]),
            items=Texts.joined([part.items for part in parts]),
            times=np.concatenate([part.times for part in parts]),
            arrivals=np.concatenate([part.arrivals for part in parts]),
            sources=np.concatenate([part.sources for part in parts]),
            orders=np.concatenate([part.orders for part in parts]),
            labels=_joined_labels([(part.labels, len(part)) for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.sessions)

    @property
    def click_count(self) -> int:
        return len(self) - (int(self.itemless.sum()) if "" in self.items.names else 0)

    @property
    def itemless(self) -> Array:
        """The rows that only tell whose session it is."""
        return self.items.values() == ""

    def split(self, shares: list[Array]) -> Iterator[Clicks]:
        """A batch for each list of rows."""
        for rows, ids in zip(shares, self.sessions.split(shares), strict=True):
            keys, items = self.keys.take(rows), self.items.take(rows)
            numbers = self.times[rows], self.arrivals[rows], self.sources[rows], self.orders[rows]
            yield Clicks(keys, ids, items, *numbers, _taken(self.labels, rows))

    def take(self, rows: Array) -> Clicks:
        return next(self.split([rows]))


class Origins(NamedTuple):
    """When each session reached the worker, and from which input partition."""

    arrivals: Array
    sources: Array


@dataclass(slots=True)
class Sessions:
    """None is empty."""

    keys: Texts
    lengths: Array
    items: Texts
    times: Array
    segments: Segments = field(default_factory=dict)
    pauses: Array | None = None  # by click: whole seconds since the one before it, 0 for a first click, or NO_PAUSE
    origins: Origins | None = None  # until they are queued for their windows
    trace: Trace | None = None  # only where a file's reader asks for it

    @classmethod
    def joined(cls, parts: list[Sessions]) -> Sessions:
        if len(parts) == 1:
            return parts[0]
        sessions = cls(
            keys=Texts.joined([part.keys for part in parts]),
            lengths=np.concatenate([part.lengths for part in parts]),
            items=Texts.joined([part.items for part in parts]),
            times=np.concatenate([part.times for part in parts]),
            segments=_joined_labels([(part.segments, len(part)) for part in parts]),
        )
        if any(part.pauses is not None for part in parts):
            pauses = [np.full(part.click_count, NO_PAUSE) if part.pauses is None else part.pauses for part in parts]
            sessions.pauses = np.concatenate(pauses)
        if len(origins := [part.origins for part in parts if part.origins]) == len(parts):
            sessions.origins = Origins(*map(np.concatenate, zip(*origins, strict=True)))
        return sessions

    def __len__(self) -> int:
        return len(self.lengths)

    @property
    def click_count(self) -> int:
        return len(self.items)

    @property
    def starts(self) -> Array:
        return self.lengths.cumsum() - self.lengths

    def take(self, rows: Array) -> Sessions:
        lengths = self.lengths[rows]
        clicks = np.arange(lengths.sum()) + np.repeat(self.starts[rows] - lengths.cumsum() + lengths, lengths)
        segments, pauses = _taken(self.segments, rows), None if self.pauses is None else self.pauses[clicks]
        origins = Origins(*(column[rows] for column in self.origins)) if self.origins else None
        keys, items = self.keys.take(rows), self.items.take(clicks)
        trace = self.trace.take(rows, clicks) if self.trace else None
        return Sessions(keys, lengths, items, self.times[rows], segments, pauses, origins, trace)

    def split(self, shares: list[Array]) -> Iterator[Sessions]:
        return map(self.take, shares)

    def as_lists(self) -> list[list[str]]:
        items, ends = self.items.values().tolist(), self.lengths.cumsum().tolist()
        return list(map(items.__getitem__, map(slice, [0, *ends], ends, strict=False)))

    def without_repeats(self) -> Sessions:
        """Each run of one item as its first click."""
        kept = np.diff(self.items.codes, prepend=-1) != 0
        kept[self.starts] = True
        return self.with_clicks(kept)

    def with_clicks(self, kept: Array) -> Sessions:
        """Only some clicks, and the sessions that have any. A pause grows by those of the clicks left out before it."""
        lengths, places = np.add.reduceat(kept, self.starts, dtype=np.int64), np.flatnonzero(kept)
        rows = np.flatnonzero(lengths)
        keys, segments = self.keys.take(rows), _taken(self.segments, rows)
        sessions = Sessions(keys, lengths[rows], self.items.take(places), self.times[rows], segments)
        sessions.trace = self.trace.take(rows, places) if self.trace else None
        if self.pauses is not None:
            pauses = np.diff(self.pauses.cumsum(dtype=np.int64)[places], prepend=0).clip(max=LONGEST_PAUSE)
            pauses[np.diff((self.pauses == NO_PAUSE).cumsum()[places], prepend=0) > 0] = NO_PAUSE
            pauses[sessions.starts] = np.minimum(self.pauses[self.starts[rows]], 0)
            sessions.pauses = pauses
        return sessions
