"""Times as people and programs write them, to microseconds since the epoch. No zone means UTC."""

import re
import struct
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from itertools import repeat
from operator import floordiv, sub
from typing import Any, NamedTuple

import numpy as np

from clickmine.ingest.faults import ROUNDED, ROUNDED_ADVICE
from clickmine.model.sessions import NO_TIME
from clickmine.native.jit import Array, short_kernel

_EPOCH, _NAIVE_EPOCH = datetime(1970, 1, 1, tzinfo=UTC), datetime(1970, 1, 1)
_MICROSECOND = timedelta(microseconds=1)
_END = 9.2e18

_NUMBER = re.compile(r"\d+(?:[.,]\d*)?")
_SET_FORMAT = "set time_format (--time-format)"
_ZONE_NAME = re.compile(r"(?<=[+-]\d{4}) \(.*\)$|(?<=[+-]\d\d:\d\d)\[.*]$|(?<=Z)\[.*]$| ?(?:UTC|GMT)$|GMT(?=[+-]\d{4})")
_CLOCK_ALONE = re.compile(r"\d\d?:[\d:.]+(?: ?[AaPp][Mm])?")
_DIGITS = re.compile(r"[\d.]*")
_MIDNIGHT = re.compile(r"[ T]00:00(?::00)?$")
_SLASHED = re.compile(r"(\d{1,2})([/-])(\d{1,2})[/-](\d{2,4})\b")
_DATES = ("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", "%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%b %d %Y", "%B %d %Y")
_LOG_SPELLINGS = ("%d/%b/%Y:%H:%M:%S %z", "[%d/%b/%Y:%H:%M:%S %z]", "%b %d %H:%M:%S %Y")
_CLOCKS = (" %H:%M:%S", " %H:%M:%S.%f", " %H:%M", " %I:%M:%S %p", " %I:%M %p", " %H:%M:%S %z", " %H:%M:%S.%f %z", "")


SERIAL_DATES = (32_874, 73_051)  # the years 1990 to 2099, as a spreadsheet's day numbers
COMPACT = re.compile(r"(?:19|20)\d\d[01]\d[0-3]\d(?:\d{4}|\d{6})?")  # as 20240531, which is a number too
COMPACT_LENGTHS = (8, 12, 14)
_DAY = 86_400_000_000


class Times(NamedTuple):
    column: Array  # NO_TIME where there is none
    faults: dict[int, str]  # by row: the rest of a sentence about a value that can't be read


def are_only_dates(times: Array) -> bool:
    return bool(len(times) and times[0] > 0 and times[0] % _DAY == 0 and not (times % _DAY).any())


def as_datetime(microseconds: int) -> datetime:
    return _EPOCH + microseconds * _MICROSECOND


def _from_datetime(moment: datetime) -> int:
    return (moment - (_EPOCH if moment.tzinfo else _NAIVE_EPOCH)) // _MICROSECOND


def _from_datetimes(moments: list[datetime]) -> Array:
    """Raises TypeError if only some have a zone."""
    since = map(sub, moments, repeat(_EPOCH if moments[0].tzinfo else _NAIVE_EPOCH))
    return np.fromiter(map(floordiv, since, repeat(_MICROSECOND)), np.int64, len(moments))


@short_kernel
def _scale(numbers: Array, out: Array) -> bool:
    in_range = True
    for row in range(len(numbers)):
        number = float(numbers[row])
        in_range &= (number >= 0) & (number < _END)
        # Each unit's range covers 1973 to 5138. Smaller numbers are counters, and are read as milliseconds.
        unit = 1e-3 if number >= 1e17 else 1.0 if number >= 1e14 else 1e6 if 1e8 <= number < 1e11 else 1e3
        out[row] = np.rint(number * unit)
    return in_range


def from_numbers(numbers: Array) -> Array:
    """Of floats. Raises ValueError."""
    if not _scale(numbers, times := np.empty(len(numbers), np.int64)):
        raise ValueError("is out of range for an epoch time")
    return times


def _formats_for(slashed: re.Match[str]) -> str:
    """Both orders, unless the value rules one out."""
    text, (first, mark, second, year) = slashed.string, slashed.groups()
    clock = ("", " %H:%M", " %H:%M:%S")[min(text.count(":"), 2)]
    clock = clock.replace("%H", "%I") + " %p" if text[-1] in "Mm" else clock
    orders = ["%d/%m/"] * (int(second) <= 12) + ["%m/%d/"] * (int(first) <= 12) or ["%d/%m/"]
    return " or ".join(repr(order.replace("/", mark) + ("%Y" if len(year) > 2 else "%y") + clock) for order in orders)


def _by_format(text: str, time_format: str) -> datetime:
    """Raises ValueError with the rest of a sentence."""
    for spelling in [time_format.replace("%H", "%I")] * ("%p" in time_format) + [time_format]:  # %H ignores PM
        with suppress(ValueError, re.error):
            return datetime.strptime(text, spelling)
    swapped = re.sub("%[dm]", lambda code: "%m" if code[0] == "%d" else "%d", time_format)
    try:
        datetime.strptime(text, swapped)
    except ValueError, re.error:
        raise ValueError(f"does not match time_format {time_format!r}") from None
    raise ValueError(
        f"has its day and month the other way round, as other rows may have; set --time-format {swapped!r}"
    )


class TimeReader:
    def __init__(self, time_format: str | None = None) -> None:
        self.time_format = time_format
        self._spellings = [*(day + clock for day in _DATES for clock in _CLOCKS), *_LOG_SPELLINGS]

    def column(self, values: list[Any]) -> Times:
        with suppress(struct.error, ValueError):  # the usual case: nothing but numbers
            numbers = np.frombuffer(bytearray(struct.pack(f"{len(values)}d", *values)))
            if not self.time_format and (numbers.min() > 1 or bool not in set(map(type, values))):
                return Times(from_numbers(numbers), {})
        kinds = set(map(type, values))
        if kinds <= {type(None)}:
            return Times(np.full(len(values), NO_TIME), {})
        with suppress(ValueError, OverflowError, TypeError):
            if kinds == {datetime}:
                return Times(_from_datetimes(values), {})
            if kinds == {str} and not self.time_format:
                return Times(self._uniform_texts(values), {})
        times, faults = np.full(len(values), NO_TIME), {}
        for row, value in enumerate(values):
            try:
                times[row] = self.one(value)
            except ValueError as fault:
                faults[row] = str(fault)
        return Times(times, faults)

    def joined(self, parts: list[list[Any]]) -> Times:
        """Of several columns, as a date and a time of day. A spreadsheet may have given the date a midnight."""
        texts = [["" if value is None else str(value).strip() for value in part] for part in parts]
        texts[0] = [_MIDNIGHT.sub("", text) for text in texts[0]] if ":" in "".join(texts[0]) else texts[0]
        times, faults = self.column([" ".join(row).strip() for row in zip(*texts, strict=True)])
        partial = (row for row, own in enumerate(zip(*texts, strict=True)) if any(own) and not all(own))
        return Times(times, faults | dict.fromkeys(partial, "lacks one of its parts"))

    def _uniform_texts(self, texts: list[str]) -> Array:
        if _NUMBER.fullmatch(texts[0]):
            if not _DIGITS.fullmatch("".join(texts)):
                raise ValueError("may be numbers of another kind, such as 1.7E+15")
            if set(map(len, texts)) & set(COMPACT_LENGTHS):
                raise ValueError("may be compact dates")
            return from_numbers(np.fromiter(map(float, texts), np.float64))
        if texts[0].endswith(" UTC"):
            texts = [text.removesuffix(" UTC") for text in texts]
        if min(map(len, texts)) < len("2000-01-01 00:00"):
            raise ValueError("may be numbers")
        return _from_datetimes(list(map(datetime.fromisoformat, texts)))

    def one(self, value: object) -> int:
        """Raises ValueError with the rest of a sentence about the value."""
        if value is None or value == "":
            return NO_TIME
        if isinstance(value, datetime):
            return _from_datetime(value)
        if isinstance(value, bool) or not isinstance(value, str | int | float | Decimal | date):
            raise ValueError("is neither a number nor text")
        if not (text := str(value).strip()):
            return NO_TIME
        if self.time_format:
            return _from_datetime(_by_format(text, self.time_format))
        if isinstance(value, int | float):
            return int(from_numbers(np.array([min(max(value, -1), 1e19)], np.float64))[0])
        if COMPACT.fullmatch(text):
            raise ValueError(
                f"may be a date or an epoch time; {_SET_FORMAT}, such as {'%Y%m%d%H%M%S'[: len(text) - 2]!r}"
            )
        if ROUNDED.fullmatch(text):
            raise ValueError(ROUNDED_ADVICE)
        if _NUMBER.fullmatch(text):
            return self.one(float(text.replace(",", ".")))
        return _from_datetime(self._parse(_ZONE_NAME.sub("", text)))

    def _parse(self, text: str) -> datetime:
        with suppress(ValueError):
            return datetime.fromisoformat(text.upper())
        if _CLOCK_ALONE.fullmatch(text):
            raise ValueError(f"is a time of day with no date; join the two, as --time date+time, or {_SET_FORMAT}")
        if slashed := _SLASHED.match(text):
            raise ValueError(f"may have the day or the month first; {_SET_FORMAT}, such as {_formats_for(slashed)}")
        plain = re.sub(r"^(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*,? |,| at(?= )", "", text[:64])
        for spelling in self._spellings if re.search(r"\d{4}", plain) else ():
            with suppress(ValueError):
                moment = datetime.strptime(plain, spelling)
                self._spellings.sort(key=spelling.__ne__)  # the next value is likely spelt the same
                return moment
        raise ValueError(f"is not an epoch time or an ISO 8601 time; {_SET_FORMAT}")
