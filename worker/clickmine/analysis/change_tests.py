"""Which patterns differ between the newest sessions and the rest of the window, by more than chance.

Frequent items, listed patterns of two steps and watched patterns get Fisher's exact test. Each of these three
families has a third of the error rate, divided among its members (Bonferroni).
"""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from clickmine.analysis.fisher import chance_of
from clickmine.mining.counts import Counts
from clickmine.mining.recent import Recent
from clickmine.mining.search.results import Found
from clickmine.mining.window import Span
from clickmine.model.figures import Amount
from clickmine.model.pattern import Steps, is_absent, rank_of
from clickmine.native.jit import Array, device, record, short_kernel, wide

FALSE_ALARMS = 0.01  # at most this share of snapshots reports anything when nothing changes
_FAMILIES = 3
_VERDICT = record(row=np.int64, recent=np.int64, chance=np.float64)

PatternKind = Literal["item", "itemset", "sequence", "negative_sequence"]


class Difference(NamedTuple):
    kind: PatternKind
    steps: Steps
    amount: Amount  # in the whole window
    recent: int
    chance: float  # corrected for the number of tests


class _Evidence(NamedTuple):
    recent: Recent
    sessions: int
    item_counts: Array  # by rank, in the whole window
    item_changed: Array  # by rank


@device
def _chance(evidence: _Evidence, recent: int, count: int) -> float:
    return chance_of(wide(recent), wide(count), evidence.recent.sessions, evidence.sessions)


@short_kernel
def _test_items(evidence: _Evidence, items: Found, out: Array) -> int:
    """Writes a verdict on each that changed, and counts those."""
    count = 0
    for at in range(len(items.rows)):
        rank, verdict = rank_of(items.steps[items.rows[at].first]), out[count]
        verdict.row, verdict.recent = at, evidence.recent.items[rank].count
        verdict.chance = _chance(evidence, verdict.recent, items.rows[at].count) * _FAMILIES * len(items.rows)
        evidence.item_changed[rank] = verdict.chance <= FALSE_ALARMS
        count += evidence.item_changed[rank]
    return count


@device
def _explained(evidence: _Evidence, steps: Array, recent: int, count: int, limit: float) -> bool:
    """Whether an item of a pair changed, and among its sessions the pair did not."""
    recent_items, counts = evidence.recent.items, evidence.item_counts
    if is_absent(steps[0]) or is_absent(steps[1]):  # `a !b` is `a` less `a b`
        present = rank_of(steps[1] if is_absent(steps[0]) else steps[0])
        recent, count = recent_items[present].count - recent, counts[present] - count
    for step in steps:
        rank = rank_of(step)
        if evidence.item_changed[rank] and (
            chance_of(wide(recent), wide(count), wide(recent_items[rank].count), wide(counts[rank])) > limit
        ):
            return True
    return False


@short_kernel
def _test_pairs(evidence: _Evidence, found: Found, pairs: Array, tested: int, out: Array) -> int:
    """The same for one search's pairs, out of so many in all."""
    count, limit = 0, FALSE_ALARMS / _FAMILIES / tested
    for pair in pairs:
        row = found.rows[pair.row]
        chance, steps = _chance(evidence, pair.count, row.count), found.steps[row.first : row.end]
        if chance <= limit and not _explained(evidence, steps, wide(pair.count), wide(row.count), limit):
            out[count].row, out[count].recent, out[count].chance = pair.row, pair.count, chance * _FAMILIES * tested
            count += 1
    return count


def _differences(counts: Counts, kind: PatternKind, found: Found, verdicts: Array) -> list[Difference]:
    return [
        Difference(kind, counts.steps_of(found, row), found.amount_of(row), recent, chance)
        for row, recent, chance in verdicts.tolist()
    ]


def mined_differences(counts: Counts, newest: Span) -> list[Difference]:
    query, items = counts.query, counts.items
    recent = Recent.of(counts.window.held, newest, query, items)
    evidence = _Evidence(recent, query.window.count, query.item_counts, np.zeros(len(query.ids), bool))
    verdicts = np.empty(len(items.rows), _VERDICT)
    differences = _differences(counts, "item", items, verdicts[: _test_items(evidence, items, verdicts)])
    searched: dict[PatternKind, Found] = {"itemset": counts.itemsets, "sequence": counts.sequences}
    if not counts.settings.gaps_need_a_click:  # `Recent` counts by the other rule
        searched["negative_sequence"] = counts.negative_sequences
    pairs = {kind: recent.pairs(found, kind != "itemset") for kind, found in searched.items() if len(found.rows)}
    tested = sum(map(len, pairs.values()))
    for kind, own in pairs.items() if tested else ():
        verdicts = np.empty(len(own), _VERDICT)
        changed = _test_pairs(evidence, searched[kind], own, tested, verdicts)
        differences += _differences(counts, kind, searched[kind], verdicts[:changed])
    return differences


def watched_differences(counts: Counts, newest: Span) -> Iterator[Difference]:
    for pattern, amount, _ in counts.watched:
        recent, steps = counts.watch.count(pattern.path, newest), pattern.steps
        chance = chance_of(recent, amount.count, newest.sessions, counts.query.window.count)
        if (chance := chance * _FAMILIES * len(counts.watched)) <= FALSE_ALARMS:
            kind: PatternKind = "sequence" if len(steps) > 1 else "item"
            kind = "negative_sequence" if any(step.absent for step in steps) else kind
            yield Difference(kind, steps, amount, recent, chance)
