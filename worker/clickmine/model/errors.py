"""Faults that the user can mend."""

from collections.abc import Iterable
from difflib import get_close_matches


class ClickmineError(Exception):
    """Its message is one line that names the cause, the place and the mend."""


class SettingsError(ClickmineError, ValueError):
    """A setting is unknown, out of range, or at odds with another."""


class NoSessions(ClickmineError, ValueError):
    """A window has none of the sessions that a question is about."""


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A hint to append to a message, or nothing."""
    by_folded = {other.casefold(): other for other in known}
    nearest = get_close_matches(name.casefold(), by_folded, n=1, cutoff=0.5)
    return f"; did you mean {by_folded[nearest[0]]!r}?" if nearest else ""
