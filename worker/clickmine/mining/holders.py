"""Counting itemsets when too many items are frequent for a table of pairs.

Nothing is kept between steps: a node's sessions are found, and their items tallied, as a batch miner would.
Items go by rank here, and a *place* is a session's number less the window's first.
"""

from typing import NamedTuple

import numpy as np

from clickmine.jit import Array, device, kernel, record
from clickmine.mining.query import Query
from clickmine.words import trailing_zeros

ITEM = record(weight=np.int64, start=np.int64, end=np.int64, row=np.int32, count=np.int32, seen=np.int32)
_COMMON = 256  # an item in one session of so many gets a bitmap, which then takes at most 32 bytes a click


class Holders(NamedTuple):
    items: Array  # by rank; with a range of `places` if it is frequent
    places: Array
    bits: Array
    contents: Array  # each session's frequent items, once each
    starts: Array  # in `contents`, by place
    weights: Array  # by place
    found: Array  # working space: places


def holders_of(query: Query, frequent: Array, clicks: Array, starts: Array, weights: Array) -> Holders:
    """`frequent` is a mask by rank, and `starts` begins with the window."""
    counts, items = query.totals["count"][query.ranked] * frequent, np.zeros(len(frequent), ITEM)
    common = frequent & (counts > query.sessions // _COMMON)
    items["start"] = items["end"] = counts.cumsum() - counts
    items["row"], items["seen"] = np.where(common, common.cumsum() - 1, -1), np.where(frequent, -1, query.sessions)
    places, contents = np.empty((2, counts.sum()), np.int32)
    bits, found = np.zeros((common.sum(), query.sessions // 64 + 1), np.int64), np.empty(query.sessions, np.int32)
    holders = Holders(items, places, bits, contents, np.zeros(query.sessions + 1, np.int64), weights, found)
    _fill(holders, query.ranks, clicks, starts)
    return holders


_NONE, _NO_WEIGHTS = np.zeros(0, np.int32), np.zeros(0, np.int64)
NO_HOLDERS = Holders(np.zeros(0, ITEM), _NONE, np.zeros((0, 0), np.int64), _NONE, _NO_WEIGHTS, _NO_WEIGHTS, _NONE)


@kernel
def _fill(holders: Holders, ranks: Array, clicks: Array, starts: Array) -> None:
    used = 0
    for place in range(len(holders.found)):
        for click in clicks[starts[place] : starts[place + 1]]:
            rank = ranks[click]
            if rank < 0 or holders.items[rank].seen >= place:
                continue
            item = holders.items[rank]
            item.seen = holders.places[item.end] = place
            item.end += 1
            holders.contents[used] = rank
            used += 1
            if item.row >= 0:
                holders.bits[item.row, place >> 6] |= np.int64(1) << (place & 63)
        holders.starts[place + 1] = used


@device
def _holds(holders: Holders, rank: int, place: int) -> bool:
    item = holders.items[rank]
    if item.row >= 0:
        return bool(holders.bits[np.uint64(item.row), np.uint64(place >> 6)] >> (place & 63) & 1)
    low, size = item.start, item.end - item.start
    while size > 1:
        low += (size >> 1) * (holders.places[np.uint64(low + (size >> 1))] <= place)
        size -= size >> 1
    return bool(holders.places[np.uint64(low)] == place)


@device
def find_sessions(holders: Holders, path: Array) -> int:
    """List in `found` the sessions that have some items, and count them. The rarest item must come first."""
    found, rarest, count = holders.found, holders.items[path[0]], 0
    by_words = len(path) > 1 and rarest.row >= 0
    if by_words:
        one, other = holders.bits[rarest.row], holders.bits[holders.items[path[1]].row]
        for word in range(len(one)):
            bits = one[word] & other[word]
            for rank in path[2:]:
                bits &= holders.bits[np.uint64(holders.items[np.uint64(rank)].row), word]
            while bits:
                found[np.uint64(count)] = 64 * word + trailing_zeros(bits)
                count, bits = count + 1, bits & bits - 1
        return count
    for at in range(rarest.start, rarest.end):
        found[np.uint64(count)] = holders.places[np.uint64(at)]
        count += 1
    for rank in path[1:]:
        candidates, count = count, 0
        for at in range(candidates):
            found[np.uint64(count)] = place = found[at]
            count += _holds(holders, rank, place)
    return count


@device
def tally_items(holders: Holders, sessions: int, met: Array) -> int:
    """Add the first sessions of `found` to their items' counts and weights. Lists those items, and counts them."""
    count = 0
    for place in holders.found[:sessions]:
        weight = holders.weights[np.uint64(place)] if len(holders.weights) else 1
        for at in range(np.uint64(holders.starts[np.uint64(place)]), np.uint64(holders.starts[np.uint64(place + 1)])):
            met[np.uint64(count)] = rank = holders.contents[at]
            item = holders.items[np.uint64(rank)]
            count += item.count == 0
            item.count += 1
            item.weight += weight
    return count
