"""Following a window from snapshot to snapshot, so that counting costs in proportion to the step."""

import math

import numpy as np

from clickmine.mining.behaviour.behaviour import Behaviour
from clickmine.mining.counts import Counts
from clickmine.mining.decay import Weights, weight_of
from clickmine.mining.frequent_items import frequent_items, lacks_ranks
from clickmine.mining.itemsets.search import ItemsetSearch
from clickmine.mining.ranked_items import RankedItems
from clickmine.mining.search.query import ANY_ITEM, TOLERANCE, UNLIMITED, Query
from clickmine.mining.search.results import NOTHING
from clickmine.mining.sequences.search import SequenceSearch
from clickmine.mining.slide import Slide
from clickmine.mining.totals import TOTAL, slide_totals
from clickmine.mining.watch import Watch, WatchedCount
from clickmine.mining.window import Span, Window
from clickmine.model.figures import Amount
from clickmine.model.mining_settings import MiningSettings
from clickmine.native.jit import with_room


class Counting:
    """All that it keeps is a cache: a new one gives the same counts as one that has followed the window."""

    def __init__(self, settings: MiningSettings, window: Window, watch: Watch) -> None:
        self._settings, self._window, self._watch, self._decay = settings, window, watch, settings.time_decay()
        self._itemsets = ItemsetSearch(window) if settings.itemsets else None
        self._sequences = SequenceSearch(window, settings) if settings.sequences else None
        self._searches = [search for search in (self._itemsets, self._sequences) if search]
        self._behaviour = Behaviour(window, watch)
        self._containing = window.vocabulary.keep(settings.containing) if settings.containing else ANY_ITEM
        self.counted = Span(window.first, window.first)  # the window must hold these sessions until the next count
        self._weights: Weights | None = None
        self._window_weight = 0
        self._totals = np.zeros(0, TOTAL)
        self._watched: list[WatchedCount] = []
        self._ranked = RankedItems.of(np.zeros(0, np.int32), [])
        self._ranks = self._ranked.ranks(0)
        self._releases_at_ranking = -1

    @property
    def nbytes(self) -> int:
        return self._totals.nbytes + self._behaviour.nbytes + sum(search.nbytes for search in self._searches)

    def count(self, history: bytes) -> Counts:
        """The window as it is now."""
        slide = self._slide()
        self._follow(slide)
        query = self._ranked_query(self._least_weight(slide))
        itemsets = self._itemsets.find(query, self._ranked) if self._itemsets else NOTHING
        # Negative first, since its scans serve the positive search too.
        negative = self._sequences.find_negative(query) if self._sequences else NOTHING
        positive = self._sequences.find_positive(query) if self._sequences else NOTHING
        return Counts(
            settings=self._settings,
            window=self._window,
            weights=slide.weights,
            query=query,
            ranked=self._ranked,
            items=frequent_items(query),
            itemsets=itemsets,
            sequences=positive,
            negative_sequences=negative,
            watch=self._watch,
            watched=self._watched,
            behaviour=self._behaviour,
            history=history,
            shared={},
        )

    def _slide(self) -> Slide:
        """From empty in a new epoch, when that is less work, and when a session left that was never counted."""
        before, after = self.counted, self._window.span
        if self._weights is None or self._weights.epoch_end != self._decay.epoch_end(after.end):
            self._weights = Weights.at(self._decay, after.end)
        elif 2 * (after.first - before.first) <= after.sessions and after.first <= before.end:
            return Slide.between(before, after, self._weights)
        return Slide.from_empty(after, self._weights)

    def _follow(self, slide: Slide) -> None:
        self._totals = with_room(self._totals, len(self._window.vocabulary.names))
        if slide.afresh:
            self._totals, self._window_weight = np.zeros(len(self._totals), TOTAL), 0
        self._window_weight += int(slide_totals(self._totals, self._window.held, slide))
        for search in self._searches:
            search.follow(slide)
        self._watched = self._watch.slid(self._watched, slide)
        self.counted = slide.after

    def _least_weight(self, slide: Slide) -> int:
        settings, total = self._settings, slide.entering.end
        least = settings.min_support * self._window_weight
        if settings.threshold == "tdmcs" and total:
            least = settings.error * settings.min_support * self._window.size * weight_of(slide.weights, total - 1)
        return max(1, min(math.ceil(least * TOLERANCE), self._window_weight + 1))

    def _ranked_query(self, least_weight: int) -> Query:
        """One in which every frequent item has a rank."""
        same_ids = self._releases_at_ranking == self._window.vocabulary.releases
        if same_ids and len(self._ranks) == len(self._totals) and not lacks_ranks(query := self._query(least_weight)):
            return query
        self._rank(least_weight)
        return self._query(least_weight)

    def _rank(self, least_weight: int) -> None:
        """Rank the items that are halfway to frequent too, so that one ranking lasts many steps."""
        vocabulary, totals = self._window.vocabulary, self._totals
        near = (totals["weight"] > least_weight // 2) & (totals["count"] > self._settings.min_count // 2)
        near[vocabulary.permanent] = True
        again = self._ranked.ids[near[self._ranked.ids]]
        near[again] = False
        self._ranked = RankedItems.of(np.concatenate([again, np.flatnonzero(near)]), vocabulary.names)
        self._ranks, self._releases_at_ranking = self._ranked.ranks(len(totals)), vocabulary.releases

    def _query(self, least_weight: int) -> Query:
        settings = self._settings
        return Query(
            window=Amount(self.counted.sessions, self._window_weight),
            min_weight=least_weight,
            min_count=settings.min_count,
            min_items=settings.min_items,
            max_patterns=settings.max_patterns or UNLIMITED,
            containing=self._containing,
            totals=self._totals,
            ranks=self._ranks,
            ids=self._ranked.ids,
            item_counts=self._totals["count"].take(self._ranked.ids),
        )
