"""Patterns as CSV in which nothing is read as a formula, a number or a date."""

import csv
import re
from collections.abc import Iterable
from typing import IO

from clickmine.analysis.sections import SECTIONS
from clickmine.model.pattern import Step, Steps
from clickmine.model.pattern_syntax import spell
from clickmine.model.snapshot.snapshot import Snapshot
from clickmine.model.text import printable

_TEXT = re.compile(r"(?!(true|false)$|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\w*\W*\d)([^\W\d]|['!/])", re.I)


def _as_text(steps: Steps) -> str:
    """Quoting the first item changes nothing for `--pattern`, and a spreadsheet leaves it alone."""
    text = spell(steps)
    if not _TEXT.match(text):
        text = f"'{steps[0].item}' {spell(steps[1:])}".rstrip()
    return printable(text)


def _cell(value: object) -> object:
    return _as_text((Step(value),)) if value and isinstance(value, str) else value


def write_csv(snapshots: Iterable[Snapshot], out: IO[str]) -> None:
    kinds = [kind.row_type() for kind in SECTIONS]
    fields = dict.fromkeys(name for kind in kinds for name in kind.__struct_fields__ if name not in kind.not_in_csv)
    writer = csv.writer(out)
    writer.writerow(["key", "section", "pattern", *fields, "truncated"])
    for snapshot in snapshots:
        for section in snapshot.sections:
            for row in section.patterns:
                figures = [_cell(getattr(row, name, None)) for name in fields]
                writer.writerow([_cell(snapshot.key), section.name, _as_text(row.steps), *figures, section.truncated])
