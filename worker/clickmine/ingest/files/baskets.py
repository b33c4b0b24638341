"""A session on each line as a spreadsheet or a data frame saves it, and the other tables that look like that."""

import csv
import re
from dataclasses import dataclass, field
from itertools import groupby

from clickmine.ingest.choosing import header_score, sample_of
from clickmine.ingest.fields import folded
from clickmine.ingest.files.reader import SAMPLE_ROWS, Place
from clickmine.ingest.files.settings import SEPARATORS
from clickmine.ingest.settings import InputSettings
from clickmine.ingest.time_fields import time_choices
from clickmine.model.errors import ClickmineError

_PADDING = {"", "NaN", "nan", "NA", "N/A", "#N/A", "None", "NULL", "null", "\\N"}
_NUMBERED = re.compile(r"(\D*)(\d{1,6})")
_COLUMN_NAME = re.compile(r"(?:transaction|basket|order|invoice|session|user|t)(?:s|id|no)|id|items|itemlist|products")
_FIRST_COLUMNS, _MOST_TITLES = 12, 5
_ARROWS = {">", "->", "-->", "=>", ">>", "→"}
_CLOCK = re.compile(r"(?<![\d:])\d\d:\d\d:\d\d(?![\d:])")
_FLAGS = {"", "0", "1", "0.0", "1.0", "true", "false", "t", "f", "y", "n", "yes", "no", "?"}


def _cells(line: str, separator: str) -> list[str]:
    """Raises csv.Error."""
    cells = (
        next(csv.reader([line], delimiter=separator, skipinitialspace=True, strict=True))
        if '"' in line
        else line.split(separator)
    )
    return list(map(str.strip, cells))


def _separator_of(name: str, body: list[str]) -> str:
    """Its name among the settings."""
    count, commonest = max((sum(sign in line for line in body), word) for word, sign in SEPARATORS.items())
    extension = re.search(r"\.([ct])sv(\.\w+)?$", name.lower())
    if not count:
        return {"c": "comma", "t": "tab"}[extension[1]] if extension else "space"
    if 3 * count <= len(body) and not extension and any(" " in line.strip() for line in body):
        raise ClickmineError(
            f"{name} has a {commonest} in a few lines, and spaces in others; "
            f"say which lies between its items, with --separator {commonest} or --separator space"
        )
    return commonest


def _numbers_columns(header: list[str], rows: list[list[str]]) -> int | None:
    """If a first line numbers its columns, as 0,1,2 or item1,item2 do: how many other columns stand before those."""
    found = [_NUMBERED.fullmatch(cell) for cell in (header[:-1] if header[-1:] == [""] else header)]
    before = max((at + 1 for at, one in enumerate(found) if not one), default=0)
    labels = [(one[1], int(one[2]) - at) for at, one in enumerate(found[before:]) if one]
    if len(labels) < 2 or len(set(labels)) > 1 or labels[0][1] > 1 or any(len(row) > len(header) for row in rows):
        return None
    items = {cell for row in rows for cell in row[before:]} - _PADDING
    is_padded = any(row[-1] in _PADDING for row in rows) and all(len(row) == len(header) for row in rows)
    like_labels = any((one := _NUMBERED.fullmatch(item)) and one[1] == labels[0][0] for item in items)
    return before if rows and (is_padded or not like_labels) else None


@dataclass
class Baskets:
    separator: str
    between: str
    headings: list[list[str]] = field(default_factory=list)  # lines that are no sessions
    index_columns: int = 0

    @staticmethod
    def of(name: str, body: list[str], separator: str | None) -> Baskets | None:
        """None if spaces lie between the items."""
        told = [word for word, sign in SEPARATORS.items() if body[:1] == [f"sep={sign}"]]  # for a spreadsheet
        if (separator := separator or next(iter(told), None) or _separator_of(name, body)) == "space" or not body:
            return None
        baskets = Baskets(SEPARATORS[separator], f"{separator}s")
        rows = baskets.rows(body)
        baskets.headings = rows[: len(told)]
        for at, row in enumerate(rows[:_MOST_TITLES]):
            if (before := _numbers_columns(row, rows[at + 1 :])) is not None:
                if named := list(filter(None, row[:before])):
                    raise ClickmineError(f"{name} has a column {named[0]!r} before its items; remove that column")
                baskets.headings, baskets.index_columns = rows[: at + 1], before
            if any(row[1:]):  # a title has one cell
                break
        return baskets

    def rows(self, lines: list[str]) -> list[list[str]]:
        """Of a sample, in which a line with bad quoting is passed over."""
        rows = (
            list(map(str.strip, cells))
            for line in lines
            for cells in csv.reader([line], delimiter=self.separator, skipinitialspace=True)
        )
        return [cells for cells in rows if cells not in self.headings]

    def sessions(self, lines: list[str], place: Place) -> list[list[str]]:
        sessions = []
        for row, line in enumerate(lines):
            try:
                cells = _cells(line, self.separator)
            except csv.Error as error:
                raise ClickmineError(f"{place(row)}: bad quoting: {error}") from None
            if cells in self.headings:
                cells = []
            while len(cells) > 1 and cells[-1] in _PADDING:
                cells.pop()
            sessions.append(list(filter(None, cells[self.index_columns :])))
        return sessions


def _is_a_matrix(header: list[str], rows: list[list[str]]) -> bool:
    """Of flags or counts, under the items' names. The first column may hold ids."""

    def is_a_flag(cell: str) -> bool:
        return cell.lower() in _FLAGS or cell.removesuffix(".0").isdigit()

    cells = {cell for row in rows for cell in row[1:]}
    is_regular = all(len(row) == len(header) for row in rows)
    return is_regular and any(cells) and all(map(is_a_flag, cells)) and not any(map(is_a_flag, header[1:]))


def _has_times(rows: list[list[str]], told: bool) -> bool:
    """Large numbers are times only if nobody said that they are items."""
    columns = sample_of({f"column {at}": cell for at, cell in enumerate(row[:_FIRST_COLUMNS])} for row in rows)
    times = time_choices({name: cells for name, cells in columns.items() if len(cells) == len(rows)}, [], len)
    has_numbers = not told and len(rows) > 2 and times.unsure and len(set(map(len, rows))) == 1
    return bool(times.sure or has_numbers or all(_CLOCK.search(" ".join(row)) for row in rows))


def _starts_with_ids(rows: list[list[str]]) -> bool:
    """As T1, T2, T3 do, or a visitor's on each of its clicks. No id comes up as an item."""
    firsts = [row[0] for row in rows if len(row) > 1]
    if len(firsts) < max(2, len(rows)) or not set(firsts).isdisjoint(cell for row in rows for cell in row[1:]):
        return False
    found = [_NUMBERED.fullmatch(first.removesuffix(":")) for first, _ in groupby(firsts)]
    in_turn = all(found) and len({(one[1], int(one[2]) - at) for at, one in enumerate(found) if one}) == 1
    is_marked = not firsts[0].isdigit() and (len(rows) > 2 or firsts[0].endswith(":"))
    return in_turn and len(found) >= (2 if is_marked else 10)


def check_is_no_table(name: str, rows: list[list[str]], settings: InputSettings, told: bool) -> None:
    """Refuse lines whose cells are not all items. `told` is whether the user said that each line is a session."""
    first, *others = rows[:SAMPLE_ROWS] or [[]]
    stands_out = bool(others) and set(first).isdisjoint(cell for row in others for cell in row)
    as_table = "save it with a header and with commas, semicolons or tabs between its columns"
    if first and first[0].startswith("[") and first[-1].endswith("]"):
        problem = 'holds lists as text; write each as JSON on a line of its own, as ["a", "b"]'
    elif _is_a_matrix(first, others):
        problem = "has a column for each item, with flags or counts in it; list each session's items on its line"
    elif stands_out and header_score(first, settings) >= 2 and len(set(map(len, others))) <= 2:
        problem = f"has a header, and a click on each line; {'leave out --file-format' if told else as_table}"
    elif (
        stands_out and len(others) > 1 and len(first) <= 3 and all(_COLUMN_NAME.fullmatch(folded(one)) for one in first)
    ):
        problem = f"starts with the header {' '.join(first)!r}; remove it, and any column of ids"
    elif first and _has_times([first, *others], told):
        problem = f"has times in it; if each line is a click, {as_table}"
    elif _starts_with_ids(others if stands_out and len(others) > 2 else [first, *others]):
        problem = f"starts each line with an id; remove those or, if each line is a click, {as_table}"
    elif arrows := _ARROWS.intersection(first[1::2]):
        problem = f"has {arrows.pop()!r} between its items; put commas there, and pass --file-format sessions"
    else:
        return
    raise ClickmineError(
        f"{name} {problem} (if all of it is items after all, say what lies between them with --separator)"
    )
