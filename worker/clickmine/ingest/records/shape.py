"""The typed JSON decoder that reads just the fields which a mapping names, and its records as rows."""

from collections.abc import Iterable
from itertools import chain
from operator import attrgetter
from types import GenericAlias, NoneType
from typing import Any

import msgspec
import numpy as np

from clickmine.ingest.fields import Hop, Match, Path
from clickmine.ingest.rows import Rows
from clickmine.model.columns import lengths_of, objects
from clickmine.native.jit import Array


class Shape:
    """The part of a JSON object that some paths reach."""

    def __init__(self, paths: Iterable[Path]) -> None:
        below: dict[str, list[Path]] = {}
        self.lists: set[str] = set()  # the fields from which an entry is picked
        for (name, pick), *rest in paths:
            below.setdefault(name, []).extend([tuple(rest)] if rest else [])
            if pick is not None:
                self.lists.add(name)
            if isinstance(pick, Match):
                below[name].append((Hop(pick.by),))
        self.attributes = {name: f"field{number}" for number, name in enumerate(below)}
        self.inner = {name: Shape(inner) for name, inner in below.items() if inner}
        fields = [(self.attributes[name], self._type_of(name), None) for name in below]
        rename = {attribute: name for name, attribute in self.attributes.items()}
        self.type: Any = msgspec.defstruct("Record", fields, rename=rename, gc=False)
        self.empty, self._list_type = self.type(), GenericAlias(list, self.type)
        self.decode = msgspec.json.Decoder(self.type).decode

    def _type_of(self, name: str) -> Any:
        if name not in self.inner:
            return Any
        inner: Any = self.inner[name].type
        # Some tools store a nested object as a JSON string, and a property of that name may be anything.
        return list[inner] | str | None if name in self.lists else inner | str | float | bool | list[Any] | None

    def records(self, texts: list[Any]) -> list[Any]:
        """Of JSON, with None for each that is none of this shape."""
        records: list[Any] = []
        unread = iter(texts)
        while len(records) < len(texts):
            try:
                records.extend(map(self.decode, unread))  # which keeps those before an error
            except ValueError, TypeError, RecursionError:
                records.append(None)
        return records

    def field_of(self, records: list[Any], name: str) -> list[Any]:
        return list(map(attrgetter(self.attributes[name]), records))

    def parsed(self, value: Any, is_list: bool) -> Any:
        """The record of this shape, or the list of them, that a field's value holds; or None."""
        if type(value) is not str:
            return value if type(value) is (list if is_list else self.type) else None
        try:
            return msgspec.json.decode(value, type=self._list_type if is_list else self.type)
        except msgspec.DecodeError, RecursionError:
            return None


def picked_entries(lengths: Array, pick: Array | int) -> Array:
    """Of lists that lie end to end: the index of each one's entry at a place, or of its first that is marked.

    For a list without one, it is the index after the last list.
    """
    ends, none = lengths.cumsum(), lengths.sum()
    if isinstance(pick, int):
        chosen = ends - lengths + pick
    else:
        marked = np.append(np.flatnonzero(pick), none)
        chosen = marked.take(np.searchsorted(marked, ends - lengths))
    return np.where(chosen < ends, chosen, none)


class _Lists:
    """A column of lists of records, end to end."""

    def __init__(self, shape: Shape, lists: list[Any]) -> None:
        self._entries = [*chain.from_iterable(lists), shape.empty]
        self._lengths = lengths_of(lists)
        self._shape, self._columns = shape, dict[str, Array]()

    def _column(self, name: str) -> Array:
        if name not in self._columns:
            self._columns[name] = objects(self._shape.field_of(self._entries, name))
        return self._columns[name]

    def picked(self, pick: Match | int) -> list[Any] | None:
        """Each list's entry, or the empty record; or None if no list has one."""
        matches = self._column(pick.by) == pick.wanted if isinstance(pick, Match) else pick
        if (chosen := picked_entries(self._lengths, matches)).min(initial=len(self._entries)) >= len(self._entries) - 1:
            return None
        return list(map(self._entries.__getitem__, chosen.tolist()))


class ShapedRows(Rows):
    """Decoded records. What lies within a field is parsed once, however many paths go through it."""

    def __init__(self, shape: Shape, records: list[Any]) -> None:
        super().__init__(len(records))
        self._shape, self._records = shape, records
        self._within: dict[Hop, ShapedRows | None] = {}
        self._lists: dict[str, _Lists] = {}

    def _values(self, path: Path) -> list[Any]:
        hop, rest = path[0], path[1:]
        if not rest:
            values = self._shape.field_of(self._records, hop.name)
            return (
                values if hop.name not in self._shape.inner else [one if type(one) is str else None for one in values]
            )
        if hop not in self._within:
            self._within[hop] = self._rows_within(hop)
        within = self._within[hop]
        return within._values(rest) if within else [None] * self.count

    def _rows_within(self, hop: Hop) -> ShapedRows | None:
        name, pick = hop
        inner = self._shape.inner[name]
        if pick is None:
            records: list[Any] | None = self._parsed(name, inner.type, inner.empty)
        else:
            if name not in self._lists:
                self._lists[name] = _Lists(inner, self._parsed(name, list, ()))
            records = self._lists[name].picked(pick)
        return ShapedRows(inner, records) if records else None

    def _parsed(self, name: str, kind: type, blank: Any) -> list[Any]:
        """A field's values, all of one kind, with a blank for each that is none. No records if no row has any."""
        values, inner = self._shape.field_of(self._records, name), self._shape.inner[name]
        if (kinds := set(map(type, values))) == {kind}:
            return values
        if kinds <= {NoneType} and kind is not list:
            return []
        if kinds - {kind, NoneType}:
            values = [inner.parsed(value, kind is list) for value in values]
        return [value or blank for value in values]
