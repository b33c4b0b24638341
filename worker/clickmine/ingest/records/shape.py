"""The typed JSON decoder that reads just the fields which a mapping names, and its records as rows."""

from collections.abc import Iterable
from operator import attrgetter
from types import GenericAlias
from typing import Any

import msgspec

from clickmine.ingest.fields import Hop, Match, Path
from clickmine.ingest.rows import Rows


class Shape:
    """The part of a JSON object that some paths reach."""

    def __init__(self, paths: Iterable[Path]) -> None:
        below: dict[str, list[Path]] = {}
        lists = set()
        for (name, pick), *rest in paths:
            below.setdefault(name, []).extend([tuple(rest)] if rest else [])
            if pick is not None:
                lists.add(name)
            if isinstance(pick, Match):
                below[name].append((Hop(pick.by),))
        self.attributes = {name: f"field{number}" for number, name in enumerate(below)}
        self.inner = {name: Shape(inner) for name, inner in below.items() if inner}
        fields = [(self.attributes[name], self._type_of(name, name in lists), None) for name in below]
        rename = {attribute: name for name, attribute in self.attributes.items()}
        self.type: Any = msgspec.defstruct("Record", fields, rename=rename, gc=False)
        self.empty, self._list_type = self.type(), GenericAlias(list, self.type)

    def _type_of(self, name: str, is_list: bool) -> Any:
        if name not in self.inner:
            return Any
        inner: Any = self.inner[name].type
        # Some tools store a nested object as a JSON string, and a property of that name may be anything.
        return list[inner] | str | None if is_list else inner | str | float | bool | list[Any] | None

    def record_in(self, value: Any, pick: Match | int | None) -> Any:
        """The record of this shape that a field's value holds, or the empty one."""
        if type(value) is str:
            try:
                value = msgspec.json.decode(value, type=self.type if pick is None else self._list_type)
            except msgspec.DecodeError, RecursionError:
                return self.empty
        if isinstance(pick, Match):
            by = self.attributes[pick.by]
            for entry in value or ():
                if getattr(entry, by) == pick.wanted:
                    return entry
        elif pick is not None and value and pick < len(value):
            return value[pick]
        return value if type(value) is self.type else self.empty


class ShapedRows(Rows):
    """Decoded records. What lies within a field is parsed once, however many paths go through it."""

    def __init__(self, shape: Shape, records: list[Any]) -> None:
        super().__init__(len(records))
        self._shape, self._records = shape, records
        self._within: dict[Hop, ShapedRows | None] = {}

    def _values(self, path: Path) -> list[Any]:
        hop, rest = path[0], path[1:]
        if not rest:
            values = self._field(hop.name)
            return (
                values if hop.name not in self._shape.inner else [one if type(one) is str else None for one in values]
            )
        if hop not in self._within:
            self._within[hop] = self._rows_within(hop)
        within = self._within[hop]
        return within._values(rest) if within else [None] * self.count

    def _field(self, name: str) -> list[Any]:
        return list(map(attrgetter(self._shape.attributes[name]), self._records))

    def _rows_within(self, hop: Hop) -> ShapedRows | None:
        inner, values = self._shape.inner[hop.name], self._field(hop.name)
        if (kinds := set(map(type, values))) <= {type(None)}:
            return None
        return ShapedRows(
            inner, values if kinds == {inner.type} else [inner.record_in(one, hop.pick) for one in values]
        )
