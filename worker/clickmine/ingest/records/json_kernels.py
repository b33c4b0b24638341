"""Kernels that find where JSON's values lie, and make no objects of them.

They accept only what msgspec does, and not all of that. A device returns the place after what it has read. If it
refuses that, it returns a place among the zeros that end the text, from which nothing more can be read.
"""

from typing import NamedTuple

from clickmine.native.bits import trailing_zeros
from clickmine.native.byte_strings import digest_of, leading_bytes, load_word, same_bytes
from clickmine.native.jit import Array, device, large_device, short_kernel, unsigned, wide

ZEROS = bytes(24)
QUOTE, OBJECT, LIST = b'"{['
_SPACE, _TAB, _LINE_FEED, _RETURN, _BACKSLASH, _COMMA, _COLON = b" \t\n\r\\,:"
_ZERO, _NINE, _MINUS, _PLUS, _POINT, _A, _E, _F, _U = b"09-+.aefu"
_CLOSING, _LOWER_CASE = 2, 0x20  # added to a bracket, and to a letter
_ESCAPED = tuple(b'"\\/bfnrt')
_NULL, _TRUE, _FALSE, _ESCAPED_CODE = (int.from_bytes(word, "little") for word in (b"null", b"true", b"false", b"\\u"))
_EACH = 0x01_01_01_01_01_01_01  # of seven bytes, which leaves a word room for sums
_DEEPEST, _LONGEST_NUMBER = 60, 40


class Spans(NamedTuple):
    starts: Array
    lengths: Array


@device
def _refused(text: Array) -> int:
    return len(text) - 16


@device
def _sign(text: Array, at: int) -> int:
    return wide(text[unsigned(at)])


@device
def _past_spaces(text: Array, at: int) -> int:
    while _sign(text, at) <= _SPACE and _sign(text, at) in (_SPACE, _TAB, _LINE_FEED, _RETURN):
        at += 1
    return at


@device
def _past_plain_text(text: Array, at: int) -> int:
    """Up to a quote, a backslash or a control character. Each sum sets the top bit of a byte that is not that one."""
    while True:
        word = load_word(text, at)
        low, most = word & 0x7F * _EACH, 0x7F * _EACH
        plain = (low ^ QUOTE * _EACH) + most & (low ^ _BACKSLASH * _EACH) + most & low + (0x80 - _SPACE) * _EACH
        stops = ~(plain | word) & 0x80 * _EACH
        if stops:
            return at + (trailing_zeros(stops) >> 3)
        at += 7


@device
def _code_at(text: Array, at: int) -> int:
    """Of an escape with four hexadecimal digits; or -1."""
    code = wide(0 if leading_bytes(text, at, 2) == _ESCAPED_CODE else -1)
    for offset in range(2, 6):
        sign = _sign(text, at + offset)
        letter = sign | _LOWER_CASE
        code = code << 4 | (sign - _ZERO if _ZERO <= sign <= _NINE else letter - _A + 10 if _A <= letter <= _F else -1)
    return max(code, -1)


@large_device
def _past_escape(text: Array, at: int) -> int:
    if _sign(text, at) == _BACKSLASH and _sign(text, at + 1) in _ESCAPED:
        return at + 2
    code = _code_at(text, at)
    if 0xD800 <= code < 0xDC00:  # the first of a pair of surrogates
        return at + 12 if 0xDC00 <= _code_at(text, at + 6) < 0xE000 else _refused(text)
    return _refused(text) if code < 0 or 0xDC00 <= code < 0xE000 else at + 6


@device
def _past_text(text: Array, at: int) -> int:
    at = _past_plain_text(text, at + 1)
    while _sign(text, at) == _BACKSLASH:
        at = _past_plain_text(text, _past_escape(text, at))
    return at + 1 if _sign(text, at) == QUOTE else _refused(text)


@device
def _past_digits(text: Array, at: int, most: int) -> int:
    start = at
    while _ZERO <= _sign(text, at) <= _NINE:
        at += 1
    return at if start < at <= start + most else _refused(text)


@device
def _past_word_or_number(text: Array, at: int) -> int:
    """Not a number that may be out of range."""
    if leading_bytes(text, at, 4) in (_NULL, _TRUE):
        return at + 4
    if leading_bytes(text, at, 5) == _FALSE:
        return at + 5
    at += _sign(text, at) == _MINUS
    at = _past_digits(text, at, 1 if _sign(text, at) == _ZERO else _LONGEST_NUMBER)
    if _sign(text, at) == _POINT:
        at = _past_digits(text, at + 1, _LONGEST_NUMBER)
    if _sign(text, at) | _LOWER_CASE == _E:
        at = _past_digits(text, at + 1 + (_sign(text, at + 1) in (_PLUS, _MINUS)), 2)
    return at


@device
def _past_name(text: Array, at: int) -> tuple[int, int]:
    """The length of a name without escapes, and the place of its value."""
    end = _past_plain_text(text, at + 1)
    colon = _past_spaces(text, end + 1)
    fits = (_sign(text, at) == QUOTE) & (_sign(text, end) == QUOTE) & (_sign(text, colon) == _COLON)
    return end - at - 1, _past_spaces(text, colon + 1) if fits else _refused(text)


@device
def _past_simple_value(text: Array, at: int) -> int:
    return _past_text(text, at) if _sign(text, at) == QUOTE else _past_word_or_number(text, at)


@large_device
def _past_brackets(text: Array, at: int) -> int:
    within = wide(1)  # under this bit, one for each open bracket: whether it is an object's
    while within < 1 << _DEEPEST:
        sign, has_ended = _sign(text, at), True
        if sign in (OBJECT, LIST):
            within, at = within << 1 | (sign == OBJECT), _past_spaces(text, at + 1)
            has_ended = _sign(text, at) == sign + _CLOSING
        else:
            at = _past_spaces(text, _past_simple_value(text, at))
        if has_ended:
            while _sign(text, at) == (OBJECT if within & 1 else LIST) + _CLOSING:
                within >>= 1
                if within == 1:
                    return at + 1
                at = _past_spaces(text, at + 1)
            if _sign(text, at) != _COMMA:
                break
            at = _past_spaces(text, at + 1)
        if within & 1:
            at = _past_name(text, at)[1]
    return _refused(text)


@device
def _past_value(text: Array, at: int) -> int:
    return _past_brackets(text, at) if _sign(text, at) in (OBJECT, LIST) else _past_simple_value(text, at)


@short_kernel
def find_fields(text: Array, values: Spans, names: Spans, name_text: Array, found: Spans) -> bool:
    """Note, by name and row, the fields of those values that are objects. Returns whether it accepts them all."""
    for row in range(len(values.starts)):
        at = values.starts[row]
        if _sign(text, at) != OBJECT:
            continue
        at = _past_spaces(text, at + 1)
        goes_on = _sign(text, at) != OBJECT + _CLOSING
        while goes_on:
            length, start = _past_name(text, at)
            end = _past_value(text, start)
            for field in range(len(names.starts)):
                if names.lengths[field] == length and same_bytes(name_text, names.starts[field], text, at + 1, length):
                    if found.starts[field, row]:
                        return False
                    found.starts[field, row], found.lengths[field, row] = start, end - start
            at = _past_spaces(text, end)
            goes_on = _sign(text, at) == _COMMA
            at = _past_spaces(text, at + goes_on)
        end = values.starts[row] + values.lengths[row]
        if _sign(text, at) != OBJECT + _CLOSING or not at < end <= _past_spaces(text, at + 1):
            return False
    return True


@short_kernel
def find_entries(text: Array, lists: Array, counts: Array, found: Spans) -> None:
    """Of the lists that start at some places, and that `find_fields` has accepted."""
    total = 0
    for row in range(len(lists)):
        at, first = _past_spaces(text, lists[row] + 1), total
        while _sign(text, lists[row]) == LIST and _sign(text, at) != LIST + _CLOSING:
            end = _past_value(text, at)
            found.starts[total], found.lengths[total], total = at, end - at, total + 1
            at = _past_spaces(text, end)
            at = _past_spaces(text, at + (_sign(text, at) == _COMMA))
        counts[row] = total - first


@short_kernel
def number_spans(text: Array, spans: Spans, seed: int, slots: Array, firsts: Array, codes: Array) -> int:
    """Give those that are spelt alike one code, and count the codes. `slots` is an empty hash table, of rows plus 1."""
    count, mask = 0, len(slots) - 1
    for row in range(len(codes)):
        start, length, codes[row] = spans.starts[row], spans.lengths[row], count
        at = digest_of(text, start, length, seed) & mask
        while slots[at]:
            first = slots[at] - 1
            if spans.lengths[first] == length and same_bytes(text, spans.starts[first], text, start, length):
                codes[row] = codes[first]
                break
            at = (at + 1) & mask
        if not slots[at]:
            slots[at], firsts[count], count = row + 1, row, count + 1
    return count
