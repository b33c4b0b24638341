"""The tree of sequences that is kept between steps.

A node stands for a path of codes, and its cells count the matching sessions by what extends the path.
Cells are exact. Light extensions have no cell, but share one upper bound. A node's meaning never depends
on a threshold or on other nodes, so the tree is only a cache: dropping any part of it changes no result.
"""

from typing import NamedTuple

import numpy as np

from clickmine.jit import Array, device, kernel, record, wide
from clickmine.mining.groups import FIRSTS_AHEAD, Groups
from clickmine.mining.scratch import END, FIRST_MATCH, GAP, KINDS, LATER, NEXT, NO_BUCKET, REST, Tally, TallyFull
from clickmine.words import trailing_zeros

NODE = record(
    weight=np.int64,
    bound=np.int64,  # no extension without a cell weighs more
    unlike=np.int64,  # if not negative, the weight outside a majority that goes on alike, as of `scanned`
    scanned=np.int64,  # the window's total at the last scan
    used=np.int64,  # and at the last search that came here
    count=np.int32,
    parent=np.int32,
    code=np.int32,
    kinds=np.int32,  # a bit for each kind of cell; 0 until scanned
    first=np.int32,
    end=np.int32,
)
CELL = record(weight=np.int64, count=np.int32, code=np.int32, child=np.int32)
SIZES = record(nodes=np.int64, cells=np.int64)
ROOT = 0  # never a child, so a cell's child of 0 means none


class TreeFull(Exception):
    pass


class Tree(NamedTuple):
    nodes: Array
    cells: Array  # each node's are contiguous, and sorted by code
    sizes: Array


def empty_tree(nodes: int = 256, cells: int = 2048) -> Tree:
    tree = Tree(np.zeros(nodes, NODE), np.zeros(cells, CELL), np.zeros(1, SIZES))
    tree.sizes["nodes"] = 1
    return tree


def regrown(tree: Tree, used_since: int) -> Tree:
    """A copy without the nodes that no search has needed lately, and with as much room again."""
    packed = empty_tree(len(tree.nodes), len(tree.cells))
    _copy_used(tree, packed, used_since)
    nodes, cells = packed.sizes[0].item()
    # A single node may be what didn't fit.
    was_packed = cells == tree.sizes[0].cells and nodes < len(tree.nodes)
    grown = empty_tree(2 * nodes + 256, 2 * (len(tree.cells) if was_packed else cells) + 2048)
    _copy_used(packed, grown, used_since)
    return grown


@kernel
def _copy_used(source: Tree, target: Tree, used_since: int) -> None:
    target.nodes[ROOT] = source.nodes[ROOT]
    nodes, cells, number = 1, 0, 0
    while number < nodes:
        node = target.nodes[number]
        first = cells
        for at in range(node.first, node.end):
            target.cells[cells] = source.cells[at]
            cell = target.cells[cells]
            cells += 1
            if cell.child and source.nodes[cell.child].used >= used_since:
                target.nodes[nodes] = source.nodes[cell.child]
                target.nodes[nodes].parent = number
                cell.child = nodes
                nodes += 1
            else:
                cell.child = 0
        node.first, node.end = first, cells
        number += 1
    target.sizes[0].nodes, target.sizes[0].cells = nodes, cells


@device
def find_cell(tree: Tree, number: int, code: int) -> int:
    """The index of a node's cell, or -1."""
    low, high = int(tree.nodes[number].first), int(tree.nodes[number].end)
    while low < high:
        middle = (low + high) >> 1
        if tree.cells[middle].code < code:
            low = middle + 1
        else:
            high = middle
    return low if low < tree.nodes[number].end and tree.cells[low].code == code else -1


@device
def child_at(tree: Tree, number: int, at: int, now: int) -> int:
    """The node under a cell, made if there is none."""
    cell, sizes = tree.cells[at], tree.sizes[0]
    if not cell.child:
        if sizes.nodes == len(tree.nodes):
            raise TreeFull
        cell.child = sizes.nodes
        sizes.nodes += 1
        tree.nodes[cell.child].parent, tree.nodes[cell.child].code = number, cell.code
    tree.nodes[cell.child].used = now
    return wide(cell.child)


@device
def add_match(tally: Tally, following: int, count: int, weight: int, gap: int, start: int, end: int) -> int:
    """Put a match at the head of a list, and return the new head."""
    at = tally.used[0].matches
    if at == len(tally.matches):
        raise TallyFull
    match = tally.matches[at]
    match.count, match.weight, match.next = count, weight, following
    match.gap, match.start, match.end = gap, start, end
    tally.used[0].matches += 1
    return int(at)


@device
def position_of(clicks: Array, item: int, start: int, end: int) -> int:
    """The item's first click in a range, or at least the range's end."""
    while start < end and clicks[np.uint32(start)] != item:
        start += 1
    return start


@device
def touch(tally: Tally, code: int, since: int) -> None:
    """List a code among those tallied since that stamp, at zero if it is new."""
    mark, used = tally.marks[code], tally.used[0]
    if mark.stamp < since:
        mark.stamp = since
        mark.count = mark.weight = 0
        tally.touched[used.touched] = code
        used.touched += 1


@device
def _tally_kind(index: Groups, tally: Tally, head: int, kind: int, since: int) -> None:
    """Add each match once to the mark of every item in its range, and to the buckets that are wanted."""
    clicks, marks, matches, touched, used = (index.clicks, tally.marks, tally.matches, tally.touched, tally.used[0])
    stamp, top, seen = used.stamp, used.matches, used.touched
    while head != END:
        match = matches[np.uint32(head)]
        head = match.next
        count, weight, start, end = match.count, match.weight, match.start, match.end
        first = np.uint32(match.gap if kind == GAP else start + (kind == LATER))
        last = np.uint32(start - 1 if kind == GAP else end)
        if top + end - match.gap > len(matches):
            raise TallyFull
        stamp += 1
        while first < last:
            bits = wide(index.firsts[first]) & ~(wide(-1) << min(wide(last) - wide(first), FIRSTS_AHEAD))
            while bits:
                at = np.uint32(first + trailing_zeros(bits))
                bits &= bits - 1
                code = np.uint32(clicks[at] * KINDS + kind)
                mark = marks[code]
                if mark.stamp == stamp:
                    continue
                if mark.stamp < since:
                    mark.count = mark.weight = 0
                    touched[np.uint64(seen)] = code
                    seen += 1
                mark.stamp = stamp
                mark.count += count
                mark.weight += weight
                if mark.bucket != NO_BUCKET:
                    passed = matches[np.uint64(top)]
                    passed.count, passed.weight, passed.next = count, weight, mark.bucket
                    passed.gap, passed.start, passed.end = start, at + 1, end
                    mark.bucket = top
                    top += 1
            first = np.uint32(first + FIRSTS_AHEAD)
    used.stamp, used.matches, used.touched = stamp, top, seen


@device
def tally_matches(index: Groups, tally: Tally, head: int, kinds: int) -> tuple[int, int, int]:
    """Tally a list of matches into the marks. Returns their count, their weight and the tally's stamp."""
    used = tally.used[0]
    used.stamp += 1
    used.touched = 0
    since = used.stamp
    for kind in range(NEXT, LATER + 1):
        if kinds >> kind & 1:
            _tally_kind(index, tally, head, kind, since)
    with_rest = kinds >> REST & 1
    if with_rest:
        touch(tally, REST, since)
    count = weight = 0
    while head != END:
        match = tally.matches[np.uint32(head)]
        head = match.next
        count += match.count
        weight += match.weight
        if with_rest and match.start < match.end:
            tally.marks[REST].count += match.count
            tally.marks[REST].weight += match.weight
    return count, weight, since


@device
def _without_item_in_gap(index: Groups, tally: Tally, head: int, item: int) -> int:
    kept = END
    while head != END:
        match = tally.matches[np.uint32(head)]
        head = match.next
        if position_of(index.clicks, item, int(match.gap), match.start - 1) >= match.start - 1:
            kept = add_match(tally, kept, match.count, match.weight, match.gap, match.start, match.end)
    return kept


@kernel
def update(tree: Tree, index: Groups, tally: Tally, used_since: int) -> None:
    """Run the groups that the last slide changed through the tree. On TallyFull the tree is spoilt."""
    nodes, cells, marks, visits, used = tree.nodes, tree.cells, tally.marks, tally.visits, tally.used[0]
    used.matches = FIRST_MATCH
    head = END
    for at in range(index.sizes[0].changed if nodes[ROOT].kinds else 0):
        group = index.groups[index.changed[at]]
        if group.count_change or group.weight_change:
            start = group.start
            head = add_match(tally, head, group.count_change, group.weight_change, start, start, group.end)
    visits[0].node, visits[0].matches, visits[0].top = ROOT, head, used.matches
    waiting = 1
    while waiting:
        waiting -= 1
        node, head, used.matches = nodes[visits[waiting].node], visits[waiting].matches, visits[waiting].top
        if node.code % KINDS == GAP:
            head = _without_item_in_gap(index, tally, head, node.code // KINDS)
        if head == END:
            continue
        if waiting + node.end - node.first > len(visits):
            raise TallyFull
        for at in range(node.first, node.end):
            cell = cells[at]
            if cell.child and nodes[cell.child].used < used_since:
                cell.child = 0
            if cell.child and cell.code % KINDS != GAP:
                marks[cell.code].bucket = END
        count, weight, since = tally_matches(index, tally, head, node.kinds)
        node.count += count
        node.weight += weight
        for at in range(node.first, node.end):
            cell = cells[at]
            mark = marks[cell.code]
            if mark.stamp >= since:
                cell.count += mark.count
                cell.weight += mark.weight
                mark.weight = 0
            if cell.child and mark.bucket != END:
                visit = visits[waiting]
                visit.node, visit.top = cell.child, used.matches
                visit.matches = head if mark.bucket == NO_BUCKET else mark.bucket
                waiting += 1
            mark.bucket = NO_BUCKET
        gain = 0
        for at in range(used.touched):
            gain = max(gain, marks[tally.touched[at]].weight)
        node.bound = min(node.bound + gain, node.weight)


def zero(tree: Tree) -> None:
    """Keep the shape, as over an empty window."""
    tree.nodes["count"] = tree.nodes["weight"] = tree.nodes["bound"] = 0
    tree.cells["count"] = tree.cells["weight"] = 0
