"""Growing positive and negative sequences best first: the patterns of nsp-DS (Zhang, Ren and Dong).

The best candidate is *listed* if it qualifies, and then *opened*: its node is found, and scanned if the tree knows too
little. Its extensions down to a *floor* are offered as candidates, and it is *deferred* for the lighter ones.
"""

from clickmine.mining.matching import GAP, KINDS, LATER, NEXT, REST, edge_of, is_absence, item_of, kind_of
from clickmine.mining.search.effort import CANDIDATE_COST, ending, estimate, out_of_effort, spend
from clickmine.mining.search.frontier import EMPTY_PATTERN, begin, next_ties_with, pop, push
from clickmine.mining.search.query import ANY_ITEM, is_frequent
from clickmine.mining.search.results import CAPPED, COMPLETE, GAVE_UP, add_row, clear, room_for_steps
from clickmine.mining.sequences.cost import cost_of_scan
from clickmine.mining.sequences.offers import (
    Opened,
    find_relaxations,
    is_exempt,
    offer_exempt_absences,
    offer_extensions,
)
from clickmine.mining.sequences.rules import INFORMATIVE, NSP_DS, POSITIVE, kinds_needed, names
from clickmine.mining.sequences.state import NO_CEILING, NO_NODE, Context, Growth, extension_of, rescan
from clickmine.mining.sequences.tree import NO_EXTENSION, NO_MAJORITY, ROOT, child_under, find_extension
from clickmine.model.figures import baseline_of
from clickmine.model.pattern import packed_step
from clickmine.native.jit import Array, device, kernel, wide

_OPENING_COST = 300


@device
def _write_path(growth: Growth, candidate_at: int, path: Array) -> None:
    for at in range(len(path) - 1, -1, -1):
        path[at], candidate_at = growth.sequences[candidate_at].edge, growth.frontier.candidates[candidate_at].parent


@device
def _count_of_present_steps(context: Context, path: Array, floor: int) -> int:
    node, at = ROOT, NO_EXTENSION
    for edge in path:
        if not is_absence(edge):
            if at != NO_EXTENSION:
                node = child_under(context.tree, node, at, context.rules.now)
            at = extension_of(context, node, edge_of(item_of(edge), NEXT), floor)
    return context.query.window.count if at == NO_EXTENSION else wide(context.tree.extensions[at].count)


@device
def _add_pattern(context: Context, candidate_at: int, path: Array) -> None:
    growth, query = context.growth, context.query
    candidate, first = growth.frontier.candidates[candidate_at], room_for_steps(growth.results, len(path))
    steps = growth.results.steps[first : first + len(path)]
    for at in range(len(path)):
        steps[at] = packed_step(query.ranks[item_of(path[at])], is_absence(path[at]))
        if kind_of(path[at]) == GAP:
            steps[at - 1], steps[at] = steps[at], steps[at - 1]
    base_count = wide(growth.frontier.candidates[candidate.parent].count)
    if growth.sequences[candidate_at].absences:
        base_count = _count_of_present_steps(context, path, candidate.score)
    baseline = baseline_of(steps, query.item_counts, query.window.count, watched=False)
    add_row(growth.results, candidate, first, first + len(path), base_count, baseline)


@device
def _weight_with_wanted_item(context: Context, node: int, kinds: int) -> int:
    """Of a node's heaviest extension by the item of `containing`."""
    heaviest = 0
    for kind in (NEXT, GAP):
        at = find_extension(context.tree, node, edge_of(context.query.containing, kind))
        if at != NO_EXTENSION and kinds >> kind & 1:
            heaviest = max(heaviest, context.tree.extensions[at].weight)
    return heaviest


@device
def _open(context: Context, candidate_at: int, path: Array) -> int:
    """Find a candidate's node, and scan it if need be. Returns the floor, above which it lacks no extension."""
    tree, growth, query, rules = context.tree, context.growth, context.query, context.rules
    candidate, sequence = growth.frontier.candidates[candidate_at], growth.sequences[candidate_at]
    first_time = sequence.node == NO_NODE
    if first_time:
        above = growth.sequences[candidate.parent].node
        sequence.node = child_under(tree, above, find_extension(tree, above, sequence.edge), rules.now)
    node, kinds = tree.nodes[sequence.node], kinds_needed(tree, sequence.node, rules.mode)
    # A pattern below must still add the wanted item, so it scores no more than that item's extensions here.
    awaits_item = query.containing != ANY_ITEM and not names(path, query.containing)
    awaits_item = awaits_item and rules.mode != NSP_DS and not is_exempt(context, query.containing)
    # Past the expected cut there is nothing to go by, so each visit goes halfway down.
    aim = rules.expected_cut if rules.expected_cut <= candidate.score else candidate.score // 2
    aim = query.min_weight if awaits_item else max(query.min_weight, aim)
    may_lack_some = node.kinds & kinds != kinds or node.bound >= (query.min_weight if awaits_item else candidate.score)
    stale_majority = rules.mode == INFORMATIVE and node.unlike != NO_MAJORITY and node.scanned_at != rules.now
    if may_lack_some or stale_majority:
        # Afresh, the scan may stop short of the aim, and leave a crowd of extensions until the search gets to them.
        rescan(context, wide(sequence.node), candidate.score if rules.afresh and not awaits_item else aim)
    spend(context.effort, _OPENING_COST)
    if first_time:
        estimate(
            context.effort, cost_of_scan(tree, context.distinct, query, wide(sequence.node), kinds), CANDIDATE_COST
        )
    if awaits_item:
        candidate.score = min(candidate.score, _weight_with_wanted_item(context, sequence.node, kinds))
    return int(max(aim, node.bound + 1))


@device
def _too_few_items(context: Context, candidate_at: int, path: Array) -> bool:
    """Whether no pattern below can reach `min_items`."""
    query, sequence = context.query, context.growth.sequences[candidate_at]
    node = context.tree.nodes[sequence.node]
    lacks_unknown = node.bound >= query.min_weight and not context.rules.afresh
    if sequence.items >= query.min_items or lacks_unknown or kind_of(sequence.edge) == LATER:
        return False
    items = sequence.items + len(context.rules.exempt) + node.left_out
    for extension in context.tree.extensions[node.first : node.end]:
        items += is_frequent(query, extension) and not names(path, item_of(extension.edge))
    return bool(items < query.min_items)


@device
def _extend(context: Context, candidate_at: int, path: Array, floor: int) -> None:
    """Offer a candidate's extensions down to the floor, and defer it for the rest."""
    growth = context.growth
    opened = Opened(candidate_at, path, growth.relaxations[: find_relaxations(context, path, floor)], floor)
    heaviest_left = offer_extensions(context, opened)
    if context.rules.mode != POSITIVE:
        heaviest_left = max(heaviest_left, offer_exempt_absences(context, opened))
    candidate = growth.frontier.candidates[candidate_at]
    growth.sequences[candidate_at].ceiling, candidate.score = floor - 1, min(candidate.score, heaviest_left)
    if candidate.score >= context.query.min_weight:
        candidate.shortest = max(candidate.shortest, candidate.depth + 1)
        push(growth.frontier, candidate_at)


@device
def _begin(context: Context) -> None:
    begin(context.growth.frontier, context.query, len(context.query.ids) * KINDS)
    clear(context.growth.results)
    context.effort.meter.fixed = context.effort.meter.per_item = 0
    root = context.growth.sequences[EMPTY_PATTERN]
    root.node, root.ceiling, root.to_list = ROOT, NO_CEILING, False
    root.edge = root.items = root.absences = 0


@kernel
def grow_sequences(context: Context) -> int:
    """Returns the outcome. Raises TreeFull, TallyFull or SearchFull, and leaves the tree sound."""
    growth, frontier, query = context.growth, context.growth.frontier, context.query
    _begin(context)
    while frontier.progress.queued:
        candidate_at = pop(frontier)
        candidate, sequence = frontier.candidates[candidate_at], growth.sequences[candidate_at]
        if out_of_effort(context.effort, query, candidate.score, growth.results.used.rows):
            return GAVE_UP
        path = growth.path[: candidate.depth]
        _write_path(growth, candidate_at, path)
        if sequence.to_list:
            if growth.results.used.rows == query.max_patterns:
                return CAPPED
            _add_pattern(context, candidate_at, path)
            sequence.to_list = False
            if candidate.depth == context.rules.max_length or kind_of(sequence.edge) == REST:
                continue
            if next_ties_with(frontier, candidate.score):
                # Shorter patterns that tie come first, and may fill the section before this one is scanned.
                candidate.shortest = candidate.depth + 1
                push(frontier, candidate_at)
                continue
        floor = _open(context, candidate_at, path)
        if candidate.score >= query.min_weight and not _too_few_items(context, candidate_at, path):
            _extend(context, candidate_at, path, floor)
    return ending(context.effort, query, query.min_weight, COMPLETE)
