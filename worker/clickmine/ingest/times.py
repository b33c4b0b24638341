"""Times as people and programs write them, to microseconds since the epoch. No zone means UTC."""

import re
import struct
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from itertools import repeat
from operator import sub
from typing import Any

import numpy as np

from clickmine.model.sessions import NO_TIME
from clickmine.native.jit import Array, short_kernel

_EPOCH, _NAIVE_EPOCH = datetime(1970, 1, 1, tzinfo=UTC), datetime(1970, 1, 1)
_MICROSECOND = timedelta(microseconds=1)
_END = 9.2e18

_NUMBER = re.compile(r"\d+(?:[.,]\d*)?")
_SLASHED = re.compile(r"(\d{1,2})[/-](\d{1,2})[/-]\d{2,4}\b")
_DATES = ("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", "%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%b %d %Y", "%B %d %Y")
_CLOCKS = (" %H:%M:%S", " %H:%M:%S.%f", " %H:%M", " %I:%M:%S %p", " %I:%M %p", " %H:%M:%S %z", "")


def as_datetime(microseconds: int) -> datetime:
    return _EPOCH + microseconds * _MICROSECOND


def _from_datetime(moment: datetime) -> int:
    return (moment - (_EPOCH if moment.tzinfo else _NAIVE_EPOCH)) // _MICROSECOND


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


def _from_numbers(numbers: Array) -> Array:
    if not _scale(numbers, times := np.empty(len(numbers), np.int64)):
        raise ValueError("is out of range for an epoch time")
    return times


class TimeReader:
    def __init__(self, time_format: str | None = None) -> None:
        self._given = time_format
        self._spellings = [day + clock for day in _DATES for clock in _CLOCKS]

    def column(self, values: list[Any]) -> tuple[Array, dict[int, str]]:
        """The times, NO_TIME where there is none, and what is wrong with each unreadable row."""
        with suppress(struct.error, ValueError):  # the usual case: nothing but numbers
            numbers = np.frombuffer(bytearray(struct.pack(f"{len(values)}d", *values)))
            if not self._given and (numbers.min() > 1 or bool not in set(map(type, values))):
                return _from_numbers(numbers), {}
        kinds = set(map(type, values))
        if kinds <= {type(None)}:
            return np.full(len(values), NO_TIME), {}
        with suppress(ValueError, OverflowError, TypeError):
            if kinds == {str} and not self._given:
                return self._uniform_texts(values), {}
        times, faults = np.full(len(values), NO_TIME), {}
        for row, value in enumerate(values):
            try:
                times[row] = self.one(value)
            except ValueError as fault:
                faults[row] = str(fault)
        return times, faults

    def _uniform_texts(self, texts: list[str]) -> Array:
        if _NUMBER.fullmatch(texts[0]):
            if set(map(len, texts)) & {8, 14}:
                raise ValueError("may be compact dates")
            return _from_numbers(np.fromiter(map(float, texts), np.float64))
        if texts[0].endswith(" UTC"):
            texts = [text.removesuffix(" UTC") for text in texts]
        if min(map(len, texts)) < len("2000-01-01 00:00"):
            raise ValueError("may be numbers")
        moments = list(map(datetime.fromisoformat, texts))
        since = map(sub, moments, repeat(_EPOCH if moments[0].tzinfo else _NAIVE_EPOCH))
        return np.rint(np.fromiter(map(timedelta.total_seconds, since), np.float64) * 1e6).astype(np.int64)

    def one(self, value: object) -> int:
        """Raises ValueError with the rest of a sentence about the value."""
        if value is None or value == "":
            return NO_TIME
        if isinstance(value, datetime):
            return _from_datetime(value)
        if isinstance(value, bool) or not isinstance(value, str | int | float | Decimal | date):
            raise ValueError("is neither a number nor text")
        text = str(value).strip()
        if self._given:
            try:
                return _from_datetime(datetime.strptime(text, self._given))
            except (ValueError, re.error):
                raise ValueError(f"does not match time_format {self._given!r}") from None
        if isinstance(value, int | float):
            return int(_from_numbers(np.array([min(max(value, -1), 1e19)], np.float64))[0])
        if len(text) in (8, 14) and re.fullmatch(r"(19|20)\d\d[01]\d[0-3]\d(\d{6})?", text):
            raise ValueError("may be a date or an epoch time; set time_format, such as '%Y%m%d%H%M%S'")
        if _NUMBER.fullmatch(text):
            return self.one(float(text.replace(",", ".")))
        return _from_datetime(self._parse(re.sub(r" ?(UTC|GMT)$", "", text)))

    def _parse(self, text: str) -> datetime:
        with suppress(ValueError):
            return datetime.fromisoformat(text.upper())
        if _SLASHED.match(text):
            raise ValueError("may have the day or the month first; set time_format, such as '%d/%m/%Y %H:%M:%S'")
        plain = re.sub(r"^[A-Za-z]+day, |^[A-Za-z]{3}, |,", "", text[:64])
        for spelling in self._spellings if re.search(r"\d{4}", plain) else ():
            with suppress(ValueError):
                moment = datetime.strptime(plain, spelling)
                self._spellings.sort(key=spelling.__ne__)  # the next value is likely spelt the same
                return moment
        raise ValueError("is not an epoch time or an ISO 8601 time; set time_format")
