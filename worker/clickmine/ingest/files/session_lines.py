"""Files with a session on each line: SPMF sequences, FIMI transactions, and UCI's MSNBC log."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from clickmine.ingest.fields import RECORD_KEY
from clickmine.ingest.files.reader import Batch, Place, place_in
from clickmine.ingest.files.text import Lines
from clickmine.ingest.mapper import Mapper
from clickmine.ingest.settings import InputSettings
from clickmine.model.errors import ClickmineError

_COMMENT = re.compile(r"[%#](\s|$)|@(CONVERTED_FROM_TEXT|ITEM=|NAME=)")
_SPMF_NAME = re.compile(r"@ITEM=(\d+)=(.+)")
_SPMF_LINE = re.compile(r"(.+\s-1\s.*|.+\s-[12])\s*$")


def is_comment(line: str) -> bool:
    return line[:1] in "%#@" and bool(_COMMENT.match(line))


def is_spmf(line: str) -> bool:
    return " -" in line.replace("\t", " ") and bool(_SPMF_LINE.match(line))


class Header(NamedTuple):
    """MSNBC's kind, which gives names to the items 1, 2, ..."""

    lines: int
    names: dict[str, str]


def read_header(sample: list[str]) -> Header:
    numbers = [number for number, line in enumerate(sample) if line.strip()][:3]
    if len(numbers) == 3:
        title, names, last = (sample[number] for number in numbers)
        if re.match(r"%.*categories", title, re.IGNORECASE) and is_comment(last):
            return Header(numbers[-1] + 1, {str(number): name for number, name in enumerate(names.split(), 1)})
    return Header(0, {})


class SessionLines:
    def __init__(self, lines: Lines, spmf: bool, separator: str | None, sets_only: bool) -> None:
        self._lines, self._spmf, self._separator, self._sets_only = lines, spmf, separator, sets_only
        self._header_lines, self._names = read_header(lines.sample)

    def sample(self) -> list[Any]:
        return []

    def fit(self, settings: InputSettings) -> InputSettings:
        if settings.key != RECORD_KEY and not settings.key.startswith("="):
            raise ClickmineError(f"{self._lines.name} has a session on each line, and no field {settings.key!r}")
        return settings

    def batches(self, fitted: InputSettings) -> Iterator[Batch]:
        mapper, before, skipped = Mapper(fitted), self._header_lines, self._header_lines
        for lines in self._lines.chunks:
            lines, skipped = lines[skipped:], 0
            place = place_in(self._lines.name, range(before + 1, before + 1 + len(lines)))
            before += len(lines)
            yield Batch(mapper.map_lists(self._split(lines, place), self._named), place)

    def _split(self, lines: list[str], place: Place) -> list[list[str]]:
        """One list a line, which is empty for a comment or a blank line."""
        if {line[:1] for line in lines} & set("%#@"):
            self._names.update(found.groups() for line in lines if (found := _SPMF_NAME.match(line.strip())))  # type: ignore[misc]
            lines = ["" if is_comment(line) else line for line in lines]
        if self._separator:
            sessions = [[item for part in line.split(self._separator) if (item := part.strip())] for line in lines]
        else:
            sessions = list(map(str.split, lines))
        if self._spmf:
            sessions = [self._elements(words, place, row) for row, words in enumerate(sessions)]
        return sessions

    def _named(self, items: list[str]) -> list[str]:
        return list(map(self._names.get, items, items)) if self._names else items

    def _elements(self, words: list[str], place: Place, row: int) -> list[str]:
        if words[-1:] == ["-2"]:
            words.pop()
        if "-2" in words:
            raise ClickmineError(f"{place(row)}: more follows the -2 that ends an SPMF sequence")
        items = [word for word in words if word != "-1"]
        if items != words[::2] and not self._sets_only:
            raise ClickmineError(
                f"{place(row)}: an SPMF element holds several items, so they have no order; "
                "mine it with --no-sequences, or put each item in an element of its own"
            )
        return items
