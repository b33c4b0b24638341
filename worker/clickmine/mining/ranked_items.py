"""The items that a snapshot may name. An item's *rank* is its place among them in text order.

Ids depend on the order in which items first came, so ties are settled by rank, and results name items by it.
"""

from typing import NamedTuple

import msgspec
import numpy as np

from clickmine.native.byte_strings import SPARE
from clickmine.native.jit import Array

UNRANKED = -1
_as_lines = msgspec.json.Encoder().encode_lines


class RankedItems(NamedTuple):
    """Never changed once made, so snapshots can share it."""

    ids: Array  # by rank
    names: list[str]
    json_text: Array  # the names as JSON strings, end to end
    json_starts: Array
    longest: int  # of those, in bytes

    @staticmethod
    def of(ids: Array, names_by_id: list[str]) -> RankedItems:
        """Sorting is quick if most of the ids are in order already."""
        ranked = sorted(ids.tolist(), key=names_by_id.__getitem__)
        names = list(map(names_by_id.__getitem__, ranked))
        lines = b"\n" + _as_lines(names)
        starts = np.flatnonzero(np.frombuffer(lines, np.uint8) == ord("\n")) - np.arange(len(names) + 1)
        text = np.frombuffer(lines.replace(b"\n", b"") + SPARE, np.uint8)
        return RankedItems(np.array(ranked, np.int32), names, text, starts, int(np.diff(starts).max(initial=0)))

    def ranks(self, id_count: int) -> Array:
        """By id."""
        ranks = np.full(id_count, UNRANKED, np.int32)
        ranks[self.ids] = np.arange(len(self.ids))
        return ranks
