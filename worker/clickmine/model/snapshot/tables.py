"""A table of text, for a terminal or a notebook."""

import html
import textwrap
from typing import NamedTuple

_PROSE_WIDTH = 100


class Table(NamedTuple):
    title: str
    columns: list[str]
    rows: list[list[str]]
    prose: bool = False  # whether the last column holds sentences

    def as_text(self) -> str:
        if not self.rows:
            return self.title
        lines = [self.columns, *self.rows]
        first, *widths = (max(map(len, column)) for column in zip(*lines, strict=True))
        cells = [[line[0].ljust(first), *map(str.rjust, line[1:], widths, strict=True)] for line in lines]
        return "\n".join([self.title, *map(_wrapped if self.prose else "  ".join, cells)])

    def as_html(self) -> str:
        lines = [("th", self.columns), *(("td", row) for row in self.rows)]
        cells = ("".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in line) for tag, line in lines)
        return (
            f"<table><caption>{html.escape(self.title)}</caption>{''.join(f'<tr>{row}</tr>' for row in cells)}</table>"
        )


def as_html(caption: str, tables: list[Table]) -> str:
    shown = "".join(table.as_html() for table in tables)
    return f'<div class="tex2jax_ignore mathjax_ignore"><b>{html.escape(caption)}</b>{shown}</div>'


def _wrapped(cells: list[str]) -> str:
    lead = "  ".join([*cells[:-1], ""])
    return textwrap.fill(cells[-1].strip(), _PROSE_WIDTH, initial_indent=lead, subsequent_indent=" " * len(lead))
