"""The papers' sections, which list just what the searches found."""

import math

from clickmine.mining.counts import Counts
from clickmine.mining.encoder import FoundSection, Layout
from clickmine.mining.search.query import ANY_ITEM, TOLERANCE
from clickmine.mining.search.results import CAPPED, COMPLETE, Found
from clickmine.model.pattern import packed_step
from clickmine.model.snapshot.rows import Itemset, NegativeSequence, Sequence
from clickmine.model.snapshot.section import PageList, R, Section
from clickmine.model.snapshot.snapshot import Snapshot


class FrequentItems(Section[Itemset], frozen=True):
    """Single items."""

    name = "frequent_items"
    title = "Items"
    counts_patterns = True

    def page_lists(self, snapshot: Snapshot) -> list[PageList]:
        return [PageList(self.title, self.patterns, "The bar is the item's share of all sessions.", order=4)]


class Searched(Section[R], frozen=True):
    """The result of a search."""

    counts_patterns = True


class Itemsets(Searched[Itemset], frozen=True):
    """Closed itemsets, their items sorted."""

    name = "itemsets"
    title = "Done together"

    def page_lists(self, snapshot: Snapshot) -> list[PageList]:
        meaning = "Items of one session, in any order. The bar is their share of all sessions."
        return [PageList(self.title, self.patterns, meaning, order=2)]


class Sequences(Searched[Sequence], frozen=True):
    """Steps in order."""

    name = "sequences"
    title = "Done in order"

    def page_lists(self, snapshot: Snapshot) -> list[PageList]:
        meaning = "Steps in this order, with any clicks between. The bar is the share that went on to the last step."
        return [PageList(self.title, self.patterns, meaning, order=1)]


class NegativeSequences(Searched[NegativeSequence], frozen=True):
    """Sequences with an absent step."""

    name = "negative_sequences"
    title = "Not done (!item is a step that is absent)"

    def page_lists(self, snapshot: Snapshot) -> list[PageList]:
        meaning = "A step is absent. The bar is its share of the sessions that took the other steps."
        return [PageList("Not done", self.patterns, meaning, order=3)]


def _section(counts: Counts, found: Found, *, with_base: bool = False) -> FoundSection:
    settings, window = counts.settings, counts.query.window
    half_below = math.ceil(settings.min_support * window.count * TOLERANCE) if settings.threshold == "tdmcs" else 0
    return FoundSection(found, counts.ranked, Layout(window, half_below, with_base))


def frequent_items(counts: Counts) -> FoundSection:
    rows, steps, query = counts.items.rows, counts.items.steps, counts.query
    if query.containing != ANY_ITEM:
        rows = rows[steps[rows["first"]] == packed_step(query.ranks[query.containing], False)]
    return _section(
        counts, Found(rows[: query.max_patterns], steps, CAPPED if len(rows) > query.max_patterns else COMPLETE)
    )


def itemsets(counts: Counts) -> FoundSection:
    return _section(counts, counts.itemsets)


def sequences(counts: Counts) -> FoundSection:
    return _section(counts, counts.sequences, with_base=True)


def negative_sequences(counts: Counts) -> FoundSection:
    return _section(counts, counts.negative_sequences, with_base=True)
