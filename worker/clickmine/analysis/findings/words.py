"""The parts that findings' sentences share."""

import re
from collections.abc import Sequence
from datetime import datetime

from clickmine.analysis.findings.lead import Period
from clickmine.analysis.scene import Segment
from clickmine.analysis.surprise import Tested
from clickmine.model.snapshot.sentences import rough_percent
from clickmine.model.text import moment_of, short_name

_BRIEF_MS = 600_000
_WORD = re.compile(r"(?!(true|false|yes|no|on|off|none|other|all)$)[^\W\d]{2}[\w -]*", re.IGNORECASE)


def joined(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))


def listed(items: Sequence[str]) -> str:
    return joined(list(map(short_name, items)))


def about(expected: float) -> str:
    return f"about {expected:,.0f}" if expected >= 0.5 else "hardly any"


def beside_expected(tested: Tested, of_what: str = "") -> str:
    """The end of a sentence."""
    share, usual = (rough_percent(one / tested.trials) for one in (tested.count, tested.expected))
    expected = about(tested.expected) + f" ({usual})" * (tested.expected >= 0.5)
    counted = f"{tested.count:,} of {tested.trials:,}{of_what} did" + f" ({share})" * bool(tested.count)
    return f"{counted}, where {expected} would"


def sessions(segment: Segment | None, opening: bool = False) -> str:
    """A value that is a word speaks for itself, as in "Safari sessions"."""
    if segment and _WORD.fullmatch(segment.value) and (len(segment.value) > 3 or not segment.value.islower()):
        return f"{short_name(segment.value)} sessions"
    plain = "Sessions" if opening else "sessions"
    return f"{plain} ({short_name(segment.name)}: {short_name(segment.value)})" if segment else plain


def _day(moment: datetime, year: bool = True) -> str:
    return f"{moment.day} {moment:%b}" + f" {moment.year}" * year


def when(period: Period) -> str:
    """The start of a sentence."""
    if period.since_ts is None or period.until_ts is None:
        if period.ongoing:
            return f"Since session {period.since_session:,} in the order given"
        return f"From session {period.since_session:,} to {period.until_session:,} in the order given"
    since, until = moment_of(period.since_ts), moment_of(period.until_ts)
    clock = "%H:%M:%S" if period.until_ts - period.since_ts < _BRIEF_MS else "%H:%M"
    if period.ongoing:
        return f"Since {since:{clock}} UTC on {_day(since)}"
    if since.date() == until.date():
        return f"From {since:{clock}} to {until:{clock}} UTC on {_day(since)}"
    return f"From {since:{clock}} on {_day(since, since.year != until.year)} to {until:{clock}} UTC on {_day(until)}"
