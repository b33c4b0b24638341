"""The window with identical sessions merged into groups, and a bitmap index to find them by item."""

from typing import NamedTuple

import numpy as np

from clickmine.jit import Array, device, kernel, record, wide
from clickmine.mining.decay import weight_of
from clickmine.mining.scratch import KINDS, Tally
from clickmine.mining.totals import Slide

GROUP = record(
    weight=np.int64,
    weight_change=np.int64,
    count=np.int32,
    count_change=np.int32,
    start=np.uint32,
    end=np.uint32,
    digest=np.int32,
    changed=np.bool_,
)
SIZES = record(groups=np.int64, clicks=np.int64, live=np.int64, changed=np.int64, longest=np.int64)

FIRSTS_AHEAD = 32
MOST_REPEATS = 4  # the index tells an item's first few repeats apart
_MIX = 0x2545F491
_MASK = (1 << 31) - 1


class Groups(NamedTuple):
    clicks: Array
    firsts: Array  # by click: which of the clicks from it on are the first of their item, as bits
    groups: Array
    table: Array  # open addressing: a group's index + 1
    bitmaps: Array  # a row for each hashed (item, repeat), then one of the groups now in the window
    ring: Array  # each session's group
    changed: Array
    sizes: Array


def empty_groups(sessions: int, clicks: int, items: int) -> Groups:
    """Room for that many sessions and clicks, were they all different."""
    # At most 8 bytes of bitmap a click.
    wanted_rows = min(items * 2 * MOST_REPEATS, 64 * clicks // sessions)
    rows = 1 << (wanted_rows.bit_length() - 1)
    return Groups(
        np.empty(clicks, np.uint32),
        np.empty(clicks, np.uint32),
        np.zeros(sessions, GROUP),
        np.zeros(2 << sessions.bit_length(), np.int32),
        np.zeros((rows + 1, sessions // 64 + 1), np.int64),
        np.empty(sessions, np.int32),
        np.empty(sessions, np.int32),
        np.zeros(1, SIZES),
    )


@device
def bitmap_row(bitmaps: Array, item: int, repeat: int) -> int:
    rows = len(bitmaps) - 1
    return (item + min(repeat, MOST_REPEATS) * (rows * 3 // 16 + 1)) & (rows - 1)


@device
def _change(index: Groups, number: int, count: int, weight: int) -> None:
    group, sizes = index.groups[number], index.sizes[0]
    if not group.changed:
        group.changed = True
        index.changed[sizes.changed] = number
        sizes.changed += 1
    if group.count == 0 or group.count + count == 0:
        index.bitmaps[len(index.bitmaps) - 1, number >> 6] ^= np.int64(1) << (number & 63)
        sizes.live += count
    group.count += count
    group.weight += weight
    group.count_change += count
    group.weight_change += weight


@device
def _add_group(index: Groups, tally: Tally, length: int, digest: int) -> int:
    """Make a group of the clicks that lie just past the used part of the index."""
    sizes, used = index.sizes[0], tally.used[0]
    number = sizes.groups
    group = index.groups[number]
    group.start, group.end, group.digest = sizes.clicks, sizes.clicks + length, digest
    sizes.groups += 1
    sizes.clicks += length
    sizes.longest = max(sizes.longest, length)
    used.stamp += 1
    firsts = 0
    for at in range(sizes.clicks - 1, sizes.clicks - length - 1, -1):
        item = index.clicks[np.uint64(at)]
        mark = tally.marks[item * KINDS]
        again = mark.stamp == used.stamp
        # The mark's weight holds where the item comes next.
        firsts = (firsts << 1 | 1) & ~(wide(again) << min(mark.weight - at if again else 0, FIRSTS_AHEAD))
        index.firsts[np.uint64(at)] = firsts = firsts & (1 << FIRSTS_AHEAD) - 1
        mark.count, mark.weight, mark.stamp = (mark.count + 1) * again, at, used.stamp
        index.bitmaps[bitmap_row(index.bitmaps, item, mark.count), number >> 6] |= np.int64(1) << (number & 63)
    return int(number)


@device
def _group_of(index: Groups, tally: Tally, session: Array, longest_run: int) -> int:
    clicks, start, length, digest, run, last = index.clicks, index.sizes[0].clicks, 0, 0, 0, -1
    for offset in range(len(session)):
        item = int(session[offset])
        run, last = run * (item == last) + 1, item
        clicks[np.uint64(start + length)] = item
        length += run <= longest_run
        digest = ((digest + item + 1) * _MIX) & _MASK if run <= longest_run else digest
    digest = ((digest ^ (digest >> 15)) * _MIX >> 20) & _MASK
    slot = digest & (len(index.table) - 1)
    while index.table[slot]:
        group = index.groups[index.table[slot] - 1]
        if group.digest == digest and group.end - group.start == length:
            same = True
            for offset in range(length):
                same &= clicks[np.uint64(group.start + offset)] == clicks[np.uint64(start + offset)]
            if same:
                return int(index.table[slot] - 1)
        slot = (slot + 1) & (len(index.table) - 1)
    index.table[slot] = _add_group(index, tally, length, digest) + 1
    return int(index.table[slot] - 1)


@kernel
def slide_groups(
    index: Groups, tally: Tally, slide: Slide, clicks: Array, starts: Array, base: int, longest_run: int
) -> int:
    """Returns the length of the longest group. No pattern can tell a run of one item from one as long as itself."""
    sizes = index.sizes[0]
    for at in range(sizes.changed):
        group = index.groups[index.changed[at]]
        group.changed = False
        group.count_change = group.weight_change = 0
    sizes.changed = 0
    for number in range(slide.old_first, slide.first):
        _change(index, index.ring[number % len(index.ring)], -1, -weight_of(slide.decay, slide.epoch_end, number))
    for number in range(slide.old_total, slide.total):
        member_of = _group_of(index, tally, clicks[starts[number - base] : starts[number - base + 1]], longest_run)
        index.ring[number % len(index.ring)] = member_of
        _change(index, member_of, 1, weight_of(slide.decay, slide.epoch_end, number))
    return int(sizes.longest)
