"""A finding before it is ranked."""

from typing import Literal, NamedTuple

from clickmine.analysis.scene import Segment
from clickmine.analysis.surprise import Tested
from clickmine.mining.behaviour.groups import Group
from clickmine.model.pattern import Steps

Kind = Literal["episode", "driver", "path", "bundle", "exit"]


class Period(NamedTuple):
    """Sessions are counted from a key's first, which is 1. Both ends belong to it."""

    since_session: int
    until_session: int
    since_ts: int | None
    until_ts: int | None
    ongoing: bool


class Lead(NamedTuple):
    kind: Kind
    steps: Steps
    tested: Tested
    p_value: float
    weight: float  # its rank within its kind, and between episodes and drivers
    text: str
    base: Group  # for its chart, over the whole window
    hits: Group
    segment: Segment | None = None
    goal: str | None = None
    goals: float = 0
    period: Period | None = None
    also: tuple[str, ...] = ()  # items with the same story, which only its text names

    @property
    def is_losing_now(self) -> bool:
        return bool(self.period and self.period.ongoing and self.goals < 0)

    @property
    def items(self) -> set[str]:
        return {step.item for step in self.steps}
