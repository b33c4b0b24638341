"""What the search for sequences keeps between steps."""

from clickmine.mining import tree as trees
from clickmine.mining.groups import empty_groups, slide_groups
from clickmine.mining.query import Query
from clickmine.mining.rows import Section
from clickmine.mining.scratch import SCRATCH, FrontierFull, TallyFull
from clickmine.mining.sequences import search_sequences
from clickmine.mining.totals import Slide
from clickmine.mining.window import Window


class SequenceView:
    def __init__(self, window: Window, step: int, max_length: int) -> None:
        self._window, self._step, self._max_length = window, step, max_length
        self._tree, self._groups = trees.empty_tree(), empty_groups(1, 1, 1)

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in (*self._tree, *self._groups))

    @property
    def _used_since(self) -> int:
        """Keeping a node for half a window costs about as much as scanning it again."""
        return self._window.total - max(self._window.size // 2, self._step)

    def follow(self, slide: Slide) -> None:
        window = self._window
        if slide.afresh:
            trees.zero(self._tree)
        if slide.afresh or not self._has_room(slide):
            sessions = slide.total - slide.old_first
            clicks = window.start_of(slide.total) - window.start_of(slide.old_first)
            self._groups = empty_groups(2 * sessions + 1, 2 * clicks + 1, len(window.vocabulary) + 1)
            self._slide(slide._replace(first=slide.old_first, old_total=slide.old_first, total=slide.old_total))
        SCRATCH.fit(0, self._slide(slide))
        try:
            trees.update(self._tree, self._groups, SCRATCH.tally, self._used_since)
        except TallyFull:
            SCRATCH.grow_tally()
            self._tree = trees.empty_tree()

    def _has_room(self, slide: Slide) -> bool:
        groups, clicks = self._groups.sizes.item()[:2]
        clicks += self._window.start_of(slide.total) - self._window.start_of(slide.old_total)
        sessions = max(groups + slide.total - slide.old_total, slide.total - slide.first)
        return bool(sessions <= len(self._groups.groups) and clicks <= len(self._groups.clicks))

    def _slide(self, slide: Slide) -> int:
        window = self._window
        return slide_groups(
            self._groups, SCRATCH.tally, slide, window.clicks, window.starts, window.base, self._max_length
        )

    def search(self, query: Query) -> Section:
        while True:  # a repeated search finds its earlier scans in the tree
            try:
                outcome = search_sequences(self._tree, self._groups, SCRATCH.tally, SCRATCH.frontier, query)
                return Section.taken_from(SCRATCH.frontier, outcome)
            except trees.TreeFull:
                self._tree = trees.regrown(self._tree, self._used_since)
            except TallyFull:
                SCRATCH.grow_tally()
            except FrontierFull:
                SCRATCH.grow_frontier()
