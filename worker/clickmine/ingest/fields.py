"""Field mappings, and the typed JSON decoder that reads just the fields they name.

In a mapping, `a.b` is a nested field, `a|b` falls back, `a+b` joins, `a[key=x]` picks from a list,
and backquotes protect a name that holds any of these signs.
"""

import re
from collections.abc import Iterable
from operator import attrgetter
from typing import Any, NamedTuple

import msgspec

from clickmine.model.errors import SettingsError

RECORD_KEY, PARTITION = "@key", "@partition"

_STEP = re.compile(r"\s*(?:`([^`]+)`|([^.|+\[\]`]+?))(?:\[([^=\]]+)=([^\]]*)\])?\s*([.|+]|$)")


class Step(NamedTuple):
    name: str
    pick: tuple[str, str] | None = None


Path = tuple[Step, ...]
Mapping = tuple[tuple[Path, ...], ...]  # parts to join, each with its fallbacks


def parse_mapping(text: str) -> Mapping:
    if text.startswith("="):
        return (((Step(text),),),)
    parts: list[list[Path]] = [[()]]
    at, sign = 0, "."
    while sign:
        found = _STEP.match(text, at)
        if not found:
            raise ValueError(f"can't read the field mapping {text!r} from character {at + 1}")
        quoted, bare, pick_by, pick, sign = found.groups()
        parts[-1][-1] += (Step(quoted or bare, (pick_by, pick) if pick_by else None),)
        if sign == "|":
            parts[-1].append(())
        elif sign == "+":
            parts.append([()])
        at = found.end()
    return tuple(map(tuple, parts))


def is_field(path: Path) -> bool:
    return path[0].name not in (RECORD_KEY, PARTITION) and not path[0].name.startswith("=")


def spelt(path: Path) -> str:
    return ".".join(step.name + (f"[{step.pick[0]}={step.pick[1]}]" if step.pick else "") for step in path)


class Shape:
    """The part of a JSON object that some paths reach."""

    def __init__(self, paths: Iterable[Path]) -> None:
        below: dict[str, list[Path]] = {}
        lists = set()
        for (name, pick), *rest in paths:
            below.setdefault(name, []).extend([tuple(rest)] if rest else [])
            if pick:
                below[name].append((Step(pick[0]),))
                lists.add(name)
            if pick and not rest:
                raise SettingsError(f"name a field after {name}[{pick[0]}={pick[1]}]")
        self._attributes = {name: f"field{number}" for number, name in enumerate(below)}
        self._shapes = {name: Shape(inner) for name, inner in below.items() if inner}
        fields = [(self._attributes[name], self._type_of(name, name in lists), None) for name in below]
        rename = {attribute: name for name, attribute in self._attributes.items()}
        self.type = msgspec.defstruct("Record", fields, rename=rename, gc=False)
        self.empty = self.type()

    def _type_of(self, name: str, is_list: bool) -> Any:
        if name not in self._shapes:
            return Any
        inner: Any = self._shapes[name].type
        # Some tools store a nested object as a JSON string, and PHP writes an empty one as [].
        return list[inner] | None if is_list else inner | str | tuple[()] | None

    def column(self, records: list[Any], path: Path) -> list[Any]:
        """Each record's value at a path, or None."""
        (name, pick), rest = path[0], path[1:]
        values = list(map(attrgetter(self._attributes[name]), records))
        if not rest:
            return values if name not in self._shapes else [_as_text(value) for value in values]
        inner = self._shapes[name]
        if pick:
            by, wanted = inner._attributes[pick[0]], pick[1]
            values = [_first(entries, by, wanted) or inner.empty for entries in values]
        elif set(map(type, values)) != {inner.type}:
            values = [inner._parse(value) if type(value) is str else value or inner.empty for value in values]
        return inner.column(values, rest)

    def _parse(self, text: str) -> Any:
        try:
            return msgspec.json.decode(text, type=self.type)
        except (msgspec.DecodeError, RecursionError):
            return self.empty


def _as_text(value: object) -> str | None:
    return value if isinstance(value, str) else None


def _first(entries: list[Any] | None, attribute: str, wanted: str) -> Any:
    for entry in entries or ():
        if getattr(entry, attribute) == wanted:
            return entry
    return None
