"""A difference as it is published."""

import msgspec

from clickmine.analysis.compare.differences import Cohort, Found
from clickmine.analysis.compare.traits import Kind, Trait
from clickmine.analysis.findings import words
from clickmine.model.snapshot.sentences import rough_percent
from clickmine.model.text import short_name

_WORTH_A_WORD = 0.05  # of the expectation: what length explains


class Difference(msgspec.Struct, frozen=True, kw_only=True):
    kind: Kind
    items: list[str]
    segment: dict[str, str]
    count: int  # of the first group's sessions
    base_count: int
    other_count: int
    other_base_count: int
    expected: float  # the count that the second group's rates suggest
    goal: str | None
    goals: float
    p_value: float
    text: str


def _deed(trait: Trait) -> str:
    first, last = short_name(trait.names[0]), short_name(trait.names[-1])
    return {
        "step": f"go from {first} to {last}" if len(trait.names) > 1 else f"reach {last}",
        "item": f"have {last}",
        "path": f"go straight from {first} to {last}",
        "exit": f"end at {last}, if they have it,",
        "segment": f"have {first}={last}",
    }[trait.kind]


def difference(found: Found, first: Cohort, second: Cohort) -> Difference:
    trait, (count, trials, expected, _), (other_count, others) = found.trait, found.gap.tested, found.others
    text = (
        f"Sessions {first.phrase} {_deed(trait)} {'more' if count > expected else 'less'} often than those "
        f"{second.phrase}: {count:,} of {trials:,} ({rough_percent(count / trials)}), against "
        f"{other_count:,} of {others:,} ({rough_percent(other_count / others)})."
    )
    if abs(expected - trials * other_count / others) > _WORTH_A_WORD * expected:
        text += f" Their lengths would suggest {words.about(expected)}."
    is_segment = trait.kind == "segment"
    return Difference(
        kind=trait.kind,
        items=[] if is_segment else list(trait.names),
        segment={trait.names[0]: trait.names[1]} if is_segment else {},
        count=count,
        base_count=trials,
        other_count=other_count,
        other_base_count=others,
        expected=round(expected, 1),
        goal=found.goal,
        goals=round(found.goals, 1) + 0.0,
        p_value=found.p_value,
        text=text,
    )
