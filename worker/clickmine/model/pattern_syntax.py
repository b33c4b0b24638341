"""Patterns as people type and read them: `'Product Added' !checkout`. Items are quoted as in a shell."""

import re
import shlex
from collections.abc import Sequence
from itertools import pairwise

from clickmine.model.pattern import Step, Steps

_WORD = re.compile(r"""(?P<absent>!?)(?P<item>(?:[^\s'"\\]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")+)\s*""", re.DOTALL)


def parse_pattern(text: str) -> Steps:
    """Raises ValueError."""
    steps, at, text = [], 0, text.strip()
    while at < len(text):
        word = _WORD.match(text, at)
        if not word:
            raise ValueError(f"the pattern {text!r} has a quote that is not closed")
        item = shlex.split(word["item"])[0]
        if not item or word["item"] == "!":
            raise ValueError(f"the pattern {text!r} has a step without an item; write an absent step as !item")
        steps.append(Step(item, bool(word["absent"])))
        at = word.end()
    if not steps:
        raise ValueError("a pattern needs at least one step")
    if any(one.absent and other.absent for one, other in pairwise(steps)):
        raise ValueError(f"the pattern {text!r} has two absent steps in a row")
    return tuple(steps)


def spell(steps: Sequence[Step]) -> str:
    def quoted(item: str) -> str:
        return item if re.fullmatch(r"[^\s'\"\\!][^\s'\"\\]*", item) else shlex.quote(item)

    return " ".join("!" * absent + quoted(item) for item, absent in steps)
