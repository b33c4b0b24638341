"""A section as a table of text, for a terminal or a notebook."""

import html
from typing import Any, NamedTuple

from msgspec import UNSET

from clickmine.model.snapshot.rows import Itemset, Row, Sequence
from clickmine.model.snapshot.section import Section
from clickmine.model.text import printable


class Table(NamedTuple):
    title: str
    columns: list[str]
    rows: list[list[str]]

    def as_text(self) -> str:
        lines = [self.columns, *self.rows]
        first, *widths = (max(map(len, column)) for column in zip(*lines, strict=True))
        padded = ("  ".join([line[0].ljust(first), *map(str.rjust, line[1:], widths)]) for line in lines)
        return "\n".join([self.title, *padded])

    def as_html(self) -> str:
        lines = [("th", self.columns), *(("td", row) for row in self.rows)]
        cells = ("".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in line) for tag, line in lines)
        return (
            f"<table><caption>{html.escape(self.title)}</caption>{''.join(f'<tr>{row}</tr>' for row in cells)}</table>"
        )


def _cells(row: Row) -> dict[str, str]:
    cells = {"pattern": printable(row.label()), "sessions": f"{row.count:,}"}
    cells |= row.cells()
    if isinstance(row, Itemset | Sequence) and row.lift is not UNSET:
        cells["lift"] = f"{row.lift:.2f}" if row.lift else ""
    return cells


def table_of(section: Section[Any], top: int) -> Table:
    """Of a section that lists something."""
    lines = list(map(_cells, section.patterns if section.always_whole else section.patterns[:top]))
    extent = f"{len(lines):,} of {len(section.patterns):,}" + ", and more were cut" * section.truncated
    return Table(f"{section.title}: {extent}", list(lines[0]), [list(line.values()) for line in lines])
