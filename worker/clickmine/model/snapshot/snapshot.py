"""A key's patterns at one moment."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Final, Literal, cast

import msgspec
from msgspec import UNSET, Meta, UnsetType

from clickmine.model.mining_settings import MiningSettings
from clickmine.model.pattern_syntax import spell
from clickmine.model.sessions import crowding
from clickmine.model.snapshot.rows import Count
from clickmine.model.snapshot.section import Section, UnwrittenSection
from clickmine.model.snapshot.size_limit import Parts, shortened
from clickmine.model.snapshot.tables import Table, as_html
from clickmine.model.text import date_of, printable

VERSION: Final = 1
Trigger = Literal["step", "timer", "request"]
Kind = type[Section[Any]]

_SHOWN = 10
_SETTINGS_SCHEMA = Meta(
    description="Every mining setting.",
    extra_json_schema={"type": "object", "required": ["window", "step", "min_support"]},
)


class Coverage(msgspec.Struct, frozen=True):
    """Which sessions a snapshot covers."""

    sessions: Annotated[Count, Meta(description="Sessions in the window.")]
    total: Annotated[Count, Meta(description="Sessions that ever entered this key's window.")]
    oldest_ts: Annotated[int, Meta(description="Epoch milliseconds of the oldest session.")] | UnsetType = UNSET
    newest_ts: Annotated[int, Meta(description="And of the newest.")] | UnsetType = UNSET
    until_ts: Annotated[int, Meta(description="With a time window or max_age: where it ends.")] | UnsetType = UNSET
    truncated: Annotated[bool, Meta(description="Whether max_sessions cut a time window.")] | UnsetType = UNSET
    crowded_segments: Annotated[list[str], Meta(description="Left out, for too many values.")] | UnsetType = UNSET

    def warnings(self) -> list[str]:
        return [crowding(name) for name in self.crowded_segments or ()]


class Heading(msgspec.Struct):
    """The fields of a snapshot's JSON that stand before its sections."""

    version: Literal[1]
    key: str
    trigger: Trigger
    window: Coverage
    settings: Annotated[msgspec.Raw, _SETTINGS_SCHEMA]

    @staticmethod
    def from_json(text: bytes) -> Heading:
        return msgspec.json.decode(text, type=Heading)


@dataclass(frozen=True, eq=False, repr=False)
class Snapshot:
    """Finished: sessions that the miner gets later don't change it."""

    key: str
    trigger: Trigger
    window: Coverage
    settings: MiningSettings
    parts: dict[Kind, Section[Any] | UnwrittenSection]  # in the order of the JSON

    @staticmethod
    def from_json(text: bytes, kinds: Iterable[Kind]) -> Snapshot:
        """With those sections that it has. Another release may have written fewer fields or more."""
        heading, fields = Heading.from_json(text), msgspec.json.decode(text, type=dict[str, msgspec.Raw])
        settings = MiningSettings.from_json(heading.settings)
        parts = {kind: kind.from_json(fields[kind.name]) for kind in kinds if kind.name in fields}
        return Snapshot(heading.key, heading.trigger, heading.window, settings, dict(parts))

    @property
    def total(self) -> int:
        return self.window.total

    @property
    def truncated(self) -> bool:
        return self.window.truncated is True or any(part.truncated for part in self.parts.values())

    @cached_property
    def sections(self) -> list[Section[Any]]:
        """In the order in which people see them."""
        typed = (
            part if isinstance(part, Section) else kind.from_json(b"".join(part.written().pieces()))
            for kind, part in self.parts.items()
        )
        return sorted(typed, key=lambda section: not section.leads)

    def section[S: Section[Any]](self, kind: type[S]) -> S:
        """With typed rows."""
        return cast(S, {type(section): section for section in self.sections}[kind])

    def to_json(self, max_bytes: int | None = None) -> bytes:
        """UTF-8 JSON on one line. Past `max_bytes`, the lowest-scoring patterns go, and `truncated` says so."""
        parts: Parts = {
            kind.name: part if isinstance(part, Section) else part.written() for kind, part in self.parts.items()
        }
        text = self._joined(parts)
        while max_bytes is not None and len(text) > max_bytes and (fewer := shortened(parts, len(text) - max_bytes)):
            parts, text = fewer, self._joined(fewer)
        return text

    def _joined(self, parts: Parts) -> bytes:
        heading = Heading(VERSION, self.key, self.trigger, self.window, self.settings.as_json)
        pieces: list[bytes | memoryview] = [msgspec.json.encode(heading).removesuffix(b"}")]
        for name, part in parts.items():
            pieces.append(b',"%b":' % name.encode())
            pieces += [part.to_json()] if isinstance(part, Section) else part.pieces()
        return b"".join([*pieces, b"}"])

    def to_dict(self) -> dict[str, Any]:
        return msgspec.json.decode(self.to_json(), type=dict)

    def to_pandas(self, section: str | None = None) -> Any:
        """A DataFrame of one section's patterns, or of all. Needs pandas."""
        import pandas

        names = [one.name for one in self.sections]
        if section not in (None, *names):
            raise ValueError(f"there is no section {section!r}; there are {', '.join(names)}")
        rows = [
            {"section": one.name, "pattern": spell(steps)} | figures
            for one in self.sections
            if section in (None, one.name)
            for row in one.patterns
            for steps, figures in row.lines(self.window.sessions)
        ]
        return pandas.DataFrame(rows, columns=None if rows else ["section", "pattern", "items", "count", "support"])

    def caption(self) -> str:
        """Its key and what it covers, in a line."""
        window = self.window
        text = f"last {window.sessions:,} of" if window.sessions < window.total else "all"
        text += f" {window.total:,} sessions"
        if isinstance(self.settings.window, str) and window.until_ts is not UNSET:
            text = f"{window.sessions:,} sessions in the {self.settings.window} before {date_of(window.until_ts)} UTC"
            text += ", cut to the newest by max_sessions" * (window.truncated is True)
        elif window.oldest_ts is not UNSET and window.newest_ts is not UNSET:
            text += f", {date_of(window.oldest_ts)} to {date_of(window.newest_ts)} UTC"
        return printable(f"{self.key}: {text}")

    def tables(self, top: int = _SHOWN) -> list[Table]:
        """The sections that list anything, each with at most `top` patterns."""
        return [table for section in self.sections for table in section.tables(top, self)]

    def __repr__(self) -> str:
        return "\n\n".join([self.caption(), *(table.as_text() for table in self.tables())])

    def _repr_html_(self) -> str:
        return as_html(self.caption(), self.tables())
