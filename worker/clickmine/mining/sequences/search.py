"""What the search for sequences keeps between steps: the window's distinct sessions, and a prefix tree over them."""

import numpy as np

from clickmine.mining.search.cut import CutGuess
from clickmine.mining.search.effort import (
    EXTENSION_COST,
    LIMIT,
    MOST_CANDIDATES,
    MOST_EXTENSIONS,
    Attempts,
    Effort,
    times_the_defaults,
)
from clickmine.mining.search.query import UNLIMITED, Query, frequent_ranks
from clickmine.mining.search.results import GAVE_UP, NOTHING, Found, SearchFull
from clickmine.mining.sequences.cost import READ_COST
from clickmine.mining.sequences.distinct_sessions import DistinctSessions, slide_distinct
from clickmine.mining.sequences.growth import grow_sequences
from clickmine.mining.sequences.rules import INFORMATIVE, NSP_DS, POSITIVE, Rules
from clickmine.mining.sequences.state import WORKSPACE, Context
from clickmine.mining.sequences.tally import TallyFull
from clickmine.mining.sequences.tree import ROOT, Tree, TreeFull
from clickmine.mining.sequences.update import update
from clickmine.mining.slide import Slide
from clickmine.mining.window import Span, Window
from clickmine.model.mining_settings import MiningSettings
from clickmine.native.jit import Array

_NO_ITEMS = np.zeros(0, np.int32)
_UPDATE_READS, _UPDATE_EXTENSIONS = LIMIT // READ_COST // 2, LIMIT // EXTENSION_COST // 2  # at most
_NODES_AFRESH = 1 << 19


class SequenceSearch:
    """At each snapshot, `follow` brings the counts up to date, and each `find_` lists one section from them."""

    def __init__(self, window: Window, settings: MiningSettings) -> None:
        self._window, self._settings, self._max_length = window, settings, settings.max_length or UNLIMITED
        goals = settings.goals if settings.negation == "informative" else ()
        self._goals = np.array(sorted(set(map(window.vocabulary.keep, goals))), np.int32)
        self._tree, self._distinct = Tree.with_room(), DistinctSessions.with_room(1, 1, 1)
        self._cuts = {mode: CutGuess() for mode in (POSITIVE, INFORMATIVE, NSP_DS)}
        self._attempts = {mode: Attempts() for mode in self._cuts}

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in (*self._tree, *self._distinct))

    @property
    def _used_since(self) -> int:
        """Keeping a node for half a window costs about as much as scanning it again."""
        rules = self._settings.rules
        return self._window.total - max(self._window.span.sessions // 2, 0 if rules.timed else rules.step)

    def follow(self, slide: Slide) -> None:
        WORKSPACE.fit(items=len(self._window.vocabulary.names))
        if slide.afresh:
            self._tree.clear_counts()
        if slide.afresh or not self._has_room(slide):
            self._make_distinct_anew(slide)
        self._slide_distinct(slide)
        WORKSPACE.fit(longest_session=int(self._distinct.sizes["longest"]))
        if not self._update_tree():
            self._tree = Tree.with_room()

    def _update_tree(self) -> bool:
        """Fails if the tree isn't worth it, as when crawlers enter that would pass through all of it."""
        tree, more = self._tree, times_the_defaults(self._window.span.sessions, self._settings.max_patterns)
        if not tree.nodes["kinds"][ROOT]:  # nothing is counted yet, so a single snapshot never compiles `update`
            return True
        if tree.sizes["extensions"] > _UPDATE_EXTENSIONS * more:
            return False
        most_reads = _UPDATE_READS * more
        try:
            return update(tree, self._distinct, WORKSPACE.tally, WORKSPACE.visits, self._used_since, most_reads)
        except TallyFull:
            WORKSPACE.grow_tally()
            return False

    def _has_room(self, slide: Slide) -> bool:
        distinct = self._distinct
        sessions = max(distinct.sizes["sessions"] + slide.entering.sessions, slide.after.sessions)
        clicks = distinct.sizes["clicks"] + self._window.click_count(slide.entering)
        return bool(sessions <= len(distinct.sessions) and clicks <= len(distinct.clicks))

    def _make_distinct_anew(self, slide: Slide) -> None:
        """As they were before the slide."""
        window, both = self._window, Span(slide.before.first, slide.after.end)
        self._distinct = DistinctSessions.with_room(
            sessions=2 * both.sessions + 1, clicks=2 * window.click_count(both) + 1, items=len(window.vocabulary) + 1
        )
        self._slide_distinct(Slide.from_empty(slide.before, slide.weights))

    def _slide_distinct(self, slide: Slide) -> None:
        slide_distinct(self._distinct, self._window.held, slide, self._max_length, WORKSPACE.later_clicks)

    def find_positive(self, query: Query) -> Found:
        return self._find(query, POSITIVE, _NO_ITEMS)

    def find_negative(self, query: Query) -> Found:
        if self._settings.negation == "informative":
            return self._find(query, INFORMATIVE, self._goals)
        if self._settings.negation == "nsp-ds":
            return self._find(query, NSP_DS, query.ids[frequent_ranks(query)])
        return NOTHING

    def _find(self, query: Query, mode: int, exempt: Array) -> Found:
        cut, attempts, found = self._cuts[mode], self._attempts[mode], None
        rules = Rules(mode, self._max_length, exempt, cut.expected(query), self._window.total, afresh=False)
        if attempts.due():
            found = self._find_with_cache(query, rules)
            attempts.note(failed=found.outcome == GAVE_UP)
            if attempts.failures > 1:  # after one failure, the next step may finish with the scans that it made
                self._tree = Tree.with_room()
        if found is None or found.outcome == GAVE_UP:
            found = self._find_afresh(query, rules._replace(expected_cut=query.window.weight + 1, afresh=True))
        cut.learn(query, found)
        return found

    def _grow(self, tree: Tree, query: Query, rules: Rules, effort: Effort) -> Found | None:
        """None if the workspace had to grow."""
        space = WORKSPACE
        try:
            context = Context(tree, self._distinct, space.tally, space.scan_space, space.growth, query, rules, effort)
            return space.growth.results.found(grow_sequences(context), in_order=True)
        except TallyFull:
            space.grow_tally()
        except SearchFull:
            space.grow_search()
        return None

    def _find_with_cache(self, query: Query, rules: Rules) -> Found:
        effort = Effort.of(query, afresh=False)
        while True:  # a repeated search finds its earlier scans in the tree
            try:
                if found := self._grow(self._tree, query, rules, effort):
                    return found
            except TreeFull:
                self._tree = self._tree.regrown(self._used_since)

    def _find_afresh(self, query: Query, rules: Rules) -> Found:
        """Each try starts from nothing."""
        sizes, room, found = self._distinct.sizes, 1, None
        WORKSPACE.grow_tally(at_least=int(sizes["live"] + 2 * sizes["longest"]))
        WORKSPACE.resize_search(MOST_CANDIDATES)
        while not found:
            tree = Tree.with_room(room * _NODES_AFRESH, room * MOST_EXTENSIONS)
            try:
                found = self._grow(tree, query, rules, Effort.of(query, afresh=True))
            except TreeFull:
                room *= 4
        WORKSPACE.resize_search()
        return found
