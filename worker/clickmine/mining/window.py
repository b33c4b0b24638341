"""A key's sessions, as flat arrays of item ids."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from clickmine.jit import Array, with_room
from clickmine.mining.names import NameTable

NO_TIME = np.iinfo(np.int64).min


class Vocabulary(dict[str, int]):
    """Item ids. Looking up a new item gives it one."""

    def __init__(self) -> None:
        self.names: list[str] = []
        self.releases = 0
        self._free: list[int] = []
        self.permanent: list[int] = []
        self._size_at_check = 0
        self._table: NameTable | None = None

    def keep(self, items: Iterable[str]) -> Array:
        """Ids that are never released."""
        ids = sorted({self[item] for item in items})
        self.permanent = sorted({*self.permanent, *ids})
        return np.array(ids, np.int32)

    def __missing__(self, item: str) -> int:
        if self._free:
            number = self._free.pop()
            self.names[number] = item
        else:
            number = len(self.names)
            self.names.append(item)
        self[item] = number
        return number

    def encode(self, items: Iterable[str]) -> Array:
        return np.fromiter(map(self.__getitem__, items), np.uint32)

    def encode_lists(self, sessions: list[Any]) -> tuple[Array, Array]:
        """The clicks' ids, and the lengths of the sessions that have any. Raises TypeError unless all is text."""
        self._table = self._table or NameTable()
        return self._table.encode(sessions, self.__getitem__)

    @property
    def overgrown(self) -> bool:
        """Whether it is worth looking for unused ids."""
        return 4 * len(self) > 5 * self._size_at_check

    def keep_only(self, used: Array) -> None:
        """Release the other ids for reuse, once they are a third of all."""
        self._size_at_check, unused = len(self), np.ones(len(self.names), bool)
        unused[used] = unused[self.permanent] = unused[self._free] = False
        if 3 * np.count_nonzero(unused) <= len(self):
            return
        released = np.flatnonzero(unused).tolist()
        for number in released:
            del self[self.names[number]]
            self.names[number] = ""
        self._free += released
        self.releases, self._size_at_check = self.releases + 1, len(self)
        if self._table:
            self._table.clear()


class SessionColumns(NamedTuple):
    """Sessions laid end to end."""

    names: list[str]
    items: Array  # indexes into names
    lengths: Array
    times: Array


class Window:
    """Sessions by number: some that have left, the window itself, then those that wait to enter it."""

    def __init__(self, size: int) -> None:
        self.size = size
        self.vocabulary = Vocabulary()
        self.total = 0  # sessions that ever entered
        self.end = 0  # sessions that ever entered, or wait to
        self.base = 0  # number of the oldest session held
        self.clicks = np.zeros(0, np.uint32)
        self.starts = np.zeros(1, np.int64)
        self._times = np.zeros(0, np.int64)

    @property
    def first(self) -> int:
        return max(self.base, self.total - self.size)

    @property
    def nbytes(self) -> int:
        return self.clicks.nbytes + self.starts.nbytes + self._times.nbytes

    def start_of(self, number: int) -> int:
        return int(self.starts[number - self.base])

    def time_of(self, number: int) -> int:
        return int(self._times[number - self.base])

    def append(self, ids: Array, lengths: Array, times: Array | int = NO_TIME) -> None:
        """Queue non-empty sessions."""
        held, used = self.end - self.base, self.start_of(self.end)
        filled = held + len(lengths)
        self.clicks = with_room(self.clicks, used + len(ids))
        self.starts = with_room(self.starts, filled + 1)
        self._times = with_room(self._times, filled)
        self.clicks[used : used + len(ids)] = ids
        self.starts[held + 1 : filled + 1] = lengths.cumsum() + used
        self._times[held:filled] = times
        self.end += len(lengths)

    def renumber(self, end: int) -> None:
        """Count the sessions held as the last of `end`, none of which has entered."""
        self.base = self.total = end - (self.end - self.base)
        self.end = end

    def forget_before(self, number: int) -> None:
        """Free older sessions and their items' ids, once they take a third of the room."""
        gone, used = self.start_of(number), self.start_of(self.end)
        if 3 * gone <= used:
            return
        kept = slice(number - self.base, self.end - self.base)
        self.clicks = self.clicks[gone:used].copy()
        self.starts = self.starts[kept.start : kept.stop + 1] - gone
        self._times = self._times[kept].copy()
        self.base = number
        if self.vocabulary.overgrown:
            self.vocabulary.keep_only(self.clicks)

    def columns(self) -> SessionColumns:
        """The window and the sessions that wait."""
        first, end = self.first - self.base, self.end - self.base
        starts = self.starts[first : end + 1]
        clicks = self.clicks[starts[0] : starts[-1]]
        return SessionColumns(self.vocabulary.names, clicks, np.diff(starts), self._times[first:end])
