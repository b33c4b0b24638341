"""A pattern in words that can't be misread."""

from typing import Any

from clickmine.mining.spelling import Steps, spell, steps_of
from clickmine.mining.tables import percent

Pattern = dict[str, Any]


def _name(item: str) -> str:
    return spell([(item, False)])


def _listed(phrases: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(phrases[:-1]), phrases[-1]]))


def _absence(steps: Steps, place: int) -> str:
    present = [item for item, absent in steps if not absent]
    before, lacking = sum(not absent for _, absent in steps[:place]), f"no {_name(steps[place][0])}"
    if not present:
        return f"{lacking} at all"
    if before == 0:
        return f"{lacking} before the first {_name(present[0])}"
    if before == len(present):
        return f"{lacking} after {'it' if before == 1 else 'the last of these'}"
    left, right = _name(present[before - 1]), _name(present[before])
    if len(set(present)) < len(present):
        return f"{lacking} between step {before} ({left}) and step {before + 1} ({right})"
    return f"{lacking} between {left} and {right}"


def _base_and_outcome(steps: Steps, ordered: bool) -> tuple[str, str]:
    names = [_name(item) for item, absent in steps if not absent]
    if absences := [_absence(steps, place) for place, (_, absent) in enumerate(steps) if absent]:
        return ", then ".join(names), _listed(absences)
    if len(names) == 1:
        return "", names[0]
    if not ordered:
        return "", f"{_listed(names)}, in any order"
    again = " again" * (names[-1] in names[:-1])
    return ", then ".join(names[:-1]), f"{names[-1]}{again} after {'it' if len(names) == 2 else 'the last of these'}"


def _share(share: float) -> str:
    return f"{share:.0%}" if 0.1 <= share <= 0.99 else percent(share)


def sentence(pattern: Pattern, snapshot: dict[str, Any]) -> str:
    steps = steps_of(pattern)
    base, outcome = _base_and_outcome(steps, "base_count" in pattern)
    among, sessions = (
        pattern.get("base_count", snapshot["window"]["sessions"]),
        f"sessions with {base}" if base else "sessions",
    )
    if not among:
        return f"There were no {sessions}."
    if "absent" in pattern and snapshot["settings"]["negation"] == "nsp-ds":
        outcome += ", but some other click there"
    text = f"{pattern['count']:,} of {among:,} {sessions}, {_share(pattern['count'] / among)}, had {outcome}."
    if not base:
        return text
    lacking, usual = [_name(item) for item, absent in steps if absent], _share(pattern["baseline"])
    if len(lacking) > 1:
        return f"{text} Baseline: {usual} of all sessions would lack {_listed(lacking)}, were they unrelated."
    return f"{text} Baseline: {usual} of all sessions have {f'no {lacking[0]}' if lacking else _name(steps[-1][0])}."


def change_sentence(change: Pattern, snapshot: dict[str, Any]) -> str:
    steps = steps_of(change)
    base, outcome = _base_and_outcome(steps, change["kind"] != "itemset")
    newest = snapshot["changes"]["recent_sessions"]
    return (
        f"{change['recent_count']:,} of the newest {newest:,} sessions, {_share(change['recent_support'])}, "
        f"had {f'{base}, and ' * bool(base)}{outcome}: {change['direction']} from {_share(change['earlier_support'])} "
        f"of the {snapshot['window']['sessions'] - newest:,} before them."
    )


def is_drop_off(pattern: Pattern, goals: list[str]) -> bool:
    """An absence that is no commoner than in the whole window is no drop-off, unless it is a goal's."""
    lacking = [item for item, absent in steps_of(pattern) if absent]
    # Both shares are rounded.
    return bool(lacking) and (not set(lacking).isdisjoint(goals) or pattern["confidence"] > pattern["baseline"] + 1e-6)
