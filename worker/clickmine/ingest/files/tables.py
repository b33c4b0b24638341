"""CSV and its kin: a click on each row, under a header."""

import csv
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any, NamedTuple

from clickmine.ingest.fields import Path, is_field, spelt
from clickmine.ingest.files.columns import fitted, folded, header_score, no_column
from clickmine.ingest.files.reader import BATCH_ROWS, Batch, place_in
from clickmine.ingest.files.text import SEPARATORS, Lines
from clickmine.ingest.mapper import Mapper
from clickmine.ingest.records.decoder import MAX_RECORD_BYTES
from clickmine.ingest.settings import InputSettings
from clickmine.ingest.values import BAD_VALUE, Fault, Rows
from clickmine.model.errors import ClickmineError

_MOST_TITLE_LINES = 30


class _Header(NamedTuple):
    line: int
    separator: str


def _find_header(lines: Lines, settings: InputSettings) -> _Header:
    """The line and the separator that name most of what is needed; a title may stand above."""

    def cells_of(header: _Header) -> list[str]:
        return [cell.strip('" ') for cell in lines.sample[header.line].split(header.separator)]

    def score(header: _Header) -> int:
        return header_score(cells, settings) if len(cells := cells_of(header)) > 1 else 0

    choices = [
        _Header(number, separator)
        for number, line in enumerate(lines.sample[:_MOST_TITLE_LINES])
        for separator in SEPARATORS
        if line.strip(SEPARATORS + " ")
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
            "name the columns with --session and --item, or pass --file-format sessions if each line is a session"
        )
    return best


class Table:
    def __init__(self, lines: Lines, settings: InputSettings) -> None:
        self._name, (self._titles, separator) = lines.name, _find_header(lines, settings)
        csv.field_size_limit(MAX_RECORD_BYTES)
        text = (line + "\n" for line in islice(chain.from_iterable(lines.chunks), self._titles, None))
        self._reader = csv.reader(text, delimiter=separator, skipinitialspace=True, strict=True)
        with self._quoting_explained():
            self._header = [cell.strip() for cell in next(self._reader)]

    @contextmanager
    def _quoting_explained(self) -> Iterator[None]:
        try:
            yield
        except csv.Error as error:
            line = self._titles + self._reader.line_num
            raise ClickmineError(f"{self._name}, line {line:,}: bad quoting: {error}") from None

    def sample(self) -> list[Any]:
        return [dict.fromkeys(self._header)]

    def fit(self, settings: InputSettings) -> InputSettings:
        return fitted(settings, list(dict.fromkeys(self._header)), self._name, flat=True)

    def batches(self, fitted: InputSettings) -> Iterator[Batch]:
        mapper, reader, header = Mapper(fitted), self._reader, self._header
        places = self._column_places(mapper, fitted)
        with self._quoting_explained():
            while chunk := [(cells, self._titles + reader.line_num) for cells in islice(reader, BATCH_ROWS)]:
                filled = [(cells, number) for cells, number in chunk if "".join(cells).strip() and cells != header]
                rows = _rows([cells for cells, _ in filled], len(header), places)
                yield Batch(mapper.map(rows), place_in(self._name, [number for _, number in filled]))

    def _column_places(self, mapper: Mapper, settings: InputSettings) -> dict[Path, int]:
        places = {}
        for setting in ("key", "session", "item", "time", *["page"] * bool(settings.page)):
            for path in mapper.fields([setting]):
                name = spelt(path)
                found = [at for at, cell in enumerate(self._header) if cell == name]
                found = found or [at for at, cell in enumerate(self._header) if folded(cell) == folded(name)]
                if len(found) > 1:
                    raise ClickmineError(f"{self._name} has {len(found)} columns named {name!r}; rename one")
                if found:
                    places[path] = found[0]
                elif not settings.format and (setting, name) != ("time", "ts"):
                    raise no_column(self._name, setting, name, self._header)
        return places


def _rows(table: list[list[str]], width: int, places: dict[Path, int]) -> Rows:
    faults, needed = {}, max(places.values(), default=0) + 1
    for row, cells in enumerate(table) if set(map(len, table)) != {width} else ():
        if len(cells) < needed or "".join(cells[width:]).strip():
            faults[row] = Fault(BAD_VALUE, f"{len(cells)} cells where the header has {width}")
            table[row] = [""] * width

    def column(path: Path) -> list[Any]:
        if path in places:
            at = places[path]
            return [cells[at].strip() or None for cells in table]
        return [None if is_field(path) or path[0].name[0] != "=" else path[0].name[1:]] * len(table)

    return Rows(len(table), column, faults)
