"""Running the sessions that entered and left through the tree, depth first. Those that left count negatively."""

import numpy as np

from clickmine.mining.matching import GAP, Cursor, gap_lacks, item_of, kind_of
from clickmine.mining.sequences.distinct_sessions import DistinctSessions
from clickmine.mining.sequences.tally import (
    END,
    FIRST_PROJECTION,
    NOT_PASSED_ON,
    Tally,
    TallyFull,
    prepend,
    tally_projections,
    was_tallied,
)
from clickmine.mining.sequences.tree import NO_CHILD, ROOT, Tree
from clickmine.model.figures import Amount
from clickmine.native.jit import Array, Record, device, kernel, record, wide

# A node that waits for its turn.
VISIT = record(
    node=np.int32,
    head=np.uint32,  # of its list of projections
    used=np.uint32,  # projections; those made since belong to visits that are over by then
)


@device
def _changed_sessions(distinct: DistinctSessions, tally: Tally) -> int:
    """The root's projections: each distinct session that the last slide changed, with that change as its amount."""
    tally.progress.projections, head = FIRST_PROJECTION, END
    for index in distinct.changed[: distinct.sizes.changed]:
        session = distinct.sessions[index]
        if session.count_change or session.weight_change:
            change, start = Amount(wide(session.count_change), session.weight_change), wide(session.start)
            head = prepend(tally, head, change, Cursor(start, start), session.end)
    return head


@device
def _without_item_in_gap(distinct: DistinctSessions, tally: Tally, head: int, item: int) -> int:
    kept = END
    while head != END:
        projection = tally.projections[head]
        head, cursor = projection.next, Cursor(wide(projection.gap), wide(projection.rest))
        tally.progress.work += (cursor.rest - cursor.gap) >> 4
        if gap_lacks(distinct.clicks, cursor, item):
            kept = prepend(tally, kept, Amount(wide(projection.count), projection.weight), cursor, projection.end)
    return kept


@device
def _ask_for_projections(tree: Tree, tally: Tally, node: Record, used_since: int) -> None:
    """For each child that is still of use. One under a GAP gets none: it filters the node's own."""
    for extension in tree.extensions[node.first : node.end]:
        if extension.child != NO_CHILD and tree.nodes[extension.child].used_at < used_since:
            extension.child = NO_CHILD
        if extension.child != NO_CHILD and kind_of(extension.edge) != GAP:
            tally.counters[extension.edge].passed_on = END


@device
def _take_tally(tree: Tree, tally: Tally, node: Record, change: Amount) -> None:
    """Add it to the node's extensions, and raise the bound by the greatest gain of any that the node lacks."""
    node.count += change.count
    node.weight += change.weight
    node.reads += tally.progress.reads
    node.gap_reads += tally.progress.gap_reads
    for extension in tree.extensions[node.first : node.end]:
        if was_tallied(tally, extension.edge):
            counter = tally.counters[extension.edge]
            extension.count += counter.count
            extension.weight += counter.weight
            counter.weight = 0
    gain = 0
    for edge in tally.edges[: tally.progress.edges]:
        gain = max(gain, tally.counters[edge].weight)
    node.bound = min(node.bound + gain, node.weight)


@device
def _queue_children(tree: Tree, tally: Tally, node: Record, head: int, visits: Array, waiting: int) -> int:
    for extension in tree.extensions[node.first : node.end]:
        counter = tally.counters[extension.edge]
        if extension.child != NO_CHILD and counter.passed_on != END:
            visit = visits[waiting]
            visit.node, visit.used = extension.child, tally.progress.projections
            visit.head = head if kind_of(extension.edge) == GAP else counter.passed_on
            waiting += 1
        counter.passed_on = NOT_PASSED_ON
    return waiting


@kernel
def update(
    tree: Tree, distinct: DistinctSessions, tally: Tally, visits: Array, used_since: int, most_reads: float
) -> bool:
    """Makes no node and no extension. Returns False if it would read more clicks, which spoils the tree.

    On TallyFull the tree and the tally are spoilt.
    """
    tally.progress.work = 0
    visits[0].node, visits[0].head = ROOT, _changed_sessions(distinct, tally)
    visits[0].used, waiting = tally.progress.projections, 1
    while waiting:
        waiting -= 1
        node, head = tree.nodes[visits[waiting].node], wide(visits[waiting].head)
        tally.progress.projections = visits[waiting].used
        if kind_of(node.edge) == GAP:
            head = _without_item_in_gap(distinct, tally, head, item_of(node.edge))
        if head == END:
            continue
        if waiting + node.end - node.first > len(visits):
            raise TallyFull
        _ask_for_projections(tree, tally, node, used_since)
        _take_tally(tree, tally, node, tally_projections(distinct, tally, head, node.kinds))
        waiting = _queue_children(tree, tally, node, head, visits, waiting)
        if tally.progress.work > most_reads:
            return False
    return True
