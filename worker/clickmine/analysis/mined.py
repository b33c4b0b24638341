"""The papers' sections, which list just what the searches found."""

import math

from clickmine.mining.counts import Counts
from clickmine.mining.encoder import FoundSection, Layout
from clickmine.mining.search.query import ANY_ITEM, TOLERANCE
from clickmine.mining.search.results import CAPPED, COMPLETE, Found
from clickmine.model.mining_settings import MiningSettings
from clickmine.model.pattern import packed_step
from clickmine.model.snapshot.rows import Itemset, NegativeSequence, Row, Sequence
from clickmine.model.snapshot.section import Section

_NO_SEQUENCES = "Sequences are not mined. Set --sequences."


def _none_frequent(settings: MiningSettings) -> str:
    naming = " that names the item of --containing" * bool(settings.containing)
    return (
        f"No pattern{naming} is in both {100 * settings.min_support:g}% of the sessions and {settings.min_count:,} of "
        "them. Lower --min-support or --min-count."
    )


class FrequentItems(Section[Itemset], frozen=True):
    """Single items."""

    name = "frequent_items"
    title = "Items"
    meaning = "Each item, with the sessions that have it."

    def why_empty(self, settings: MiningSettings) -> str:
        return _none_frequent(settings)


class Searched[R: Row](Section[R], frozen=True):
    """The result of a search."""


class Itemsets(Searched[Itemset], frozen=True):
    """Closed itemsets, their items sorted."""

    name = "itemsets"
    title = "Done together"
    meaning = "Items of one session, in any order."

    def why_empty(self, settings: MiningSettings) -> str:
        return _none_frequent(settings) if settings.itemsets else "Itemsets are not mined. Set --itemsets."


class Sequences(Searched[Sequence], frozen=True):
    """Steps in order."""

    name = "sequences"
    title = "Done in order"
    meaning = "Steps in this order, with any clicks between. Confidence is the share that went on to the last step."

    def why_empty(self, settings: MiningSettings) -> str:
        return _none_frequent(settings) if settings.sequences else _NO_SEQUENCES


class NegativeSequences(Searched[NegativeSequence], frozen=True):
    """Sequences with an absent step."""

    name = "negative_sequences"
    title = "Not done"
    legend = " (!item is a step that is absent)"
    meaning = "Sequences with an absent step. Confidence is their share of the sessions that took the other steps."

    def why_empty(self, settings: MiningSettings) -> str:
        if settings.negation == "none":
            return "Absent steps are not mined. Set --negation informative."
        return _none_frequent(settings) if settings.sequences else _NO_SEQUENCES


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
