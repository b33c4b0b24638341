"""Telling, from a sample of their values, which fields hold times."""

import re
from collections.abc import Callable
from datetime import date, datetime, time
from typing import Any, Literal, NamedTuple

from clickmine.ingest.times import SERIAL_DATES

Sample = dict[str, list[Any]]  # by mapping: the values that are not empty
Kind = Literal["moment", "day", "clock", "number"]  # a number may be an epoch time, but nothing else says so

_MONTH = r"(?:\d\d?|[A-Za-z]{3,9}\.?)"
_YEAR = r"(?:19|20)\d\d"
_DAY = rf"(?:[A-Za-z]+, )?(?:{_YEAR}[-/.]{_MONTH}[-/.]\d\d?|{_MONTH}[-/. ]{_MONTH},?[-/. ]{_YEAR}|\d\d?/\d\d?/\d\d)"
_CLOCK = r"\d\d?:\d\d[\d:.,]*(?: ?[A-Za-z]{1,4})?(?: ?[+-][\d:]{2,5})?"
_SPELLINGS: dict[Kind, re.Pattern[str]] = {
    "moment": re.compile(
        rf"\[?{_DAY}[T:, ] ?{_CLOCK}]?|(?:19|20)\d{{6}}T\d{{6}}.*|\w{{3}} \w{{3}} +\d\d? {_CLOCK} \d{{4}}"
    ),
    "day": re.compile(_DAY),
    "clock": re.compile(_CLOCK),
}
_TYPES: dict[type, Kind] = {datetime: "moment", date: "day", time: "clock"}
_HINT = re.compile(r"time|date|stamp|epoch|millis|unix|when|created|(?:^|[\W_])(?:at|dt|t|ts|tm)(?:$|[\W_])")
_ID = re.compile(r"(?:id|key|code|number|phone|sku|hash)\W*$")
_YEARS_2000_TO_2049 = (9.4e8, 2.53e9)


class TimeChoices(NamedTuple):
    sure: list[str]  # mappings; more than one is ambiguous
    unsure: list[str]


def _kind_of_value(value: Any) -> Kind | None:
    text = value.strip() if isinstance(value, str) else ""
    spelt = (kind for kind, spelling in _SPELLINGS.items() if len(text) < 64 and spelling.fullmatch(text))
    return _TYPES.get(type(value)) or next(spelt, None)


def _kind_of_numbers(name: str, values: list[Any]) -> Kind | None:
    try:
        numbers = [float(str(value).replace(",", ".")) for value in values]
    except ValueError:
        return None
    least, most, words = min(numbers), max(numbers), re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()
    first, last = _YEARS_2000_TO_2049
    is_epoch = any(first * unit <= least and most < last * unit for unit in (1, 1e3, 1e6, 1e9))
    if not _HINT.search(words):
        return "number" if is_epoch and not _ID.search(words) else None
    if least >= 19_000_101 and most <= 20_991_231:
        return "day"
    is_compact = least >= 19_000_101e6 and most <= 20_991_232e6
    is_serial = SERIAL_DATES[0] <= least and most <= SERIAL_DATES[1]
    return "moment" if (is_epoch or is_compact or is_serial) and not _ID.search(words) else None


def _kind_of(name: str, values: list[Any]) -> Kind | None:
    """That of most of its values, since a few bad ones are reported as such later."""
    kinds = list(map(_kind_of_value, values))
    for kind in ("moment", "day", "clock"):
        if 2 * (kinds.count(kind) + kinds.count("day") * (kind == "moment" and kind in kinds)) > len(kinds):
            return kind
    return _kind_of_numbers(name, values) if values else None


def time_choices(sample: Sample, usual: list[str], depth_of: Callable[[str], int]) -> TimeChoices:
    """`usual` are the fields with a time's usual name, which win unless they hold only a part of one."""
    kinds = {name: _kind_of(name, values) for name, values in sample.items()}

    def of_kind(kind: Kind) -> list[str]:
        names = [name for name in kinds if kinds[name] == kind]
        least = min(map(depth_of, names), default=0)
        return [name for name in names if name in usual] or [name for name in names if depth_of(name) == least]

    days, clocks = of_kind("day"), of_kind("clock")
    whole = [name for name in usual if kinds[name] not in ("day", "clock") and sample[name]]
    joined = [f"{day}+{clock}" for day in days for clock in clocks]
    if any(kinds[name] == "clock" for name in usual):
        whole = whole or joined
    return TimeChoices(whole or of_kind("moment") or joined or days or usual, of_kind("number") + clocks)
