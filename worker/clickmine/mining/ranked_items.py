"""The items that a snapshot may name. An item's *rank* is its place among them in text order.

Ids depend on the order in which items first came, so ties are settled by rank, and results name items by it.
"""

from typing import NamedTuple

import msgspec
import numpy as np

from clickmine.native.byte_strings import SPARE
from clickmine.native.jit import Array

UNRANKED = -1


class RankedItems(NamedTuple):
    """Never changed once made, so snapshots can share it."""

    ids: Array  # by rank
    names: list[str]
    json_text: Array  # the names as JSON strings, end to end
    json_starts: Array
    longest: int  # of those, in bytes

    @staticmethod
    def of(ids: Array, names_by_id: list[str]) -> RankedItems:
        ranked = sorted(ids.tolist(), key=names_by_id.__getitem__)
        names = list(map(names_by_id.__getitem__, ranked))
        quoted = list(map(msgspec.json.encode, names))
        text, starts = np.frombuffer(b"".join([*quoted, SPARE]), np.uint8), np.cumsum([0, *map(len, quoted)])
        return RankedItems(np.array(ranked, np.int32), names, text, starts, max(map(len, quoted), default=0))

    def ranks(self, id_count: int) -> Array:
        """By id."""
        ranks = np.full(id_count, UNRANKED, np.int32)
        ranks[self.ids] = np.arange(len(self.ids))
        return ranks
