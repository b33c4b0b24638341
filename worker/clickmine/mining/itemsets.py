"""Closed itemsets, the patterns of TDMCS (Han, Ding and Li).

The search is LCM's (Uno, Kiyomi and Arimura): a path adds items in text order, and counts only if its
closure gains no earlier item. So each closed itemset is reached once. A node has a cell for each item that
may be frequent with it. A cell that the last search had needs only the sessions that entered and left since;
any other is counted over the window. A cell's meaning depends on its path alone, so the old cells are a cache.
A cell for an earlier item serves only the closure and pruning, so its weight may be an upper bound.
"""

from typing import NamedTuple

import numpy as np

from clickmine.jit import Array, device, kernel, record, wide
from clickmine.mining.bitmaps import Bitmaps, list_words, measure, narrow
from clickmine.mining.frontier import begin, new_entry, out_of_effort, pop, push
from clickmine.mining.holders import Holders, find_sessions, tally_items
from clickmine.mining.query import UNLIMITED, Query, is_frequent
from clickmine.mining.rows import CAPPED, COMPLETE, GAVE_UP, add_row, room_for_steps
from clickmine.mining.scratch import KINDS, Frontier
from clickmine.sorting import sort, sorter
from clickmine.words import trailing_zeros

CELL = record(weight=np.int64, count=np.int32, item=np.int32, first=np.int32, end=np.int32)


class CellsFull(Exception):
    pass


class Cache(NamedTuple):
    old: Array  # cells; the first stands for the root
    new: Array
    heavy: Array  # each node's frequent items outside its closure, in text order
    by_item: Array
    words: Array
    old_first: int  # the places of the window at the last search, and now
    old_end: int
    first: int
    end: int


@device
def _holds(items: Array, ranks: Array, low: int, high: int, item: int) -> bool:
    rank, size = ranks[item], high - low
    while size > 1:
        low += (size >> 1) * (ranks[np.uint64(items[np.uint64(low + (size >> 1))])] <= rank)
        size -= size >> 1
    return bool(size and items[low] == item)


@device
def _partners(index: Bitmaps, query: Query, item: int, out: Array) -> int:
    """List the ranked items that the table of pairs can't rule out, in text order."""
    partners, count = index.partners[index.rows[item]], 0
    for word in range(len(partners)):
        bits = partners[word]
        while bits:
            row = word * 64 + trailing_zeros(bits)
            if row < len(index.items):
                out[np.uint64(count)] = rank = query.ranks[np.uint64(index.items[np.uint64(row)])]
                count += rank >= 0
            bits &= bits - 1
    sort(out[:count])
    for at in range(count):
        out[at] = query.ranked[np.uint64(out[at])]
    return count


@device
def _roots(cache: Cache, query: Query, end: int) -> int:
    for item in query.ranked:
        cache.heavy[end], cache.by_item[item].closed_by, cache.by_item[item].single = item, 0, 0
        end += is_frequent(query, query.totals[item].count, query.totals[item].weight)
    return end


@device
def _candidates(index: Bitmaps, cache: Cache, frontier: Frontier, query: Query, number: int, free: int) -> int:
    """List, in `heavy` from `free` on, the items that may be frequent both with a node's parent and with its item."""
    entry, heavy, end = frontier.entries[number], cache.heavy, free
    item, above = entry.code // KINDS, frontier.spans[entry.parent]
    first, last = int(above.heavy), int(above.heavy_end)
    if entry.depth == 1:
        for at in range(free, free + _partners(index, query, item, heavy[free:])):
            heavy[end] = other = heavy[at]
            total = query.totals[np.uint64(other)]
            end += (other != item) & (total.count < query.sessions) & is_frequent(query, total.count, total.weight)
        return end
    alone = cache.new[cache.by_item[item].single]
    if 8 * (alone.end - alone.first) < last - first:
        for at in range(alone.first, alone.end):
            heavy[end] = other = cache.new[at].item
            frequent = is_frequent(query, cache.new[at].count, cache.new[at].weight)
            end += frequent and _holds(heavy, query.ranks, first, last, other)
        return end
    partners = index.partners[index.rows[item]]
    for at in range(np.uint64(first), np.uint64(last)):
        heavy[np.uint64(end)] = other = heavy[at]
        row = index.rows[np.uint64(other)]
        end += (other != item) & (partners[np.uint64(row >> 6)] >> (row & 63) & 1)
    return end


@device
def _matches(index: Bitmaps, cache: Cache, frontier: Frontier, number: int, whole: bool, to: int) -> int:
    """List, from `to` on, a node's sessions in the window, or those that left and entered. Returns the list's end."""
    entries, words = frontier.entries, cache.words
    item, parent = entries[number].code // KINDS, entries[number].parent
    above = frontier.spans[parent]
    if parent and above.words >= 0 and whole == (above.old == above.old_end):
        return narrow(index, item, words, above.words, above.words_end, to)
    other = entries[parent].code // KINDS if parent else item
    end = list_words(index, item, other, cache.old_first, cache.old_first if whole else cache.first, -1, words, to)
    end = list_words(index, item, other, cache.first if whole else cache.old_end, cache.end, 1, words, end)
    number = entries[parent].parent
    while number:
        end = narrow(index, entries[number].code // KINDS, words, to, end, to)
        number = entries[number].parent
    return end


@device
def _old_cell(cache: Cache, low: int, high: int, item: int) -> int:
    """An item's cell among a node's old ones, or 0."""
    was = cache.by_item[np.uint64(item)].old_cell
    return int(was if low <= was < high and cache.old[np.uint64(was)].item == item else 0)


@device
def _count_cells(index: Bitmaps, cache: Cache, frontier: Frontier, query: Query, number: int, last_rank: int) -> None:
    """Drops the cells after one that shows that this is not the first path to its closure."""
    span, words, used = frontier.spans[number], cache.words, frontier.used[0]
    changed = used.words
    if number and span.old < span.old_end:
        changed = _matches(index, cache, frontier, number, False, used.words)
    for at in range(np.uint64(span.old), np.uint64(span.old_end)):
        cache.by_item[np.uint64(cache.old[at].item)].old_cell = at
    whole = -1
    for at in range(np.uint64(cache.new[span.cell].first), np.uint64(cache.new[span.cell].end)):
        cell, item = cache.new[at], cache.heavy[at]
        cell.item, cell.first, cell.end = item, 0, 0
        was, later = _old_cell(cache, span.old, span.old_end, item), query.ranks[np.uint64(item)] > last_rank
        if not number:
            cell.count, cell.weight = query.totals[item].count, query.totals[item].weight
        elif was:
            count, weight = measure(index, item, later, words, used.words, changed)
            cell.count, cell.weight = cache.old[np.uint64(was)].count + count, cache.old[np.uint64(was)].weight + weight
        else:
            if whole < 0:
                whole = _matches(index, cache, frontier, number, True, changed)
            cell.count, cell.weight = measure(index, item, later, words, changed, whole)
        if (cell.count == frontier.entries[number].count) & (not later):
            cache.new[span.cell].end = at + np.uint64(1)
            return
    # While there is room, its children start from the sessions that changed, or from all if the node is new.
    span.words, span.words_end = -1, changed if span.old < span.old_end else whole
    if span.words_end >= 0 and span.words_end + 3 * index.bits.shape[1] + 8 < len(words):
        span.words, used.words = used.words, span.words_end


@device
def _tally_cells(
    holders: Holders, cache: Cache, frontier: Frontier, query: Query, number: int, last_rank: int, free: int
) -> int:
    """Write, from `free` on, a node's cells for frequent later items and for its closure. Returns their end."""
    entry, above, items = frontier.entries[number], frontier.spans[frontier.entries[number].parent], holders.items
    path, met = cache.heavy[free : free + entry.depth], cache.heavy[free:]
    for at in range(len(path)):
        path[at], number = query.ranks[frontier.entries[number].code // KINDS], frontier.entries[number].parent
    own = path[0]
    _sort_by_rarity(path, items)
    count, kept = tally_items(holders, find_sessions(holders, path), met), 0
    items[own].count = 0
    for step in frontier.steps[above.closure : above.closure_end]:
        items[step >> 1].count = 0
    for at in range(count):
        met[np.uint64(kept)] = rank = met[at]
        item = items[np.uint64(rank)]
        wanted = is_frequent(query, item.count, item.weight) & ((rank > last_rank) | (item.count == entry.count))
        item.count, item.weight, kept = item.count * wanted, item.weight * wanted, kept + wanted
    sort(met[:kept])
    for at in range(kept):
        cell, item = cache.new[free + at], items[met[at]]
        cell.item, cell.count, cell.weight, cell.first, cell.end = query.ranked[met[at]], item.count, item.weight, 0, 0
        item.count = item.weight = 0
    return free + kept


@device
def _commoner(items: Array, one: int, other: int) -> bool:
    return bool(items[one].end - items[one].start > items[other].end - items[other].start)


_sort_by_rarity = sorter(_commoner)


@device
def _close(cache: Cache, frontier: Frontier, query: Query, number: int, last_rank: int) -> bool:
    """Note a node's closure and its heavy items. Returns whether it is the first path to that closure."""
    entry, span, steps = frontier.entries[number], frontier.spans[number], frontier.steps
    above, low, high = frontier.spans[entry.parent], cache.new[span.cell].first, cache.new[span.cell].end
    inherited = above.closure_end - above.closure if number else 0
    span.closure = end = room_for_steps(frontier, inherited + 1 + high - low)
    for at in range(inherited):
        steps[np.uint64(end + at)] = steps[np.uint64(above.closure + at)]
    end += inherited
    if number:
        steps[end] = 2 * query.ranks[entry.code // KINDS]
        end += 1
    span.heavy = kept = low
    for at in range(np.uint64(low), np.uint64(high)):
        cell = cache.new[at]
        if cell.count != entry.count:
            cache.heavy[np.uint64(kept)] = cell.item
            kept += is_frequent(query, cell.count, cell.weight)
        elif query.ranks[cell.item] < last_rank:
            return False
        else:
            steps[end], cache.by_item[cell.item].closed_by = 2 * query.ranks[cell.item], number
            end += 1
    span.heavy_end, span.closure_end, frontier.used[0].steps = kept, end, end
    sort(steps[span.closure : end])
    return True


@device
def _branch(cache: Cache, frontier: Frontier, query: Query, number: int, last_rank: int, only: int) -> None:
    entry, span = frontier.entries[number], frontier.spans[number]
    for later in range(np.uint64(cache.new[span.cell].first), np.uint64(cache.new[span.cell].end)):
        cell = cache.new[later]
        extends = (query.ranks[np.uint64(cell.item)] > last_rank) & (cell.count != entry.count)
        if not extends & is_frequent(query, cell.count, cell.weight) or 0 <= only != cell.item:
            continue
        child = new_entry(frontier, query, number, cell.item * KINDS, cell.count, cell.weight)
        was, below = _old_cell(cache, span.old, span.old_end, cell.item), frontier.spans[child]
        below.cell, below.old, below.old_end = later, cache.old[was].first * (was > 0), cache.old[was].end * (was > 0)
        if query.max_patterns != UNLIMITED:
            push(frontier, query.ranks, child)


@kernel
def search_itemsets(index: Bitmaps, holders: Holders, cache: Cache, frontier: Frontier, query: Query) -> int:
    """Best first under a cap. Without one, in the order of discovery, which a stable sort makes the same.

    It counts with `holders` if there are any, and else with `index` and the old cells.
    """
    begin(frontier, query)
    used, root, capped = frontier.used[0], frontier.spans[0], query.max_patterns != UNLIMITED
    root.cell, root.old, root.old_end = 0, cache.old[0].first, cache.old[0].end
    cache.new[0].first = cache.new[0].end = free = 1
    used.words = 0
    number, wanted = -1, query.containing
    while used.heap and (capped or number + 1 < used.entries):
        number = pop(frontier, query.ranks) if capped else number + 1
        entry, span = frontier.entries[number], frontier.spans[number]
        item = entry.code // KINDS
        alike = frontier.entries[cache.by_item[item].closed_by if number else 0]
        if alike.depth and alike.parent == entry.parent and alike.count == entry.count:
            continue  # an earlier sibling has the same sessions
        if free + len(query.ranked) + 1 >= len(cache.new):
            raise CellsFull
        # A wanted item starts every path, whatever its rank.
        last_rank = query.ranks[item] if number and item != wanted else -1
        tallied = number > 0 and len(holders.items) > 0
        if tallied:
            end = _tally_cells(holders, cache, frontier, query, number, last_rank, free)
        else:
            end = _candidates(index, cache, frontier, query, number, free) if number else _roots(cache, query, free)
        cache.new[span.cell].first, cache.new[span.cell].end = free, end
        if not tallied:
            _count_cells(index, cache, frontier, query, number, last_rank)
        free = wide(cache.new[span.cell].end)
        if not _close(cache, frontier, query, number, last_rank):
            continue
        if entry.depth == 1:
            cache.by_item[item].single = span.cell
        lacking = not number and wanted >= 0 and query.totals[wanted].count < entry.count
        if span.closure_end - span.closure >= query.min_items and not lacking:
            if used.rows == query.max_patterns:
                return CAPPED
            add_row(frontier, number, span.closure, span.closure_end, 0, 0.0)
        elif entry.depth > 1 and out_of_effort(frontier, query, 50 + entry.count / 2):
            return GAVE_UP
        _branch(cache, frontier, query, number, last_rank, wanted if lacking else -1)
    return COMPLETE
