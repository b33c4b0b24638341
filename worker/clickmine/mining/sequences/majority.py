"""A bound for informative negative sequences where most sessions go on alike.

An informative absence splits a path's sessions in two, and its score is at most the lighter side. Sessions that go on
alike all fall on one side. So the others' weight bounds every score below the path.
"""

from clickmine.mining.search.query import Query
from clickmine.mining.sequences.tally import END
from clickmine.mining.sequences.tree import NO_MAJORITY
from clickmine.native.jit import Array, Record, device, wide

_LONG_TAIL = 8  # a shorter common tail has too few subsequences to be worth pruning
_DIFFERENT = -1


@device
def _common_tail(clicks: Array, query: Query, one: Record, other: Record) -> int:
    """The number of frequent items' clicks that remain of two projections if they are the same, or _DIFFERENT."""
    left, right, length = wide(one.rest), wide(other.rest), 0
    while True:
        while left < one.end and query.totals[clicks[left]].weight < query.min_weight:
            left += 1
        while right < other.end and query.totals[clicks[right]].weight < query.min_weight:
            right += 1
        if left == one.end or right == other.end:
            return length if left == one.end and right == other.end else _DIFFERENT
        if clicks[left] != clicks[right]:
            return _DIFFERENT
        left, right, length = left + 1, right + 1, length + 1


@device
def weight_unlike_majority(clicks: Array, query: Query, projections: Array, head: int, weight: int) -> int:
    """Of a list with that weight. NO_MAJORITY where the bound would gain little."""
    leader, lead, at = head, 0, head
    while at != END:  # Boyer and Moore's majority vote
        voter = projections[at]
        if _common_tail(clicks, query, projections[leader], voter) != _DIFFERENT:
            lead += voter.weight
            # The shortest stands for them, or each comparison might skip all of a crawler's rare items again.
            leader = at if voter.end - voter.rest < projections[leader].end - projections[leader].rest else leader
        elif voter.weight > lead:
            leader, lead = at, voter.weight - lead
        else:
            lead -= voter.weight
        at = voter.next
    if lead < weight - lead or head == END:
        return NO_MAJORITY
    unlike, at = weight, head
    while at != END:
        if _common_tail(clicks, query, projections[leader], projections[at]) >= _LONG_TAIL:
            unlike -= projections[at].weight
        at = projections[at].next
    # The vote finds a majority of three quarters in any order, and a smaller one only in some.
    return unlike if unlike <= weight // 4 else NO_MAJORITY
