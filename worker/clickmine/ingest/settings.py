"""How records and rows are read, and how clicks make sessions."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from clickmine.ingest.fields import Hop, Path, parse_mapping, spelt
from clickmine.ingest.formats import ENVELOPES, FORMATS, POSTHOG_EVENT
from clickmine.model.sessions import MOST_SEGMENTS, OWN_LABEL
from clickmine.model.settings import Settings

_UNITS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
REWRITE_ARROW = "=>"
MOST_ORDER_PARTS = 3
_NAMED_FIELD = re.compile(r"([^=\[`|]+)=(.*)", re.DOTALL)


def seconds_of(value: object) -> float:
    """Raises ValueError."""
    found = re.fullmatch(r"(\d+(?:\.\d+)?) *(ms|s|m|h|d|w)(?:in|ec)?", str(value).strip().lower())
    if not found:
        raise ValueError(f"{value!r} is not a duration with a unit, such as 500ms, 90s, 30m or 2h")
    return float(found[1]) * _UNITS[found[2]]


Duration = Annotated[float, BeforeValidator(seconds_of), Field(gt=0, le=3650 * 86_400)]


def _name_and_field(segment: str) -> tuple[str, str]:
    found = _NAMED_FIELD.fullmatch(segment)
    return (found[1].strip(), found[2].strip()) if found else (segment.replace("`", "").strip(), segment)


class InputSettings(Settings):
    format: Literal["segment", "rudderstack", "snowplow", "posthog", "ga4"] | None = Field(
        None, description="Ready-made settings: segment, rudderstack, snowplow, posthog or ga4."
    )
    envelope: Literal["connect", "debezium", "debezium-flat"] | None = Field(
        None, description="What wraps each event: connect, debezium or debezium-flat."
    )
    key: str = Field("@key", description="Field of the mining key, or @key, @partition or =CONSTANT.")
    session: str = Field("session", description="Field of the session's id, or of a user's.")
    user: str | None = Field(None, description="Field of the user, whose session a click without an id joins; or none.")
    item: str = Field("item", description="Field of the item.")
    time: str = Field("ts", description="Field of the click's time, or none.")
    order: str | None = Field(None, description="Up to three whole numbers, as a+b, that order clicks of one time.")
    items: str = Field("items", description="Field that holds a whole session.")
    segments: tuple[str, ...] = Field(
        (), description=f"Field to keep with each session, as FIELD or NAME=FIELD; up to {MOST_SEGMENTS}, or none."
    )
    page: str | None = Field(None, description="Field that stands in for an item among page_events.")
    page_events: tuple[str, ...] = Field((), description="Item that is replaced by the page.")
    skip_without_id: bool = Field(False, description="Count a click with no session id as skipped, not as unreadable.")
    time_format: str | None = Field(None, description="strptime format of times that aren't epoch or ISO 8601.")
    paths_only: bool = Field(False, description="Keep only the path of a URL.")
    keep: tuple[str, ...] = Field((), description="Regular expression; keep only items that match one.")
    drop: tuple[str, ...] = Field((), description="Regular expression; drop items that match.")
    rewrite: tuple[str, ...] = Field((), description="Rewrite items, as 'REGEX => REPLACEMENT'.")
    collapse_repeats: bool = Field(False, description="Count a run of one item as a single click.")
    session_gap: Duration = Field(1800.0, description="Silence that ends a session; 30m unless set.")

    @property
    def gap(self) -> int:
        """In microseconds."""
        return round(self.session_gap * 1e6)

    @property
    def mappings(self) -> dict[str, str]:
        """By setting: those that are in use."""
        names = ["key", "session", "item", "page", "order", *["time"] * (self.time.lower() != "none")]
        names += ["user"] * (str(self.user).lower() != "none")
        # Events with an item field of their own may use `items` for something else, such as a cart.
        names += ["items"] * ("items" in self.model_fields_set or self.item == "item")
        return {name: text for name in names if (text := getattr(self, name))}

    @property
    def user_fields(self) -> list[str]:
        """The choices that `user` gives."""
        return list(map(spelt, parse_mapping(user)[0])) if (user := self.mappings.get("user")) else []

    @property
    def segment_fields(self) -> dict[str, str]:
        """By the segment's name."""
        return dict(map(_name_and_field, self.segments))

    @property
    def own_segments(self) -> set[str]:
        """The names of those that the user chose, and not a format."""
        ready = FORMATS.get(self.format or "", {}).get("segments", ())
        return {_name_and_field(segment)[0] for segment in self.segments if segment not in ready}

    @property
    def envelopes(self) -> tuple[Path, ...]:
        """The places in a record at which a field is sought."""
        places = ENVELOPES[self.envelope].places if self.envelope else ("",)
        outer = [tuple(map(Hop, filter(None, name.split(".")))) for name in places]
        inner = [(), (Hop(POSTHOG_EVENT),)] if self.format == "posthog" else [()]
        return tuple(one + other for one in outer for other in inner)

    @model_validator(mode="before")
    @classmethod
    def _apply_format(cls, given: dict[str, Any]) -> dict[str, Any]:
        ready = FORMATS.get(str(given.get("format")), {})
        if ready and isinstance(given.get("drop"), list | tuple):
            given = given | {"drop": (*ready["drop"], *given["drop"])}
        return ready | given

    @field_validator("key", "session", "user", "item", "time", "items", "page", "order")
    @classmethod
    def _check_mapping(cls, mapping: str | None) -> str | None:
        if mapping is not None:
            parse_mapping(mapping)
        return mapping

    @field_validator("segments")
    @classmethod
    def _check_segments(cls, segments: tuple[str, ...]) -> tuple[str, ...]:
        if [segment.lower() for segment in segments] == ["none"]:
            return ()
        if len(segments) > MOST_SEGMENTS:
            raise ValueError(f"{len(segments)} are given, and a session keeps at most {MOST_SEGMENTS}")
        names = [_name_and_field(segment)[0] for segment in segments]
        for name, field in map(_name_and_field, segments):
            parse_mapping(field)
            if not name or name.startswith(OWN_LABEL) or "=" in name:
                raise ValueError(f"give {field!r} a name, as NAME={field}")
            if names.count(name) > 1:
                raise ValueError(f"two are named {name!r}; name one otherwise, as NAME=FIELD")
        return segments

    @model_validator(mode="after")
    def _check_expressions(self) -> Self:
        if self.order and len(parse_mapping(self.order)) > MOST_ORDER_PARTS:
            raise ValueError(f"order: it joins at most {MOST_ORDER_PARTS} fields")
        for rule in self.rewrite:
            if REWRITE_ARROW not in rule:
                raise ValueError(f"rewrite: {rule!r} lacks the {REWRITE_ARROW} before its replacement")
        for expression, replacement in (*((text, "") for text in self.keep + self.drop), *self.rewrites):
            try:
                re.sub(expression, replacement, "")
            except (re.error, IndexError) as error:
                raise ValueError(f"the rule for {expression!r} is not valid: {error}") from None
        return self

    @property
    def rewrites(self) -> list[tuple[str, str]]:
        halves = (rule.rpartition(REWRITE_ARROW) for rule in self.rewrite)
        return [(expression.strip(), replacement.strip()) for expression, _, replacement in halves]
