"""One spelling for each session id, and none for what tools write when they have no id."""

import re
from typing import NamedTuple

import numpy as np

from clickmine.ingest.faults import ROUNDED
from clickmine.model.columns import Ids, numbered
from clickmine.native.byte_strings import leading_bytes
from clickmine.native.jit import Array, short_kernel
from clickmine.native.sorting import is_among

_WORDS = (
    "undefined",
    "none",
    "null",
    "nil",
    "nan",
    "n/a",
    "false",
    "anonymous",
    "guest",
    "unknown",
    "(not set)",
    "(none)",
)
_SIGNS = (
    "-1",
    "-",
    "\\N",
    "NA",
    "NaN",
    "NaT",
    "<NA>",
    "#N/A",
    "(null)",
    "<nil>",
    "[object Object]",
    "$posthog_cookieless",
)
PLACEHOLDERS = frozenset(
    [*_SIGNS, "0" * 32, "00000000-0000-0000-0000-000000000000"]
    + [spelt for word in _WORDS for spelt in (word, word.upper(), word.title())]
)
_HEADS = np.unique([int.from_bytes(text.encode()[:8], "little") for text in PLACEHOLDERS])
_WHOLE_NUMBER = re.compile(r"(-?\d+)[.,]0{1,2}")
_SPACE, _DELETE, _PLUS, _ZERO = b" \x7f+0"


class Identities(NamedTuple):
    ids: Ids  # empty where there is none
    placeholders: Array  # the rows that had one
    rounded: Array  # those that a spreadsheet has written as 1.23457E+17


@short_kernel
def _find_doubtful(text: Array, lengths: Array, placeholder_heads: Array, out: Array) -> int:
    """List the rows that `_spelt` may change, and count them. Most ids need no closer look."""
    start = count = 0
    for row in range(len(lengths)):
        end = start + lengths[row]
        if lengths[row]:
            first, last, second_last, third_last = text[start], text[end - 1], text[end - 2], text[end - 3]
            padded = (min(first, last) <= _SPACE) | (max(first, last) > _DELETE)
            decimal = (last == _ZERO) & (min(second_last, third_last) < _ZERO) | (third_last == _PLUS)
            head = leading_bytes(text, start, lengths[row])
            out[count] = row
            count += padded | decimal | is_among(head, placeholder_heads, 0, len(placeholder_heads))
        start = end
    return count


def _spelt(text: str) -> str:
    """A table's column of whole numbers turns to 41.0 wherever it has a gap."""
    text = text.strip()
    return whole[1] if (whole := _WHOLE_NUMBER.fullmatch(text)) else text


def identities(raw: Ids) -> Identities:
    rows = np.empty(len(raw), np.int64)
    rows = rows[: _find_doubtful(raw.padded(), raw.lengths, _HEADS, rows)]
    if not len(rows):
        return Identities(raw, rows, rows)
    different, codes = numbered(raw.take(rows).values())
    spelt = list(map(_spelt, different))
    is_placeholder = np.array([text in PLACEHOLDERS for text in spelt]).take(codes)
    is_rounded = np.array([bool(ROUNDED.fullmatch(text)) for text in spelt]).take(codes)
    cleaned = Ids.of(["" if text in PLACEHOLDERS else text for text in spelt])
    order = np.arange(len(raw))
    order[rows] = len(raw) + codes
    return Identities(Ids.joined([raw, cleaned]).take(order), rows[is_placeholder], rows[is_rounded])
