"""What one search for sequences works with."""

import threading
from typing import NamedTuple

import numpy as np

from clickmine.mining.search.frontier import Frontier
from clickmine.mining.search.query import Query
from clickmine.mining.search.results import Results
from clickmine.mining.sequences.distinct_sessions import LATER_CLICKS, DistinctSessions
from clickmine.mining.sequences.rules import Rules
from clickmine.mining.sequences.scan import ScanSpace, scan
from clickmine.mining.sequences.tally import Tally
from clickmine.mining.sequences.tree import NO_EXTENSION, Tree, find_extension
from clickmine.mining.sequences.update import VISIT
from clickmine.native.jit import Array, device, record

# What the search knows of a candidate, beyond what the frontier does.
SEQUENCE = record(
    ceiling=np.int64,  # its heavier extensions have been offered already
    edge=np.int32,  # the last of its path
    node=np.int32,  # or NO_NODE, until it is opened
    items=np.int32,  # how many different ones it names
    absences=np.int32,
    to_list=np.bool_,  # it may be listed, and is not yet
    barren=np.bool_,  # it may not, and opening it has not been charged as effort yet
)
NO_NODE = -1
NO_CEILING = (1 << 63) - 1


class Growth(NamedTuple):
    """The candidates of a search, and its results."""

    frontier: Frontier
    sequences: Array  # by candidate: SEQUENCE
    path: Array  # of the candidate in hand
    relaxations: Array  # and the nodes of its relaxations
    results: Results


class Context(NamedTuple):
    tree: Tree
    distinct: DistinctSessions
    tally: Tally
    scan_space: ScanSpace
    growth: Growth
    query: Query
    rules: Rules


@device
def rescan(context: Context, node: int, floor: int) -> None:
    scan(context.tree, context.distinct, context.tally, context.scan_space, context.query, context.rules, node, floor)


@device
def extension_of(context: Context, node: int, edge: int, floor: int) -> int:
    """The index of an extension that is exempt, or known to weigh at least `floor`."""
    at = find_extension(context.tree, node, edge)
    if at == NO_EXTENSION:
        rescan(context, node, floor)
        at = find_extension(context.tree, node, edge)
    return at


class Workspace(threading.local):
    """Memory that means nothing between calls of kernels, so all the keys of a thread share it."""

    def __init__(self) -> None:
        self._items = self._depth = 64
        self._projections = self._candidates = 1 << 14
        self._allocate()

    def fit(self, items: int = 0, longest_session: int = 0) -> None:
        depth = 2 * longest_session + 4
        if items > self._items or depth > self._depth:
            self._items, self._depth = max(self._items, items * 5 // 4), max(self._depth, depth * 5 // 4)
            self._allocate()

    def grow_tally(self) -> None:
        self._projections *= 4
        self._allocate()

    def grow_search(self) -> None:
        self._candidates *= 4
        self._allocate()

    def _allocate(self) -> None:
        self.later_clicks = np.empty(self._items, LATER_CLICKS)
        self.tally = Tally.with_room(self._items, self._projections)
        self.visits = np.empty(self._projections, VISIT)
        self.scan_space = ScanSpace.with_room(self._items, self._depth)
        self.growth = Growth(
            frontier=Frontier.with_room(self._candidates),
            sequences=np.empty(self._candidates, SEQUENCE),
            path=np.empty(self._depth, np.int32),
            relaxations=np.empty(self._depth, np.int32),
            results=Results.with_room(self._candidates),
        )


WORKSPACE = Workspace()
