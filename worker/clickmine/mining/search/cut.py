"""Guessing how low a capped search will have to go. The guess changes the work, never the result."""

from clickmine.mining.search.query import UNLIMITED, Query
from clickmine.mining.search.results import COMPLETE, Found

_MARGIN = 0.9


class CutGuess:
    """The *cut* is the lowest score that is listed. It moves little from one step to the next."""

    def __init__(self) -> None:
        self._share = 2.0  # of the window's weight; above any score until there is something to go by

    def expected(self, query: Query) -> int:
        if query.max_patterns == UNLIMITED:
            return query.min_weight
        return min(int(_MARGIN * self._share * query.window.weight), query.window.weight + 1)

    def learn(self, query: Query, found: Found) -> None:
        was_cut = found.outcome != COMPLETE and len(found.rows)
        self._share = found.rows[-1]["score"] / query.window.weight if was_cut else 0.0
