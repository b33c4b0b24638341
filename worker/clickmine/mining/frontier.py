"""The best-first order in which patterns are found and listed.

Entries leave the heap by falling score, then rising length, then the text of their path. No entry comes
before its parent, so a search can stop at the cap, and no item id has a say in a tie.
"""

from clickmine.jit import Array, device
from clickmine.mining.groups import Groups
from clickmine.mining.query import INFORMATIVE, UNLIMITED, Query
from clickmine.mining.scan import kinds_needed, scan
from clickmine.mining.scratch import KINDS, Frontier, FrontierFull, Tally
from clickmine.mining.tree import ROOT, Tree, child_at, find_cell

COMPLETE, CAPPED, GAVE_UP = range(3)
UNOPENED = (1 << 63) - 1  # an entry's ceiling, until its heaviest extensions have been pushed

_SPELLING_BITS = 44
_LONGEST = (1 << (63 - _SPELLING_BITS)) - 1
_EFFORT, _EFFORT_PER_PATTERN = 20e6, 200.0


@device
def _letter(ranks: Array, code: int) -> int:
    return int(ranks[code // KINDS] * KINDS + code % KINDS + 1)


@device
def _path_precedes(entries: Array, ranks: Array, one: int, other: int) -> bool:
    shorter = entries[one].depth < entries[other].depth
    while entries[one].depth > entries[other].depth:
        one = entries[one].parent
    while entries[other].depth > entries[one].depth:
        other = entries[other].parent
    if one == other:
        return bool(shorter)
    while entries[one].parent != entries[other].parent:
        one, other = entries[one].parent, entries[other].parent
    return _letter(ranks, entries[one].code) < _letter(ranks, entries[other].code)


@device
def _precedes(heap: Array, entries: Array, ranks: Array, one: int, other: int) -> bool:
    if heap[one].score != heap[other].score:
        return bool(heap[one].score > heap[other].score)
    if heap[one].order != heap[other].order:
        return bool(heap[one].order < heap[other].order)
    return _path_precedes(entries, ranks, heap[one].entry, heap[other].entry)


@device
def _settle(heap: Array, entries: Array, ranks: Array, hole: int) -> None:
    """Move the slot parked at index 0 up from a hole. The heap itself starts at 1."""
    while hole > 1 and _precedes(heap, entries, ranks, 0, hole >> 1):
        heap[hole] = heap[hole >> 1]
        hole >>= 1
    heap[hole] = heap[0]


@device
def push(frontier: Frontier, ranks: Array, number: int) -> None:
    entry, parked, used = frontier.entries[number], frontier.heap[0], frontier.used[0]
    parked.score, parked.entry = entry.score, number
    parked.order = min(int(entry.shortest), _LONGEST) << _SPELLING_BITS | entry.spelling
    used.heap += 1
    _settle(frontier.heap, frontier.entries, ranks, used.heap)


@device
def pop(frontier: Frontier, ranks: Array) -> int:
    heap, used = frontier.heap, frontier.used[0]
    best = heap[1].entry
    heap[0] = heap[used.heap]
    used.heap -= 1
    hole = 1
    while 2 * hole <= used.heap:
        child = 2 * hole
        child += child < used.heap and _precedes(heap, frontier.entries, ranks, child + 1, child)
        heap[hole] = heap[child]
        hole = child
    _settle(heap, frontier.entries, ranks, hole)
    return int(best)


@device
def begin(frontier: Frontier, query: Query) -> None:
    """Start with the empty pattern, as entry 0."""
    used, root = frontier.used[0], frontier.entries[0]
    used.entries, used.heap, used.rows, used.steps, used.effort = 1, 0, 0, 0, 0.0
    root.count, root.weight, root.score = query.sessions, query.weight, query.weight
    root.node, root.ceiling, root.listed = ROOT, UNOPENED, False
    root.parent = root.code = root.depth = root.spelling = root.distinct = root.absences = root.shortest = 0
    if query.sessions >= query.min_count and query.weight >= query.min_weight:
        push(frontier, query.ranks, 0)


@device
def new_entry(frontier: Frontier, query: Query, parent: int, code: int, count: int, weight: int) -> int:
    """An entry that extends another. The caller completes and pushes it."""
    number = frontier.used[0].entries
    if number + 2 >= len(frontier.entries):
        raise FrontierFull
    frontier.used[0].entries += 1
    entry, above = frontier.entries[number], frontier.entries[parent]
    entry.count, entry.weight, entry.score, entry.ceiling = count, weight, weight, UNOPENED
    entry.parent, entry.code, entry.node = parent, code, -1
    entry.depth = entry.shortest = above.depth + 1
    # The path's first letters, packed, settle most ties in one comparison.
    shift = _SPELLING_BITS - entry.depth * query.rank_bits
    entry.spelling = above.spelling | (_letter(query.ranks, code) << shift if shift >= 0 else 0)
    return int(number)


@device
def open_entry(
    tree: Tree, index: Groups, tally: Tally, frontier: Frontier, query: Query, number: int
) -> tuple[int, int]:
    """An entry's node, scanned if need be, and the least weight of the extensions to push now."""
    entry = frontier.entries[number]
    if entry.node < 0:
        above = frontier.entries[entry.parent].node
        entry.node = child_at(tree, above, find_cell(tree, above, entry.code), query.now)
    node = tree.nodes[entry.node]
    level = max(query.min_weight, query.expected_cut if query.expected_cut <= entry.score else entry.score // 2)
    needed = kinds_needed(tree, entry.node, query.mode)
    lacking = node.kinds & needed != needed or node.bound >= entry.score
    if lacking or (node.unlike >= 0 and node.scanned != query.now and query.mode == INFORMATIVE):
        scan(tree, index, tally, query, entry.node, level)
    return int(entry.node), max(level, node.bound + 1)


@device
def defer(frontier: Frontier, query: Query, number: int, level: int, heaviest_left: int) -> None:
    """Come back to an entry for its extensions under `level`, should the search get that low."""
    entry = frontier.entries[number]
    entry.ceiling, entry.score = level - 1, min(entry.score, heaviest_left)
    if entry.score >= query.min_weight:
        push(frontier, query.ranks, number)


@device
def out_of_effort(tree: Tree, index: Groups, frontier: Frontier, query: Query, number: int) -> bool:
    """Charge for a node that lists nothing, by a measure of its scan that depends on the window alone."""
    entry, used = frontier.entries[number], frontier.used[0]
    node = tree.nodes[entry.node]
    width = 16
    for at in range(node.first, node.end):
        width += tree.cells[at].weight >= entry.score
    used.effort += width * (1 + 64 * (entry.count / query.sessions) * (index.sizes[0].live / query.sessions))
    allowed = _EFFORT + _EFFORT_PER_PATTERN * query.max_patterns
    return bool(query.max_patterns != UNLIMITED and used.effort > allowed)


@device
def room_for_steps(frontier: Frontier, count: int) -> int:
    """Where the next row's steps go: each an item's rank * 2, plus 1 if it is absent."""
    start = frontier.used[0].steps
    if start + count > len(frontier.steps):
        raise FrontierFull
    return int(start)


@device
def add_row(frontier: Frontier, number: int, steps: int, base_count: int, baseline: float) -> None:
    entry, used = frontier.entries[number], frontier.used[0]
    row = frontier.rows[used.rows]
    used.rows += 1
    used.steps += steps
    row.count, row.weight, row.score, row.end = entry.count, entry.weight, entry.score, used.steps
    row.base_count, row.baseline = base_count, baseline
