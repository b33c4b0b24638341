"""What each two items with bitmaps weigh together. Two that may be frequent together are *partners*.

The search tries only partners. The sums are rounded up, so that no frequent pair is missed.
"""

from typing import NamedTuple

import numpy as np

from clickmine.mining.decay import weight_of
from clickmine.mining.itemsets.bitmaps import NO_BITMAP, Bitmaps
from clickmine.mining.search.query import UNLIMITED, Query
from clickmine.mining.slide import Slide
from clickmine.mining.window import HeldSessions, Span, start_of
from clickmine.native.bits import bit, bits_below, set_bit, trailing_zeros, without_lowest_bit
from clickmine.native.jit import Array, device, kernel, short_kernel, unsigned, wide

FEW_BITMAPS = 32  # with so few, no pair is worth ruling out, and all are partners

_COUNTING = 63  # as a shift, leaves 1 of every weight
_PRECISION_BITS, _SUM_BITS = 6, 31


class Pairs(NamedTuple):
    sums: Array  # by two bitmaps, the greater first: of `_coarse` weights, over the sessions that are in both
    partners: Array  # by bitmap: a bit for each other with which that sum reaches the bar
    bar: int
    shift: int
    in_session: Array  # working space: the bitmaps of one session's items
    last_place: Array  # and by bitmap, the session that last had it; the last entry is for NO_BITMAP


@device
def _coarse(weight: int, shift: int) -> int:
    """Rounded up to so few bits that a window's sum fits 31."""
    return (weight >> shift) + 1


@device
def _flip_partners(pairs: Pairs, one: int, other: int) -> None:
    pairs.partners[one, other >> 6] ^= bit(other)
    pairs.partners[other, one >> 6] ^= bit(one)


@device
def _add_to_pair(pairs: Pairs, greater: int, lesser: int, amount: int) -> None:
    excess = wide(pairs.sums[unsigned(greater), unsigned(lesser)]) - pairs.bar
    pairs.sums[unsigned(greater), unsigned(lesser)] += amount
    if excess ^ (excess + amount) < 0:  # it crossed the bar
        _flip_partners(pairs, greater, lesser)


@device
def _next_with_bitmap_from(first_bitmap: int, bitmaps: Bitmaps, held: HeldSessions, place: int, end: int) -> int:
    click, last = start_of(held, place), start_of(held, end)
    while click < last and bitmaps.of_item[held.clicks[unsigned(click)]] < first_bitmap:
        click += 1
    while place < end and start_of(held, place + 1) <= click:
        place += 1
    return place


@kernel
def add_sessions(
    pairs: Pairs, bitmaps: Bitmaps, held: HeldSessions, places: Span, sign: int, first_bitmap: int
) -> None:
    """Set sessions' bits and add them to their pairs' sums; or, with a sign of -1, take them off the sums.

    Only pairs with a bitmap from `first_bitmap` on are touched. `held` must number its sessions by place.
    """
    own, place = pairs.in_session, places.first
    pairs.last_place[:] = -1
    while place < places.end:
        if first_bitmap:  # few sessions have a new item
            place = _next_with_bitmap_from(first_bitmap, bitmaps, held, place, places.end)
            if place == places.end:
                break
        count = 0
        for item in held.clicks[start_of(held, place) : start_of(held, place + 1)]:
            own[unsigned(count)] = bitmap = bitmaps.of_item[item]
            count += (bitmap != NO_BITMAP) & (pairs.last_place[bitmap] != place)
            pairs.last_place[bitmap] = place
        amount = sign * _coarse(bitmaps.weights[place] if len(bitmaps.weights) else 1, pairs.shift)
        for at in range(count):
            one = own[unsigned(at)]
            if sign > 0 and one >= first_bitmap:
                set_bit(bitmaps.bits, one, place)
            for before in range(at):
                other = own[unsigned(before)]
                if max(one, other) >= first_bitmap:
                    _add_to_pair(pairs, max(one, other), min(one, other), amount)
        place += 1


@short_kernel
def _find_partners(pairs: Pairs, bitmaps: int, bar_rose: bool) -> None:
    """After the bar has moved. If it rose, only the partners so far need a look."""
    for greater in range(bitmaps):
        for word in range((greater + 63) >> 6):
            partners = pairs.partners[greater, word]
            bits = bits_below(min(greater - 64 * word, 64)) & (partners if bar_rose else -1)
            while bits:
                lesser, bits = 64 * word + trailing_zeros(bits), without_lowest_bit(bits)
                if (pairs.sums[greater, unsigned(lesser)] >= pairs.bar) != (partners & bit(lesser) != 0):
                    _flip_partners(pairs, greater, lesser)


class PairTable:
    """Chooses the scale of the sums and the bar. Pairs are counted at first, and weighed once that rules out more."""

    def __init__(self) -> None:
        self.pairs = self._empty(0, 1, _COUNTING)

    @staticmethod
    def _empty(bitmaps: int, bar: int, shift: int, summed: bool = False) -> Pairs:
        """Unless they are summed, all pairs are partners."""
        partners = np.full((bitmaps, -(-bitmaps // 64)), 0 if summed else bits_below(min(bitmaps or 1, 64)))
        in_session, last_place = np.empty((2, bitmaps + 1), np.int32)
        return Pairs(np.zeros((bitmaps * summed,) * 2, np.int32), partners, bar, shift, in_session, last_place)

    @property
    def in_use(self) -> bool:
        return len(self.pairs.sums) > 0

    def clear(self, bitmaps: int, query: Query, slide: Slide, *, summed: bool) -> None:
        self.pairs = self._empty(bitmaps, self._wanted_bar(query, slide), self.pairs.shift, summed)

    def rescale(self, query: Query, slide: Slide, *, empty: bool) -> bool:
        """Weights grow, until a sum may overflow. Returns whether the scale changed, which voids the sums."""
        window, shift = query.window, self.pairs.shift
        newest = _weight_in(slide, slide.after.end - 1) if slide.weights.decays else 0
        if shift == _COUNTING:
            due = 0 < query.min_count * newest < query.min_weight
        else:
            due = empty or (window.weight >> shift) + window.count >> _SUM_BITS > 0
        if due:
            roomy = window.weight.bit_length() + 2 - _SUM_BITS
            self.pairs = self.pairs._replace(shift=max(0, newest.bit_length() - _PRECISION_BITS, roomy))
        return due

    def fit_bar(self, bitmaps: int, query: Query, slide: Slide) -> None:
        """So that every frequent pair reaches it, and few others do."""
        wanted, bar = self._wanted_bar(query, slide), self.pairs.bar
        if self._bar(query, slide, query.min_weight) < bar or wanted > 1.04 * bar:
            self.pairs = self.pairs._replace(bar=wanted)
            _find_partners(self.pairs, bitmaps, wanted > bar)

    def _wanted_bar(self, query: Query, slide: Slide) -> int:
        """Under a cap the threshold wanders, so the bar stands somewhat lower."""
        return self._bar(
            query, slide, query.min_weight if query.max_patterns == UNLIMITED else query.min_weight * 3 // 4
        )

    def _bar(self, query: Query, slide: Slide, weight: int) -> int:
        """The least sum of a pair that weighs so much, and is in enough sessions."""
        if not slide.weights.decays:
            return max(query.min_count, weight)
        window, shift = slide.after, self.pairs.shift
        sessions = max(query.min_count, weight // max(1, _weight_in(slide, window.end - 1)))
        return max(_coarse(weight, shift), sessions * _coarse(_weight_in(slide, window.first), shift))


def _weight_in(slide: Slide, number: int) -> int:
    return weight_of(slide.weights, number) if slide.after.sessions else 1
