"""Counting one node of the tree afresh, from the whole window."""

from typing import NamedTuple

import numpy as np

from clickmine.mining.matching import GAP, KINDS, LATER, NEXT, NO_MATCH, edge_of, item_of, kind_of, match_path
from clickmine.mining.search.query import Query
from clickmine.mining.sequences.choice import choose_edges, count_left_out, drop_infrequent, least_weight_to_keep
from clickmine.mining.sequences.distinct_sessions import DistinctSessions, bitmap_of
from clickmine.mining.sequences.majority import weight_unlike_majority
from clickmine.mining.sequences.rules import INFORMATIVE, Rules, kinds_needed
from clickmine.mining.sequences.tally import (
    END,
    FIRST_PROJECTION,
    Tally,
    include,
    prepend,
    tally_projections,
)
from clickmine.mining.sequences.tree import NO_CHILD, NO_MAJORITY, ROOT, Tree, TreeFull
from clickmine.model.figures import Amount
from clickmine.native.bits import trailing_zeros, without_lowest_bit
from clickmine.native.jit import Array, Record, device, large_device, unsigned, wide
from clickmine.native.prefetch import prefetch

_BAND = 4  # extensions are kept down to this fraction of the weight that matters, so most steps need no scan
_AHEAD, _CACHE_LINE = 512, 16  # in clicks


class ScanSpace(NamedTuple):
    path: Array  # the node's, at its end
    bitmaps: Array  # one for each present step of that
    repeats: Array  # by item id: how often the path has named it so far
    required: Array  # by edge: whether its extension is kept however light; all false between scans
    spare: Array  # for sorting edges

    @staticmethod
    def with_room(items: int, depth: int) -> ScanSpace:
        return ScanSpace(
            path=np.empty(depth, np.int32),
            bitmaps=np.empty(depth, np.uint32),
            repeats=np.empty(items, np.int32),
            required=np.zeros(items * KINDS, bool),
            spare=np.empty(items * KINDS, np.int32),
        )


@device
def _write_path(tree: Tree, node_at: int, out: Array) -> int:
    """At the end of `out`. Returns where it starts."""
    start = len(out)
    while node_at != ROOT:
        start -= 1
        out[start], node_at = tree.nodes[node_at].edge, tree.nodes[node_at].parent
    return start


@device
def _list_bitmaps(distinct: DistinctSessions, path: Array, space: ScanSpace) -> int:
    """Those that every session with a path is in."""
    count = 0
    for edge in path:
        space.repeats[item_of(edge)] = 0
    for edge in path:
        if kind_of(edge) != GAP:
            space.bitmaps[count] = bitmap_of(distinct, item_of(edge), space.repeats[item_of(edge)])
            space.repeats[item_of(edge)] += 1
            count += 1
    return count


@device
def _project(distinct: DistinctSessions, tally: Tally, path: Array, bitmaps: Array) -> int:
    """List the window's distinct sessions that match a path."""
    tally.progress.projections, head = FIRST_PROJECTION, END
    for word in range((distinct.sizes.sessions + 63) >> 6):
        bits = distinct.live[word]
        for bitmap in bitmaps:
            bits &= distinct.bitmaps[bitmap, word]
        while bits:
            session, bits = distinct.sessions[unsigned(64 * word + trailing_zeros(bits))], without_lowest_bit(bits)
            prefetch(distinct.clicks, session.start + _AHEAD)
            prefetch(distinct.clicks, session.start + _AHEAD + _CACHE_LINE)
            cursor = match_path(distinct.clicks, path, wide(session.start), wide(session.end))
            if cursor.rest != NO_MATCH:
                head = prepend(tally, head, Amount(wide(session.count), session.weight), cursor, session.end)
    return head


@device
def _require(tally: Tally, space: ScanSpace, edge: int) -> None:
    include(tally, edge)
    space.required[edge] = True


@device
def _replace_extensions(tree: Tree, tally: Tally, node: Record) -> None:
    """With those of the tally's list. Each keeps its child."""
    first, end, old = tree.sizes.extensions, tree.sizes.extensions + tally.progress.edges, node.first
    if end > len(tree.extensions):
        raise TreeFull
    for at in range(first, end):
        extension, edge = tree.extensions[at], tally.edges[at - first]
        while old < node.end and tree.extensions[old].edge < edge:
            old += 1
        extension.edge, extension.count, extension.weight = (
            edge,
            tally.counters[edge].count,
            tally.counters[edge].weight,
        )
        had_it = old < node.end and tree.extensions[old].edge == edge
        extension.child = tree.extensions[old].child if had_it else NO_CHILD
    node.first, node.end, tree.sizes.extensions = first, end, end


@large_device
def scan(
    tree: Tree,
    distinct: DistinctSessions,
    tally: Tally,
    space: ScanSpace,
    query: Query,
    rules: Rules,
    node_at: int,
    floor: int,
) -> None:
    """The node's bound ends below `floor`, and it keeps each extension that a running search may still want."""
    node, path = tree.nodes[node_at], space.path[_write_path(tree, node_at, space.path) :]
    kinds = node.kinds | kinds_needed(tree, node_at, rules.mode)
    head = _project(distinct, tally, path, space.bitmaps[: _list_bitmaps(distinct, path, space)])
    amount = tally_projections(distinct, tally, head, kinds)
    for extension in tree.extensions[node.first : node.end]:
        if extension.child != NO_CHILD or extension.weight >= query.min_weight:
            _require(tally, space, wide(extension.edge))
    for item in rules.exempt:
        _require(tally, space, edge_of(item, GAP if kind_of(node.edge) == LATER else NEXT))
    if rules.afresh:
        drop_infrequent(tally, space.required, query)
    least_weight = least_weight_to_keep(tally, floor, 2 * _BAND if rules.afresh else _BAND)
    node.left_out = count_left_out(tally, space.required, path, least_weight) if rules.afresh else 0
    bound = choose_edges(tally, space.required, space.spare, least_weight)
    _replace_extensions(tree, tally, node)
    node.count, node.weight, node.bound = amount.count, amount.weight, bound
    node.reads, node.gap_reads = tally.progress.reads, tally.progress.gap_reads
    node.kinds, node.scanned_at, node.unlike = kinds, rules.now, NO_MAJORITY
    if rules.mode == INFORMATIVE and (rules.afresh or node.end - node.first >= 2):
        node.unlike = weight_unlike_majority(distinct.clicks, query, tally.projections, head, amount.weight)
