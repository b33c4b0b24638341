"""Small integer ids for items, which are reused once no session needs them."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from clickmine.native.jit import Array
from clickmine.native.text_table import TextTable


class Vocabulary(dict[str, int]):
    """Item ids. Looking up a new item gives it one."""

    def __init__(self) -> None:
        self.names: list[str] = []
        self.releases = 0  # how often ids were released, and so may have changed their meaning
        self._free: list[int] = []
        self.permanent: list[int] = []
        self._size_at_check = 0
        self._table: TextTable | None = None

    def keep(self, item: str) -> int:
        """An id that is never released."""
        self.permanent = sorted({*self.permanent, self[item]})
        return self[item]

    def __missing__(self, item: str) -> int:
        if self._free:
            item_id = self._free.pop()
            self.names[item_id] = item
        else:
            item_id = len(self.names)
            self.names.append(item)
        self[item] = item_id
        return item_id

    def encode(self, items: Iterable[str]) -> Array:
        return np.fromiter(map(self.__getitem__, items), np.uint32)

    def encode_lists(self, sessions: list[Any]) -> tuple[Array, Array]:
        """The clicks' ids, and the lengths of the sessions that have any. Raises TypeError unless all is text."""
        self._table = self._table or TextTable()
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
        for item_id in released:
            del self[self.names[item_id]]
            self.names[item_id] = ""
        self._free += released
        self.releases, self._size_at_check = self.releases + 1, len(self)
        if self._table:
            self._table.clear()
