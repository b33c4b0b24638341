"""Telling, from a sample of their values, which fields hold times."""

import re
from collections.abc import Callable
from datetime import date, datetime, time
from typing import Any, Literal, NamedTuple, get_args

from clickmine.ingest.times import COMPACT, SERIAL_DATES

Sample = dict[str, list[Any]]  # by mapping: the values that are not empty
Kind = Literal["moment", "day", "clock", "epoch"]  # the last is a number that may be a time, if nothing else says so

# They need only look like times. Whether they can be read is found out later, with a message if not.
_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\.?"
_YEAR = r"(?:19|20)\d\d"
_DAY = (
    rf"(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*,? )?"
    rf"(?:{_YEAR}[-/.](?:\d\d?|{_MONTH})[-/.]\d\d?|\d\d?[-.]\d\d?[-.]{_YEAR}"
    rf"|\d\d?/\d\d?/\d{{2,4}}|\d\d?[-/. ]+{_MONTH}[-/., ]+\d{{2,4}}|{_MONTH} +\d\d?(?:[a-z]{{2}})?(?:,? {_YEAR})?)"
)
_SPELLINGS: dict[Kind, re.Pattern[str]] = {
    "day": re.compile(rf"{_DAY}(?:[T ]00:00(?::00)?)?", re.IGNORECASE),
    "moment": re.compile(
        rf"\[?{_DAY}(?:[T:, ]+| at )\d\d?[:.]\d\d.{{0,60}}|{_YEAR}\d{{4}}T\d{{6}}.{{0,20}}", re.IGNORECASE
    ),
    "clock": re.compile(r"\d\d?:\d\d[\d:.,]*(?: ?[A-Za-z]{1,4})?(?: ?[+-][\d:]{2,5})?"),
}
_HINT = re.compile(r"time|date|stamp|epoch|millis|unix|when|created|(?:^|[\W_])(?:at|dt|ms|t|ts|tm)(?:$|[\W_])")
_ID = re.compile(r"(?:id|key|code|number|phone|sku|hash)\W*$")
_YEARS_2000_TO_2049 = (9.4e8, 2.53e9)


class TimeChoices(NamedTuple):
    sure: list[str]  # mappings; more than one is ambiguous
    unsure: list[str]


def _kind_of_value(value: Any) -> Kind | None:
    if isinstance(value, list) and 5 <= len(value) <= 7 and re.fullmatch(_YEAR, str(value[0])):
        return "moment"  # as Java writes one
    text = str(value).strip() if isinstance(value, str | datetime | date | time) else ""
    return next((kind for kind, spelling in _SPELLINGS.items() if len(text) < 100 and spelling.fullmatch(text)), None)


def _kind_of_numbers(name: str, values: list[Any]) -> Kind | None:
    try:
        numbers = [float(str(value).replace(",", ".")) for value in values]
    except ValueError:
        return None
    least, most, words = min(numbers), max(numbers), re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()
    first, last = _YEARS_2000_TO_2049
    is_epoch = any(first * unit <= least and most < last * unit for unit in (1, 1e3, 1e6, 1e9))
    if _ID.search(words) or not _HINT.search(words):
        return "epoch" if is_epoch and not _ID.search(words) else None
    if all(COMPACT.fullmatch(str(value)) for value in values):
        return "day" if most < 1e8 else "moment"
    return "moment" if is_epoch or SERIAL_DATES[0] <= least <= most <= SERIAL_DATES[1] else None


def _kind_of(name: str, values: list[Any]) -> Kind | None:
    """That of most of its values, since a few bad ones are reported as such later."""
    kinds = list(map(_kind_of_value, values))
    if 2 * (kinds.count("moment") + kinds.count("day")) > len(kinds):
        return "moment" if "moment" in kinds else "day"
    return "clock" if 2 * kinds.count("clock") > len(kinds) else _kind_of_numbers(name, values) if values else None


def time_choices(sample: Sample, usual: list[str], distance: Callable[[str], int]) -> TimeChoices:
    """`usual` are the fields with a time's usual name, and `distance` is how far a field lies from the session's."""
    kinds = {name: _kind_of(name, values) for name, values in sample.items()}

    def likeliest(kind: Kind) -> list[str]:
        """One that never varies is a batch's or an account's, if another does."""
        ranks = {
            name: (len(set(map(str, sample[name]))) == 1, distance(name), name not in usual)
            for name in kinds
            if kinds[name] == kind
        }
        return [name for name, rank in ranks.items() if rank == min(ranks.values())]

    moments, days, clocks, epochs = map(likeliest, get_args(Kind))
    # Under a time's name, what is none may be a counter, a time of day such as 95900, or a spelling for time_format.
    named = [name for name in usual if kinds[name] is None and sample[name] and not distance(name)]
    joined = [f"{day}+{clock}" for day in days for clock in clocks or named]
    if joined and not set(moments) & set(usual):
        return TimeChoices(joined if set(clocks + named) & set(usual) else moments or joined, [])
    if moments or named:
        return TimeChoices(moments or named, [])
    return TimeChoices([] if epochs else days or [name for name in usual if not distance(name)], epochs + days + clocks)
