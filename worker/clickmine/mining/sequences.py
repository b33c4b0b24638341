"""Positive and negative sequences, the patterns of nsp-DS (Zhang, Ren and Dong).

A path names an absent step after the present step that ends its gap: `a !x b` is a, b, then x in the GAP.
It is counted as `a b` less the sessions with x in that gap, and `a !x` as `a` less `a x`. So negative
patterns come from the cells of positive ones. A *twin* is a pattern without one of its absent steps.
"""

from typing import NamedTuple

from clickmine.jit import Array, device, kernel, wide
from clickmine.mining.frontier import UNOPENED, begin, new_entry, out_of_effort, pop, push
from clickmine.mining.groups import Groups
from clickmine.mining.query import INFORMATIVE, NSP_DS, POSITIVE, Query, is_frequent
from clickmine.mining.rows import CAPPED, COMPLETE, GAVE_UP, add_row, room_for_steps
from clickmine.mining.scan import kinds_needed, scan
from clickmine.mining.scratch import GAP, KINDS, LATER, NEXT, REST, Frontier, Tally
from clickmine.mining.tree import ROOT, Tree, child_at, find_cell


class Search(NamedTuple):
    tree: Tree
    groups: Groups
    tally: Tally
    frontier: Frontier
    query: Query


@device
def _holds(values: Array, wanted: int, divisor: int) -> bool:
    found = False
    for value in values:
        found |= value // divisor == wanted
    return found


@device
def _write_path(frontier: Frontier, number: int, path: Array) -> None:
    for at in range(len(path) - 1, -1, -1):
        path[at] = frontier.entries[number].code
        number = frontier.entries[number].parent


@device
def _cell(search: Search, node: int, code: int, level: int) -> int:
    """The index of a cell that is pinned, or known to weigh at least `level`."""
    at = find_cell(search.tree, node, code)
    if at < 0:
        scan(search.tree, search.groups, search.tally, search.query, node, level)
        at = find_cell(search.tree, node, code)
    return at


@device
def _find_twins(search: Search, path: Array, level: int) -> int:
    twins, count = search.frontier.twins, 0
    for left_out in range(len(path) if search.query.mode == INFORMATIVE else 0):
        if path[left_out] % KINDS == GAP:
            node = ROOT
            for at in range(len(path)):
                if at != left_out:
                    node = child_at(search.tree, node, _cell(search, node, wide(path[at]), level), search.query.now)
            twins[count] = node
            count += 1
    return count


@device
def _base_count(search: Search, path: Array, level: int) -> int:
    """The count of a path's present steps."""
    node, at = ROOT, -1
    for code in path:
        if code % KINDS == NEXT or code % KINDS == LATER:
            if at >= 0:
                node = child_at(search.tree, node, at, search.query.now)
            at = _cell(search, node, code // KINDS * KINDS, level)
    return int(search.tree.cells[at].count) if at >= 0 else search.query.sessions


@device
def _list(search: Search, number: int, path: Array) -> None:
    frontier, query = search.frontier, search.query
    entry = frontier.entries[number]
    start = room_for_steps(frontier, len(path))
    steps, end = frontier.steps[start:], start + len(path)
    lacking = 1.0
    for at in range(len(path)):
        item, kind = path[at] // KINDS, path[at] % KINDS
        steps[at] = 2 * query.ranks[item]
        if kind in (GAP, REST):
            steps[at] += 1
            lacking *= (query.sessions - query.totals[item].count) / query.sessions
        if kind == GAP:
            steps[at - 1], steps[at] = steps[at], steps[at - 1]
    if entry.absences:
        add_row(frontier, number, start, end, _base_count(search, path, entry.score), lacking)
    else:
        support = query.totals[entry.code // KINDS].count / query.sessions
        add_row(frontier, number, start, end, frontier.entries[entry.parent].count, support)


@device
def _offer(
    frontier: Frontier, query: Query, parent: int, path: Array, code: int, count: int, weight: int, score: int
) -> None:
    """Push an extension, if it or a pattern below it may be listed."""
    above, kind = frontier.entries[parent], code % KINDS
    absences = above.absences + (kind in (GAP, REST))
    distinct = above.distinct + (not _holds(path, code // KINDS, KINDS))
    unfinished = query.mode != POSITIVE and (absences == 0 or kind == LATER)
    lacking = query.containing >= 0 and code // KINDS != query.containing and not _holds(path, query.containing, KINDS)
    missing = max(int(unfinished or lacking), query.min_items - distinct)
    if lacking:
        score = min(score, above.score)
    shortest = len(path) + 1 + missing
    if shortest > query.max_length or (kind == REST and missing) or not is_frequent(query, count, score):
        return
    number = new_entry(frontier, query, parent, code, count, weight)
    entry = frontier.entries[number]
    entry.score, entry.absences, entry.distinct = score, absences, distinct
    entry.shortest, entry.listed = shortest, missing == 0
    push(frontier, query.ranks, number)


@device
def _ruled_out(search: Search, twins: Array, code: int, absent: bool, kept: tuple[int, int], level: int) -> int:
    """The least weight that an extension's earlier absent steps rule out, or 0 if one rules out too few."""
    least = UNOPENED
    for twin in twins:
        cell = search.tree.cells[_cell(search, wide(twin), code, level)]
        node = search.tree.nodes[twin]
        count = node.count - cell.count if absent else cell.count
        weight = node.weight - cell.weight if absent else cell.weight
        least = min(least, weight - kept[1] if count - kept[0] >= search.query.min_count else 0)
    return least


@device
def _extend_by_cells(search: Search, number: int, path: Array, twins: Array, level: int) -> int:
    """Offer what each heavy cell stands for. Returns the weight of the heaviest cell left for later."""
    tree, frontier, query = search.tree, search.frontier, search.query
    entry = frontier.entries[number]
    node = tree.nodes[entry.node]
    informative = query.mode == INFORMATIVE
    must_split = informative and entry.absences == 0 and len(query.pinned) == 0
    heaviest_left = node.bound
    for at in range(node.first, node.end):
        cell = tree.cells[at]
        code, count = wide(cell.code), wide(cell.count)
        item, kind = code // KINDS, code % KINDS
        present = kind == NEXT or (kind == LATER and query.mode == NSP_DS)
        wanted = present or (kind == GAP and informative)
        if not wanted or not is_frequent(query, cell.count, cell.weight) or cell.weight > entry.ceiling:
            continue
        if cell.weight < level:
            heaviest_left = max(heaviest_left, cell.weight)
            continue
        if present:
            score = min(cell.weight, _ruled_out(search, twins, code, False, (count, cell.weight), level))
            if must_split:
                score = min(score // 2, node.unlike) if node.unlike >= 0 else score // 2
            _offer(frontier, query, number, path, code, count, cell.weight, min(score, entry.score))
        kept = (node.count - cell.count, node.weight - cell.weight)
        if informative and is_frequent(query, *kept) and not (present and _holds(query.pinned, item, 1)):
            score = min(cell.weight, kept[1], _ruled_out(search, twins, code, True, kept, level))
            _offer(frontier, query, number, path, item * KINDS + (REST if present else GAP), *kept, score)
    return int(heaviest_left)


@device
def _extend_by_pinned(search: Search, number: int, path: Array, twins: Array, level: int) -> int:
    """Offer the absences that need rule out nothing. Returns the heaviest left for later."""
    tree, frontier, query = search.tree, search.frontier, search.query
    entry = frontier.entries[number]
    in_gap = entry.code % KINDS == LATER
    count, weight = entry.count, entry.weight
    if query.mode == NSP_DS and not in_gap:
        rest = tree.cells[find_cell(tree, entry.node, REST)]
        count, weight = rest.count, rest.weight
    heaviest_left = 0
    for item in query.pinned:
        total = query.totals[item]
        if query.mode == NSP_DS and not (
            is_frequent(query, total.count, total.weight)
            and is_frequent(query, query.sessions - total.count, query.weight - total.weight)
        ):
            continue
        code = item * KINDS + (GAP if in_gap else NEXT)
        cell = tree.cells[_cell(search, wide(entry.node), code, level)]
        kept = (count - cell.count, weight - cell.weight)
        if kept[1] < level:
            heaviest_left = max(heaviest_left, kept[1])
        elif kept[1] <= entry.ceiling:
            score = min(kept[1], _ruled_out(search, twins, code, True, kept, level))
            _offer(frontier, query, number, path, code if in_gap else code + REST, *kept, score)
    return heaviest_left


@device
def _too_few_items(tree: Tree, frontier: Frontier, query: Query, number: int, path: Array) -> bool:
    entry = frontier.entries[number]
    node = tree.nodes[entry.node]
    if entry.distinct >= query.min_items or node.bound >= query.min_weight or entry.code % KINDS == LATER:
        return False
    items = entry.distinct + len(query.pinned)
    for at in range(node.first, node.end):
        cell = tree.cells[at]
        items += is_frequent(query, cell.count, cell.weight) and not _holds(path, cell.code // KINDS, KINDS)
    return bool(items < query.min_items)


@device
def _open(search: Search, number: int, path: Array) -> int:
    """Find an entry's node, and scan it if need be. Returns the least weight of the extensions to push now."""
    tree, query, entry = search.tree, search.query, search.frontier.entries[number]
    if entry.node < 0:
        above = search.frontier.entries[entry.parent].node
        entry.node = child_at(tree, above, find_cell(tree, above, entry.code), query.now)
    node = tree.nodes[entry.node]
    level = max(query.min_weight, query.expected_cut if query.expected_cut <= entry.score else entry.score // 2)
    # A pattern below that names the wanted item scores no more than that item's cells here, a goal aside.
    bounded = query.containing >= 0 and not _holds(path, query.containing, KINDS)
    bounded = bounded and query.mode != NSP_DS and not _holds(query.pinned, query.containing, 1)
    needed = kinds_needed(tree, entry.node, query.mode)
    lacking = node.kinds & needed != needed or node.bound >= (query.min_weight if bounded else entry.score)
    if lacking or (node.unlike >= 0 and node.scanned != query.now and query.mode == INFORMATIVE):
        scan(tree, search.groups, search.tally, query, wide(entry.node), query.min_weight if bounded else level)
    reach = 0
    for kind in range(NEXT, GAP + 1 if bounded else NEXT):
        at = find_cell(tree, entry.node, query.containing * KINDS + kind)
        reach = max(reach, tree.cells[at].weight if at >= 0 and needed >> kind & 1 else 0)
    entry.score = min(entry.score, reach) if bounded else entry.score
    return int(max(query.min_weight if bounded else level, node.bound + 1))


@device
def _defer(frontier: Frontier, query: Query, number: int, level: int, heaviest_left: int) -> None:
    """Come back to an entry for its extensions under `level`, should the search get that low."""
    entry = frontier.entries[number]
    entry.ceiling, entry.score = level - 1, min(entry.score, heaviest_left)
    if entry.score >= query.min_weight:
        push(frontier, query.ranks, number)


@device
def _scan_cost(search: Search, number: int) -> float:
    entry, sessions = search.frontier.entries[number], search.query.sessions
    node, width = search.tree.nodes[entry.node], 16
    for at in range(node.first, node.end):
        width += search.tree.cells[at].weight >= max(entry.score, search.query.min_weight)
    return float(width * (1 + 64 * (entry.count / sessions) * (search.groups.sizes[0].live / sessions)))


@kernel
def search_sequences(tree: Tree, index: Groups, tally: Tally, frontier: Frontier, query: Query) -> int:
    search = Search(tree, index, tally, frontier, query)
    begin(frontier, query)
    while frontier.used[0].heap:
        number = pop(frontier, query.ranks)
        entry = frontier.entries[number]
        path = frontier.path[: entry.depth]
        _write_path(frontier, number, path)
        barren = entry.shortest > entry.depth and entry.ceiling == UNOPENED and entry.node == -1
        if entry.listed:
            if frontier.used[0].rows == query.max_patterns:
                return CAPPED
            _list(search, number, path)
            entry.listed = False
            if entry.depth == query.max_length or entry.code % KINDS == REST:
                continue
            if frontier.used[0].heap and frontier.heap[1].score == entry.score:
                # Shorter patterns that tie come first, and may fill the section before this one is scanned.
                entry.shortest, entry.node = entry.depth + 1, -2
                push(frontier, query.ranks, number)
                continue
        level = _open(search, number, path)
        if barren and out_of_effort(frontier, query, _scan_cost(search, number)):
            return GAVE_UP
        if entry.score < query.min_weight or _too_few_items(tree, frontier, query, number, path):
            continue
        twins = frontier.twins[: _find_twins(search, path, level)]
        heaviest_left = _extend_by_cells(search, number, path, twins, level)
        if query.mode != POSITIVE:
            heaviest_left = max(heaviest_left, _extend_by_pinned(search, number, path, twins, level))
        _defer(frontier, query, number, level, heaviest_left)
    return COMPLETE
