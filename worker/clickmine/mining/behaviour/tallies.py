"""What happens at each click, by where in a session it stands.

A session's *stage* is the furthest step of the funnel that it has reached so far; the goal is the last. A *stratum*
is a stage with a class of depth or of length. Fair comparisons are made within strata.
"""

from typing import NamedTuple

import numpy as np

from clickmine.mining.behaviour.depths import CLASSES, class_of
from clickmine.mining.behaviour.marks import Marks
from clickmine.mining.window import HeldSessions, Span, Window, start_of
from clickmine.native.jit import Array, device, kernel, record, unsigned, wide

BACKGROUND = -1  # as a step: its clicks are never a next or a last one
NO_GOAL = -1
PAIRED_SLOTS = 40
ROLE = record(seen_in=np.int64, slot=np.int32, step=np.int32)


class Layout(NamedTuple):
    """The part that items play, by id."""

    steps: tuple[tuple[int, int], ...]  # an id, and its stage or BACKGROUND
    goal: int
    stages: int  # with the one before any step


class Tables(NamedTuple):
    """The last index of most is a slot."""

    clicks: Array  # by stratum
    exits: Array  # those that were a session's last
    converting: Array  # and those of sessions with the goal
    firsts: Array  # by whether the session has the goal, and stratum: each first click of an item that is no step
    pairs: Array  # by the same, stage and two slots: sessions with both, at the stage at which the second came
    onward: Array  # by two slots: an item's first run of clicks in a session, and the click after it
    left: Array  # by stage: those moves by the first slot
    arrived: Array  # and by the second
    together: Array  # by two slots, in the order of their first clicks: sessions with both
    having: Array  # by last stage and length: sessions with the item; in the shared slot, all sessions


@device
def stratum_of(stage: int, depth: int) -> int:
    return stage * CLASSES + class_of(depth)


@device
def _has(clicks: Array, start: int, end: int, item: int) -> int:
    found = False
    for click in range(start, end if item != NO_GOAL else start):
        found |= clicks[unsigned(click)] == item
    return wide(found)


@device
def _add_pairs(tables: Tables, earlier: Array, slot: int, stage: int, converts: int, sign: int) -> None:
    paired = tables.pairs.shape[2] if stage < tables.pairs.shape[1] else 0
    for other in earlier:
        tables.together[unsigned(other), unsigned(slot)] += sign
        if max(other, slot) < paired:
            tables.pairs[unsigned(converts), unsigned(stage), unsigned(other), unsigned(slot)] += sign


@kernel
def _tally(tables: Tables, roles: Array, goal: int, held: HeldSessions, span: Span, sign: int, met: Array) -> None:
    shared = len(tables.together) - 1
    for number in range(span.first, span.end):
        start, end, stamp = start_of(held, number), start_of(held, number + 1), sign * (number + 1)
        converts = _has(held.clicks, start, end, goal)
        stage = visits = count = last_slot = last_stratum = 0
        last, from_first = wide(-1), False
        for click in range(start, end):
            item = wide(held.clicks[unsigned(click)])
            role = roles[unsigned(item)]
            slot, fresh = wide(role.slot), role.seen_in != stamp
            if item != last and role.step != BACKGROUND:
                if from_first:
                    tables.onward[unsigned(last_slot), unsigned(slot)] += sign
                    tables.left[unsigned(stage), unsigned(last_slot)] += sign
                    tables.arrived[unsigned(stage), unsigned(slot)] += sign
                last, last_slot, from_first, visits = item, slot, fresh, visits + 1
            stage = max(stage, wide(role.step))
            stratum = stratum_of(stage, click - start + 1)
            last_stratum = stratum if item == last else last_stratum
            tables.clicks[unsigned(stratum), unsigned(slot)] += sign
            tables.converting[unsigned(stratum), unsigned(slot)] += sign * converts
            if fresh:
                role.seen_in = stamp
                tables.firsts[unsigned(converts), unsigned(stratum), unsigned(slot)] += sign * (role.step <= 0)
                if slot != shared:
                    _add_pairs(tables, met[:count], slot, stage, converts, sign)
                    met[unsigned(count)], count = slot, count + 1
        if visits:
            tables.exits[unsigned(last_stratum), unsigned(last_slot)] += sign
            met[unsigned(count)] = shared
            for one in met[: count + 1]:
                tables.having[unsigned(stratum_of(stage, visits)), unsigned(one)] += sign


class Tallies:
    def __init__(self, window: Window, marks: Marks, layout: Layout) -> None:
        self._window, self._marks, self.layout = window, marks, layout
        self.span, self.roles = Span(window.first, window.first), np.zeros(0, ROLE)
        stages, slots = layout.stages, len(marks.ids) + 1
        strata, paired = stages * CLASSES, min(len(marks.ids), PAIRED_SLOTS)
        shapes = {
            "firsts": (2, strata, slots),
            "pairs": (2, stages - 1, paired, paired),
            **dict.fromkeys(["clicks", "converting", "exits", "having"], (strata, slots)),
            **dict.fromkeys(["left", "arrived"], (stages, slots)),
            **dict.fromkeys(["onward", "together"], (slots, slots)),
        }
        self.tables = Tables(**{name: np.zeros(shape, np.int32) for name, shape in shapes.items()})

    @property
    def nbytes(self) -> int:
        return self.roles.nbytes + sum(table.nbytes for table in self.tables)

    def follow(self) -> None:
        if len(self.roles) != len(self._marks.slots):
            self.roles = np.zeros(len(self._marks.slots), ROLE)
            self.roles["slot"] = self._marks.slots
            for item, step in self.layout.steps:
                self.roles["step"][item] = step
        before, after, met = self.span, self._window.span, np.empty(len(self._marks.ids) + 1, np.int64)
        for span, sign in ((Span(before.first, after.first), -1), (Span(before.end, after.end), 1)):
            _tally(self.tables, self.roles, self.layout.goal, self._window.held, span, sign, met)
        self.span = after
