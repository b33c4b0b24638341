"""The prefix tree that is kept between steps.

A *node* stands for a path. Each of its *extensions* counts, exactly, the path's sessions that have one more item:
after the path (NEXT, LATER), or in its last gap (GAP). Light extensions are not kept, but share one upper bound.
Under a GAP extension, which counts the sessions *with* the item, lies the node of those *without* it.

A node's meaning never depends on a threshold or on other nodes, so the tree is only a cache: dropping any part of it
changes no result.
"""

from typing import NamedTuple

import numpy as np

from clickmine.native.jit import Array, Record, device, kernel, record, wide, zeroed

NODE = record(
    weight=np.int64,
    bound=np.int64,  # no extension that it lacks weighs more
    unlike=np.int64,  # as of `scanned_at`, the weight outside a majority of sessions that go on alike; or NO_MAJORITY
    scanned_at=np.int64,  # the window's total at its last scan
    used_at=np.int64,  # and at the last search that came here
    reads=np.int64,  # the clicks that a tally reads for NEXT, were no two sessions alike
    gap_reads=np.int64,  # and for GAP
    count=np.int32,
    left_out=np.int32,  # as of `scanned_at`, its frequent extensions by new items that it lacks
    parent=np.int32,
    edge=np.int32,  # the last of its path
    kinds=np.int32,  # a bit for each kind of extension that it counts; 0 until it is scanned
    first=np.int32,  # its range of extensions
    end=np.int32,
)
EXTENSION = record(weight=np.int64, count=np.int32, edge=np.int32, child=np.int32)
_SIZES = record(nodes=np.int64, extensions=np.int64)

ROOT = 0
NO_CHILD = ROOT  # which is never a child
NO_EXTENSION = -1
NO_MAJORITY = -1
_SPARE_NODES, _SPARE_EXTENSIONS = 256, 2048


class TreeFull(Exception):
    pass


class Tree(NamedTuple):
    nodes: Array
    extensions: Array  # each node's lie together, sorted by edge
    sizes: Record

    @staticmethod
    def with_room(nodes: int = _SPARE_NODES, extensions: int = _SPARE_EXTENSIONS) -> Tree:
        tree = Tree(np.zeros(nodes, NODE), np.zeros(extensions, EXTENSION), zeroed(_SIZES))
        tree.sizes.nodes = 1
        return tree

    def regrown(self, used_since: int) -> Tree:
        """A copy without the nodes that no search has needed lately, and with as much room again."""
        packed = Tree.with_room(len(self.nodes), len(self.extensions))
        _copy_used(self, packed, used_since)
        nodes, extensions = int(packed.sizes.nodes), int(packed.sizes.extensions)
        if extensions == self.sizes.extensions and nodes < len(self.nodes):  # a single node is what didn't fit
            extensions = len(self.extensions)
        grown = Tree.with_room(2 * nodes + _SPARE_NODES, 2 * extensions + _SPARE_EXTENSIONS)
        _copy_used(packed, grown, used_since)
        return grown

    def clear_counts(self) -> None:
        """Keep the shape, as over an empty window."""
        self.nodes["count"] = self.nodes["weight"] = self.nodes["bound"] = 0
        self.nodes["reads"] = self.nodes["gap_reads"] = 0
        self.extensions["count"] = self.extensions["weight"] = 0


@kernel
def _copy_used(source: Tree, target: Tree, used_since: int) -> None:
    target.nodes[ROOT] = source.nodes[ROOT]
    nodes, extensions, node_at = 1, 0, 0
    while node_at < nodes:
        node, first = target.nodes[node_at], extensions
        for at in range(node.first, node.end):
            target.extensions[extensions] = source.extensions[at]
            extension = target.extensions[extensions]
            extensions += 1
            if extension.child != NO_CHILD and source.nodes[extension.child].used_at >= used_since:
                target.nodes[nodes] = source.nodes[extension.child]
                target.nodes[nodes].parent, extension.child = node_at, nodes
                nodes += 1
            else:
                extension.child = NO_CHILD
        node.first, node.end = first, extensions
        node_at += 1
    target.sizes.nodes, target.sizes.extensions = nodes, extensions


@device
def find_extension(tree: Tree, node_at: int, edge: int) -> int:
    """Its index, or NO_EXTENSION."""
    low, high = wide(tree.nodes[node_at].first), wide(tree.nodes[node_at].end)
    while low < high:
        middle = (low + high) >> 1
        if tree.extensions[middle].edge < edge:
            low = middle + 1
        else:
            high = middle
    return low if low < tree.nodes[node_at].end and tree.extensions[low].edge == edge else NO_EXTENSION


@device
def child_under(tree: Tree, node_at: int, at: int, now: int) -> int:
    """The node under one of a node's extensions, made if there is none."""
    extension = tree.extensions[at]
    if extension.child == NO_CHILD:
        if tree.sizes.nodes == len(tree.nodes):
            raise TreeFull
        extension.child = tree.sizes.nodes
        tree.sizes.nodes += 1
        tree.nodes[extension.child].parent, tree.nodes[extension.child].edge = node_at, extension.edge
    tree.nodes[extension.child].used_at = now
    return wide(extension.child)
