"""Counting itemsets when too many items are frequent for a table of pairs.

An item's *postings* are the places of its sessions. Nothing is kept between steps: an itemset's sessions are found,
and their items tallied, as a batch miner would. Items go by rank here, and the window starts at place 0.
"""

from typing import NamedTuple

import numpy as np

from clickmine.mining.ranked_items import UNRANKED
from clickmine.mining.search.query import Query, frequent_ranks
from clickmine.mining.window import HeldSessions, start_of
from clickmine.native.bits import has_bit, set_bit, trailing_zeros, without_lowest_bit
from clickmine.native.jit import Array, device, kernel, record, unsigned
from clickmine.native.sorting import is_among, sorter

_ITEM = record(
    weight=np.int64,  # in the tally at hand; 0 between tallies
    first=np.int64,  # its range of `places`, which is empty unless it is frequent
    end=np.int64,
    bitmap=np.int32,  # or _RARE
    count=np.int32,
    last_place=np.int32,  # while the postings are made
)
_RARE = -1
_COMMON = 256  # an item in one session of so many gets a bitmap too, which then takes at most 32 bytes a click


class Postings(NamedTuple):
    items: Array  # by rank
    places: Array
    bits: Array
    contents: Array  # each session's frequent items, once each
    starts: Array  # in `contents`, by place
    weights: Array  # by place; empty without decay
    sessions: Array  # working space: the places that `find_sessions` found

    @staticmethod
    def of(query: Query, held: HeldSessions, weights: Array) -> Postings:
        """`held` must number its sessions by place."""
        sessions, frequent = query.window.count, frequent_ranks(query)
        counts, items = query.item_counts * frequent, np.zeros(len(query.ids), _ITEM)
        common = counts > sessions // _COMMON
        items["first"] = items["end"] = counts.cumsum() - counts
        items["bitmap"] = np.where(common, common.cumsum() - 1, _RARE)
        items["last_place"] = np.where(frequent, -1, sessions)  # so that no session takes an infrequent one
        postings = Postings(
            items=items,
            places=np.empty(counts.sum(), np.int32),
            bits=np.zeros((common.sum(), sessions // 64 + 1), np.int64),
            contents=np.empty(counts.sum(), np.int32),
            starts=np.zeros(sessions + 1, np.int64),
            weights=weights,
            sessions=np.empty(sessions, np.int32),
        )
        _fill(postings, query.ranks, held)
        return postings


_INT32S, _INT64S = np.zeros(0, np.int32), np.zeros(0, np.int64)
NO_POSTINGS = Postings(np.zeros(0, _ITEM), _INT32S, np.zeros((0, 0), np.int64), _INT32S, _INT64S, _INT64S, _INT32S)


@kernel
def _fill(postings: Postings, ranks: Array, held: HeldSessions) -> None:
    used = 0
    for place in range(len(postings.sessions)):
        for click in held.clicks[start_of(held, place) : start_of(held, place + 1)]:
            rank = ranks[click]
            if rank == UNRANKED or postings.items[rank].last_place >= place:
                continue
            item = postings.items[rank]
            item.last_place = postings.places[item.end] = place
            item.end += 1
            postings.contents[used] = rank
            used += 1
            if item.bitmap != _RARE:
                set_bit(postings.bits, item.bitmap, place)
        postings.starts[place + 1] = used


@device
def _commoner(items: Array, one: int, other: int) -> bool:
    return bool(items[one].end - items[one].first > items[other].end - items[other].first)


sort_by_rarity = sorter(_commoner)


@device
def _find_by_bitmaps(postings: Postings, ranks: Array) -> int:
    items, count = postings.items, 0
    rarest, second = postings.bits[items[ranks[0]].bitmap], postings.bits[items[ranks[1]].bitmap]
    for word in range(len(rarest)):
        bits = rarest[word] & second[word]
        for rank in ranks[2:]:
            bits &= postings.bits[unsigned(items[unsigned(rank)].bitmap), word]
        while bits:
            postings.sessions[unsigned(count)] = 64 * word + trailing_zeros(bits)
            count, bits = count + 1, without_lowest_bit(bits)
    return count


@device
def find_sessions(postings: Postings, ranks: Array) -> int:
    """List the sessions that have some items, and count them. The rarest item must come first."""
    found, rarest = postings.sessions, postings.items[ranks[0]]
    if len(ranks) > 1 and rarest.bitmap != _RARE:
        return _find_by_bitmaps(postings, ranks)
    count = rarest.end - rarest.first
    for at in range(count):
        found[at] = postings.places[unsigned(rarest.first + at)]
    for rank in ranks[1:]:
        item, so_far, count = postings.items[rank], found[:count], 0
        for place in so_far:
            found[unsigned(count)] = place
            if item.bitmap == _RARE:
                count += is_among(place, postings.places, item.first, item.end)
            else:
                count += has_bit(postings.bits[unsigned(item.bitmap)], place)
    return int(count)


@device
def tally_items(postings: Postings, sessions: int, met: Array) -> int:
    """Add the sessions found to their items' counts and weights. Lists those items in `met`, and counts them."""
    count = 0
    for place in postings.sessions[:sessions]:
        weight = postings.weights[unsigned(place)] if len(postings.weights) else 1
        for at in range(unsigned(postings.starts[unsigned(place)]), unsigned(postings.starts[unsigned(place + 1)])):
            met[unsigned(count)] = rank = postings.contents[at]
            item = postings.items[unsigned(rank)]
            count += item.count == 0
            item.count += 1
            item.weight += weight
    return count
