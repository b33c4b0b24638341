"""What sections list. A row's fields are those of its JSON, in order, and their descriptions go into the schema."""

from itertools import accumulate
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

import msgspec
from msgspec import Meta

from clickmine.model.pattern import Step, Steps
from clickmine.model.pattern_syntax import spell
from clickmine.model.text import percent, printable, short_name

_ALWAYS_SHOWN, _LABEL_LETTERS = 5, 160

Count = Annotated[int, Meta(ge=0)]
Share = Annotated[float, Meta(ge=0, le=1)]
Absent = Annotated[list[Count], Meta(description="Indexes into items of the steps that are absent.", min_length=1)]
PatternCount = Annotated[Count, Meta(description="Sessions that contain the pattern.")]
Support = Annotated[Share, Meta(description="count / window.sessions")]
DecayedSupport = Annotated[Share, Meta(description="The same, with newer sessions weighing more.")]
Score = Annotated[Share, Meta(description="What the section is sorted by.")]
HalfFrequent = Annotated[bool, Meta(description="Only under threshold tdmcs: support is below min_support.")]


class Row(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The base of every kind of row. Start a new kind from `Itemset`, `Sequence` or `Counted`."""

    not_in_csv: ClassVar[tuple[str, ...]] = ("items", "absent", "half_frequent")
    figure_name: ClassVar[str] = "support"

    items: Annotated[list[str], Meta(min_length=1)]
    absent: Absent = []
    if TYPE_CHECKING:  # every kind has these, at a place of its own in the JSON
        count: int
        support: float
        score: float

    @property
    def steps(self) -> Steps:
        return tuple(Step(item, place in self.absent) for place, item in enumerate(self.items))

    @property
    def in_any_order(self) -> bool:
        return False

    @property
    def shown(self) -> int:
        """How many of its items a table names. Crawlers share itemsets of thousands."""
        if len(self.items) <= _ALWAYS_SHOWN + 1:
            return len(self.items)
        ends = accumulate(len(item) + 1 for item in self.items)
        return max(_ALWAYS_SHOWN, sum(end <= _LABEL_LETTERS for end in ends))

    @property
    def figure(self) -> float:
        """The share that the page draws and charts."""
        return self.support

    @classmethod
    def columns(cls) -> list[str]:
        """Its figures in CSV."""
        return [name for name in cls.__struct_fields__ if name not in cls.not_in_csv]

    def lines(self, sessions: int) -> list[tuple[Steps, dict[str, Any]]]:
        """In CSV and pandas: a pattern and its figures, for a window of so many sessions."""
        return [(self.steps, msgspec.to_builtins(self))]

    def label(self) -> str:
        """The first cell of its line in a table."""
        text = spell([Step(short_name(item), absent) for item, absent in self.steps[: self.shown]])
        return text + f" … ({len(self.items):,} items)" * (self.shown < len(self.items))

    def cells(self) -> dict[str, str]:
        """The cells after its count, by column: its support, and any field of a new kind's own."""
        own = [name for name in self.__struct_fields__ if name not in Itemset.__struct_fields__]
        return {"support": percent(self.support)} | {name: printable(str(getattr(self, name))) for name in own}


class Counted(Row, frozen=True, kw_only=True):
    """Steps in order, with the figures that all patterns have."""

    count: PatternCount
    support: Support
    decayed_support: DecayedSupport
    score: Score


class Itemset(Counted, frozen=True, kw_only=True):
    """One or more items, in any order."""

    half_frequent: HalfFrequent = False

    @property
    def in_any_order(self) -> bool:
        return len(self.items) > 1


class Sequence(Counted, frozen=True, kw_only=True):
    """Steps in order."""

    figure_name = "confidence"

    base_count: Annotated[
        Count, Meta(description="Sessions with the pattern less its absent steps or, without any, less its last step.")
    ]
    confidence: Annotated[Share, Meta(description="count / base_count; 0 if there is no base.")]
    baseline: Annotated[Share, Meta(description="From its items' supports alone, so no fair expectation.")]
    half_frequent: HalfFrequent = False

    @property
    def figure(self) -> float:
        return self.confidence

    def cells(self) -> dict[str, str]:
        return {name: percent(getattr(self, name)) for name in ("support", "confidence")}


class NegativeSequence(Sequence, frozen=True, kw_only=True):
    """Steps in order, of which at least one is absent."""

    absent: Absent
