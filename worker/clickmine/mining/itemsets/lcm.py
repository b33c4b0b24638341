"""Enumerating closed itemsets, the patterns of TDMCS (Han, Ding and Li).

The enumeration is LCM's (Uno, Kiyomi and Arimura). A candidate's *path* adds items in text order. Its *closure* is all
the items that its sessions share. A path counts only if its closure gains no item earlier than its last, so each
closed itemset is reached once.
"""

from clickmine.mining.itemsets.extensions import cost_of_measuring, extend_by_bitmaps, extend_by_postings, extend_root
from clickmine.mining.itemsets.state import (
    NO_WORDS,
    NOT_CACHED,
    ROOT_EXTENSION,
    Context,
    ExtensionsFull,
    old_extension_of,
)
from clickmine.mining.search.effort import CANDIDATE_COST, EXTENSION_COST, ending, estimate, out_of_effort, spend
from clickmine.mining.search.frontier import EMPTY_PATTERN, begin, new_candidate, pop, push
from clickmine.mining.search.query import ANY_ITEM, UNLIMITED, is_frequent, wants_all
from clickmine.mining.search.results import CAPPED, COMPLETE, GAVE_UP, add_row, clear, room_for_steps
from clickmine.model.figures import Amount
from clickmine.model.pattern import packed_step, rank_of
from clickmine.native.jit import Record, device, kernel, unsigned, wide
from clickmine.native.sorting import sort

_BEFORE_ALL = -1  # as a rank
_OPENING_COST, _STEP_COST = 1000, 50
_REPEAT_COST = 12  # in sessions of an itemset that batch.py lists. It spends an eighth of that on a repeat's.


@device
def _begin(context: Context) -> None:
    enumeration, old_root = context.enumeration, context.extensions.old[ROOT_EXTENSION]
    begin(enumeration.frontier, context.query, len(context.query.ids))
    clear(enumeration.results)
    context.effort.meter.fixed = context.effort.meter.per_item = 0
    enumeration.used.extensions, enumeration.used.words = ROOT_EXTENSION + 1, 0
    context.extensions.new[ROOT_EXTENSION].first = context.extensions.new[ROOT_EXTENSION].end = 0
    root = enumeration.itemsets[EMPTY_PATTERN]
    root.extension, root.old_first, root.old_end, root.words_first = (
        ROOT_EXTENSION,
        old_root.first,
        old_root.end,
        NO_WORDS,
    )
    root.closure_first = root.closure_end = 0


@device
def _repeats_a_sibling(context: Context, candidate_at: int) -> bool:
    """Whether an earlier child of its parent has the same sessions."""
    enumeration, candidates = context.enumeration, context.enumeration.frontier.candidates
    closed_by = enumeration.by_item[enumeration.itemsets[candidate_at].item_id].closed_by
    own, other = candidates[candidate_at], candidates[closed_by]
    return bool(closed_by != EMPTY_PATTERN and other.parent == own.parent and other.count == own.count)


@device
def _open(context: Context, candidate_at: int, last_rank: int) -> None:
    """Count a candidate's extensions."""
    enumeration, new = context.enumeration, context.extensions.new
    first = enumeration.used.extensions
    if first + len(context.query.ids) + 1 >= len(new):
        raise ExtensionsFull
    if candidate_at == EMPTY_PATTERN:
        end = extend_root(context, first)
    elif len(context.postings.items):
        end = extend_by_postings(context, candidate_at, last_rank, first)
    else:
        end = extend_by_bitmaps(context, candidate_at, last_rank, first)
    own = new[enumeration.itemsets[candidate_at].extension]
    own.first, own.end, enumeration.used.extensions = first, end, end
    spend(context.effort, _OPENING_COST + EXTENSION_COST * (end - first))
    sessions = wide(enumeration.frontier.candidates[candidate_at].count)
    estimate(context.effort, _OPENING_COST, CANDIDATE_COST + cost_of_measuring(context.query, sessions))


@device
def _take_closure(context: Context, candidate_at: int, last_rank: int) -> bool:
    """Note a candidate's closure and its frequent extensions. Returns whether it is the first path to that closure."""
    enumeration, query, steps = context.enumeration, context.query, context.enumeration.results.steps
    candidate, itemset = enumeration.frontier.candidates[candidate_at], enumeration.itemsets[candidate_at]
    above, own = enumeration.itemsets[candidate.parent], context.extensions.new[itemset.extension]
    inherited = steps[above.closure_first : above.closure_end]
    first = end = room_for_steps(enumeration.results, len(inherited) + 1 + own.end - own.first)
    for step in inherited:
        steps[unsigned(end)], end = step, end + 1
    if candidate_at != EMPTY_PATTERN:
        steps[end], end = packed_step(query.ranks[itemset.item_id], False), end + 1
    frequent_end = wide(own.first)
    for extension in context.extensions.new[own.first : own.end]:
        rank = query.ranks[unsigned(extension.item_id)]
        if extension.count != candidate.count:
            enumeration.frequent[unsigned(frequent_end)] = rank
            frequent_end += is_frequent(query, extension)
        elif rank < last_rank:
            return False
        else:
            steps[end], end = packed_step(rank, False), end + 1
            enumeration.by_item[extension.item_id].closed_by = candidate_at
    sort(steps[first:end], enumeration.spare_ranks)
    spend(context.effort, _STEP_COST * (end - first))
    itemset.frequent_first, itemset.frequent_end = own.first, frequent_end
    itemset.closure_first, itemset.closure_end, enumeration.results.used.steps = first, end, end
    return True


@device
def _has_enough_items(context: Context, itemset: Record) -> bool:
    items = wide(itemset.closure_end - itemset.closure_first)
    if len(context.twin_counts):
        for step in context.enumeration.results.steps[itemset.closure_first : itemset.closure_end]:
            items += context.twin_counts[rank_of(step)] - 1
    return bool(items >= context.query.min_items)


@device
def _branch(context: Context, candidate_at: int, last_rank: int, only: int) -> None:
    """Make a candidate of each frequent extension by a later item outside the closure; of one item's, if so told."""
    enumeration, query, frontier = context.enumeration, context.query, context.enumeration.frontier
    itemset, own_count = enumeration.itemsets[candidate_at], frontier.candidates[candidate_at].count
    own = context.extensions.new[itemset.extension]
    for at in range(unsigned(own.first), unsigned(own.end)):
        extension = context.extensions.new[at]
        item, rank = wide(extension.item_id), query.ranks[unsigned(extension.item_id)]
        extends = (rank > last_rank) & (extension.count != own_count) & is_frequent(query, extension)
        if not extends or only not in (ANY_ITEM, item):
            continue
        child = new_candidate(frontier, candidate_at, rank + 1, Amount(wide(extension.count), extension.weight))
        below, was = enumeration.itemsets[child], old_extension_of(context, itemset, item)
        below.item_id, below.extension, below.words_first = item, at, NO_WORDS
        old, known = context.extensions.old[was], was != NOT_CACHED
        below.old_first, below.old_end = old.first * known, old.end * known
        if query.max_patterns != UNLIMITED:
            push(frontier, child)
            spend(context.effort, CANDIDATE_COST)


@kernel
def enumerate_closed(context: Context) -> int:
    """Best first under a cap. Without one, in the order of discovery, which a stable sort makes the same.

    A search for all itemsets gives up once it has lost more on paths that repeat a closure than batch.py would have
    taken so far. Without that, bms1 under decay takes twice as long.

    Returns the outcome. Raises ExtensionsFull or SearchFull, and leaves the old extensions as they were.
    """
    enumeration, frontier, query = context.enumeration, context.enumeration.frontier, context.query
    capped, candidate_at, lost = query.max_patterns != UNLIMITED, -1, 0
    _begin(context)
    if not is_frequent(query, query.window):
        return COMPLETE
    while frontier.progress.queued if capped else candidate_at + 1 < frontier.progress.candidates:
        candidate_at = pop(frontier) if capped else candidate_at + 1
        candidate, itemset, is_root = (
            frontier.candidates[candidate_at],
            enumeration.itemsets[candidate_at],
            candidate_at == EMPTY_PATTERN,
        )
        if out_of_effort(context.effort, query, candidate.score, enumeration.results.used.rows):
            return GAVE_UP
        if not is_root and _repeats_a_sibling(context, candidate_at):
            continue
        # The item of `containing` starts every path, whatever its rank.
        last_rank = (
            _BEFORE_ALL if is_root or itemset.item_id == query.containing else wide(query.ranks[itemset.item_id])
        )
        _open(context, candidate_at, last_rank)
        if not _take_closure(context, candidate_at, last_rank):
            lost += _REPEAT_COST - (candidate.count >> 3)
            if lost > 0 and wants_all(query):
                return GAVE_UP
            continue
        lost -= candidate.count
        if candidate.depth == 1:
            enumeration.by_item[itemset.item_id].alone = itemset.extension
        lacks_item = is_root and query.containing != ANY_ITEM and query.totals[query.containing].count < candidate.count
        if _has_enough_items(context, itemset) and not lacks_item:
            if enumeration.results.used.rows == query.max_patterns:
                return ending(context.effort, query, candidate.score, CAPPED)
            add_row(enumeration.results, candidate, itemset.closure_first, itemset.closure_end, 0, 0.0)
        _branch(context, candidate_at, last_rank, query.containing if lacks_item else ANY_ITEM)
    return ending(context.effort, query, query.min_weight, COMPLETE)
