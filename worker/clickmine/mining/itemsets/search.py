"""What the search for itemsets keeps between steps: the window's bitmaps, and the extensions that it last counted."""

import numpy as np

from clickmine.mining.itemsets.index import BitmapIndex
from clickmine.mining.itemsets.lcm import enumerate_closed
from clickmine.mining.itemsets.postings import NO_POSTINGS, Postings
from clickmine.mining.itemsets.state import EXTENSION, ROOT_EXTENSION, WORKSPACE, Context, Extensions, ExtensionsFull
from clickmine.mining.search.cut import CutGuess
from clickmine.mining.search.query import UNLIMITED, Query
from clickmine.mining.search.results import COMPLETE, Found, SearchFull
from clickmine.mining.slide import Slide
from clickmine.mining.window import Window


class ItemsetSearch:
    """At each snapshot, `follow` brings the bitmaps up to date, and `find` brings the counts up to date as it lists."""

    def __init__(self, window: Window) -> None:
        self._window, self._index, self._cut = window, BitmapIndex(window), CutGuess()
        self._old, self._new = np.zeros(1, EXTENSION), np.zeros(256, EXTENSION)

    @property
    def nbytes(self) -> int:
        return self._old.nbytes + self._new.nbytes + self._index.nbytes

    def follow(self, slide: Slide) -> None:
        """Each call must be followed by `find`."""
        self._since_old = slide  # how the window moved since the old extensions were counted
        self._index.follow(slide)

    def find(self, query: Query) -> Found:
        """Only items above a floor need bitmaps and extensions. A cap is usually reached well above the threshold."""
        self._index.rescale(query)
        floor = self._cut.expected(query)
        while floor > query.min_weight:
            if (found := self._find_above(query._replace(min_weight=floor))).outcome != COMPLETE:
                break
            floor //= 2
            self._since_old = Slide.between(self._window.span, self._window.span, self._since_old.weights)
        else:
            found = self._find_above(query)
        self._cut.learn(query, found)
        return found

    def _find_above(self, query: Query) -> Found:
        index, restarts = self._index, self._index.restarts
        covered = index.cover(query)
        if index.restarts != restarts:  # the bits of the sessions that left are gone
            self._old[ROOT_EXTENSION].first = self._old[ROOT_EXTENSION].end = 0
        if not covered:
            return self._enumerate(query, Postings.of(query, index.held, index.bitmaps.weights))
        found = self._enumerate(query, NO_POSTINGS)
        spare = self._old if len(self._old) == len(self._new) else np.zeros(len(self._new), EXTENSION)
        self._old, self._new = self._new, spare
        return found

    def _enumerate(self, query: Query, postings: Postings) -> Found:
        index, bitmaps, slide = self._index, self._index.bitmaps, self._since_old
        leaving, entering = slide.leaving.counted_from(index.origin), slide.entering.counted_from(index.origin)
        while True:
            extensions = Extensions(self._old, self._new, leaving, entering)
            enumeration = WORKSPACE.fit(len(self._new), len(query.totals), bitmaps.bits.shape[1])
            context = Context(bitmaps, index.table.pairs.partners, postings, extensions, enumeration, query)
            try:
                return enumeration.results.found(enumerate_closed(context), in_order=query.max_patterns != UNLIMITED)
            except ExtensionsFull:
                self._new = np.zeros(2 * max(len(self._new), len(query.ids)), EXTENSION)
            except SearchFull:
                WORKSPACE.grow_search()
