"""Patterns as CSV in which nothing is read as a formula, a number or a date."""

import csv
import re
from collections.abc import Iterable
from typing import IO, Any

from clickmine.mining.spelling import Steps, spell, steps_of
from clickmine.mining.tables import TITLES
from clickmine.text import printable

_FIGURES = ("count", "support", "decayed_support", "score", "base_count", "confidence", "baseline")
_CHANGE = ("direction", "recent_support", "earlier_support")
_TEXT = re.compile(r"(?!(true|false)$|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\w*\W*\d)([^\W\d]|['!/])", re.I)


def _as_text(steps: Steps) -> str:
    """Quoting the first item changes nothing for `--pattern`, and a spreadsheet leaves it alone."""
    text = spell(steps)
    if not _TEXT.match(text):
        text = f"'{steps[0][0]}' {spell(steps[1:])}".rstrip()
    return printable(text)


def write_csv(snapshots: Iterable[dict[str, Any]], out: IO[str]) -> None:
    writer = csv.writer(out)
    writer.writerow(["key", "section", "pattern", *_FIGURES, *_CHANGE, "truncated"])
    for snapshot in snapshots:
        key = _as_text(((snapshot["key"], False),))
        for name in TITLES:
            for pattern in snapshot[name]["patterns"]:
                figures = [pattern.get(field) for field in _FIGURES + _CHANGE]
                writer.writerow([key, name, _as_text(steps_of(pattern)), *figures, snapshot[name]["truncated"]])
