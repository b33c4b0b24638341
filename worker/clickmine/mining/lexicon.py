"""The items that a snapshot may name, ranked in text order."""

from typing import NamedTuple

import msgspec
import numpy as np

from clickmine.jit import Array
from clickmine.words import SPARE


class Lexicon(NamedTuple):
    """Never changed once made, so snapshots can share it."""

    ids: Array
    names: list[str]
    text: Array  # the names as JSON strings, end to end, and a word to spare
    ends: Array

    @staticmethod
    def of(ids: Array, names_by_id: list[str]) -> "Lexicon":
        ranked = sorted(ids.tolist(), key=names_by_id.__getitem__)
        names = list(map(names_by_id.__getitem__, ranked))
        quoted = list(map(msgspec.json.encode, names))
        ends = np.cumsum([0, *map(len, quoted)])
        return Lexicon(np.array(ranked, np.int32), names, np.frombuffer(b"".join([*quoted, SPARE]), np.uint8), ends)

    def ranks(self, id_count: int) -> Array:
        """Each id's rank, or -1."""
        ranks = np.full(id_count, -1, np.int32)
        ranks[self.ids] = np.arange(len(self.ids))
        return ranks
