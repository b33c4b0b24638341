"""Whether a session contains a sequence. docs/patterns.md has the rules.

A sequence is matched as a *path* of *edges*, each an item's id and one of four kinds. A path names an absent step after
the present step that ends its gap, since only then is the gap known: `a !x b` is NEXT a, NEXT b, GAP x.
"""

from typing import NamedTuple

import numpy as np

from clickmine.model.pattern import is_absent, rank_of
from clickmine.native.jit import Array, device, unsigned, wide

NEXT = 0  # the item's first click after the path so far
GAP = 1  # the item is absent between the last two present steps, or before the only one
LATER = 2  # under nsp-DS, NEXT after a gap: the item's first click at least two clicks on
REST = 3  # the item is absent after the path, which ends here
KINDS = 4
TALLIED_KINDS = (NEXT, GAP, LATER)  # REST is worked out from NEXT


class Cursor(NamedTuple):
    """How far a path has got in a session, as indexes of clicks."""

    gap: int  # the first click after the present step before the last
    rest: int  # the first after the last present step


NO_MATCH = -1  # as both
_BLOCK = 64


@device
def edge_of(item: int, kind: int) -> int:
    return wide(item) * KINDS + kind


@device
def item_of(edge: int) -> int:
    return wide(edge) // KINDS


@device
def kind_of(edge: int) -> int:
    return wide(edge) % KINDS


@device
def is_absence(edge: int) -> bool:
    return kind_of(edge) in (GAP, REST)


@device
def write_path(steps: Array, ids: Array, gaps_need_a_click: bool, path: Array) -> None:
    """From packed steps, and each rank's id. The path is as long as the steps."""
    for at in range(len(steps)):
        item, after_gap = ids[rank_of(steps[at])], at > 0 and is_absent(steps[at - 1])
        if not is_absent(steps[at]):
            path[at - after_gap] = edge_of(item, LATER if after_gap and gaps_need_a_click else NEXT)
        elif at + 1 < len(steps):
            path[at + 1] = edge_of(item, GAP)
        else:
            path[at] = edge_of(item, REST)


@device
def _block_has(clicks: Array, item: int, start: int) -> bool:
    found = False
    for offset in range(_BLOCK):  # becomes a few vector instructions
        found |= clicks[unsigned(start + offset)] == np.uint32(item)
    return found


@device
def _position_of(clicks: Array, item: int, start: int, end: int) -> int:
    """The item's first click in a range, or at least the range's end."""
    while end - start > _BLOCK and not _block_has(clicks, item, start):
        start += _BLOCK
    while start < end and clicks[unsigned(start)] != item:
        start += 1
    return start


@device
def gap_lacks(clicks: Array, cursor: Cursor, item: int) -> bool:
    return _position_of(clicks, item, cursor.gap, cursor.rest - 1) >= cursor.rest - 1


@device
def match_path(clicks: Array, path: Array, start: int, end: int) -> Cursor:
    """Take a path through the session that lies between two indexes."""
    cursor = Cursor(wide(start), wide(start))
    for edge in path:
        item, kind = item_of(edge), kind_of(edge)
        if kind == GAP:
            holds = gap_lacks(clicks, cursor, item)
        else:
            position = _position_of(clicks, item, cursor.rest + (kind == LATER), end)
            holds = position >= end if kind == REST else position < end
            cursor = cursor if kind == REST else Cursor(cursor.rest, position + 1)
        if not holds:
            return Cursor(NO_MATCH, NO_MATCH)
    return cursor


@device
def contains(clicks: Array, path: Array, start: int, end: int, gaps_need_a_click: bool) -> bool:
    rest = match_path(clicks, path, start, end).rest
    lacks_a_click = gaps_need_a_click and rest == end and kind_of(path[-1]) == REST
    return rest != NO_MATCH and not lacks_a_click
