"""Patterns as JSON, written straight from their columns."""

from typing import NamedTuple

import numpy as np

from clickmine.jit import Array, device, short_kernel, wide
from clickmine.words import copy_bytes, load_word, prefetch, reversed_bytes, store_word, trailing_zeros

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
    sessions: int
    weight: int
    half_frequent_below: int
    with_base: bool
    with_absent: bool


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
    long = value >= 10**8
    out[np.uint64(at)] = _ZERO + 1
    digits = _digits(value - long * 10**8)
    skipped = 0 if long else min(trailing_zeros(digits) >> 3, 7)
    store_word(out, at + long, (digits | _ZEROS) >> 8 * skipped)
    return int(at + long + 8 - skipped)


@device
def _rounded(share: float) -> tuple[int, int]:
    """The zeros after the point, and the next eight digits. 0 and 1 give those, and no digits."""
    if share >= 0.999999995 or share <= 0:
        return wide(share > 0), 0
    zeros = 0
    while share < 0.0999999995e-3:
        share, zeros = share * 1e4, zeros + 4
    more = wide(share < 0.0999999995) + wide(share < 0.0999999995e-1) + wide(share < 0.0999999995e-2)
    return zeros + more, _digits(min(int(share * _SCALES[np.uint64(more)] + 0.5), 99_999_999))


@device
def _share(out: Array, at: int, rounded: tuple[int, int]) -> int:
    zeros, digits = rounded
    store_word(out, at, _POINT_ZEROS + (0 if digits else zeros))
    if not digits:
        return at + 3
    out[np.uint64(at + 8)] = _ZERO
    at += 2 + (zeros if zeros < 8 else 0)
    store_word(out, at, digits | _ZEROS)
    at += 8 - (trailing_zeros(reversed_bytes(digits)) >> 3)
    if zeros < 8:
        return at
    out[at], out[at + 1] = _EXPONENT, _MINUS
    return _integer(out, at + 2, zeros)


@short_kernel
def write_rows(rows: Array, steps: Array, text: Array, ends: Array, layout: Layout, out: Array, sizes: Array) -> int:
    """Write each pattern and a comma, note its size, and return the bytes written, or -1 if they don't fit."""
    at = figures = figures_end = 0
    for number in range(len(rows)):
        prefetch(steps, rows[min(number + 8, len(rows) - 1)].start)
        row, began, first = rows[number], at, rows[number].start
        room = len(out) - _ROW_BYTES - _STEP_BYTES * (row.end - first)
        if at > room:
            return -1
        at = _phrase(out, at, _ITEMS)
        for step in steps[first : row.end]:
            start, end = ends[np.uint64(step >> 1)], ends[np.uint64((step >> 1) + 1)]
            if at + end - start > room:
                return -1
            at = copy_bytes(out, at, text, start, end)
            out[np.uint64(at)] = _COMMA
            at += 1
        if layout.with_absent:
            at = _phrase(out, at - 1, _ABSENT)
            for place in range(row.end - first):
                if steps[first + place] & 1:
                    at = _integer(out, at, place) + 1
                    out[at - 1] = _COMMA
        before = rows[np.uint64(max(number - 1, 0))]
        if number and row.count == before.count and row.weight == before.weight and row.score == before.score:
            at = copy_bytes(out, at - 1, out, figures, figures_end)
        else:
            figures, at = at - 1, _integer(out, _phrase(out, at - 1, _COUNT), int(row.count))
            decayed = _rounded(row.weight / layout.weight)
            score = decayed if row.score == row.weight else _rounded(row.score / layout.weight)
            at = _share(out, _phrase(out, at, _SUPPORT), _rounded(row.count / layout.sessions))
            at = _share(out, _phrase(out, at, _DECAYED), decayed)
            at = figures_end = _share(out, _phrase(out, at, _SCORE), score)
        if layout.with_base:
            at = _integer(out, _phrase(out, at, _BASE), int(row.base_count))
            at = _share(out, _phrase(out, at, _CONFIDENCE), _rounded(row.count / row.base_count))
            at = _share(out, _phrase(out, at, _BASELINE), _rounded(row.baseline))
        if row.count < layout.half_frequent_below:
            at = _phrase(out, at, _HALF)
        out[at], out[at + 1] = _CLOSE, _COMMA
        at += 2
        sizes[number] = at - began
    return at
