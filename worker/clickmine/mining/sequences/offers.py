"""Turning an opened candidate's extensions into new candidates.

One NEXT extension gives two: `a x` itself, and `a !x`, which is `a` less `a x`. A GAP extension gives `a !x b`, which
is `a b` less the sessions with x in that gap.

A *relaxation* of a pattern is the pattern without one of its absent steps. The sessions that match the
relaxation but not the pattern are those that the step *rules out*, and an informative step must rule out enough.
"""

from typing import NamedTuple

from clickmine.mining.matching import GAP, KINDS, LATER, NEXT, REST, edge_of, is_absence, item_of, kind_of
from clickmine.mining.search.effort import CANDIDATE_COST, spend
from clickmine.mining.search.frontier import new_candidate, push
from clickmine.mining.search.query import ANY_ITEM, is_frequent
from clickmine.mining.sequences.rules import INFORMATIVE, NSP_DS, POSITIVE, names
from clickmine.mining.sequences.state import NO_CEILING, NO_NODE, Context, extension_of
from clickmine.mining.sequences.tally import ANY_CLICK
from clickmine.mining.sequences.tree import NO_MAJORITY, ROOT, child_under, find_extension
from clickmine.model.figures import Amount, less
from clickmine.native.jit import Array, Record, device, wide

_LOOK_COST, _OFFER_COST = 3, 30


class Opened(NamedTuple):
    """The candidate in hand."""

    candidate_at: int
    path: Array
    relaxations: Array  # their nodes
    floor: int  # lighter extensions wait until the search gets that low


@device
def is_exempt(context: Context, item: int) -> bool:
    found = False
    for exempt in context.rules.exempt:
        found |= exempt == item
    return found


@device
def _amount(counted: Record) -> Amount:
    return Amount(wide(counted.count), counted.weight)


@device
def find_relaxations(context: Context, path: Array, floor: int) -> int:
    """Write their nodes, and return how many there are."""
    count = 0
    for left_out in range(len(path) if context.rules.mode == INFORMATIVE else 0):
        if kind_of(path[left_out]) == GAP:
            node = ROOT
            for at in range(len(path)):
                if at != left_out:
                    extension = extension_of(context, node, wide(path[at]), floor)
                    node = child_under(context.tree, node, extension, context.rules.now)
            context.growth.relaxations[count] = node
            count += 1
    return count


@device
def _least_ruled_out(context: Context, opened: Opened, edge: int, absent: bool, amount: Amount) -> int:
    """By weight, among the earlier absent steps of the pattern that has one more edge; 0 if one rules out too few."""
    least = NO_CEILING
    for node in opened.relaxations:
        with_item = _amount(context.tree.extensions[extension_of(context, wide(node), edge, opened.floor)])
        ruled_out = less(less(_amount(context.tree.nodes[node]), with_item) if absent else with_item, amount)
        least = min(least, ruled_out.weight if ruled_out.count >= context.query.min_count else 0)
    return least


@device
def _offer(context: Context, opened: Opened, edge: int, amount: Amount, score: int) -> None:
    """Push a new candidate, if it or a pattern below it may be listed."""
    growth, query, mode = context.growth, context.query, context.rules.mode
    above, item, kind = growth.sequences[opened.candidate_at], item_of(edge), kind_of(edge)
    absences, items = above.absences + is_absence(edge), above.items + (not names(opened.path, item))
    needs_absence = mode != POSITIVE and (absences == 0 or kind == LATER)
    needs_item = query.containing not in (ANY_ITEM, item) and not names(opened.path, query.containing)
    missing_steps = max(wide(needs_absence or needs_item), query.min_items - items)
    if needs_item:
        score = min(score, growth.frontier.candidates[opened.candidate_at].score)
    shortest = len(opened.path) + 1 + missing_steps
    if shortest > context.rules.max_length or (kind == REST and missing_steps):
        return
    if not is_frequent(query, Amount(amount.count, score)):
        return
    candidate_at = new_candidate(growth.frontier, opened.candidate_at, query.ranks[item] * KINDS + kind + 1, amount)
    candidate, sequence = growth.frontier.candidates[candidate_at], growth.sequences[candidate_at]
    candidate.score, candidate.shortest = score, shortest
    sequence.edge, sequence.node, sequence.ceiling = edge, NO_NODE, NO_CEILING
    sequence.absences, sequence.items = absences, items
    sequence.to_list = missing_steps == 0
    spend(context.effort, CANDIDATE_COST)
    push(growth.frontier, candidate_at)


@device
def offer_extensions(context: Context, opened: Opened) -> int:
    """Offer what each heavy extension stands for. Returns the weight of the heaviest that is left for later."""
    tree, query, rules = context.tree, context.query, context.rules
    sequence, own_score = (
        context.growth.sequences[opened.candidate_at],
        context.growth.frontier.candidates[opened.candidate_at].score,
    )
    node, informative = tree.nodes[sequence.node], rules.mode == INFORMATIVE
    # An absence is still to come, and scores no more than the lighter of the two parts that it makes.
    must_split = informative and sequence.absences == 0 and len(rules.exempt) == 0
    heaviest_left = node.bound
    spend(context.effort, _LOOK_COST * (node.end - node.first))
    for at in range(node.first, node.end):
        edge, amount = wide(tree.extensions[at].edge), _amount(tree.extensions[at])
        present = kind_of(edge) == NEXT or (kind_of(edge) == LATER and rules.mode == NSP_DS)
        wanted = present or (kind_of(edge) == GAP and informative)
        if not wanted or not is_frequent(query, amount) or amount.weight > sequence.ceiling:
            continue
        if amount.weight < opened.floor:
            heaviest_left = max(heaviest_left, amount.weight)
            continue
        spend(context.effort, _OFFER_COST * (1 + 2 * len(opened.relaxations)))
        if present:
            score = min(amount.weight, _least_ruled_out(context, opened, edge, False, amount))
            if must_split:
                score = score // 2 if node.unlike == NO_MAJORITY else min(score // 2, node.unlike)
            _offer(context, opened, edge, amount, min(score, own_score))
        without = less(_amount(node), amount)
        if informative and is_frequent(query, without) and not (present and is_exempt(context, item_of(edge))):
            score = min(amount.weight, without.weight, _least_ruled_out(context, opened, edge, True, without))
            _offer(context, opened, edge_of(item_of(edge), REST if present else GAP), without, score)
    return int(heaviest_left)


@device
def offer_exempt_absences(context: Context, opened: Opened) -> int:
    """Offer the absences that need rule out nothing. Returns the weight of the heaviest that is left for later."""
    tree, query, nsp_ds = context.tree, context.query, context.rules.mode == NSP_DS
    sequence, whole = (
        context.growth.sequences[opened.candidate_at],
        _amount(context.growth.frontier.candidates[opened.candidate_at]),
    )
    in_gap = kind_of(sequence.edge) == LATER
    if nsp_ds and not in_gap:
        whole = _amount(tree.extensions[find_extension(tree, sequence.node, ANY_CLICK)])
    heaviest_left = 0
    for item in context.rules.exempt:
        total = _amount(query.totals[item])
        if nsp_ds and not (is_frequent(query, total) and is_frequent(query, less(query.window, total))):
            continue
        edge = edge_of(item, GAP if in_gap else NEXT)
        without = less(whole, _amount(tree.extensions[extension_of(context, wide(sequence.node), edge, opened.floor)]))
        if without.weight < opened.floor:
            heaviest_left = max(heaviest_left, without.weight)
        elif without.weight <= sequence.ceiling:
            score = min(without.weight, _least_ruled_out(context, opened, edge, True, without))
            _offer(context, opened, edge_of(item, GAP if in_gap else REST), without, score)
    return heaviest_left
