"""The labels of open clicks, such as their segments' values."""

import numpy as np

from clickmine.mining.vocabulary import Vocabulary
from clickmine.model.columns import Texts, compacted
from clickmine.model.sessions import (
    GIVEN_PAUSE,
    LOST_VALUE,
    OWN_LABEL,
    SETTLED,
    STRAY,
    UNSETTLED,
    USER_LABEL,
    Labels,
    Segments,
)
from clickmine.native.jit import Array

MOST_OPEN_VALUES = 100_000  # of a segment, among the open clicks of all keys


class LabelColumn:
    def __init__(self) -> None:
        self.values = Vocabulary()
        self.values.keep("")  # as 0
        self.codes = np.zeros(0, np.uint32)  # by a click's place; 0 where there is no open click

    def encode(self, values: Texts, most: float) -> Array:
        """Once it holds `most` values, new ones are lost."""
        if len(self.values) >= most:
            values = Texts([name if name in self.values else LOST_VALUE for name in values.names], values.codes)
        return self.values.encode(values.names).take(values.codes)

    def texts(self, codes: Array) -> Texts:
        return Texts(*compacted(self.values.names, codes.astype(np.int64)))

    def first_values(self, places: Array, starts: Array) -> Texts:
        codes = np.append(self.codes[places], 0)
        rows = np.where(codes, np.arange(len(codes)), len(places))
        return self.texts(codes[np.minimum.reduceat(rows, starts)])


class ClickLabels(dict[str, LabelColumn]):
    _end = 0

    def write(self, first: int, end: int, labels: Labels, room: int) -> None:
        self.update({name: LabelColumn() for name in labels if name not in self})
        for name, column in self.items():
            # A full column hardly grows, so it is looked at whenever the clicks have been moved to the front.
            if column.values.overgrown or (first < self._end and LOST_VALUE in column.values):
                column.values.keep_only(column.codes[:first])
            if len(column.codes) < room:
                column.codes = np.pad(column.codes, (0, room - len(column.codes)))
            values, most = labels.get(name), np.inf if name.startswith(OWN_LABEL) else MOST_OPEN_VALUES
            column.codes[first:end] = column.encode(values, most) if values else 0
        self._end = end

    def move_to_front(self, places: Array) -> None:
        for column in self.values():
            column.codes[: len(places)] = column.codes[places]
            column.codes[len(places) :] = 0

    def forget(self, places: Array) -> None:
        for column in self.values():
            column.codes[places] = 0

    def at(self, places: Array | slice) -> Labels:
        return {name: column.texts(column.codes[places]) for name, column in self.items()}

    def strays(self) -> Array:
        if STRAY not in self or UNSETTLED not in self[STRAY].values:
            return np.zeros(0, np.int64)
        return np.flatnonzero(self[STRAY].codes == self[STRAY].values[UNSETTLED])

    def sightings(self, strays: Array) -> Array:
        """The places of the clicks with a session id that have the user of one of these."""
        found = np.zeros(len(self[STRAY].codes), bool)
        for column in (column for name, column in self.items() if name.startswith(USER_LABEL)):
            wanted = np.zeros(len(column.values.names), bool)
            wanted[column.codes[strays]], wanted[0] = True, False
            found |= wanted.take(column.codes)
        return np.flatnonzero(found & (self[STRAY].codes == 0))

    def settle(self, strays: Array) -> None:
        """They seek no session from now on, and still show no later stray the way."""
        self[STRAY].codes[strays] = self[STRAY].values[SETTLED]

    def segments_of(self, places: Array, starts: Array) -> Segments:
        """The first value of each segment, for the sessions that start at some of these clicks."""
        return {
            name: column.first_values(places, starts) for name, column in self.items() if not name.startswith(OWN_LABEL)
        }

    def users_of(self, places: Array, starts: Array) -> Labels:
        """The last id of each kind, since a login changes it."""
        backwards = len(places) - np.append(starts[1:], len(places))[::-1]
        return {
            name: column.first_values(places[::-1], backwards).take(np.arange(len(starts))[::-1])
            for name, column in self.items()
            if name.startswith(USER_LABEL)
        }

    def with_given_pauses(self, places: Array, pauses: Array) -> Array:
        if not (column := self.get(GIVEN_PAUSE)):
            return pauses
        given = np.array([int(text or 0) for text in column.values.names])
        return np.where(codes := column.codes[places], given[codes], pauses)
