"""Which sequences one search lists."""

from typing import NamedTuple

from clickmine.mining.matching import GAP, LATER, NEXT, REST, item_of, kind_of
from clickmine.mining.sequences.tree import ROOT, Tree
from clickmine.native.jit import Array, device

POSITIVE, INFORMATIVE, NSP_DS = range(3)  # the last two are the settings of `negation`


class Rules(NamedTuple):
    mode: int
    max_length: int
    exempt: Array  # ids of the items whose absence need rule out no session: the goals, or under nsp-DS all
    expected_cut: int
    now: int  # the window's total
    afresh: bool  # the tree serves this search alone


@device
def names(path: Array, item: int) -> bool:
    found = False
    for edge in path:
        found |= item_of(edge) == item
    return found


@device
def kinds_needed(tree: Tree, node_at: int, mode: int) -> int:
    """A bit for each kind of extension that a search reads at a node."""
    kind = kind_of(tree.nodes[node_at].edge)
    if mode == NSP_DS:
        return 1 << GAP if kind == LATER else 1 << NEXT | 1 << LATER | 1 << REST
    if mode == INFORMATIVE and kind == NEXT and node_at != ROOT:
        return 1 << NEXT | 1 << GAP
    return 1 << NEXT
