"""The groups of sessions that a user names for a comparison: by a segment's value, a period or a pattern."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from clickmine.analysis.compare.differences import Cohort
from clickmine.explore.asking import OnNote, matching, steps_of
from clickmine.miner import Miner
from clickmine.model.errors import NoSessions, SettingsError
from clickmine.model.pattern import items_of
from clickmine.model.sessions import NO_TIME
from clickmine.pipeline.period import Period
from clickmine.pipeline.where import Where, conditions_of

_CONDITION = re.compile(r"[\w$][\w$. -]*=.*", re.DOTALL)
_DAY_OR_MONTH = re.compile(r"\d{4}-\d\d(-\d\d)?")
_INTERVAL = re.compile(r"(\d[^/]*?)?\s*\.\.\s*(\d[^/]*)?|(\d{4}-\d\d-[^/]+)/(\d{4}-\d\d-[^/]+)")


def conditions_among(groups: Iterable[str]) -> list[str]:
    return list(filter(_CONDITION.fullmatch, groups))


def _by_segments(miner: Miner, conditions: list[str], on_note: OnNote) -> Cohort:
    where = Where(conditions, "--compare")
    if not (flags := where.holds(where.sessions_of(miner))).any():
        raise NoSessions(next(iter(where.unmet()), f"no session has {where}"))
    for warning in where.unmet():
        on_note(f"warning: {warning}")
    return Cohort(str(where), f"with {where}", flags, by_segment=True)


def _by_period(miner: Miner, since: Any, until: Any, label: str = "") -> Cohort:
    since, until = ("" if end is None else str(end) for end in (since, until))
    period, times = Period(since, until, ("--compare", "--compare")), miner.window.times_of(miner.window.span)
    if (times == NO_TIME).any():
        raise SettingsError("comparing periods needs times, and there are sessions without; set --time")
    words = " ".join([f"from {since}"] * bool(since) + [f"until {until}"] * bool(until))
    if not len(times) or not (flags := period.holds(times)).any():
        raise NoSessions(f"no session ended {words}{period.why_none().removeprefix(' in that period')}")
    return Cohort(label or words, f"of {label}" if label else words, flags)


def _by_pattern(miner: Miner, pattern: str, on_note: OnNote) -> Cohort:
    warnings: list[str] = []
    if not (flags := matching(miner, pattern, warnings.append)).any():
        raise NoSessions(warnings[0].removeprefix("warning: ") if warnings else f"no session contains {pattern}")
    for warning in warnings:
        on_note(warning)
    return Cohort(pattern, f"with {pattern}", flags, frozenset(items_of(steps_of(pattern))))


def _by_text(miner: Miner, text: str, on_note: OnNote) -> Cohort:
    if text in miner.window.vocabulary and text.partition("=")[0] not in miner.window.segments:
        return _by_pattern(miner, text, on_note)
    if _CONDITION.fullmatch(text):
        return _by_segments(miner, [text], on_note)
    if _DAY_OR_MONTH.fullmatch(text):
        try:
            start = np.datetime64(text)
        except ValueError:
            raise SettingsError(f"--compare: {text!r} is no day or month") from None
        end = start + np.timedelta64(1, "D" if text.count("-") == 2 else "M")
        return _by_period(miner, start.astype("datetime64[D]"), end.astype("datetime64[D]"), text)
    if (ends := _INTERVAL.fullmatch(text)) and any(ends.groups()):
        return _by_period(miner, ends[1] or ends[3], ends[2] or ends[4])
    return _by_pattern(miner, text, on_note)


def cohort_of(miner: Miner, group: Any, on_note: OnNote) -> Cohort:
    """Raises NoSessions if it is empty."""
    if isinstance(group, str):
        return _by_text(miner, group.strip(), on_note)
    if isinstance(group, Mapping) and group:
        return _by_segments(miner, conditions_of(group), on_note)
    if isinstance(group, tuple | list) and len(group) == 2:
        return _by_period(miner, *group)
    raise TypeError(
        f"compare a segment, as 'device=mobile', a period, as ('2024-05-01', '2024-05-08'), or a pattern; "
        f"not {group!r:.80}"
    )


def apart(first: Cohort, second: Cohort | None) -> tuple[Cohort, Cohort, int]:
    """Without a session in both, and how many were left out for that. One within the other is set against the rest."""
    if second is None:
        if first.flags.all():
            raise NoSessions(f"all sessions are {first.phrase}, so there are no others to compare them with")
        return first, Cohort("the others", "outside that group", ~first.flags), 0
    shared = first.flags & second.flags
    own, other = (one._replace(flags=one.flags & ~shared) for one in (first, second))
    if own.flags.any() and other.flags.any():
        return own, other, int(shared.sum())
    if own.flags.any():
        return _rest(own, second), second, 0
    if other.flags.any():
        return first, _rest(other, first), 0
    raise NoSessions(f"{first.label} and {second.label} are the same sessions; name two groups that differ")


def _rest(wider: Cohort, narrower: Cohort) -> Cohort:
    return wider._replace(label=f"the rest of {wider.label}", phrase=f"{wider.phrase} but not {narrower.phrase}")
