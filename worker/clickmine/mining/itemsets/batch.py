"""Every closed itemset of a window that has too many frequent items, or too many repeated closures, for lcm.py.

The paths are the same, but taken depth first. An opened path makes a *projection*: its sessions, with only the later
items that are frequent there. A child reads just the *tails* of that, which follow its item. So it never sees an
earlier item; but if its closure gains one, a row with the same sessions is listed already, and their digest finds it.
"""

import threading
from typing import NamedTuple

import numpy as np

from clickmine.mining.decay import Weights, write_weights
from clickmine.mining.search.query import Query, frequent_ranks, is_frequent
from clickmine.mining.search.results import (
    COMPLETE,
    NOTHING,
    Found,
    Results,
    SearchFull,
    add_row,
    clear,
    falling_order,
    room_for_steps,
)
from clickmine.mining.window import Window
from clickmine.model.pattern import packed_step
from clickmine.native.bits import wrapping_product
from clickmine.native.jit import Array, Record, device, kernel, record, unsigned, wide
from clickmine.native.prefetch import prefetch
from clickmine.native.sorting import is_among, sort

_PATH = record(
    weight=np.int64,  # once it is opened
    score=np.int64,
    first=np.int64,  # its range of `tails`
    end=np.int64,
    free=np.int64,  # in the clicks and in the tails alike: past its parent's projection
    count=np.int32,
    rank=np.int32,  # of its last item
    depth=np.int32,
    parent=np.int32,  # a row
)
_SLOT = record(digest=np.int32, row=np.int32)  # the row + 1
_RANK_BITS = 32
_RANK = (1 << _RANK_BITS) - 1
_AT_ONCE = 8  # clicks copied without a branch, and in a line of the cache
_NO_CLICK = _REPEAT = -1
_MIX = 0x2545F4914F6CDD1D


class _ClicksFull(Exception):
    pass


class _Space(NamedTuple):
    clicks: Array  # the projections along the path in hand. A click is its session's place, then its item's rank.
    tails: Array  # for each session of a path, the index of its last item's click. The first entry is never read.
    weights: Array  # by place; empty without decay
    counters: Array  # by rank: its count in a tally, and then the index of its next tail; otherwise 0
    met: Array  # the ranks of a tally
    spare: Array
    waiting: Array  # a stack of paths
    steps: Array  # of the path in hand, by depth
    table: Array  # the rows by digest, with open addressing
    depths: Array  # by row
    results: Results
    least_count: int  # of a frequent itemset, were all its sessions the newest


@device
def _weigh(space: _Space, path: Record) -> int:
    """Returns the digest of its sessions."""
    digest = weight = 0
    for tail in space.tails[path.first : path.end]:
        place = space.clicks[tail] >> _RANK_BITS
        for line in range(1, 3):  # without this, the search on retail takes 1.4 times as long
            prefetch(space.clicks, wide(tail) + line * _AT_ONCE)
        mixed = wrapping_product(place + 1, _MIX)
        digest ^= wrapping_product(mixed ^ mixed >> 32, _MIX)
        weight += space.weights[unsigned(place)] if len(space.weights) else 1
    if path.depth:
        path.weight = path.score = weight
    return digest >> 33


@device
def _free_slot(space: _Space, path: Record, digest: int) -> int:
    """Or _REPEAT, if a row has the path's items and as many sessions."""
    table, results = space.table, space.results
    slot = digest & len(table) - 1
    while table[slot].row:
        if table[slot].digest == digest:
            row = results.rows[table[slot].row - 1]
            same = row.count == path.count
            for step in space.steps[1 : path.depth + 1]:
                same &= is_among(step, results.steps, row.first, row.end)
            if same:
                return _REPEAT
        slot = (slot + 1) & len(table) - 1
    return slot


@device
def _copy_tails(space: _Space, path: Record) -> int:
    """To the free clicks. Returns the copy's end. A click at a time, the search on retail takes 1.2 times as long."""
    clicks, end = space.clicks, wide(path.free)
    for tail in space.tails[path.first : path.end]:
        at, place, own = wide(tail) + 1, clicks[tail] >> _RANK_BITS, _AT_ONCE
        while own == _AT_ONCE:
            own = 0
            for offset in range(_AT_ONCE):
                clicks[unsigned(end + offset)] = click = clicks[unsigned(at + offset)]
                own += click >> _RANK_BITS == place
            at, end = at + _AT_ONCE, end + own
    return end


@device
def _tally(space: _Space, clicks: Array) -> int:
    """Returns how many items were met."""
    met = 0
    for click in clicks:
        space.met[unsigned(met)] = rank = unsigned(click & _RANK)
        count = space.counters[rank]
        space.counters[rank], met = count + 1, met + (count == 0)
    return met


@device
def _take_closure(space: _Space, path: Record, met: int) -> int:
    """Add its row. Leaves in the tally only the items that may extend the closure, and returns their number."""
    results, steps, kept = space.results, space.results.steps, 0
    above = results.rows[path.parent]
    inherited = steps[above.first : above.end] if path.depth else steps[:0]
    first = end = room_for_steps(results, len(inherited) + met + 2)
    for step in inherited:
        steps[unsigned(end)], end = step, end + 1
    steps[end], end = space.steps[path.depth], end + (path.depth > 0)
    for rank in space.met[:met]:
        count = space.counters[unsigned(rank)]
        steps[unsigned(end)], space.met[unsigned(kept)] = packed_step(rank, False), rank
        wanted = (count >= space.least_count) & (count < path.count)
        space.counters[unsigned(rank)], end, kept = count * wanted, end + (count == path.count), kept + wanted
    sort(steps[first:end], space.spare)
    space.depths[results.used.rows] = path.depth
    add_row(results, path, first, end, 0, 0.0)
    return kept


@device
def _branch(space: _Space, children: Array, copy_end: int) -> None:
    """Stack them in their parent's place, the first on top. Its copied tails become its projection."""
    ranks, free, depth = space.met[: len(children)], wide(children[0].free), children[0].depth + 1
    sort(ranks, space.spare)
    counters, end = space.counters, free
    for at in range(len(ranks)):
        child, rank = children[len(ranks) - 1 - at], ranks[at]
        child.rank, child.count, child.depth, child.parent = rank, counters[rank], depth, space.results.used.rows - 1
        child.first = counters[rank] = end
        child.end = end = end + child.count
    for click in space.clicks[free:copy_end]:
        tail = counters[unsigned(click & _RANK)]
        space.clicks[unsigned(free)], space.tails[tail] = click, free
        counters[unsigned(click & _RANK)], free = tail + (tail != 0), free + (tail != 0)
    for offset in range(_AT_ONCE):
        space.clicks[end + offset] = _NO_CLICK
    for child in children:
        child.free, counters[child.rank] = end + _AT_ONCE, 0


@kernel
def _enumerate(space: _Space, query: Query, window_clicks: int) -> None:
    """From the empty path, which waits, and whose clicks are copied. Raises SearchFull or _ClicksFull."""
    results, waiting = space.results, 1
    clear(results)
    while waiting:
        waiting -= 1
        path = space.waiting[waiting]
        space.steps[path.depth], digest = packed_step(path.rank, False), _weigh(space, path)
        slot = _free_slot(space, path, digest)
        if slot == _REPEAT or not is_frequent(query, path):
            continue
        if results.used.rows + waiting + len(space.counters) >= len(results.rows):
            raise SearchFull
        if path.free + window_clicks + _AT_ONCE >= len(space.clicks):
            raise _ClicksFull
        copy_end = _copy_tails(space, path) if path.depth else path.free + window_clicks
        children = _take_closure(space, path, _tally(space, space.clicks[path.free : copy_end]))
        space.table[slot].digest, space.table[slot].row = digest, results.used.rows
        if children:
            _branch(space, space.waiting[waiting : waiting + children], copy_end)
            waiting += children


class _Workspace(threading.local):
    """Memory that means nothing between searches, so all the keys of a thread share it."""

    def __init__(self) -> None:
        self.rows = self.clicks = 1 << 8
        self._space: _Space | None = None

    def started(self, query: Query, clicks: Array, weights: Array) -> _Space:
        self.clicks = max(self.clicks, 4 << len(clicks).bit_length())
        space, items = self._space, len(query.ids) + 1
        if space is None or len(space.depths) < self.rows or len(space.clicks) < self.clicks or len(space.met) < items:
            space = self._space = self._allocated(2 * items)
        for used in (space.table, space.counters):
            used.view(np.uint8).fill(0)
        space.clicks[1 : len(clicks) + 1] = clicks
        space.waiting[0] = (query.window.weight, query.window.weight, 0, 0, 1, query.window.count, 0, 0, 0)
        heaviest = int(weights.max(initial=1))
        return space._replace(weights=weights, least_count=max(query.min_count, -(-query.min_weight // heaviest)))

    def _allocated(self, items: int) -> _Space:
        return _Space(
            clicks=np.empty(self.clicks, np.int64),
            tails=np.empty(self.clicks, np.uint32),
            weights=np.empty(0, np.int64),
            counters=np.empty(items, np.uint32),
            met=np.empty(items, np.int32),
            spare=np.empty(items, np.int32),
            waiting=np.empty(self.rows, _PATH),
            steps=np.empty(items, np.int32),
            table=np.empty(2 * self.rows, _SLOT),
            depths=np.empty(self.rows, np.int64),
            results=Results.with_room(self.rows),
            least_count=0,
        )


_WORKSPACE = _Workspace()


def _sorted_clicks(query: Query, window: Window) -> Array:
    """Each session's frequent items, once each and in text order."""
    ranks, frequent = np.full(len(query.totals), _NO_CLICK), np.flatnonzero(frequent_ranks(query))
    ranks[query.ids[frequent]] = frequent
    sessions = window.columns(window.span)
    clicks = np.repeat(np.arange(len(sessions.lengths)) << _RANK_BITS, sessions.lengths)
    clicks |= ranks.take(sessions.items)  # which leaves _NO_CLICK as it is
    clicks.sort()
    return clicks[np.diff(clicks, prepend=_NO_CLICK) != 0]


def every_closed_itemset(query: Query, window: Window, weights: Weights) -> Found:
    """In the order of lcm.py. Nothing is kept between steps."""
    if not is_frequent(query, query.window):
        return NOTHING
    clicks, by_place = _sorted_clicks(query, window), np.empty(query.window.count * weights.decays, np.int64)
    write_weights(weights, window.first, by_place)
    while True:
        try:
            _enumerate(space := _WORKSPACE.started(query, clicks, by_place), query, len(clicks))
            return _in_order(space, query.min_items)
        except SearchFull:
            _WORKSPACE.rows *= 2
        except _ClicksFull:
            _WORKSPACE.clicks *= 2


def _in_order(space: _Space, min_items: int) -> Found:
    results = space.results
    rows = results.rows[: results.used["rows"]]
    listed = np.flatnonzero(rows["end"] - rows["first"] >= min_items)
    listed = listed[falling_order(-space.depths[listed])]
    listed = listed[falling_order(rows["score"][listed])]
    return Found(rows.take(listed), results.steps[: results.used["steps"]].copy(), COMPLETE)
