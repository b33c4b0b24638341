"""A pattern in words that can't be misread."""

import math

from clickmine.model.pattern import Step, Steps
from clickmine.model.snapshot.rows import Row, Sequence
from clickmine.model.text import short_name


def _listed(phrases: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(phrases[:-1]), phrases[-1]]))


def _absence(steps: Steps, place: int) -> str:
    present = [item for item, absent in steps if not absent]
    before, lacking = sum(not absent for _, absent in steps[:place]), f"no {steps[place].item}"
    if not present:
        return f"{lacking} at all"
    if before == 0:
        return f"{lacking} before the first {present[0]}"
    if before == len(present):
        return f"{lacking} after {'it' if before == 1 else 'the last of these'}"
    left, right = present[before - 1], present[before]
    if len(set(present)) < len(present):
        return f"{lacking} between step {before} ({left}) and step {before + 1} ({right})"
    return f"{lacking} between {left} and {right}"


def _base_and_outcome(steps: Steps, in_any_order: bool = False) -> tuple[str, str]:
    """What its sessions are chosen by, if anything, and what they then had."""
    names = [item for item, absent in steps if not absent]
    if absences := [_absence(steps, place) for place, (_, absent) in enumerate(steps) if absent]:
        return ", then ".join(names), _listed(absences)
    if len(names) == 1:
        return "", names[0]
    if in_any_order:
        return "", f"{_listed(names)}, in any order"
    again = " again" * (names[-1] in names[:-1])
    return ", then ".join(names[:-1]), f"{names[-1]}{again} after {'it' if len(names) == 2 else 'the last of these'}"


def in_words(steps: Steps) -> str:
    """What follows "sessions had"."""
    return " and ".join(filter(None, _base_and_outcome(steps)))


def rough_percent(share: float) -> str:
    """Two digits of the share or, if that is less, of the rest. So shares that differ by a tenth never read alike."""
    least = min(share, 1 - share)
    return f"{share:.{-1 - math.floor(math.log10(least)) if least > 0 else 0}%}"


def sentence(row: Row, sessions: int, gaps_need_a_click: bool) -> str:
    if row.shown < len(row.items):
        return _of_long_pattern(row, sessions)
    steps = tuple(Step(short_name(item), absent) for item, absent in row.steps)
    base, outcome = _base_and_outcome(steps, row.in_any_order)
    if row.absent and gaps_need_a_click:
        outcome += ", but some other click there"
    if not base:
        return _had(row.count, sessions, "sessions", outcome)
    if not isinstance(row, Sequence):
        return _had(row.count, sessions, "sessions", f"{base}, and {outcome}")
    if not row.base_count:
        return f"There were no sessions with {base}."
    return _had(row.count, row.base_count, f"sessions with {base}", outcome)


def _of_long_pattern(row: Row, sessions: int) -> str:
    whole = f"all {len(row.items):,} " + ("items, in any order" if row.in_any_order else "steps")
    if not isinstance(row, Sequence) or not row.base_count:
        return _had(row.count, sessions, "sessions", whole)
    base = "the steps that are present" if row.absent else "all but the last step"
    return _had(row.count, row.base_count, f"sessions with {base}", whole)


def _had(count: int, among: int, which: str, outcome: str) -> str:
    return f"{count:,} of {among:,} {which}, {rough_percent(count / among)}, had {outcome}."
