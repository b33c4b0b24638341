"""Filling one node of the tree from the window."""

import numpy as np

from clickmine.jit import Array, device, large_device
from clickmine.mining.groups import Groups, bitmap_row
from clickmine.mining.query import INFORMATIVE, NSP_DS, Query
from clickmine.mining.scratch import END, FIRST_MATCH, GAP, KINDS, LATER, NEXT, REST, Tally
from clickmine.mining.tree import ROOT, Tree, TreeFull, add_match, position_of, tally_matches, touch
from clickmine.sorting import sort
from clickmine.words import trailing_zeros

_BAND = 4  # cells are kept down to this fraction of the weight that matters, so most steps need no scan
_LONG_TAIL = 8  # a shorter common tail has too few subsequences to be worth pruning


@device
def kinds_needed(tree: Tree, number: int, mode: int) -> int:
    kind = tree.nodes[number].code % KINDS
    if mode == NSP_DS:
        return 1 << GAP if kind == LATER else 1 << NEXT | 1 << LATER | 1 << REST
    if mode == INFORMATIVE and kind == NEXT and number != ROOT:
        return 1 << NEXT | 1 << GAP
    return 1 << NEXT


@device
def follow(clicks: Array, path: Array, start: int, end: int) -> tuple[int, int]:
    """Where the path's last gap starts and where the clicks after it do; (-1, -1) if it doesn't match."""
    gap = start
    for code in path:
        item, kind = code // KINDS, code % KINDS
        if kind == GAP:
            if position_of(clicks, item, gap, start - 1) < start - 1:
                return -1, -1
            continue
        found = position_of(clicks, item, start + (kind == LATER), end)
        if found >= end:
            return -1, -1
        gap, start = start, found + 1
    return gap, start


@device
def _matches_of(tree: Tree, index: Groups, tally: Tally, number: int) -> int:
    """List the groups that match a node."""
    free = len(tally.path)
    while number != ROOT:
        free -= 1
        tally.path[free] = tree.nodes[number].code
        number = tree.nodes[number].parent
    path, rows, used = tally.path[free:], tally.touched, tally.used[0]
    used.stamp += 1
    row_count = 0
    for code in path:
        if code % KINDS != GAP:
            mark = tally.marks[code // KINDS * KINDS]
            mark.count = mark.count + 1 if mark.stamp == used.stamp else 0
            mark.stamp = used.stamp
            if row_count < len(rows):
                rows[row_count] = bitmap_row(index.bitmaps, code // KINDS, mark.count)
                row_count += 1
    used.matches = FIRST_MATCH
    head = END
    for word in range((index.sizes[0].groups + 63) >> 6):
        candidates = index.bitmaps[len(index.bitmaps) - 1, word]
        for at in range(row_count):
            candidates &= index.bitmaps[np.uint32(rows[at]), word]
        while candidates:
            group = index.groups[word * 64 + trailing_zeros(candidates)]
            candidates &= candidates - 1
            gap, start = follow(index.clicks, path, int(group.start), int(group.end))
            if start >= 0:
                head = add_match(tally, head, group.count, group.weight, gap, start, group.end)
    return head


@device
def _common_tail(clicks: Array, query: Query, matches: Array, one: int, other: int) -> int:
    """The number of frequent items' clicks after two matches if they are the same clicks, else -1."""
    left, right, length = int(matches[one].start), int(matches[other].start), 0
    while True:
        while left < matches[one].end and query.totals[clicks[left]].weight < query.min_weight:
            left += 1
        while right < matches[other].end and query.totals[clicks[right]].weight < query.min_weight:
            right += 1
        if left == matches[one].end or right == matches[other].end:
            return length if left == matches[one].end and right == matches[other].end else -1
        if clicks[left] != clicks[right]:
            return -1
        left, right, length = left + 1, right + 1, length + 1


@device
def _weight_unlike_majority(clicks: Array, query: Query, matches: Array, head: int, weight: int) -> int:
    """An informative absence splits sessions in two, and those that go on alike all fall on one side.

    So the rest bound every score below this node. Returns -1 where that gains little.
    """
    leader, lead, at = head, 0, head
    while at != END:  # Boyer and Moore's majority vote
        if _common_tail(clicks, query, matches, leader, at) >= 0:
            lead += matches[at].weight
        elif matches[at].weight > lead:
            leader, lead = at, matches[at].weight - lead
        else:
            lead -= matches[at].weight
        at = matches[at].next
    if 2 * lead < weight or head == END:
        return -1
    unlike, at = weight, head
    while at != END:
        if _common_tail(clicks, query, matches, leader, at) >= _LONG_TAIL:
            unlike -= matches[at].weight
        at = matches[at].next
    return unlike if 2 * unlike < weight else -1


@large_device
def scan(tree: Tree, index: Groups, tally: Tally, query: Query, number: int, level: int) -> None:
    """Count a node afresh. Its bound ends below `level`, and it keeps each cell that a search may hold."""
    node, marks, used, sizes = tree.nodes[number], tally.marks, tally.used[0], tree.sizes[0]
    kinds = node.kinds | kinds_needed(tree, number, query.mode)
    head = _matches_of(tree, index, tally, number)
    count, weight, since = tally_matches(index, tally, head, kinds)
    # From here on a later stamp marks the codes that get a cell whatever they weigh.
    used.stamp += 1
    for at in range(node.first, node.end):
        if tree.cells[at].child or tree.cells[at].weight >= query.min_weight:
            touch(tally, tree.cells[at].code, since)
            marks[tree.cells[at].code].stamp = used.stamp
    if query.mode >= INFORMATIVE:
        for item in query.pinned:
            code = item * KINDS + (GAP if node.code % KINDS == LATER else NEXT)
            touch(tally, code, since)
            marks[code].stamp = used.stamp
    kept = bound = 0
    for at in range(used.touched):
        code = tally.touched[at]
        if marks[code].weight >= level // _BAND or marks[code].stamp == used.stamp or code == REST:
            tally.touched[kept] = code
            kept += 1
        else:
            bound = max(bound, marks[code].weight)
    if sizes.cells + kept > len(tree.cells):
        raise TreeFull
    sort(tally.touched[:kept])
    old = node.first
    for at in range(kept):
        cell, code = tree.cells[sizes.cells + at], tally.touched[at]
        while old < node.end and tree.cells[old].code < code:
            old += 1
        cell.code, cell.count, cell.weight = code, marks[code].count, marks[code].weight
        cell.child = tree.cells[old].child if old < node.end and tree.cells[old].code == code else 0
    node.first, node.end = sizes.cells, sizes.cells + kept
    sizes.cells += kept
    node.count, node.weight, node.bound, node.kinds, node.scanned = count, weight, bound, kinds, query.now
    node.unlike = -1
    if query.mode == INFORMATIVE and kept >= 2:
        node.unlike = _weight_unlike_majority(index.clicks, query, tally.matches, head, weight)
