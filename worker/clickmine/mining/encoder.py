"""A search's rows as JSON, written straight from their columns. model/snapshot/rows.py has the same fields as types."""

from typing import NamedTuple

import numpy as np

from clickmine.mining.ranked_items import RankedItems
from clickmine.mining.search.results import COMPLETE, GAVE_UP, Found
from clickmine.model.figures import Amount, confidence_of, figures_of
from clickmine.model.pattern import is_absent, rank_of
from clickmine.model.snapshot.section import WrittenSection
from clickmine.native.bits import popcount, trailing_zeros
from clickmine.native.byte_strings import copy_bytes, load_word, store_word
from clickmine.native.jit import Array, Record, device, short_kernel, unsigned, wide
from clickmine.native.prefetch import prefetch

_ROW_BYTES = 320  # a pattern's text, its steps aside, is shorter
_STEP_BYTES = 12

_PHRASES = (
    b'{"items":[',
    b'],"absent":[',
    b'],"count":',
    b',"support":',
    b',"decayed_support":',
    b',"score":',
    b',"base_count":',
    b',"confidence":',
    b',"baseline":',
    b',"half_frequent":true',
)
_ITEMS, _ABSENT, _COUNT, _SUPPORT, _DECAYED, _SCORE, _BASE, _CONFIDENCE, _BASELINE, _HALF = range(len(_PHRASES))
_PHRASE_WIDTH = 24
_PHRASE_TEXT = np.frombuffer(b"".join(phrase.ljust(_PHRASE_WIDTH) for phrase in _PHRASES), np.uint8)
_PHRASE_LENGTHS = np.array([len(phrase) for phrase in _PHRASES])
_SCALES = np.array([1e8, 1e9, 1e10, 1e11])
_ZEROS, _POINT_ZEROS = int.from_bytes(b"00000000", "little"), int.from_bytes(b"0.000000", "little")
_ZERO, _COMMA, _CLOSE, _EXPONENT, _MINUS = b"0,}e-"


class Layout(NamedTuple):
    window: Amount
    half_frequent_below: int  # as a count
    with_base: bool


class FoundSection(NamedTuple):
    """What a search found, as a part of a snapshot."""

    found: Found
    ranked: RankedItems
    layout: Layout

    @property
    def truncated(self) -> bool:
        return self.found.outcome != COMPLETE

    def written(self) -> WrittenSection:
        found, names, starts = self.found, self.ranked.json_text, self.ranked.json_starts
        if found.outcome == COMPLETE and not len(found.rows):
            return _EMPTY
        text = np.empty(_room_needed(found.rows, found.steps, starts), np.uint8)
        sizes = np.empty(len(found.rows), np.int64)
        text = text[: _write_rows(found.rows, found.steps, names, starts, self.layout, text, sizes)]
        return WrittenSection(self.truncated, found.outcome == GAVE_UP, text, sizes, found.rows["score"])


_EMPTY = WrittenSection(False, False, np.zeros(0, np.uint8), np.zeros(0, np.int64), np.zeros(0, np.int64))


class _Rounded(NamedTuple):
    """A share. For 0 and 1, `zeros` is that number, and there are no digits."""

    zeros: int  # after the point
    digits: int  # the next eight, a byte each
    length: int  # of those, without the zeros at their end


@device
def _phrase(out: Array, at: int, phrase: int) -> int:
    # A copy of fixed size becomes a few wide moves; the next write covers the excess.
    for offset in range(0, _PHRASE_WIDTH, 8):
        store_word(out, at + offset, load_word(_PHRASE_TEXT, phrase * _PHRASE_WIDTH + offset))
    return int(at + _PHRASE_LENGTHS[phrase])


@device
def _digits(value: int) -> int:
    """Eight, a byte each, in the order of reading. Each product divides all the lanes of a word at once."""
    high = value * 109_951_163 >> 40
    fours = high | (value - 10_000 * high) << 32
    high = fours * 5243 >> 19 & 0x7F_0000_007F
    twos = high | (fours - 100 * high) << 16
    high = twos * 103 >> 10 & 0x000F_000F_000F_000F
    return high | (twos - 10 * high) << 8


@device
def _integer(out: Array, at: int, value: int) -> int:
    """Below 200,000,000, which no window reaches."""
    long = wide(value >= 10**8)
    out[unsigned(at)] = _ZERO + 1
    digits = _digits(value - long * 10**8)
    skipped = 0 if long else min(trailing_zeros(digits) >> 3, 7)
    store_word(out, at + long, (digits | _ZEROS) >> 8 * skipped)
    return int(at + long + 8 - skipped)


@device
def _rounded(share: float) -> _Rounded:
    if share >= 0.999999995 or share <= 0:
        return _Rounded(wide(share > 0), 0, 0)
    zeros = 0
    while share < 0.0999999995e-3:
        share, zeros = share * 1e4, zeros + 4
    more = wide(share < 0.0999999995) + wide(share < 0.0999999995e-1) + wide(share < 0.0999999995e-2)
    digits = _digits(min(int(share * _SCALES[unsigned(more)] + 0.5), 99_999_999))
    followed = digits | digits >> 8  # each byte becomes non-zero if a later one is
    followed |= followed >> 16
    followed |= followed >> 32
    length = popcount(followed + 0x0F0F_0F0F_0F0F_0F0F & 0x1010_1010_1010_1010)
    return _Rounded(zeros + more, digits, length)


@device
def _share(out: Array, at: int, rounded: _Rounded) -> int:
    zeros, digits, length = rounded
    store_word(out, at, _POINT_ZEROS + (0 if digits else zeros))
    if not digits:
        return at + 3
    out[unsigned(at + 8)] = _ZERO
    at += 2 + (zeros if zeros < 8 else 0)
    store_word(out, at, digits | _ZEROS)
    at += length
    if zeros < 8:
        return at
    out[at], out[at + 1] = _EXPONENT, _MINUS
    return _integer(out, at + 2, zeros)


@device
def _steps(out: Array, at: int, steps: Array, names: Array, starts: Array) -> int:
    at, absent = _phrase(out, at, _ITEMS), False
    for step in steps:
        at = copy_bytes(out, at, names, starts[unsigned(rank_of(step))], starts[unsigned(rank_of(step) + 1)]) + 1
        out[unsigned(at - 1)] = _COMMA
        absent |= is_absent(step)
    if absent:
        at = _phrase(out, at - 1, _ABSENT)
        for place in range(len(steps)):
            if is_absent(steps[place]):
                at = _integer(out, at, place) + 1
                out[at - 1] = _COMMA
    return at - 1


@device
def _figures(out: Array, at: int, row: Record, layout: Layout) -> int:
    figures = figures_of(Amount(wide(row.count), row.weight), row.score, layout.window)
    support = _rounded(figures.support)
    decayed = support if figures.decayed_support == figures.support else _rounded(figures.decayed_support)
    at = _integer(out, _phrase(out, at, _COUNT), wide(row.count))
    at = _share(out, _phrase(out, at, _SUPPORT), support)
    at = _share(out, _phrase(out, at, _DECAYED), decayed)
    at = _share(out, _phrase(out, at, _SCORE), decayed if row.score == row.weight else _rounded(figures.score))
    if layout.with_base:
        at = _integer(out, _phrase(out, at, _BASE), wide(row.base_count))
        at = _share(out, _phrase(out, at, _CONFIDENCE), _rounded(confidence_of(row.count, row.base_count)))
        at = _share(out, _phrase(out, at, _BASELINE), _rounded(row.baseline))
    return _phrase(out, at, _HALF) if row.count < layout.half_frequent_below else at


@short_kernel
def _room_needed(rows: Array, steps: Array, starts: Array) -> int:
    """No two rows share a step."""
    room = _ROW_BYTES * len(rows) + _STEP_BYTES * len(steps)
    for step in steps:
        room += starts[unsigned(rank_of(step) + 1)] - starts[unsigned(rank_of(step))]
    return room


@short_kernel
def _write_rows(
    rows: Array, steps: Array, names: Array, starts: Array, layout: Layout, out: Array, sizes: Array
) -> int:
    """Write each row and a comma, note its size, and return the bytes written."""
    start = 0
    for row_at in range(len(rows)):
        row = rows[row_at]
        prefetch(steps, rows[min(row_at + 8, len(rows) - 1)].first)  # halves the time of 200,000 rows
        at = _figures(out, _steps(out, start, steps[row.first : row.end], names, starts), row, layout)
        store_word(out, at, _CLOSE | _COMMA << 8)
        sizes[row_at], start = at + 2 - start, at + 2
    return start
