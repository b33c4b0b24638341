"""What one search for sequences works with."""

import threading
from typing import NamedTuple

import numpy as np

from clickmine.mining.search.effort import EXTENSION_COST, Effort, spend
from clickmine.mining.search.frontier import Frontier
from clickmine.mining.search.query import Query
from clickmine.mining.search.results import Results
from clickmine.mining.sequences.cost import cost_of_scan
from clickmine.mining.sequences.distinct_sessions import LATER_CLICKS, DistinctSessions
from clickmine.mining.sequences.rules import Rules
from clickmine.mining.sequences.scan import ScanSpace, scan
from clickmine.mining.sequences.tally import Tally
from clickmine.mining.sequences.tree import NO_EXTENSION, Tree, find_extension
from clickmine.mining.sequences.update import VISIT
from clickmine.native.jit import Array, device, record, wide

# What the search knows of a candidate, beyond what the frontier does.
SEQUENCE = record(
    ceiling=np.int64,  # its heavier extensions have been offered already
    edge=np.int32,  # the last of its path
    node=np.int32,  # or NO_NODE, until it is opened
    items=np.int32,  # how many different ones it names
    absences=np.int32,
    to_list=np.bool_,  # it may be listed, and is not yet
)
NO_NODE = -1
NO_CEILING = (1 << 63) - 1
_LITTLE = 1 << 14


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
    effort: Effort


@device
def rescan(context: Context, node: int, floor: int) -> None:
    scan(context.tree, context.distinct, context.tally, context.scan_space, context.query, context.rules, node, floor)
    scanned = context.tree.nodes[node]
    cost = cost_of_scan(context.tree, context.distinct, context.query, node, wide(scanned.kinds))
    spend(context.effort, cost + EXTENSION_COST * (scanned.end - scanned.first))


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
        self._projections = _LITTLE
        self.resize_search(_LITTLE)

    def resize_search(self, candidates: int = _LITTLE) -> None:
        self._candidates = candidates
        self._allocate()

    def fit(self, items: int = 0, longest_session: int = 0) -> None:
        depth = 2 * longest_session + 4
        if items > self._items or depth > self._depth:
            self._items, self._depth = max(self._items, items * 5 // 4), max(self._depth, depth * 5 // 4)
            self._allocate()

    def grow_tally(self, at_least: int = 0) -> None:
        self._projections = max(self._projections, at_least) if at_least else 4 * self._projections
        self._allocate()

    def grow_search(self) -> None:
        self.resize_search(4 * self._candidates)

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
