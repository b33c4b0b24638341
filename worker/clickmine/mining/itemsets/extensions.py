"""Finding and counting the extensions of one candidate. They are written in text order, after those in use.

An extension that the last search had needs only the sessions that entered and left since; any other is counted over the
window. One by an *earlier* item than the path's last serves only the closure and pruning, so its weight may be a bound.
"""

from clickmine.mining.itemsets.bitmaps import list_words, measure, narrow
from clickmine.mining.itemsets.postings import find_sessions, sort_by_rarity, tally_items
from clickmine.mining.itemsets.state import NO_WORDS, NOT_CACHED, Context, old_extension_of
from clickmine.mining.search.effort import SESSIONS, for_window, spend
from clickmine.mining.search.frontier import EMPTY_PATTERN
from clickmine.mining.search.query import Query, is_frequent
from clickmine.mining.window import Span
from clickmine.model.pattern import rank_of
from clickmine.native.bits import has_bit, trailing_zeros, without_lowest_bit
from clickmine.native.jit import Array, Record, device, unsigned, wide
from clickmine.native.sorting import is_among, sort

_NOT_LISTED = -1
_SESSION_COST, _WORD_COST, _POSTING_COST = 4, 12, 3
_LOOK_COST, _TRY_COST = 2, 20


@device
def cost_of_measuring(query: Query, sessions: int) -> int:
    """Of one extension of a candidate with so many sessions, by bitmaps."""
    return min(for_window(query, _SESSION_COST * sessions), _WORD_COST * (min(query.window.count, SESSIONS) // 64 + 1))


@device
def _write(extension: Record, item: int, count: int, weight: int) -> None:
    extension.item_id, extension.count, extension.weight = item, count, weight
    extension.first = extension.end = 0


@device
def _point_to_old_extensions(context: Context, itemset: Record) -> None:
    for at in range(unsigned(itemset.old_first), unsigned(itemset.old_end)):
        context.enumeration.by_item[unsigned(context.extensions.old[at].item_id)].old_extension = at


@device
def extend_root(context: Context, end: int) -> int:
    """By every frequent item, whose totals are known. Returns the extensions' end."""
    enumeration, query = context.enumeration, context.query
    _point_to_old_extensions(context, enumeration.itemsets[EMPTY_PATTERN])
    for item in query.ids:
        enumeration.by_item[item].closed_by, enumeration.by_item[item].alone = EMPTY_PATTERN, NOT_CACHED
        _write(context.extensions.new[end], item, query.totals[item].count, query.totals[item].weight)
        end += is_frequent(query, query.totals[item])
    return end


@device
def _frequent_partners(context: Context, item: int, out: Array) -> int:
    """List the ranks of an item's frequent partners in order, but for those that every session has."""
    bitmaps, query, count = context.bitmaps, context.query, 0
    partners = context.partners[bitmaps.of_item[item]]
    for word in range(len(partners)):
        bits = partners[word]
        while bits:
            bitmap, bits = 64 * word + trailing_zeros(bits), without_lowest_bit(bits)
            if bitmap < len(bitmaps.items):
                other = bitmaps.items[unsigned(bitmap)]
                out[unsigned(count)], total = query.ranks[unsigned(other)], query.totals[unsigned(other)]
                count += (other != item) & (total.count < query.window.count) & is_frequent(query, total)
    sort(out[:count], context.enumeration.spare_ranks)
    return count


@device
def _items_to_try(context: Context, candidate_at: int, out: Array) -> int:
    """List, in order, the ranks of the items that may be frequent both with a candidate's parent and with its item."""
    enumeration, query, new, count = context.enumeration, context.query, context.extensions.new, 0
    item, parent = enumeration.itemsets[candidate_at].item_id, enumeration.frontier.candidates[candidate_at].parent
    if parent == EMPTY_PATTERN:
        return _frequent_partners(context, item, out)
    first, end = wide(enumeration.itemsets[parent].frequent_first), wide(enumeration.itemsets[parent].frequent_end)
    alone = new[enumeration.by_item[item].alone]
    if 8 * (alone.end - alone.first) < end - first:  # the item alone has far fewer extensions than the parent
        for extension in new[alone.first : alone.end]:
            out[count] = rank = query.ranks[extension.item_id]
            count += is_frequent(query, extension) and is_among(rank, enumeration.frequent, first, end)
        return count
    partners = context.partners[context.bitmaps.of_item[item]]
    for rank in enumeration.frequent[first:end]:
        out[unsigned(count)], other = rank, query.ids[unsigned(rank)]
        count += (other != item) & has_bit(partners, context.bitmaps.of_item[unsigned(other)])
    return count


@device
def _list_sessions(context: Context, candidate_at: int, whole: bool, to: int) -> int:
    """List a candidate's sessions in `words` from `to` on: all, or those that left and entered. Returns the end."""
    bitmaps, enumeration, words = context.bitmaps, context.enumeration, context.enumeration.words
    candidates, itemsets = enumeration.frontier.candidates, enumeration.itemsets
    leaving, entering = context.extensions.leaving, context.extensions.entering
    item, parent = itemsets[candidate_at].item_id, candidates[candidate_at].parent
    above = itemsets[parent]
    if above.words_first != NO_WORDS and whole == (above.old_first == above.old_end):
        return narrow(bitmaps, item, words[above.words_first : above.words_end], words, to)
    other = item if parent == EMPTY_PATTERN else above.item_id
    end = to if whole else list_words(bitmaps, item, other, leaving, -1, words, to)
    end = list_words(bitmaps, item, other, Span(leaving.end, entering.end) if whole else entering, 1, words, end)
    ancestor = candidates[parent].parent
    while ancestor != EMPTY_PATTERN:
        end = narrow(bitmaps, itemsets[ancestor].item_id, words[to:end], words, to)
        ancestor = candidates[ancestor].parent
    return end


@device
def _keep_sessions(context: Context, itemset: Record, end: int) -> None:
    """While there is room, a candidate's children start from the list of sessions that it made."""
    used, words = context.enumeration.used, context.enumeration.words
    if end != _NOT_LISTED and end + 3 * context.bitmaps.bits.shape[1] + 8 < len(words):
        itemset.words_first, itemset.words_end, used.words = used.words, end, end


@device
def extend_by_bitmaps(context: Context, candidate_at: int, last_rank: int, end: int) -> int:
    """Returns the extensions' end. Stops after one which shows that this is not the first path to its closure."""
    bitmaps, enumeration, old, new = (
        context.bitmaps,
        context.enumeration,
        context.extensions.old,
        context.extensions.new,
    )
    itemset, words, spare = enumeration.itemsets[candidate_at], enumeration.words, enumeration.spare_words
    own_count, known = enumeration.frontier.candidates[candidate_at].count, itemset.old_first < itemset.old_end
    changed_first, whole_end = enumeration.used.words, _NOT_LISTED
    changed_end = _list_sessions(context, candidate_at, False, changed_first) if known else changed_first
    _point_to_old_extensions(context, itemset)
    to_try = _items_to_try(context, candidate_at, enumeration.ranks)
    cost = cost_of_measuring(context.query, wide(own_count))
    above = enumeration.itemsets[enumeration.frontier.candidates[candidate_at].parent]
    spend(context.effort, cost + _LOOK_COST * (above.frequent_end - above.frequent_first) + _TRY_COST * to_try)
    for rank in enumeration.ranks[:to_try]:
        item, later = context.query.ids[unsigned(rank)], rank > last_rank
        extension, was = new[unsigned(end)], old_extension_of(context, itemset, item)
        if was != NOT_CACHED:
            change = measure(bitmaps, item, words[changed_first:changed_end], later, spare)
            _write(extension, item, old[unsigned(was)].count + change.count, old[unsigned(was)].weight + change.weight)
        else:
            if whole_end == _NOT_LISTED:
                whole_end = _list_sessions(context, candidate_at, True, changed_end)
            amount = measure(bitmaps, item, words[changed_end:whole_end], later, spare)
            _write(extension, item, amount.count, amount.weight)
        end += 1
        spend(context.effort, cost)
        if (extension.count == own_count) & (not later):
            return end
    _keep_sessions(context, itemset, changed_end if known else whole_end)
    return end


@device
def extend_by_postings(context: Context, candidate_at: int, last_rank: int, end: int) -> int:
    """By the frequent later items, and by those that its closure gains. Returns the extensions' end."""
    postings, enumeration, query = context.postings, context.enumeration, context.query
    candidates, ranks, items = enumeration.frontier.candidates, enumeration.ranks, postings.items
    candidate, ancestor = candidates[candidate_at], candidate_at
    for at in range(candidate.depth):
        ranks[at], ancestor = query.ranks[enumeration.itemsets[ancestor].item_id], candidates[ancestor].parent
    sort_by_rarity(ranks[: candidate.depth], enumeration.spare_ranks, items)
    reads = (items[ranks[0]].end - items[ranks[0]].first) * candidate.depth
    met, kept = tally_items(postings, find_sessions(postings, ranks[: candidate.depth]), ranks), 0
    for rank in ranks[:met]:
        reads += items[unsigned(rank)].count + 2
    spend(context.effort, for_window(query, _POSTING_COST * reads))
    # What the itemset already has is no extension.
    above = enumeration.itemsets[candidate.parent]
    items[query.ranks[enumeration.itemsets[candidate_at].item_id]].count = 0
    for step in enumeration.results.steps[above.closure_first : above.closure_end]:
        items[rank_of(step)].count = 0
    for rank in ranks[:met]:
        ranks[unsigned(kept)], item = rank, items[unsigned(rank)]
        wanted = is_frequent(query, item) & ((rank > last_rank) | (item.count == candidate.count))
        item.count, item.weight, kept = item.count * wanted, item.weight * wanted, kept + wanted
    sort(ranks[:kept], enumeration.spare_ranks)
    for rank in ranks[:kept]:
        _write(context.extensions.new[end], query.ids[rank], items[rank].count, items[rank].weight)
        items[rank].count = items[rank].weight = 0
        end += 1
    return end
