"""Patterns as CSV in which nothing is read as a formula, a number or a date."""

import csv
import re
from collections.abc import Iterable
from typing import IO, Any

from clickmine.analysis.sections import SECTIONS
from clickmine.model.pattern import Step, Steps
from clickmine.model.pattern_syntax import spell
from clickmine.model.snapshot.snapshot import Snapshot
from clickmine.model.text import printable

_PROSE = ("text", "segment", "first", "second")
_TEXT = re.compile(r"(?!(true|false)$|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\w*\W*\d)([^\W\d]|['!/])", re.I)


def _as_text(steps: Steps) -> str:
    """Quoting the first item changes nothing for `--pattern`, and a spreadsheet leaves it alone."""
    text = spell(steps)
    if not _TEXT.match(text):
        text = f"'{steps[0].item}' {spell(steps[1:])}".rstrip()
    return printable(text)


def _cell(name: str, value: object) -> object:
    if isinstance(value, list):
        return _as_text(tuple(map(Step, value))) if value else None
    if isinstance(value, dict):
        value = ", ".join(map("=".join, value.items()))
    if not value or not isinstance(value, str):
        return value
    if name in _PROSE:
        return printable(value if _TEXT.match(value) else f"'{value}")
    return _as_text((Step(value),))


def write_records(columns: list[str], records: Iterable[dict[str, Any]], out: IO[str]) -> None:
    writer = csv.writer(out)
    writer.writerow([_cell("text", name) for name in columns])
    writer.writerows([_cell(name, record.get(name)) for name in columns] for record in records)


def write_csv(snapshots: Iterable[Snapshot], out: IO[str]) -> None:
    columns = dict.fromkeys(name for kind in SECTIONS for name in kind.row_type().columns())
    writer = csv.writer(out)
    writer.writerow(["key", "section", "pattern", *columns, "truncated"])
    for snapshot in snapshots:
        for section in snapshot.sections:
            for steps, figures in (line for row in section.patterns for line in row.lines(snapshot.window.sessions)):
                cells = [_cell(name, figures.get(name)) for name in columns]
                writer.writerow([_cell("key", snapshot.key), section.name, _as_text(steps), *cells, section.truncated])
