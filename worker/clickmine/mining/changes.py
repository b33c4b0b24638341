"""What differs between the newest sessions and the rest of the window, by more than chance.

Frequent items, listed patterns of two steps and watched patterns get Fisher's exact test. Each of these three
families has a third of the error rate, divided among its members (Bonferroni).
"""

import math
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from clickmine.jit import Array, device, short_kernel
from clickmine.mining.lexicon import Lexicon
from clickmine.mining.query import Query
from clickmine.mining.rows import EMPTY, Section
from clickmine.mining.scratch import PAIRED_ITEMS, SCRATCH
from clickmine.mining.settings import MiningSettings
from clickmine.mining.watch import Row, Watch
from clickmine.mining.window import Window

FALSE_ALARMS = 0.01  # at most this share of snapshots reports anything when nothing changes
_FAMILIES = 3
_KINDS = ("item", "itemset", "sequence", "negative_sequence")
# Tables by pair (a, b): a's first click comes before b's; it doesn't, but a b follows it; working space.
_FIRST, _IN_ORDER, _WORK = range(3)


class Change(NamedTuple):
    kind: str
    items: list[str]
    absent: list[int]
    total: int
    decayed_support: float
    recent: int
    chance: float


class Changes(NamedTuple):
    recent_sessions: int
    found: list[Change]

    def rows(self, sessions: int) -> list[Row]:
        """By falling score: the difference between the shares, over the number of steps."""
        rows = []
        for change in self.found:
            recent = change.recent / self.recent_sessions
            earlier = (change.total - change.recent) / (sessions - self.recent_sessions)
            row: Row = {"items": change.items} | ({"absent": change.absent} if change.absent else {})
            row |= {
                "kind": change.kind,
                "direction": "up" if recent > earlier else "down",
                "count": change.total,
                "recent_count": change.recent,
                "support": change.total / sessions,
                "decayed_support": change.decayed_support,
                "score": abs(recent - earlier) / len(change.items),
                "recent_support": recent,
                "earlier_support": earlier,
                "p_value": float(f"{change.chance:.3g}"),
            }
            rows.append(row)
        return sorted(rows, key=lambda row: -row["score"])


@device
def _log_choose(whole: int, part: int) -> float:
    return math.lgamma(whole + 1) - math.lgamma(part + 1) - math.lgamma(whole - part + 1)


@device
def _chance(recent: int, count: int, newest: int, sessions: int) -> float:
    """How likely it is that `newest` random sessions hold so many of `count`, or so few. 1 if plainly likely."""
    mean = count * (newest / sessions)
    if (recent - mean) ** 2 <= 4 * mean * (1 - count / sessions) * (1 - newest / sessions):
        return 1.0
    if recent < mean:
        recent, count = newest - recent, sessions - count
    ways = _log_choose(count, recent) + _log_choose(sessions - count, newest - recent) - _log_choose(sessions, newest)
    term = tail = 1.0
    while term > 1e-9 * tail:
        term *= (count - recent) / (recent + 1) * (newest - recent) / (sessions - count - newest + recent + 1)
        recent, tail = recent + 1, tail + term
    return min(1.0, 2 * math.exp(ways) * tail)


@short_kernel
def chance_of(recent: int, count: int, newest: int, sessions: int) -> float:
    return _chance(recent, count, newest, sessions)


@device
def _tally(clicks: Array, starts: Array, ranks: Array, by_rank: Array, pairs: Array) -> None:
    """Count the newest sessions by item, and by pair of the items that have a slot."""
    slots, held = pairs[_WORK, 0], pairs[_WORK, 1]
    for session in range(len(starts) - 1):
        start, count = starts[session], 0
        for at in range(np.uint64(start), np.uint64(starts[session + 1])):
            rank = np.uint64(ranks[clicks[at]] + 1)
            item = by_rank[rank]
            fresh = item.last < start
            item.count += fresh
            item.first, item.last = np.int64(at) if fresh else item.first, at
            held[np.uint64(count)], slots[np.uint64(count)] = rank, item.slot
            count += fresh & (item.slot < PAIRED_ITEMS)
        for one in range(count):
            left = by_rank[np.uint64(held[one])]
            pairs[_IN_ORDER, np.uint64(left.slot), np.uint64(left.slot)] += left.first < left.last
            for other in range(one + 1, count):
                pairs[_FIRST, np.uint64(left.slot), np.uint64(slots[other])] += 1
                back = by_rank[np.uint64(held[other])].first < left.last
                pairs[_IN_ORDER, np.uint64(slots[other]), np.uint64(left.slot)] += back


@device
def _recent_pair(section: int, one: int, other: int, by_rank: Array, pairs: Array) -> int:
    """The newest sessions that contain a pattern of two steps."""
    left, right = by_rank[(one >> 1) + 1], by_rank[(other >> 1) + 1]
    first = pairs[_FIRST, left.slot, right.slot]
    if section == 1:
        return int(first + pairs[_FIRST, right.slot, left.slot])
    in_order = first + pairs[_IN_ORDER, left.slot, right.slot]
    return int(in_order if section == 2 else right.count - first if one & 1 else left.count - in_order)


@device
def _explained(by_rank: Array, one: int, other: int, recent: int, count: int, limit: float) -> bool:
    """Whether an item of a pair changed, and among its sessions the pair did not."""
    if (one | other) & 1:  # `a !b` is `a` less `a b`
        base = by_rank[((other if one & 1 else one) >> 1) + 1]
        recent, count = base.count - recent, base.total - count
    for step in (one, other):
        item = by_rank[(step >> 1) + 1]
        if item.changed and _chance(recent, count, item.count, item.total) > limit:
            return True
    return False


@device
def _list_pairs(rows: tuple[Array, ...], steps: tuple[Array, ...], by_rank: Array, out: Array) -> int:
    """The patterns of two steps whose items both have a slot."""
    count = 0
    for section in range(1, len(rows)):
        for at in range(len(rows[section])):
            own = steps[section][rows[section][at].start : rows[section][at].end]
            if len(own) == 2 and max(by_rank[(own[0] >> 1) + 1].slot, by_rank[(own[1] >> 1) + 1].slot) < PAIRED_ITEMS:
                out[count].section, out[count].row = section, at
                count += 1
    return count


@short_kernel
def _test(
    rows: tuple[Array, ...],
    steps: tuple[Array, ...],
    clicks: Array,
    starts: Array,
    ranks: Array,
    sessions: int,
    by_rank: Array,
    pairs: Array,
    found: Array,
) -> int:
    """Returns the number of changes written."""
    items, newest, count = rows[0], len(starts) - 1, 0
    for item in by_rank:
        item.slot, item.last, item.count, item.total, item.changed = PAIRED_ITEMS, -1, 0, 0, False
    for at in range(len(items)):
        item = by_rank[(steps[0][items[at].start] >> 1) + 1]
        item.slot, item.total = min(at, PAIRED_ITEMS), items[at].count
    pairs[:, : min(len(items), PAIRED_ITEMS) + 2] = 0
    _tally(clicks, starts, ranks, by_rank, pairs)
    for at in range(len(items)):
        item, change = by_rank[(steps[0][items[at].start] >> 1) + 1], found[count]
        change.section, change.row, change.recent = 0, at, item.count
        change.chance = _chance(item.count, item.total, newest, sessions) * _FAMILIES * len(items)
        item.changed = change.chance <= FALSE_ALARMS
        count += item.changed
    candidates = found[count:]
    tested = _list_pairs(rows, steps, by_rank, candidates)
    for candidate in candidates[:tested]:
        section, at = candidate.section, candidate.row
        row, limit = rows[section][at], FALSE_ALARMS / _FAMILIES / tested
        one, other = steps[section][row.start], steps[section][row.start + 1]
        recent = _recent_pair(section, one, other, by_rank, pairs)
        chance = _chance(recent, int(row.count), newest, sessions)
        if chance <= limit and not _explained(by_rank, one, other, recent, int(row.count), limit):
            change = found[count]
            change.section, change.row, change.recent, change.chance = section, at, recent, chance * _FAMILIES * tested
            count += 1
    return count


def find_changes(
    settings: MiningSettings,
    window: Window,
    query: Query,
    lexicon: Lexicon,
    sections: tuple[Section, ...],
    watch: Watch,
    watched: list[Row],
) -> Changes:
    """`sections` starts with all the frequent items, whatever the cap."""
    newest = min(settings.recent, query.sessions // 2) if settings.changes else 0
    if not newest:
        return Changes(0, [])
    if settings.negation == "nsp-ds":  # its gaps can't be told from where two items lie
        sections = (*sections[:-1], EMPTY)
    rows, steps, _ = zip(*sections, strict=True)
    starts = window.starts[query.now - newest - window.base : query.now + 1 - window.base]
    by_rank, pairs, found = SCRATCH.change_work(len(lexicon.ids) + 1, sum(map(len, rows)) + 1)
    count = _test(rows, steps, window.clicks, starts, query.ranks, query.sessions, by_rank, pairs, found)
    changes: dict[object, Change] = {}
    # Of the patterns on the same items, only the least likely stays.
    for section, at, recent, chance in sorted(found[:count].tolist(), key=itemgetter(3)):
        weight, _, _, total, _, start, end = rows[section][at].item()
        own = steps[section][start:end].tolist()
        items = [lexicon.names[step >> 1] for step in own]
        absent = [place for place, step in enumerate(own) if step & 1]
        change = Change(_KINDS[section], items, absent, total, weight / query.weight, recent, chance)
        if settings.containing in (None, *items):
            changes.setdefault(tuple(sorted(items)), change)
    for one, row in zip(watch.patterns, watched, strict=True):
        recent = int(np.count_nonzero(watch.matches(one.path, query.now - newest, query.now)))
        chance = chance_of(recent, row["count"], newest, query.sessions) * _FAMILIES * len(watched)
        if chance <= FALSE_ALARMS:
            absent = row.get("absent", [])
            kind = _KINDS[3 if absent else 2 if len(one.steps) > 1 else 0]
            changes.pop(tuple(sorted(row["items"])), None)
            changes[one.steps] = Change(
                kind, row["items"], absent, row["count"], row["decayed_support"], recent, chance
            )
    return Changes(newest, list(changes.values()))
