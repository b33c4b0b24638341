"""Finding a window's patterns, with state that lets a step cost in proportion to the step."""

import math

import numpy as np

from clickmine.jit import with_room
from clickmine.mining.changes import find_changes
from clickmine.mining.decay import weight_of
from clickmine.mining.itemset_view import ItemsetView
from clickmine.mining.lexicon import Lexicon
from clickmine.mining.query import INFORMATIVE, ITEMSETS, NSP_DS, POSITIVE, UNLIMITED, Query
from clickmine.mining.rows import CAPPED, COMPLETE, EMPTY, Section
from clickmine.mining.scratch import KINDS, SCRATCH, FrontierFull
from clickmine.mining.sequence_view import SequenceView
from clickmine.mining.settings import MiningSettings
from clickmine.mining.snapshot import Patterns
from clickmine.mining.totals import TOTAL, Slide, list_items, update_totals
from clickmine.mining.watch import Watch
from clickmine.mining.window import Window

_TOLERANCE = 1 - 1e-9
_NO_ITEMS = np.zeros(0, np.int32)


class Search:
    """A new one gives the same results as one that has followed the window."""

    def __init__(self, settings: MiningSettings, window: Window, watch: Watch) -> None:
        self._settings, self._window, self._watch, self._decay = settings, window, watch, settings.weighting()
        self._sets = ItemsetView(window) if settings.itemsets else None
        self._sequences = (
            SequenceView(window, settings.step, settings.max_length or UNLIMITED) if settings.sequences else None
        )
        self._views = [view for view in (self._sets, self._sequences) if view]
        vocabulary = window.vocabulary
        self._goals = vocabulary.keep(settings.goals if settings.negation == "informative" else ())
        self._containing = int(vocabulary.keep([settings.containing])[0]) if settings.containing else -1
        self.first = self._total = window.first  # the sessions that the views hold
        self._epoch_end = -1
        self._weight = 0
        self._totals = np.zeros(0, TOTAL)
        self._lexicon = Lexicon.of(_NO_ITEMS, [])
        self._ranks = _NO_ITEMS
        self._releases = -1
        self._cut_shares: dict[int, float] = {}

    @property
    def nbytes(self) -> int:
        return self._totals.nbytes + sum(view.nbytes for view in self._views)

    def patterns(self) -> Patterns:
        settings = self._settings
        self._follow_window()
        query, items = self._frequent_items()
        itemsets = positive = negative = EMPTY
        if self._sets:
            itemsets = self._section(self._sets, query, ITEMSETS)
        if self._sequences:
            # Negative first, since its scans serve the positive search too.
            if settings.negation == "informative":
                negative = self._section(self._sequences, query, INFORMATIVE)
            elif settings.negation == "nsp-ds":
                negative = self._section(self._sequences, query, NSP_DS)
            positive = self._section(self._sequences, query, POSITIVE)
        watched = self._watch.rows(self._totals, query.sessions, query.weight)
        found = (items, itemsets, positive, negative)
        changes = find_changes(settings, self._window, query, self._lexicon, found, self._watch, watched)
        half = math.ceil(settings.min_support * query.sessions * _TOLERANCE) if settings.threshold == "tdmcs" else 0
        sections = (self._listed(items), *found[1:])
        return Patterns(query.sessions, self._weight, half, self._lexicon, sections, items, watched, changes)

    def _follow_window(self) -> None:
        window = self._window
        first, total = window.first, window.total
        self._totals = with_room(self._totals, len(window.vocabulary.names))
        SCRATCH.fit(len(self._totals), 0)
        epoch_end = self._decay.epoch_end(total)
        afresh = epoch_end != self._epoch_end or 2 * (first - self.first) > total - first
        if afresh:
            self._epoch_end, self._weight, self.first, self._total = epoch_end, 0, first, first
            self._totals = np.zeros(len(self._totals), TOTAL)
        slide = Slide(self.first, self._total, first, total, afresh, self._decay, epoch_end)
        self._weight += update_totals(self._totals, slide, window.clicks, window.starts, window.base)
        for view in self._views:
            view.follow(slide)
        self._watch.follow(slide)
        self.first, self._total = first, total

    def _least_weight(self) -> int:
        settings = self._settings
        least = settings.min_support * self._weight
        if settings.threshold == "tdmcs" and self._total:
            newest = weight_of(self._decay, self._epoch_end, self._total - 1)
            least = settings.error * settings.min_support * settings.window * newest
        return max(1, min(math.ceil(least * _TOLERANCE), self._weight + 1))

    def _query(self, least: int) -> Query:
        settings = self._settings
        return Query(
            mode=ITEMSETS,
            expected_cut=least,
            pinned=_NO_ITEMS,
            now=self._total,
            sessions=self._total - self.first,
            weight=self._weight,
            min_weight=least,
            min_count=settings.min_count,
            min_items=settings.min_items,
            max_length=settings.max_length or UNLIMITED,
            max_patterns=settings.max_patterns or UNLIMITED,
            containing=self._containing,
            rank_bits=(len(self._lexicon.ids) * KINDS).bit_length(),
            totals=self._totals,
            ranks=self._ranks,
            ranked=self._lexicon.ids,
        )

    def _frequent_items(self) -> tuple[Query, Section]:
        least, releases = self._least_weight(), self._window.vocabulary.releases
        if self._releases != releases or len(self._ranks) != len(self._totals):
            self._releases = releases
            self._rank(least)
        while True:
            try:
                if list_items(SCRATCH.frontier, query := self._query(least)):
                    return query, Section.taken_from(SCRATCH.frontier, COMPLETE, ordered=False)
                self._rank(least)
            except FrontierFull:
                SCRATCH.grow_frontier()

    def _rank(self, least: int) -> None:
        """Rank the half-frequent items too, so that one ranking lasts many steps."""
        vocabulary = self._window.vocabulary
        near = (self._totals["weight"] > least // 2) & (self._totals["count"] > self._settings.min_count // 2)
        near[vocabulary.permanent] = True
        self._lexicon = Lexicon.of(np.flatnonzero(near), vocabulary.names)
        self._ranks = self._lexicon.ranks(len(self._totals))

    def _listed(self, items: Section) -> Section:
        rows, most = items.rows, self._settings.max_patterns or UNLIMITED
        if self._containing >= 0:
            rows = rows[items.steps[rows["start"]] == 2 * self._ranks[self._containing]]
        return Section(rows[:most], items.steps, CAPPED if len(rows) > most else COMPLETE)

    def _section(self, view: ItemsetView | SequenceView, query: Query, mode: int) -> Section:
        pinned = self._goals if mode == INFORMATIVE else query.ranked if mode == NSP_DS else _NO_ITEMS
        if not self._settings.max_patterns:
            return view.search(Query(mode, query.min_weight, pinned, *query[3:]))
        expected_cut = min(int(0.9 * self._cut_shares.get(mode, 2.0) * query.weight), query.weight + 1)
        section = view.search(Query(mode, expected_cut, pinned, *query[3:]))
        cut = section.outcome != COMPLETE and len(section.rows)
        self._cut_shares[mode] = section.rows[-1].score / query.weight if cut else 0.0
        return section
