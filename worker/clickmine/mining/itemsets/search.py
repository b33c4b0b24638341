"""The search for itemsets: with what the last step left or, where that is too much effort, afresh."""

import numpy as np

from clickmine.mining.itemsets.enumerator import Enumerator
from clickmine.mining.itemsets.listing import listed
from clickmine.mining.itemsets.state import WORKSPACE, Workspace
from clickmine.mining.itemsets.twins import Twins
from clickmine.mining.ranked_items import RankedItems
from clickmine.mining.search.cut import CutGuess
from clickmine.mining.search.effort import FEW_ITEMS, MOST_CANDIDATES, MOST_EXTENSIONS, Attempts, Effort
from clickmine.mining.search.query import UNLIMITED, Query, frequent_ranks
from clickmine.mining.search.results import COMPLETE, GAVE_UP, NOTHING, Found
from clickmine.mining.slide import Slide
from clickmine.mining.window import Window

_WIDTHS = [FEW_ITEMS << shift for shift in range(0, 20, 2)]


class ItemsetSearch:
    """Only items above a floor need bitmaps and extensions. A cap is usually reached well above the threshold."""

    def __init__(self, window: Window) -> None:
        self._window, self._cut, self._attempts = window, CutGuess(), Attempts()
        self._kept: Enumerator | None = None

    @property
    def nbytes(self) -> int:
        return self._kept.nbytes if self._kept else 0

    def follow(self, slide: Slide) -> None:
        """Each call must be followed by `find`."""
        self._weights = slide.weights
        if self._kept:
            self._kept.follow(slide)

    def find(self, query: Query, ranked: RankedItems) -> Found:
        if self._attempts.due():
            found = self._find_with_cache(query)
            self._attempts.note(failed=found.outcome == GAVE_UP)
            if found.outcome != GAVE_UP:
                self._cut.learn(query, found)
                return found if query.max_patterns == UNLIMITED else listed(found, ranked)
            self._kept = None
            WORKSPACE.shrink()
        twins = Twins.of(query, self._window)
        found = self._find_afresh(twins.thinned(query), twins)
        self._cut.learn(query, found)
        return listed(found, ranked, twins)

    def _started(self, enumerator: Enumerator) -> Enumerator:
        enumerator.follow(Slide.from_empty(self._window.span, self._weights))
        return enumerator

    def _find_with_cache(self, query: Query) -> Found:
        self._kept = self._kept or self._started(Enumerator(self._window, WORKSPACE))
        floor, effort = self._cut.expected(query), Effort.of(query, afresh=False)
        while floor > query.min_weight:
            if (found := self._kept.find(query._replace(min_weight=floor), effort)).outcome != COMPLETE:
                return found
            floor //= 2
        return self._kept.find(query, effort)

    def _find_afresh(self, query: Query, twins: Twins) -> Found:
        """Each floor lets in four times as many items."""
        effort, space, best = Effort.of(query, afresh=True), Workspace(MOST_CANDIDATES), NOTHING
        weights = np.sort(query.totals["weight"][query.ids[frequent_ranks(query)]])[::-1]
        floors = {int(weight) + 1 for weight in weights[[at for at in _WIDTHS if at < len(weights)]]}
        for floor in [*sorted(floors, reverse=True), query.min_weight]:
            enumerator = self._started(Enumerator(self._window, space, MOST_EXTENSIONS))
            found = enumerator.find(query._replace(min_weight=floor), effort, twins.summed())
            best = max(found, best, key=lambda some: len(some.rows))._replace(outcome=found.outcome)
            if found.outcome != COMPLETE:
                break
            effort.meter.level = floor - 1
        return best
