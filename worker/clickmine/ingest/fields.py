"""Field mappings.

In a mapping, `a.b` is a nested field, `a|b` falls back, `a+b` joins, `a[key=x]` and `a[0]` pick from a list,
and backquotes protect a name that holds any of these signs.
"""

import re
from typing import NamedTuple

RECORD_KEY, PARTITION = "@key", "@partition"

_STEP = re.compile(
    r"\s*(?:`(?P<quoted>[^`]+)`|(?P<bare>[^.|+\[\]`]+?))"
    r"(?:\[(?:(?P<by>[^=\]]+)=(?P<wanted>[^\]]*)|(?P<entry>\d{1,6}))\])?\s*(?P<sign>[.|+]|$)"
)


class Match(NamedTuple):
    """Picks the first entry of a list whose field has some value."""

    by: str
    wanted: str


class Hop(NamedTuple):
    name: str
    pick: Match | int | None = None


Path = tuple[Hop, ...]
Mapping = tuple[tuple[Path, ...], ...]  # parts to join, each with its fallbacks


def parse_mapping(text: str) -> Mapping:
    """Raises ValueError."""
    if text.startswith("="):
        return (((Hop(text),),),)
    parts: list[list[Path]] = [[()]]
    at, sign = 0, "."
    while sign:
        if not (found := _STEP.match(text, at)):
            raise ValueError(f"can't read the field mapping {text!r} from character {at + 1}")
        pick = Match(found["by"], found["wanted"]) if found["by"] else int(found["entry"]) if found["entry"] else None
        parts[-1][-1] += (hop := Hop(found["quoted"] or found["bare"], pick),)
        at, sign = found.end(), found["sign"]
        if pick is not None and sign != ".":
            raise ValueError(f"name a field after {spelt((hop,))}")
        if sign == "|":
            parts[-1].append(())
        elif sign == "+":
            parts.append([()])
    return tuple(map(tuple, parts))


def is_constant(path: Path) -> bool:
    return path[0].name.startswith("=")


def is_field(path: Path) -> bool:
    return path[0].name not in (RECORD_KEY, PARTITION) and not is_constant(path)


def spelt(path: Path) -> str:
    def picked(pick: Match | int | None) -> str:
        return "" if pick is None else f"[{pick}]" if isinstance(pick, int) else f"[{pick.by}={pick.wanted}]"

    return ".".join(hop.name + picked(hop.pick) for hop in path)


def quoted(name: str) -> str:
    """A field's name as a mapping."""
    return f"`{name}`" if re.search(r"[.|+\[\]]", name) else name


def folded(name: str) -> str:
    """Without what tells `Session ID` from `session_id`."""
    return re.sub(r"[\W_]+", "", name.casefold())
