"""The state that lets a step cost in proportion to the step: indexes and trees that follow the window."""

import math

import numpy as np

from clickmine.jit import Array, with_room
from clickmine.mining import tree as trees
from clickmine.mining.decay import weight_of
from clickmine.mining.frontier import CAPPED, COMPLETE
from clickmine.mining.groups import TOTAL, Groups, empty_groups, slide, update_totals
from clickmine.mining.itemsets import search_itemsets
from clickmine.mining.lexicon import Lexicon
from clickmine.mining.query import INFORMATIVE, ITEMSETS, NSP_DS, POSITIVE, UNLIMITED, Query
from clickmine.mining.scratch import KINDS, ROW, SCRATCH, FrontierFull, TallyFull
from clickmine.mining.sequences import search_sequences
from clickmine.mining.settings import MiningSettings
from clickmine.mining.snapshot import EMPTY, Patterns, Section
from clickmine.mining.window import Window

_TOLERANCE = 1 - 1e-9
_NO_ITEMS = np.zeros(0, np.int32)


class _View:
    """The window as sets or as sequences, with the tree that counts it."""

    groups: Groups

    def __init__(self, ordered: bool) -> None:
        self.ordered = ordered
        self.tree = trees.empty_tree()

    def has_room(self, sessions: int, clicks: int, window_sessions: int) -> bool:
        groups, sizes = self.groups, self.groups.sizes[0]
        return bool(
            max(sizes.groups + sessions, window_sessions) <= len(groups.groups)
            and sizes.clicks + clicks <= len(groups.clicks)
        )

    def update(self, used_since: int) -> None:
        try:
            trees.update(self.tree, self.groups, SCRATCH.tally, used_since)
        except TallyFull:
            SCRATCH.grow_tally()
            self.tree = trees.empty_tree()

    def search(self, query: Query, used_since: int) -> Section:
        run = search_sequences if self.ordered else search_itemsets
        while True:  # a repeated search finds its earlier scans in the tree
            try:
                outcome = run(self.tree, self.groups, SCRATCH.tally, SCRATCH.frontier, query)
                break
            except trees.TreeFull:
                self.tree = trees.regrown(self.tree, used_since)
            except TallyFull:
                SCRATCH.grow_tally()
            except FrontierFull:
                SCRATCH.grow_frontier()
        frontier = SCRATCH.frontier
        used = frontier.used[0]
        # Copying bytes is many times faster than copying fields.
        rows = frontier.rows[: used.rows].view(np.uint8).copy().view(ROW)
        return Section(rows, frontier.steps[: used.steps].copy(), outcome)


class Search:
    """Finds a window's patterns. A new one gives the same results as one that has followed the window."""

    def __init__(self, settings: MiningSettings, window: Window) -> None:
        self._settings, self._window, self._decay = settings, window, settings.weighting()
        self._sequences = _View(ordered=True) if settings.sequences else None
        self._sets = _View(ordered=False) if settings.itemsets or not settings.sequences else None
        self._views = [view for view in (self._sets, self._sequences) if view]
        self.first = self._total = window.first  # the sessions that the views hold
        self._epoch_end = -1
        self._weight = 0
        self._totals = np.zeros(0, TOTAL)
        self._lexicon = Lexicon.of(_NO_ITEMS, [])
        self._ranks = _NO_ITEMS
        self._releases = window.vocabulary.releases
        self._cut_shares: dict[int, float] = {}

    @property
    def nbytes(self) -> int:
        arrays = [part for view in self._views for part in (*view.tree, *view.groups[1:])]
        return self._totals.nbytes + sum(array.nbytes for array in arrays)

    def patterns(self) -> Patterns:
        settings, window = self._settings, self._window
        self._follow_window()
        sessions, least = window.total - window.first, self._least_weight()
        weights = self._totals["weight"]
        frequent = np.flatnonzero((weights >= least) & (self._totals["count"] >= settings.min_count))
        self._rank(frequent, least)
        query = Query(
            mode=ITEMSETS,
            now=window.total,
            sessions=sessions,
            weight=self._weight,
            min_weight=least,
            min_count=settings.min_count,
            min_items=settings.min_items,
            max_length=settings.max_length or UNLIMITED,
            max_patterns=settings.max_patterns or UNLIMITED,
            expected_cut=least,
            rank_bits=(len(self._lexicon.ids) * KINDS).bit_length(),
            totals=self._totals,
            ranks=self._ranks,
            pinned=_NO_ITEMS,
        )
        itemsets = positive = negative = EMPTY
        if self._sets and settings.itemsets:
            itemsets = self._section(self._sets, query)
        if self._sequences:
            # Negative first, since its scans serve the positive search too.
            if settings.negation == "informative":
                goals = window.vocabulary.permanent
                negative = self._section(self._sequences, query._replace(mode=INFORMATIVE, pinned=goals))
            elif settings.negation == "nsp-ds":
                negative = self._section(self._sequences, query._replace(mode=NSP_DS, pinned=self._lexicon.ids))
            positive = self._section(self._sequences, query._replace(mode=POSITIVE))
        half = math.ceil(settings.min_support * sessions * _TOLERANCE) if settings.threshold == "tdmcs" else 0
        sections = (self._single_items(frequent), itemsets, positive, negative)
        return Patterns(sessions, self._weight, half, self._lexicon, sections)

    @property
    def _used_since(self) -> int:
        """Keeping a node for half a window costs about as much as scanning it again."""
        return self._window.total - max(self._window.size // 2, self._settings.step)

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
        entering_clicks = window.start_of(total) - window.start_of(self._total)
        for view in self._views:
            if afresh:
                trees.zero(view.tree)
            if afresh or not view.has_room(total - self._total, entering_clicks, total - first):
                clicks = window.start_of(total) - window.start_of(self.first)
                items = len(window.vocabulary) + 1
                view.groups = empty_groups(view.ordered, 2 * (total - self.first) + 1, 2 * clicks + 1, items)
                self._slide(view, (0, 0), (self.first, self._total))
            change = self._slide(view, (self.first, first), (self._total, total))
            SCRATCH.fit(0, int(view.groups.sizes[0].longest))
            if view.tree.nodes[trees.ROOT].kinds:
                view.update(self._used_since)
        update_totals(self._views[0].groups, SCRATCH.tally, self._totals)
        self._weight += change
        self.first, self._total = first, total

    def _slide(self, view: _View, leaving: tuple[int, int], entering: tuple[int, int]) -> int:
        window = self._window
        starts = window.starts[entering[0] - window.base :]
        return slide(view.groups, SCRATCH.tally, self._decay, self._epoch_end, leaving, entering, window.clicks, starts)

    def _least_weight(self) -> int:
        settings = self._settings
        least = settings.min_support * self._weight
        if settings.threshold == "tdmcs" and self._total:
            newest = weight_of(self._decay, self._epoch_end, self._total - 1)
            least = settings.error * settings.min_support * settings.window * newest
        return max(1, min(math.ceil(least * _TOLERANCE), self._weight + 1))

    def _rank(self, frequent: Array, least: int) -> None:
        """Rank the half-frequent items too, so that one ranking lasts many steps."""
        vocabulary, lexicon = self._window.vocabulary, self._lexicon
        renamed = self._releases != vocabulary.releases and lexicon.names != [
            vocabulary.names[number] for number in lexicon.ids.tolist()
        ]
        self._releases = vocabulary.releases
        if renamed or len(self._ranks) != len(self._totals) or self._ranks[frequent].min(initial=0) < 0:
            near = (self._totals["weight"] > least // 2) & (self._totals["count"] > self._settings.min_count // 2)
            near[vocabulary.permanent] = True
            self._lexicon = Lexicon.of(np.flatnonzero(near), vocabulary.names)
            self._ranks = self._lexicon.ranks(len(self._totals))

    def _single_items(self, frequent: Array) -> Section:
        weights, ranks = self._totals["weight"][frequent], self._ranks[frequent]
        best = np.lexsort((ranks, -weights))[: self._settings.max_patterns]
        rows = np.zeros(len(best), ROW)
        rows["weight"] = rows["score"] = weights[best]
        rows["count"] = self._totals["count"][frequent[best]]
        rows["end"] = np.arange(1, len(best) + 1)
        return Section(rows, 2 * ranks[best], CAPPED if len(best) < len(frequent) else COMPLETE)

    def _section(self, view: _View, query: Query) -> Section:
        if self._settings.max_patterns:
            share = self._cut_shares.get(query.mode, 2.0)
            query = query._replace(expected_cut=min(int(0.9 * share * query.weight), query.weight + 1))
        section = view.search(query, self._used_since)
        cut = section.outcome != COMPLETE and len(section.rows)
        self._cut_shares[query.mode] = section.rows[-1].score / query.weight if cut else 0.0
        return section
