"""The mining settings, their defaults and the papers' presets."""

from functools import cached_property
from typing import Annotated, Any, Literal, Self

import msgspec
from pydantic import Field, field_validator, model_validator

from clickmine.model.decay import NAMED_DECAYS, Decay, decay_factor
from clickmine.model.pattern_syntax import parse_pattern
from clickmine.model.settings import Settings

MAX_WINDOW = 100_000_000
_LEAST_RECENT = 200  # fewer sessions show only the crudest changes
Positive = Annotated[int, Field(ge=1, le=MAX_WINDOW)]

_PAPER_LIMITS = {"min_count": 1, "min_items": 1, "max_patterns": 100_000}
PRESETS: dict[str, dict[str, Any]] = {
    "tdmcs": {"sequences": False, "decay": "average", "threshold": "tdmcs", **_PAPER_LIMITS},
    "nsp-ds": {"itemsets": False, "decay": "none", "negation": "nsp-ds", "max_length": None, **_PAPER_LIMITS},
}


class MiningSettings(Settings):
    """Everything that a snapshot depends on, besides the sessions."""

    window: Positive = Field(10_000, description="Sessions kept per key.")
    step: Positive = Field(1_000, description="Sessions between snapshots; a tenth of the window unless set.")
    min_support: float = Field(0.01, gt=0, le=1, description="Least decayed support of a listed pattern.")
    min_count: Positive = Field(5, description="Least number of sessions with a listed pattern.")
    min_items: Positive = Field(2, description="Least number of different items in a listed pattern.")
    max_length: Positive | None = Field(5, description="Most steps in a sequence, or none.")
    max_patterns: Positive | None = Field(500, description="Most patterns in a section, or none.")
    itemsets: bool = Field(True, description="Mine closed itemsets.")
    sequences: bool = Field(True, description="Mine positive and negative sequences.")
    goals: tuple[str, ...] = Field((), description="Item whose absence at the end is always of interest.")
    watch: tuple[str, ...] = Field((), max_length=100, description="Pattern to count always, as 'cart !checkout'.")
    watch_keys: tuple[str, ...] = Field((), max_length=1000, description="Key to watch them for; all unless set.")
    containing: str | None = Field(None, min_length=1, description="List only patterns that name this item.")
    changes: bool = Field(True, description="Report what changed among the newest sessions.")
    findings: bool = Field(True, description="Report the funnel and what is surprising.")
    funnel: tuple[str, ...] = Field(
        (), max_length=12, description="A step of the funnel, in order, the goal last; they are found unless set."
    )
    recent: Positive = Field(1_000, description="How many sessions are the newest; about a step unless set.")
    decay: str | float = Field(
        "half-window", description="half-window, none, a factor in (0, 1], recall, precision or average."
    )
    negation: Literal["informative", "nsp-ds", "none"] = Field(
        "informative", description="Which negative sequences to list: informative, nsp-ds or none."
    )
    preset: Literal["tdmcs", "nsp-ds"] | None = Field(None, description="A paper's settings: tdmcs or nsp-ds.")
    threshold: Literal["share", "tdmcs"] = Field("share", description="Test of frequency: share or tdmcs.")
    error: float = Field(0.1, gt=0, lt=1, description="TDMCS's support error, as a share of min_support.")

    @model_validator(mode="before")
    @classmethod
    def _apply_preset(cls, given: dict[str, Any]) -> dict[str, Any]:
        return PRESETS.get(str(given.get("preset")), {}) | given

    @field_validator("max_length", "max_patterns", mode="before")
    @classmethod
    def _read_none(cls, value: object) -> object:
        return None if str(value).lower() == "none" else value

    @field_validator("decay", mode="plain")
    @classmethod
    def _read_decay(cls, value: Any) -> str | float:
        if value in NAMED_DECAYS:
            return str(value)
        try:
            if 0 < float(value) <= 1:
                return float(value)
        except (TypeError, ValueError):
            pass
        raise ValueError(f"{value!r} is neither a number in (0, 1] nor one of {', '.join(NAMED_DECAYS)}")

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if "step" not in self.model_fields_set:
            object.__setattr__(self, "step", max(1, self.window // 10))
        if "recent" not in self.model_fields_set:
            object.__setattr__(self, "recent", max(self.step, min(_LEAST_RECENT, self.window // 10)))
        for pattern in self.watch:
            parse_pattern(pattern)
        self.time_decay()
        return self

    @cached_property
    def as_json(self) -> msgspec.Raw:
        return msgspec.Raw(msgspec.json.encode({name: getattr(self, name) for name in type(self).model_fields}))

    @classmethod
    def from_json(cls, text: msgspec.Raw) -> "MiningSettings":
        """Those that a snapshot names, unchecked: another release may have written it."""
        return cls.model_construct(**msgspec.json.decode(text, type=dict))

    @property
    def gaps_need_a_click(self) -> bool:
        """nsp-DS's rule: an absent step holds only if some other click stands in its place."""
        return self.negation == "nsp-ds"

    def cut_of_recent(self, sessions: int) -> str | None:
        """A warning, if `changes` can't take as many as were asked for from a window of so many sessions."""
        if not self.changes or self.recent <= sessions // 2:
            return None
        return f"--recent is cut from {self.recent:,} to {sessions // 2:,}, half of the window's {sessions:,} sessions"

    def watched_for(self, key: str) -> tuple[str, ...]:
        return self.watch if key in self.watch_keys or not self.watch_keys else ()

    def named_items(self, key: str) -> set[str]:
        """Those that the user typed, perhaps wrongly."""
        watched = (item for pattern in self.watched_for(key) for item, _ in parse_pattern(pattern))
        return {*self.goals, *self.funnel, *watched, *filter(None, [self.containing])}

    def time_decay(self) -> Decay:
        factor = decay_factor(self.decay, self.window, self.min_support, self.error)
        least_share = self.min_support * (self.error if self.threshold == "tdmcs" else 1)
        return Decay.of(factor, self.window, least_share)
