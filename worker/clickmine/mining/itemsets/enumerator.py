"""What the search for itemsets keeps between steps: the window's bitmaps, and the extensions that it last counted."""

import numpy as np

from clickmine.mining.itemsets.batch import every_closed_itemset
from clickmine.mining.itemsets.index import BitmapIndex
from clickmine.mining.itemsets.lcm import enumerate_closed
from clickmine.mining.itemsets.postings import NO_POSTINGS, Postings
from clickmine.mining.itemsets.state import EXTENSION, ROOT_EXTENSION, Context, Extensions, ExtensionsFull, Workspace
from clickmine.mining.search.effort import Effort
from clickmine.mining.search.query import UNLIMITED, Query, wants_all
from clickmine.mining.search.results import GAVE_UP, Found, SearchFull
from clickmine.mining.slide import Slide
from clickmine.mining.window import Window
from clickmine.native.jit import Array

_NO_TWINS = np.zeros(0, np.int64)


class Enumerator:
    """`follow` brings the bitmaps up to date, and `find` brings the counts up to date as it lists."""

    def __init__(self, window: Window, space: Workspace, extensions: int = 256) -> None:
        self._window, self._space, self._index = window, space, BitmapIndex(window)
        self._old, self._new = np.zeros(1, EXTENSION), np.zeros(extensions, EXTENSION)

    @property
    def nbytes(self) -> int:
        return self._old.nbytes + self._new.nbytes + self._index.nbytes

    def follow(self, slide: Slide) -> None:
        """Each call must be followed by `find`."""
        self._since_old: Slide | None = slide  # how the window moved since the old extensions were counted
        self._weights = slide.weights
        self._index.follow(slide)

    def find(self, query: Query, effort: Effort, twin_counts: Array = _NO_TWINS) -> Found:
        index, restarts, span = self._index, self._index.restarts, self._window.span
        if self._since_old:
            index.rescale(query)
        slide, self._since_old = self._since_old or Slide.between(span, span, self._weights), None
        covered = index.cover(query)
        if index.restarts != restarts:  # the bits of the sessions that left are gone
            self._forget_extensions()
        if not covered and wants_all(query):
            return self._find_as_batch(query)
        postings = NO_POSTINGS if covered else Postings.of(query, index.held, index.bitmaps.weights)
        found = self._enumerate(query, effort, slide, postings, twin_counts)
        if found.outcome == GAVE_UP and wants_all(query):
            return self._find_as_batch(query)
        if covered and not effort.afresh:
            spare = self._old if len(self._old) == len(self._new) else np.zeros(len(self._new), EXTENSION)
            self._old, self._new = self._new, spare
        return found

    def _forget_extensions(self) -> None:
        self._old[ROOT_EXTENSION].first = self._old[ROOT_EXTENSION].end = 0

    def _find_as_batch(self, query: Query) -> Found:
        self._forget_extensions()
        return every_closed_itemset(query, self._window, self._weights)

    def _enumerate(self, query: Query, effort: Effort, slide: Slide, postings: Postings, twin_counts: Array) -> Found:
        index, bitmaps, before = self._index, self._index.bitmaps, effort.meter.copy() if effort.afresh else None
        leaving, entering = slide.leaving.counted_from(index.origin), slide.entering.counted_from(index.origin)
        while True:
            extensions = Extensions(self._old, self._new, leaving, entering)
            enumeration = self._space.fit(len(self._new), len(query.totals), bitmaps.bits.shape[1])
            partners = index.table.pairs.partners
            context = Context(bitmaps, partners, postings, twin_counts, extensions, enumeration, query, effort)
            try:
                return enumeration.results.found(enumerate_closed(context), in_order=query.max_patterns != UNLIMITED)
            except ExtensionsFull:
                self._new = np.zeros(2 * max(len(self._new), len(query.ids)), EXTENSION)
            except SearchFull:
                self._space.grow_search()
            if before is not None:  # the room that there was must not matter
                for field in before.dtype.names:
                    effort.meter[field] = before[field]
