"""Choosing sessions by their segments' values."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from clickmine.arguments import segment_text
from clickmine.ingest.settings import InputSettings
from clickmine.miner import Miner
from clickmine.model.columns import Texts
from clickmine.model.errors import ClickmineError, NoSessions, SettingsError, did_you_mean
from clickmine.model.sessions import LONGEST_VALUE, LOST_VALUE, MOST_VALUES, Sessions, crowding
from clickmine.native.jit import Array
from clickmine.pipeline.windows import miner_over, sessions_in

_LISTED = 10


def conditions_of(given: Any) -> list[str]:
    """From one, a list of them, or a dict that has a value or a list of values for each segment."""
    if not isinstance(given, Mapping):
        return [given] if isinstance(given, str) else list(given)
    lists = {name: own if isinstance(own, list | tuple | set) else [own] for name, own in given.items()}
    return [f"{name}={segment_text(value, 0, name)}" for name, values in lists.items() for value in values]


class Where:
    """A session must have one of the values given for each segment. An empty value stands for none."""

    def __init__(self, conditions: Iterable[str] | None, flag: str = "--where") -> None:
        self._flag = flag
        self._wanted: dict[str, list[str]] = defaultdict(list)
        for condition in conditions or ():
            name, sign, value = (part.strip() for part in condition.partition("="))
            if not name or not sign or name[-1] in "!<>" or value.startswith("="):
                raise SettingsError(f"{flag} takes SEGMENT=VALUE, as device=mobile, and not {condition!r}")
            self._wanted[name].append(value[:LONGEST_VALUE].rstrip())
        self._met: dict[str, Counter[str]] = {name: Counter() for name in self._wanted}
        self._offered = self._chosen = 0

    def __bool__(self) -> bool:
        return bool(self._wanted)

    def __str__(self) -> str:
        return ", and ".join(" or ".join(f"{name}={one}" for one in values) for name, values in self._wanted.items())

    def reading(self, settings: InputSettings) -> InputSettings:
        """A name that is no segment's is taken for a field's."""
        if not (fields := [name for name in self._wanted if name not in settings.segment_fields]):
            return settings
        segments = InputSettings.of(segments=(*settings.segments, *fields)).segments
        return settings.model_copy(update={"segments": segments})

    def of(self, sessions: Sessions) -> Sessions:
        return sessions.take(np.flatnonzero(self.holds(sessions))) if self else sessions

    def holds(self, sessions: Sessions) -> Array:
        chosen = np.ones(len(sessions), bool)
        for name, wanted in self._wanted.items():
            values, met = sessions.segments.get(name) or Texts.blank(len(sessions)), self._met[name]
            for value, count in zip(values.names, np.bincount(values.codes).tolist(), strict=False):
                if value == LOST_VALUE and count:
                    raise ClickmineError(f"{self._flag}: {crowding(name)}")
                if value and count and (len(met) < MOST_VALUES or value in met or value in wanted):
                    met[value] += count
            chosen &= np.array([value in wanted for value in values.names], bool).take(values.codes)
        self._offered, self._chosen = self._offered + len(sessions), self._chosen + int(chosen.sum())
        return chosen

    def sessions_of(self, whole: Miner) -> Sessions:
        """All of its window. Raises ClickmineError unless they have the segments."""
        for name in self._wanted.keys() & whole.window.crowded_segments():
            raise ClickmineError(f"{self._flag}: {crowding(name)}")
        sessions = sessions_in(whole, whole.window.span)
        for name in self._wanted.keys() - sessions.segments.keys():
            hint = did_you_mean(name, sessions.segments) or "; sessions keep only those that --segments names"
            raise NoSessions(f"no session of {whole.key!r} has a value for the segment {name!r}{hint}")
        return sessions

    def miner_of(self, whole: Miner) -> Miner:
        """Another, whose window is the chosen part of this one's."""
        return miner_over(self.of(self.sessions_of(whole)), whole)

    def outcome(self) -> list[str]:
        """How many were chosen, and which values never came. Raises ClickmineError if that left none."""
        if self._offered and not self._chosen:
            raise ClickmineError(next(iter(self.unmet()), f"no session has {self}"))
        counted = f"{self._chosen:,} of {self._offered:,} sessions have {self}."
        return [*(f"warning: {text}" for text in self.unmet()), counted] if self._offered else []

    def unmet(self) -> list[str]:
        return [text for name, values in self._wanted.items() for one in values if (text := self._unmet(name, one))]

    def _unmet(self, name: str, value: str) -> str | None:
        if not value or value in (met := self._met[name]):
            return None
        if not met:
            return f"no session has a value for the segment {name!r}; check its name, or set --segments {name}=FIELD"
        commonest = ", ".join(repr(one) for one, _ in met.most_common(_LISTED))
        hint = did_you_mean(value, met) or "; a session takes only its first value of a field"
        return f"no session has {name}={value} (the commonest: {commonest}){hint}"
