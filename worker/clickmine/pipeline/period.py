"""Choosing a file's sessions by when they ended."""

import re
import time
from contextlib import suppress

import numpy as np

from clickmine.ingest.times import TimeReader
from clickmine.model.durations import seconds_of
from clickmine.model.errors import ClickmineError, SettingsError
from clickmine.model.sessions import NO_TIME, Sessions
from clickmine.model.text import date_of
from clickmine.native.jit import Array

_LATEST = -NO_TIME - 1
_YEAR_OR_MONTH = re.compile(r"((?:19|20)\d\d)(?:-(0[1-9]|1[0-2]))?")


def _moment(flag: str, text: str) -> int:
    with suppress(ValueError):
        return round((time.time() - min(seconds_of(text), time.time())) * 1e6)
    if start := _YEAR_OR_MONTH.fullmatch(text.strip()):
        text = f"{start[1]}-{start[2] or '01'}-01"
    try:
        return TimeReader().one(text)
    except ValueError:
        raise SettingsError(
            f"{flag}: write {text!r} as 2024-05-31, as 2024-05-31T14:00+02:00, or as 24h ago: 24h"
        ) from None


class Period:
    """From `since`, and before `until`. Either may be a duration, which counts back from now."""

    def __init__(self, since: str | None, until: str | None, flags: tuple[str, str] = ("--since", "--until")) -> None:
        self._first = _moment(flags[0], since) if since else NO_TIME
        self._end = _moment(flags[1], until) if until else _LATEST
        self._oldest, self._newest = _LATEST, NO_TIME

    def of(self, sessions: Sessions) -> Sessions:
        if (self._first, self._end) == (NO_TIME, _LATEST):
            return sessions
        if (sessions.times == NO_TIME).any():
            raise ClickmineError("--since and --until need times, and the file has sessions without; set --time")
        return sessions.take(np.flatnonzero(self.holds(sessions.times)))

    def holds(self, times: Array) -> Array:
        self._oldest, self._newest = min(self._oldest, times.min()), max(self._newest, times.max())
        return (times >= self._first) & (times < self._end)

    def why_none(self) -> str:
        """The end of a sentence that says that there are no sessions."""
        if self._newest == NO_TIME:
            return ""
        oldest, newest = (date_of(int(moment) // 1000) for moment in (self._oldest, self._newest))
        return f" in that period; its sessions end from {oldest} to {newest} UTC"
