"""The mining settings, their defaults and the papers' presets."""

from datetime import timedelta
from functools import cached_property
from typing import Annotated, Any, Literal, Self

import msgspec
from pydantic import Field, PlainValidator, TypeAdapter, ValidationError, field_validator, model_validator

from clickmine.model.decay import NAMED_DECAYS, Decay, decay_factor
from clickmine.model.durations import LONGEST_SECONDS, microseconds_of, seconds_of
from clickmine.model.pattern_syntax import parse_pattern
from clickmine.model.settings import Settings
from clickmine.model.window_rules import FOREVER, Extent, WindowRules

MAX_WINDOW = 100_000_000
MOST_STEPS = 100_000  # in a time window
MOST_FUNNEL_STEPS = 12
LEAST_RECENT = 200  # fewer sessions show only the crudest changes
Positive = Annotated[int, Field(ge=1, le=MAX_WINDOW)]
_COUNT = TypeAdapter[int](Positive)
_ROUND_STEPS = ("1h", "30m", "15m", "10m", "5m", "1m", "30s", "10s", "5s", "1s", "100ms", "10ms", "1ms")


def _read_duration(value: Any) -> str:
    text = f"{value.total_seconds():.3f}".removesuffix(".000") + "s" if isinstance(value, timedelta) else str(value)
    if not 0.001 <= seconds_of(text) <= LONGEST_SECONDS:
        raise ValueError(f"{text!r} is not between 1ms and 3650d")
    return text.strip().lower()


def _read_length(value: Any) -> int | str:
    try:
        return _read_duration(value) if is_duration(value) else _COUNT.validate_python(value)
    except ValidationError:
        raise ValueError(
            f"{value!r} is neither a number of sessions from 1 to {MAX_WINDOW:,} nor a duration, such as 24h"
        ) from None


def is_duration(value: Any) -> bool:
    """Whether that is what it is meant as."""
    return isinstance(value, timedelta) or (isinstance(value, str) and value[:1].isdigit() and value[-1].isalpha())


Length = Annotated[int | str, PlainValidator(_read_length)]  # sessions, or a duration as text

_PAPER_LIMITS = {"min_count": 1, "min_items": 1, "max_patterns": 100_000, "findings": False}
PRESETS: dict[str, dict[str, Any]] = {
    "tdmcs": {"sequences": False, "decay": "average", "threshold": "tdmcs", **_PAPER_LIMITS},
    "nsp-ds": {"itemsets": False, "decay": "none", "negation": "nsp-ds", "max_length": None, **_PAPER_LIMITS},
}


class MiningSettings(Settings):
    """Everything that a snapshot depends on, besides the sessions."""

    window: Length = Field(
        10_000, description="Sessions kept per key, or a duration such as 24h. `mine` keeps all, without decay."
    )
    step: Length = Field(
        1_000, description="Sessions or time between snapshots; a tenth of the window, and at most 1h, unless set."
    )
    max_age: Annotated[str, PlainValidator(_read_duration)] | None = Field(
        None, description="Age, such as 30d, at which sessions leave any window; a key left empty is dropped."
    )
    max_sessions: Positive = Field(10_000_000, description="Most sessions in a time window.")
    max_session_clicks: Positive | None = Field(
        None, description="Leave out sessions with more clicks, such as crawlers', and count them; or none."
    )
    min_support: float = Field(0.01, gt=0, le=1, description="Least decayed support of a listed pattern.")
    min_count: Positive = Field(5, description="Least number of sessions with a listed pattern.")
    min_items: Positive = Field(2, description="Least number of different items in a listed pattern.")
    max_length: Positive | None = Field(5, description="Most steps in a sequence, or none.")
    max_patterns: Positive | None = Field(500, description="Most patterns in a section, or none.")
    itemsets: bool = Field(True, description="Mine closed itemsets.")
    sequences: bool = Field(True, description="Mine positive and negative sequences.")
    goals: tuple[str, ...] = Field((), description="Item that visitors should reach, such as purchase.")
    watch: tuple[str, ...] = Field((), max_length=100, description="Pattern to count always, as 'cart !checkout'.")
    watch_keys: tuple[str, ...] = Field((), max_length=1000, description="Key to watch them for; all unless set.")
    containing: str | None = Field(None, min_length=1, description="List only patterns that name this item.")
    changes: bool = Field(True, description="Look for episodes: times at which a rate was unlike the rest.")
    findings: bool = Field(True, description="Report the funnel and what is surprising.")
    funnel: tuple[str, ...] = Field(
        (),
        max_length=MOST_FUNNEL_STEPS,
        description="A step of the funnel, in order, the goal last; the steps before a goal are found unless set.",
    )
    recent: Length | None = Field(None, description="Which sessions are the newest; about a step unless set.")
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
        timed = {"decay": "none"} if is_duration(given.get("window")) else {}
        return timed | PRESETS.get(str(given.get("preset")), {}) | given

    @field_validator("max_length", "max_patterns", "max_age", "max_session_clicks", mode="before")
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
        except TypeError, ValueError:
            pass
        raise ValueError(f"{value!r} is neither a number in (0, 1] nor one of {', '.join(NAMED_DECAYS)}")

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if "step" not in self.model_fields_set:
            object.__setattr__(self, "step", self._usual_step())
        for name, value in (("step", self.step), ("recent", self.recent)):
            if isinstance(value, str) and isinstance(self.window, int):
                raise ValueError(f"{name} is a duration, {value}, so window must be one too, such as 24h")
        if isinstance(self.window, str):
            self._check_time_window()
        elif self.recent is None:
            object.__setattr__(self, "recent", max(int(self.step), min(LEAST_RECENT, self.window // 10)))
        if len(set(self.funnel)) < len(self.funnel):
            raise ValueError("funnel names a step twice; a step counts wherever it comes, so give each once")
        for pattern in self.watch:
            parse_pattern(pattern)
        self.time_decay()
        return self

    def _usual_step(self) -> int | str:
        if isinstance(self.window, int):
            return max(1, self.window // 10)
        return next((step for step in _ROUND_STEPS if 10 * seconds_of(step) <= seconds_of(self.window)), "1ms")

    def _check_time_window(self) -> None:
        if isinstance(self.step, int):
            raise ValueError(
                f"window is a duration, {self.window}, so step must be one too, such as {self._usual_step()}, "
                f"and not {self.step:,} sessions"
            )
        if seconds_of(self.window) > MOST_STEPS * seconds_of(self.step):
            raise ValueError(f"a window of {self.window} has over {MOST_STEPS:,} steps of {self.step}; raise the step")
        if isinstance(self.decay, str) and self.decay != "none":
            raise ValueError(
                f"decay {self.decay!r} follows from a window's number of sessions, which varies in one of "
                f"{self.window}; set decay to none, or to a factor for each session"
            )
        if self.threshold == "tdmcs":
            raise ValueError(f"threshold 'tdmcs' needs a window that is a number of sessions, not {self.window}")

    @cached_property
    def rules(self) -> WindowRules:
        max_age = microseconds_of(self.max_age) if self.max_age else FOREVER
        if isinstance(self.window, int):
            return WindowRules(Extent(self.window, max_age), int(self.step), False, max_age)
        extent = Extent(self.max_sessions, min(microseconds_of(self.window), max_age))
        return WindowRules(extent, microseconds_of(str(self.step)), True, max_age)

    @cached_property
    def as_json(self) -> msgspec.Raw:
        return msgspec.Raw(msgspec.json.encode({name: getattr(self, name) for name in type(self).model_fields}))

    @classmethod
    def from_json(cls, text: msgspec.Raw) -> MiningSettings:
        """Those that a snapshot names, unchecked: another release may have written it."""
        return cls.model_construct(**msgspec.json.decode(text, type=dict))

    @property
    def all_goals(self) -> tuple[str, ...]:
        """Those that get a funnel."""
        return tuple(dict.fromkeys([*self.funnel[-1:], *self.goals]))

    @property
    def gaps_need_a_click(self) -> bool:
        """nsp-DS's rule: an absent step holds only if some other click stands in its place."""
        return self.negation == "nsp-ds"

    def cut_of_recent(self, sessions: int) -> str | None:
        """A warning, if `changes` can't take as many as were asked for from a window of so many sessions."""
        if not self.changes or not isinstance(self.recent, int) or self.recent <= sessions // 2:
            return None
        return f"--recent is cut from {self.recent:,} to {sessions // 2:,}, half of the window's {sessions:,} sessions"

    def watched_for(self, key: str) -> tuple[str, ...]:
        return self.watch if key in self.watch_keys or not self.watch_keys else ()

    def named_items(self, key: str) -> set[str]:
        """Those that the user typed, perhaps wrongly."""
        watched = (item for pattern in self.watched_for(key) for item, _ in parse_pattern(pattern))
        return {*self.goals, *self.funnel, *watched, *filter(None, [self.containing])}

    def time_decay(self) -> Decay:
        sessions = self.rules.extent.sessions
        factor = decay_factor(self.decay, sessions, self.min_support, self.error)
        least_share = self.min_support * (self.error if self.threshold == "tdmcs" else 1)
        return Decay.of(factor, sessions, least_share)
