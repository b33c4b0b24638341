"""Lengths of time, as settings spell them."""

import re

_UNITS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
LONGEST_SECONDS = 3650 * 86_400


def seconds_of(value: object) -> float:
    """Raises ValueError."""
    found = re.fullmatch(r"(\d+(?:\.\d+)?) *(ms|s|m|h|d|w)(?:in|ec)?", str(value).strip().lower())
    if not found:
        raise ValueError(f"{value!r} is not a duration with a unit, such as 500ms, 90s, 30m or 2h")
    return float(found[1]) * _UNITS[found[2]]


def microseconds_of(duration: str) -> int:
    """To the millisecond, which is what a snapshot's times can say."""
    return round(seconds_of(duration) * 1000) * 1000
