"""What a field mapping gives for each row: its fallbacks tried, its parts joined, and all of it made text."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, NamedTuple
from uuid import UUID

import numpy as np

from clickmine.ingest.fields import RECORD_KEY, Path, parse_mapping
from clickmine.model.columns import Ids, compacted, numbered
from clickmine.native.jit import Array

MAX_TEXT = 4096
CAUSES = ("undecodable", "missing_field", "bad_value", "too_large", "too_many_keys")
UNDECODABLE, MISSING_FIELD, BAD_VALUE, TOO_LARGE, TOO_MANY_KEYS = CAUSES

Text = str | None


class Fault(NamedTuple):
    """Why a row can't be read. It never quotes the row's values, so it is fit for a log."""

    cause: str
    detail: str
    setting: str = ""


@dataclass
class Rows:
    """Raw values by column."""

    count: int
    column: Callable[[Path], list[Any]]
    faults: dict[int, Fault] = field(default_factory=dict)

    def blame(self, concerned: Array, fault: Fault) -> None:
        """`concerned` holds the numbers of rows. A row keeps its first fault."""
        for row in concerned.tolist():
            self.faults.setdefault(row, fault)


class Named(NamedTuple):
    """A column with few different values, so that each is looked at once."""

    names: list[Text]
    codes: Array

    def where(self, test: Callable[[Text], object]) -> Array:
        return np.array([bool(test(name)) for name in self.names], bool).take(self.codes)

    def replaced(self, chosen: Array, other: "Named") -> "Named":
        codes = np.where(chosen, other.codes + len(self.names), self.codes)
        return Named(*compacted(self.names + other.names, codes))


def _text(value: object) -> Text:
    """7, 7.0 and "7" are one value."""
    if value is None or isinstance(value, str):
        return value or None
    if isinstance(value, bytes):
        return value.decode() or None
    if isinstance(value, bool) or not isinstance(value, int | float | Decimal | UUID):
        raise ValueError
    if isinstance(value, float | Decimal) and value % 1 == 0:
        return str(int(value))
    return str(value) if value == value else None


def as_texts(values: list[Any]) -> tuple[list[Text], list[int]]:
    """None where there is no text, and the places of the values that can't be any."""
    kinds = set(map(type, values))
    if kinds <= {str, type(None)} and "" not in values:
        return values, []
    if kinds == {int}:
        return list(map(str, values)), []
    texts: list[Text] = []
    wrong = []
    for place, value in enumerate(values):
        try:
            texts.append(_text(value))
        except (ValueError, ArithmeticError):
            texts.append(None)
            wrong.append(place)
    return texts, wrong


def named(values: list[Any]) -> tuple[Named, list[int]]:
    """With the codes of the values that can't be text."""
    different, codes = values, np.arange(len(values))
    with suppress(TypeError):  # a value with parts has no hash
        few, numbers = numbered(values)
        if {0, 1}.isdisjoint(few) or bool not in set(map(type, values)):  # true equals 1
            different, codes = few, numbers
    names, wrong = as_texts(different)
    return Named(names, codes), wrong


class Field:
    def __init__(self, setting: str, text: str) -> None:
        self.mapping = parse_mapping(text)
        self.missing = Fault(MISSING_FIELD, f'no field "{text}"', setting)
        what = "the record's key" if text == RECORD_KEY else f'field "{text}"'
        self._wrong = Fault(BAD_VALUE, f"{what} is neither UTF-8 text nor a number", setting)

    def raw(self, rows: Rows) -> list[Any]:
        first, *fallbacks = self.mapping[0]
        values = rows.column(first)
        for path in fallbacks:
            if not all(values):
                pairs = zip(values, rows.column(path), strict=True)
                values = [other if value is None or value == "" else value for value, other in pairs]
        return values

    def named(self, rows: Rows, clean: Callable[[str], str] | None = None) -> Named:
        """The parts that are there, each from its first field that is."""
        parts = []
        for first, *fallbacks in self.mapping:
            part = self._named(rows, first, True)
            for path in fallbacks:
                if None in part.names:
                    missing = part.where(lambda name: name is None)
                    part = part.replaced(missing, self._named(rows, path, missing))
            parts.append(Named([name and (clean(name) or None) for name in part.names], part.codes) if clean else part)
        whole = parts[0]
        for part in parts[1:]:
            pairs, codes = np.unique(whole.codes * len(part.names) + part.codes, return_inverse=True)
            halves = (divmod(pair, len(part.names)) for pair in pairs.tolist())
            whole = Named([":".join(filter(None, (whole.names[a], part.names[b]))) or None for a, b in halves], codes)
        return whole

    def _named(self, rows: Rows, path: Path, needed: Array | bool) -> Named:
        found, wrong = named(rows.column(path))
        if wrong:
            rows.blame(np.flatnonzero(np.isin(found.codes, wrong) & needed), self._wrong)
        return found

    def ids(self, rows: Rows) -> Ids:
        """Empty where there is none. A later part, such as a visit's number, means nothing without the first."""
        columns = [rows.column(paths[0]) for paths in self.mapping]
        with suppress(TypeError):
            if len(columns) == 1 and (ids := Ids.of(columns[0])).lengths.all():
                return ids
        parts = []
        for values, (_, *fallbacks) in zip(columns, self.mapping, strict=True):
            texts = self._texts(rows, values)
            for number, path in enumerate(fallbacks, 1):
                if not all(texts):
                    mark = "\x1e" * number  # user 7 is not session 7
                    pairs = zip(texts, rows.column(path), strict=True)
                    others = self._texts(rows, [None if text else value for text, value in pairs])
                    texts = [text or (other and mark + other) for text, other in zip(texts, others, strict=True)]
            parts.append(texts)
        if all(map(all, parts)):
            return Ids.of(list(map("\x1f".join, zip(*parts, strict=True))))
        return Ids.of(["\x1f".join(filter(None, row)) if row[0] else "" for row in zip(*parts, strict=True)])

    def _texts(self, rows: Rows, values: list[Any]) -> list[Text]:
        texts, wrong = as_texts(values)
        rows.blame(np.array(wrong), self._wrong)
        return texts
