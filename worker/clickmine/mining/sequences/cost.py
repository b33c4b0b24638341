"""What scanning a node costs, in the units of search/effort.py. It depends on the window alone."""

from clickmine.mining.matching import GAP, NEXT, item_of, kind_of
from clickmine.mining.search.effort import for_window
from clickmine.mining.search.query import Query
from clickmine.mining.sequences.distinct_sessions import DistinctSessions
from clickmine.mining.sequences.tree import ROOT, Tree
from clickmine.native.jit import device, wide

READ_COST = 3
_NODE_COST, _SESSION_COST = 2000, 20
_CLICKS_MATCHED_A_UNIT = 8


@device
def cost_of_scan(tree: Tree, distinct: DistinctSessions, query: Query, node_at: int, kinds: int) -> int:
    """Finding its sessions among those with its rarest item, and tallying their clicks for some kinds of edge."""
    node, clicks, sessions = tree.nodes[node_at], distinct.sizes.live_clicks, distinct.sizes.live
    reads = min(node.reads * (kinds >> NEXT & 1) + node.gap_reads * (kinds >> GAP & 1), clicks)
    while node_at != ROOT:
        edge, node_at = tree.nodes[node_at].edge, wide(tree.nodes[node_at].parent)
        if kind_of(edge) != GAP:
            sessions = min(sessions, wide(query.totals[item_of(edge)].count))
    cost = _SESSION_COST * sessions + clicks // _CLICKS_MATCHED_A_UNIT + READ_COST * reads
    return _NODE_COST + for_window(query, cost)
