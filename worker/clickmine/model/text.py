"""Text, shares and times as people see them."""

from datetime import UTC, datetime

_LAST_SECOND = 253_402_300_799
_LONGEST_NAME = 120


def printable(text: str) -> str:
    """Text that can't move a terminal's cursor or change its colours."""
    if text.isprintable():
        return text
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def short_name(item: str) -> str:
    return item if len(item) <= _LONGEST_NAME else item[: _LONGEST_NAME - 1] + "…"


def percent(share: float) -> str:
    """Rounding never makes it read as none or as all."""
    return "<0.1%" if 0 < share < 0.001 else ">99.9%" if 0.999 < share < 1 else f"{share:.1%}"


def moment_of(milliseconds: int) -> datetime:
    return datetime.fromtimestamp(min(max(0, milliseconds // 1000), _LAST_SECOND), UTC)


def date_of(milliseconds: int) -> str:
    return f"{moment_of(milliseconds):%Y-%m-%d %H:%M:%S}"


def duration_of(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60}h {minutes % 60:02}m"
    return f"{minutes}m {rest:02}s" if minutes else f"{rest}s"
