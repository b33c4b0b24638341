"""A batch of rows, whatever it came from, as the mapping reads it: a field at a time."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from typing import Any, NamedTuple
from uuid import UUID

import numpy as np

from clickmine.ingest.faults import Fault
from clickmine.ingest.fields import Path, is_constant
from clickmine.ingest.times import TimeReader, Times
from clickmine.model.columns import Ids, compacted, numbered
from clickmine.native.jit import Array

Text = str | None
NO_ROWS = np.zeros(0, np.int64)


class Named(NamedTuple):
    """A column with few different values, so that each is looked at once."""

    names: list[Text]
    codes: Array

    def where(self, test: Callable[[Text], object]) -> Array:
        return np.array([bool(test(name)) for name in self.names], bool).take(self.codes)

    def replaced(self, chosen: Array, other: Named) -> Named:
        codes = np.where(chosen, other.codes + len(self.names), self.codes)
        return Named(*compacted(self.names + other.names, codes))

    def cleaned(self, clean: Callable[[str], str]) -> Named:
        return Named([name and (clean(name) or None) for name in self.names], self.codes)


class AsText[Column](NamedTuple):
    column: Column
    wrong: Array = NO_ROWS  # the rows whose values can't be text, and so are taken as missing


def _text(value: object) -> Text:
    """7, 7.0, "7" and " 7 " are one value."""
    if isinstance(raw := value, bytes):
        try:
            value = raw.decode()
        except UnicodeDecodeError:
            value = UUID(bytes=raw)  # raises unless there are 16
    if value is None or isinstance(value, str):
        return (value or "").strip() or None
    if isinstance(value, bool) or not isinstance(value, int | float | Decimal | UUID):
        raise ValueError
    if isinstance(value, float | Decimal) and value % 1 == 0:
        return str(int(value))
    return str(value) if value == value else None


def named_by_codes(different: list[Any], codes: Array) -> AsText[Named]:
    if set(map(type, different)) == {int}:  # such as ids, of which there are many
        return AsText(Named(list(map(str, different)), codes))
    names: list[Text] = []
    wrong = []
    for code, value in enumerate(different):
        try:
            names.append(_text(value))
        except ValueError, ArithmeticError:
            names.append(None)
            wrong.append(code)
    return AsText(Named(names, codes), np.flatnonzero(np.isin(codes, wrong)) if wrong else NO_ROWS)


def named(values: list[Any]) -> AsText[Named]:
    with suppress(TypeError):  # a value with parts has no hash
        different, codes = numbered(values)
        if {0, 1}.isdisjoint(different) or bool not in set(map(type, values)):  # true equals 1
            return named_by_codes(different, codes)
    return named_by_codes(values, np.arange(len(values)))


def as_ids(found: AsText[Named]) -> AsText[Ids]:
    return AsText(Ids.of([name or "" for name in found.column.names]).take(found.column.codes), found.wrong)


class Rows(ABC):
    """A source needs only `_values`. One that holds columns can give the other forms faster, with the same results."""

    has_header = False  # whether a field that a row lacks is known to be merely empty

    def __init__(self, count: int) -> None:
        self.count = count
        self.faults: dict[int, Fault] = {}
        self._values_by_path: dict[Path, list[Any]] = {}
        self._named_by_path: dict[Path, AsText[Named]] = {}

    def blame(self, concerned: Array, fault: Fault) -> None:
        """`concerned` holds the numbers of rows. A row keeps its first fault."""
        for row in concerned.tolist():
            self.faults.setdefault(row, fault)

    @abstractmethod
    def _values(self, path: Path) -> list[Any]: ...

    def values(self, path: Path) -> list[Any]:
        """As plain objects; None where there is none."""
        if path not in self._values_by_path:
            self._values_by_path[path] = [path[0].name[1:]] * self.count if is_constant(path) else self._values(path)
        return self._values_by_path[path]

    def named(self, path: Path) -> AsText[Named]:
        if is_constant(path):
            return named_by_codes([path[0].name[1:]], np.zeros(self.count, np.int64))
        if path not in self._named_by_path:
            self._named_by_path[path] = self._named(path)
        return self._named_by_path[path]

    def _named(self, path: Path) -> AsText[Named]:
        return named(self.values(path))

    def ids(self, path: Path) -> AsText[Ids]:
        """Empty where there is none. They may still be padded."""
        with suppress(TypeError):
            return AsText(Ids.of(self.values(path)))
        return as_ids(self.named(path))

    def times(self, path: Path, reader: TimeReader) -> Times:
        return reader.column(self.values(path))
