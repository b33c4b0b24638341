"""The window with identical sessions merged, and bitmaps to find them by item."""

from typing import NamedTuple

import numpy as np

from clickmine.mining.decay import weight_of
from clickmine.mining.slide import Slide
from clickmine.mining.window import HeldSessions, start_of
from clickmine.native.bits import bit, set_bit
from clickmine.native.jit import Array, Record, device, kernel, record, unsigned, wide, zeroed

DISTINCT = record(
    weight=np.int64,  # of its copies in the window
    weight_change=np.int64,  # by the last slide
    count=np.int32,
    count_change=np.int32,
    start=np.uint32,  # its range of `clicks`
    end=np.uint32,
    digest=np.int32,
    changed=np.bool_,
)
_SIZES = record(
    sessions=np.int64, clicks=np.int64, live=np.int64, live_clicks=np.int64, changed=np.int64, longest=np.int64
)
# Working space, by item id, while one session is read from its end.
LATER_CLICKS = record(count=np.int64, nearest=np.int64)

FIRSTS_AHEAD = 32
_MOST_REPEATS = 4  # the bitmaps tell an item's first few repeats apart
_MIX = 0x2545F491
_MASK = (1 << 31) - 1


class DistinctSessions(NamedTuple):
    """One that has left the window stays, with a count of 0, until room runs out and all are made anew.

    `firsts` lets a tally skip repeats. Without it, the sequence benchmarks on MSNBC take 1.2 times as long.
    """

    sessions: Array  # DISTINCT
    clicks: Array
    firsts: Array  # by click: which of the 32 clicks from it on are the first of their item there, as bits
    table: Array  # by digest, with open addressing: a distinct session's index + 1
    bitmaps: Array  # by `bitmap_of`: the distinct sessions that may have an item so many times
    live: Array  # a bitmap of those with a copy in the window
    ring: Array  # by session number, wrapping around: its distinct session
    changed: Array  # those that the last slide changed
    sizes: Record

    @staticmethod
    def with_room(sessions: int, clicks: int, items: int) -> DistinctSessions:
        """For that many sessions and clicks, were they all different."""
        wanted = min(items * 2 * _MOST_REPEATS, 64 * clicks // sessions)  # at most 8 bytes of bitmap a click
        words = sessions // 64 + 1
        return DistinctSessions(
            sessions=np.zeros(sessions, DISTINCT),
            clicks=np.empty(clicks, np.uint32),
            firsts=np.empty(clicks, np.uint32),
            table=np.zeros(2 << sessions.bit_length(), np.int32),
            bitmaps=np.zeros((1 << wanted.bit_length() - 1, words), np.int64),
            live=np.zeros(words, np.int64),
            ring=np.empty(sessions, np.int32),
            changed=np.empty(sessions, np.int32),
            sizes=zeroed(_SIZES),
        )


@device
def bitmap_of(distinct: DistinctSessions, item: int, repeat: int) -> int:
    """Several items may share one, so a bitmap only narrows a search."""
    bitmaps = len(distinct.bitmaps)
    return (wide(item) + min(repeat, _MOST_REPEATS) * (bitmaps * 3 // 16 + 1)) & (bitmaps - 1)


@device
def _change(distinct: DistinctSessions, index: int, count: int, weight: int) -> None:
    session, sizes = distinct.sessions[index], distinct.sizes
    if not session.changed:
        session.changed = True
        distinct.changed[sizes.changed] = index
        sizes.changed += 1
    if session.count == 0 or session.count + count == 0:
        distinct.live[index >> 6] ^= bit(index)
        sizes.live += count
        sizes.live_clicks += count * (wide(session.end) - wide(session.start))
    session.count += count
    session.weight += weight
    session.count_change += count
    session.weight_change += weight


@device
def _add(distinct: DistinctSessions, length: int, digest: int, later_clicks: Array) -> int:
    """Make a distinct session of the clicks that lie just past the used ones."""
    sizes = distinct.sizes
    index, start, end = sizes.sessions, sizes.clicks, sizes.clicks + length
    session = distinct.sessions[index]
    session.start, session.end, session.digest = start, end, digest
    sizes.sessions, sizes.clicks, sizes.longest = index + 1, end, max(sizes.longest, length)
    for item in distinct.clicks[start:end]:
        later_clicks[item].count, later_clicks[item].nearest = 0, end + FIRSTS_AHEAD
    firsts = 0
    for at in range(end - 1, start - 1, -1):
        later = later_clicks[distinct.clicks[unsigned(at)]]
        firsts = (firsts << 1 | 1) & ~(1 << min(later.nearest - at, FIRSTS_AHEAD)) & (1 << FIRSTS_AHEAD) - 1
        distinct.firsts[unsigned(at)] = firsts
        set_bit(distinct.bitmaps, bitmap_of(distinct, distinct.clicks[unsigned(at)], later.count), index)
        later.count, later.nearest = later.count + 1, at
    return int(index)


@device
def _find_or_add(distinct: DistinctSessions, session: Array, longest_run: int, later_clicks: Array) -> int:
    """The session is first copied to just past the used clicks, with its runs of one item cut short."""
    copy, table = distinct.clicks[distinct.sizes.clicks :], distinct.table
    length, digest, run, last = 0, 0, 0, -1
    for click in session:
        item = wide(click)
        run, last = run * (item == last) + 1, item
        copy[unsigned(length)] = item
        length += run <= longest_run
        digest = ((digest + item + 1) * _MIX) & _MASK if run <= longest_run else digest
    digest = ((digest ^ (digest >> 15)) * _MIX >> 20) & _MASK
    slot = digest & (len(table) - 1)
    while table[slot]:
        known = distinct.sessions[table[slot] - 1]
        if known.digest == digest and known.end - known.start == length:
            same = True
            for offset in range(length):
                same &= distinct.clicks[unsigned(known.start + offset)] == copy[offset]
            if same:
                return int(table[slot] - 1)
        slot = (slot + 1) & (len(table) - 1)
    table[slot] = _add(distinct, length, digest, later_clicks) + 1
    return int(table[slot] - 1)


@kernel
def slide_distinct(
    distinct: DistinctSessions, held: HeldSessions, slide: Slide, max_length: int, later_clicks: Array
) -> None:
    """No pattern can tell a run of one item from a run as long as the pattern, so longer runs are cut to that."""
    ring = distinct.ring
    for index in distinct.changed[: distinct.sizes.changed]:
        session = distinct.sessions[index]
        session.changed, session.count_change, session.weight_change = False, 0, 0
    distinct.sizes.changed = 0
    for number in range(slide.leaving.first, slide.leaving.end):
        _change(distinct, wide(ring[number % len(ring)]), -1, -weight_of(slide.weights, number))
    for number in range(slide.entering.first, slide.entering.end):
        clicks = held.clicks[start_of(held, number) : start_of(held, number + 1)]
        ring[number % len(ring)] = index = _find_or_add(distinct, clicks, max_length, later_clicks)
        _change(distinct, index, 1, weight_of(slide.weights, number))
