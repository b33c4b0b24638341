"""CSV and its kin: a click on each row, under a header.

Arrow reads a block in which each line is a whole row. The csv module reads any other, and knows each row's line.
"""

import csv
import re
from collections import deque
from collections.abc import Iterator
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from clickmine.ingest.choosing import header_score, sample_of
from clickmine.ingest.faults import BAD_VALUE, Fault
from clickmine.ingest.fields import Path
from clickmine.ingest.files.arrow_rows import ArrowRows, Located, locate, numbers_of
from clickmine.ingest.files.reader import SAMPLE_ROWS, Batch, place_in
from clickmine.ingest.files.settings import SEPARATORS
from clickmine.ingest.files.text import Lines
from clickmine.ingest.mapper import Mapper
from clickmine.ingest.records.decoder import MAX_RECORD_BYTES
from clickmine.ingest.settings import InputSettings
from clickmine.ingest.time_fields import Sample
from clickmine.model.errors import ClickmineError

_MOST_TITLE_LINES = 30
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d[ T]\d\d:|\d{10}")  # which a click has, and no header


class _Header(NamedTuple):
    line: int
    separator: str


def _find_header(lines: Lines, settings: InputSettings) -> _Header:
    """The line and the separator that name most of what is needed; a title may stand above."""

    def cells_of(header: _Header) -> list[str]:
        return [cell.strip('" ') for cell in lines.sample[header.line].split(header.separator)]

    def score(header: _Header) -> int:
        cells = cells_of(header)
        return header_score(cells, settings) if len(cells) > 1 and not any(map(_MOMENT.match, cells)) else 0

    choices = [
        _Header(number, separator)
        for number, line in enumerate(lines.sample[:_MOST_TITLE_LINES])
        for separator in SEPARATORS.values()
        if line.strip("".join(SEPARATORS.values()) + " ")
    ]
    best = max(
        choices,
        key=lambda one: (score(one), len(cells_of(one)) > 1, -one.line, len(cells_of(one)), one.separator),
        default=_Header(0, ","),
    )
    if not score(best):
        raise ClickmineError(
            f"{lines.name} has no header that names a session and an item "
            f"(first line: {lines.sample[best.line][:200]!r}); "
            "add one, or name its columns with --session and --item, "
            "or pass --file-format sessions if each line is a session"
        )
    return best


class Table:
    kind = "a table"

    def __init__(self, lines: Lines, settings: InputSettings) -> None:
        self._lines, (titles, self._separator) = lines, _find_header(lines, settings)
        csv.field_size_limit(MAX_RECORD_BYTES)
        self._line, self._pending = titles, deque(next(lines.blocks).split("\n")[titles:])
        self._lines_of_row: list[str] = []
        self._header = [cell.strip() for cell in next(self._careful_rows())]
        self._names = [cell or f"column {at}" for at, cell in enumerate(self._header, 1)]
        self._padded_quote = re.compile(rf'(?:^|{re.escape(self._separator)}) +"', re.MULTILINE)

    def _rows_of(self, lines: Any, strict: bool = True) -> Iterator[list[str]]:
        return csv.reader(lines, delimiter=self._separator, skipinitialspace=True, strict=strict)

    def _next_line(self) -> str | None:
        """A cell in quotes may go on into the next block."""
        if not self._pending:
            if (block := next(self._lines.blocks, None)) is None:
                return None
            self._pending.extend(block.split("\n"))
        self._line += 1
        self._lines_of_row.append(self._pending.popleft())
        return self._lines_of_row[-1] + "\n"

    def _careful_rows(self) -> Iterator[list[str]]:
        """Of the pending lines."""
        rows, began = self._rows_of(iter(self._next_line, None)), self._line
        try:
            while self._pending:
                began, self._lines_of_row = self._line + 1, []
                cells = next(rows)
                if self._has_swallowed_rows(cells):
                    raise csv.Error(f"a quote is closed only on line {self._line:,}, though each line is a whole row")
                yield cells
        except csv.Error as error:
            raise ClickmineError(f"{self._lines.name}, line {began:,}: bad quoting: {error}") from None

    def _has_swallowed_rows(self, cells: list[str]) -> bool:
        """Some databases write a quote as it is, and the next one then seems to end the cell."""
        lines = self._lines_of_row
        return len(lines) > 1 and all(line.count(self._separator) == len(cells) - 1 for line in lines)

    def _is_a_click(self, cells: list[str]) -> bool:
        """Joined files repeat their header."""
        return bool("".join(cells).strip()) and [cell.strip() for cell in cells] != self._header

    def sample(self) -> Sample | None:
        rows = filter(self._is_a_click, self._rows_of(list(self._pending)[:SAMPLE_ROWS], strict=False))
        records = (dict(zip(self._names, map(str.strip, cells), strict=False)) for cells in rows)
        return sample_of([dict.fromkeys(self._names), *records])

    def batches(self, settings: InputSettings) -> Iterator[Batch]:
        mapper, located = Mapper(settings), locate(settings, self._names, self._lines.name)
        first, self._pending = "\n".join(self._pending), deque()
        for block in chain([first], self._lines.blocks):
            if rows := self._plain_block(block, located):
                numbers: Any = range(self._line + 1, self._line + 1 + rows.count)
                self._line += rows.count
            else:
                self._pending.extend(block.split("\n"))
                filled = [(self._line, cells) for cells in self._careful_rows() if self._is_a_click(cells)]
                rows, numbers = self._as_rows([cells for _, cells in filled], located), [line for line, _ in filled]
            yield Batch(mapper.map(rows), place_in(self._lines.name, numbers))

    def _plain_block(self, block: str, located: dict[Path, Located]) -> ArrowRows | None:
        """None unless each line is a whole row of a click, with quotes that mean the same to Arrow."""
        wanted, names = sorted({at for at, _ in located.values()}), list(map(str, range(len(self._header))))
        try:
            if '"' in block:
                next(self._rows_of([block.rpartition("\n")[2]]))  # raises if its last quote is open
                if ' "' in block and self._padded_quote.search(block):
                    return None
            table = arrow_csv.read_csv(
                pa.py_buffer(data := block.encode()),
                arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1),
                arrow_csv.ParseOptions(delimiter=self._separator),
                arrow_csv.ConvertOptions(
                    include_columns=[names[at] for at in wanted], column_types=dict.fromkeys(names, pa.string())
                ),
            )
        except pa.ArrowInvalid, csv.Error, StopIteration:
            return None
        columns = {at: table[names[at]].combine_chunks() for at in wanted}
        if table.num_rows != block.count("\n") + 1 or self._may_have_other_rows(columns, table.num_rows):
            return None
        return ArrowRows(table.num_rows, columns, located)

    def _may_have_other_rows(self, columns: dict[int, Any], count: int) -> bool:
        """Empty ones, or the header again."""
        suspect = np.ones(count, bool)
        for at, column in columns.items():
            cells = pc.utf8_trim_whitespace(column)
            is_header = numbers_of(pc.starts_with(cells, self._header[at]), np.uint8) > 0
            suspect &= is_header | (numbers_of(pc.binary_length(cells), np.int32) == 0)
            if not suspect.any():
                return False
        return True

    def _as_rows(self, table: list[list[str]], located: dict[Path, Located]) -> ArrowRows:
        wanted, width, faults = {at for at, _ in located.values()}, len(self._header), {}
        for row, cells in enumerate(table) if set(map(len, table)) != {width} else ():
            if len(cells) <= max(wanted, default=0) or "".join(cells[width:]).strip():
                faults[row] = Fault(BAD_VALUE, f"{len(cells)} cells where the header has {width}")
                table[row] = [""] * width
        rows = ArrowRows(
            len(table), {at: pa.array([cells[at] for cells in table], pa.string()) for at in wanted}, located
        )
        rows.faults = faults
        return rows
