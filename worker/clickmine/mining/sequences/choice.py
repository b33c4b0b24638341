"""Choosing which of a scan's tallied edges become extensions. `required` marks, by edge, those that must."""

from clickmine.mining.matching import item_of
from clickmine.mining.search.effort import EXTENSION_COST, FEW_ITEMS
from clickmine.mining.search.query import Query, is_frequent
from clickmine.mining.sequences.cost import READ_COST
from clickmine.mining.sequences.rules import names
from clickmine.mining.sequences.tally import ANY_CLICK, Tally
from clickmine.native.jit import Array, device, unsigned
from clickmine.native.sorting import sort


@device
def drop_infrequent(tally: Tally, required: Array, query: Query) -> None:
    """From the tally's list. Only a later step could make them frequent."""
    kept = 0
    for edge in tally.edges[: tally.progress.edges]:
        tally.edges[kept] = edge
        kept += is_frequent(query, tally.counters[edge]) or required[edge] or edge == ANY_CLICK
    tally.progress.edges = kept


@device
def _edges_from(tally: Tally, weight: int) -> int:
    count = 0
    for edge in tally.edges[: tally.progress.edges]:
        count += tally.counters[unsigned(edge)].weight >= weight
    return count


@device
def least_weight_to_keep(tally: Tally, floor: int, band: int) -> int:
    """The band below the floor is narrowed where it holds a crowd, such as all the pages that crawlers went on to.

    It may take as much effort as the tally did, and twice what lies above the floor, so that a node has few scans.
    """
    least = floor // band
    crowd = _edges_from(tally, least) if tally.progress.edges > FEW_ITEMS else 0
    if crowd > FEW_ITEMS:
        reads = tally.progress.reads + tally.progress.gap_reads
        most = FEW_ITEMS + 2 * _edges_from(tally, floor) + reads * READ_COST // EXTENSION_COST
        while crowd > most:
            least = (least + floor + 1) // 2
            crowd = _edges_from(tally, least)
    return least


@device
def count_left_out(tally: Tally, required: Array, path: Array, least_weight: int) -> int:
    count = 0
    for edge in tally.edges[: tally.progress.edges]:
        count += tally.counters[edge].weight < least_weight and not (required[edge] or names(path, item_of(edge)))
    return count


@device
def choose_edges(tally: Tally, required: Array, spare: Array, least_weight: int) -> int:
    """Leave, in the tally's list, the edges that get an extension, in order. Returns the heaviest of the others."""
    kept = bound = 0
    for edge in tally.edges[: tally.progress.edges]:
        if tally.counters[edge].weight >= least_weight or required[edge] or edge == ANY_CLICK:
            tally.edges[kept] = edge
            kept += 1
        else:
            bound = max(bound, tally.counters[edge].weight)
        required[edge] = False
    tally.progress.edges = kept
    sort(tally.edges[:kept], spare)
    return bound
