"""Closed itemsets, the patterns of TDMCS (Han, Ding and Li).

The search is LCM's (Uno, Kiyomi and Arimura): a path adds items in text order, and counts only if its
closure gains no earlier item. So each closed itemset is reached once, and no other itemset is walked.
"""

from clickmine.jit import device, kernel
from clickmine.mining.frontier import (
    CAPPED,
    COMPLETE,
    GAVE_UP,
    UNOPENED,
    add_row,
    begin,
    defer,
    new_entry,
    open_entry,
    out_of_effort,
    pop,
    push,
    room_for_steps,
)
from clickmine.mining.groups import Groups
from clickmine.mining.query import Query, is_frequent
from clickmine.mining.scan import sort
from clickmine.mining.scratch import KINDS, Frontier, Tally
from clickmine.mining.tree import Tree


@device
def _write_closure(tree: Tree, frontier: Frontier, query: Query, number: int) -> int:
    """Put the items that all of a node's sessions have where the next row's steps go, and count them."""
    node = tree.nodes[number]
    steps = frontier.steps[room_for_steps(frontier, node.end - node.first) :]
    size = 0
    for at in range(node.first, node.end):
        if tree.cells[at].count == node.count:
            steps[size] = 2 * query.ranks[tree.cells[at].code // KINDS]
            size += 1
    sort(steps[:size])
    return size


@device
def _ranked_before(frontier: Frontier, size: int, rank: int) -> int:
    closure = frontier.steps[frontier.used[0].steps :]
    count = 0
    while count < size and closure[count] < 2 * rank:
        count += 1
    return count


@kernel
def search_itemsets(tree: Tree, index: Groups, tally: Tally, frontier: Frontier, query: Query) -> int:
    begin(frontier, query)
    while frontier.used[0].heap:
        number = pop(frontier, query.ranks)
        entry = frontier.entries[number]
        opened, level = open_entry(tree, index, tally, frontier, query, number)
        node = tree.nodes[opened]
        size = _write_closure(tree, frontier, query, opened)
        last_rank = query.ranks[entry.code // KINDS] if number else -1
        # `distinct` holds how many earlier items the parent's closure has.
        canonical = _ranked_before(frontier, size, last_rank) == entry.distinct
        first_visit = entry.ceiling == UNOPENED
        listed = first_visit and canonical and size >= query.min_items
        if listed and frontier.used[0].rows == query.max_patterns:
            return CAPPED
        if first_visit and not listed and out_of_effort(tree, index, frontier, query, number):
            return GAVE_UP
        if not canonical:
            continue
        heaviest_left = node.bound
        for at in range(node.first, node.end):
            cell = tree.cells[at]
            if cell.count == node.count or not is_frequent(query, cell.count, cell.weight):
                continue
            rank = query.ranks[cell.code // KINDS]
            if rank < last_rank or cell.weight > entry.ceiling:
                continue
            if cell.weight < level:
                heaviest_left = max(heaviest_left, cell.weight)
                continue
            child = new_entry(frontier, query, number, cell.code, cell.count, cell.weight)
            frontier.entries[child].distinct = _ranked_before(frontier, size, rank)
            push(frontier, query.ranks, child)
        if listed:
            add_row(frontier, number, size, 0, 0.0)
        defer(frontier, query, number, level, heaviest_left)
    return COMPLETE
