"""Patterns as JSON, written straight from their columns."""

from typing import NamedTuple

import numpy as np

from clickmine.jit import Array, device, short_kernel
from clickmine.words import copy_bytes, load_word, store_word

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
_QUADS = np.frombuffer("".join(f"{number:04}" for number in range(10_000)).encode(), np.uint8)
_ZERO, _POINT, _COMMA, _CLOSE, _EXPONENT, _MINUS = b"0.,}e-"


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
def _integer(out: Array, at: int, value: int) -> int:
    end, rest = at + 1, value
    while rest >= 10:
        end, rest = end + 1, rest // 10
    for place in range(end - 1, at - 1, -1):
        out[place] = _ZERO + value % 10
        value //= 10
    return end


@device
def _share(out: Array, at: int, value: float) -> int:
    """A number in [0, 1], to eight significant digits."""
    out[at], out[at + 1], out[at + 2] = _ZERO + (value >= 0.999999995), _POINT, _ZERO
    if value >= 0.999999995 or value <= 0:
        return at + 3
    zeros = 0
    while value < 0.0999999995:
        value, zeros = value * 10, zeros + 1
    digits = min(int(value * 1e8 + 0.5), 99_999_999)
    at += 2
    for _ in range(zeros if zeros < 8 else 0):
        out[at] = _ZERO
        at += 1
    high, low = digits // 10_000, digits % 10_000
    for offset in range(4):
        out[np.uint64(at + offset)] = _QUADS[np.uint64(4 * high + offset)]
        out[np.uint64(at + 4 + offset)] = _QUADS[np.uint64(4 * low + offset)]
    at += 8
    while out[at - 1] == _ZERO:
        at -= 1
    if zeros < 8:
        return at
    out[at], out[at + 1] = _EXPONENT, _MINUS
    return _integer(out, at + 2, zeros)


@short_kernel
def write_rows(rows: Array, steps: Array, text: Array, ends: Array, layout: Layout, out: Array, sizes: Array) -> int:
    """Write each pattern and a comma, note its size, and return the bytes written, or -1 if they don't fit."""
    at = figures = figures_end = 0
    for number in range(len(rows)):
        row, began, first = rows[number], at, rows[number].start
        need = _ROW_BYTES
        for step in steps[first : row.end]:
            need += _STEP_BYTES + ends[np.uint64((step >> 1) + 1)] - ends[np.uint64(step >> 1)]
        if at + need > len(out):
            return -1
        at = _phrase(out, at, _ITEMS)
        for step in steps[first : row.end]:
            at = copy_bytes(out, at, text, ends[np.uint64(step >> 1)], ends[np.uint64((step >> 1) + 1)])
            out[np.uint64(at)] = _COMMA
            at += 1
        if layout.with_absent:
            at = _phrase(out, at - 1, _ABSENT)
            for place in range(row.end - first):
                if steps[first + place] & 1:
                    at = _integer(out, at, place) + 1
                    out[at - 1] = _COMMA
        before = rows[max(number - 1, 0)]
        if number and row.count == before.count and row.weight == before.weight and row.score == before.score:
            at = copy_bytes(out, at - 1, out, figures, figures_end)
        else:
            figures, at = at - 1, _integer(out, _phrase(out, at - 1, _COUNT), int(row.count))
            at = _phrase(out, _share(out, _phrase(out, at, _SUPPORT), row.count / layout.sessions), _DECAYED)
            decayed, decayed_end = at, _share(out, at, row.weight / layout.weight)
            at = _phrase(out, decayed_end, _SCORE)
            same = row.score == row.weight
            at = copy_bytes(out, at, out, decayed, decayed_end) if same else _share(out, at, row.score / layout.weight)
            figures_end = at
        if layout.with_base:
            at = _integer(out, _phrase(out, at, _BASE), int(row.base_count))
            at = _share(out, _phrase(out, at, _CONFIDENCE), row.count / row.base_count)
            at = _share(out, _phrase(out, at, _BASELINE), row.baseline)
        if row.count < layout.half_frequent_below:
            at = _phrase(out, at, _HALF)
        out[at], out[at + 1] = _CLOSE, _COMMA
        at += 2
        sizes[number] = at - began
    return at
