"""Patterns as people type and read them: `'Product Added' !checkout`. Items are quoted as in a shell."""

import re
import shlex
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

Steps = tuple[tuple[str, bool], ...]  # each an item, and whether it is absent

_WORD = re.compile(r"""(!?)((?:[^\s'"\\]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")+)\s*""", re.DOTALL)


def parse_pattern(text: str) -> Steps:
    """Raises ValueError."""
    steps, at, text = [], 0, text.strip()
    while at < len(text):
        word = _WORD.match(text, at)
        if not word:
            raise ValueError(f"the pattern {text!r} has a quote that is not closed")
        item = shlex.split(word[2])[0]
        if not item or word[2] == "!":
            raise ValueError(f"the pattern {text!r} has a step without an item; write an absent step as !item")
        steps.append((item, bool(word[1])))
        at = word.end()
    if not steps:
        raise ValueError("a pattern needs at least one step")
    if any(one[1] and other[1] for one, other in pairwise(steps)):
        raise ValueError(f"the pattern {text!r} has two absent steps in a row")
    return tuple(steps)


def spell(steps: Sequence[tuple[str, bool]]) -> str:
    def quoted(item: str) -> str:
        return item if re.fullmatch(r"[^\s'\"\\!][^\s'\"\\]*", item) else shlex.quote(item)

    return " ".join("!" * absent + quoted(item) for item, absent in steps)


def steps_of(pattern: Mapping[str, Any]) -> Steps:
    """Of a pattern in a snapshot."""
    return tuple((item, place in pattern.get("absent", ())) for place, item in enumerate(pattern["items"]))
