"""Files with a session on each line: SPMF sequences, FIMI transactions, UCI's MSNBC log, and baskets."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from clickmine.ingest.fields import RECORD_KEY
from clickmine.ingest.files.baskets import Baskets, check_is_no_table
from clickmine.ingest.files.reader import Batch, Place, place_in
from clickmine.ingest.files.settings import FileSettings
from clickmine.ingest.files.text import Lines
from clickmine.ingest.mapper import Mapper
from clickmine.ingest.settings import InputSettings
from clickmine.ingest.time_fields import Sample
from clickmine.model.errors import ClickmineError

_COMMENT = re.compile(r"[%#](\s|$)|@(CONVERTED_FROM_TEXT|ITEM=|NAME=)")
_SPMF_NAME = re.compile(r"@ITEM=(\d+)=(.+)")
_OTHER_SPMF = re.compile(r"[\d ]+:\d+:[\d ]+$|<\d+> .* -1|\d+\[\d+] .*-1")
_FIELD_SETTINGS = ("user", "format", "envelope", "session", "item", "time", "items", "page", "order")


def _is_comment(line: str) -> bool:
    return line[:1] in "%#@" and bool(_COMMENT.match(line))


class _Header(NamedTuple):
    """MSNBC's kind, which gives names to the items 1, 2, ..."""

    lines: int
    names: dict[str, str]


def _read_header(sample: list[str]) -> _Header:
    numbers = [number for number, line in enumerate(sample) if line.strip()][:3]
    if len(numbers) == 3:
        title, names, last = (sample[number] for number in numbers)
        if re.match(r"%.*categories", title, re.IGNORECASE) and _is_comment(last):
            return _Header(numbers[-1] + 1, {str(number): name for number, name in enumerate(names.split(), 1)})
    return _Header(0, {})


def body_of(sample: list[str]) -> list[str]:
    """Without a header, comments and blank lines."""
    return [line for line in sample[_read_header(sample).lines :] if line.strip() and not _is_comment(line.strip())]


def is_spmf(body: list[str]) -> bool:
    """Each line ends with a -2 and has a -1 in it, or has a -1 after each of its items."""
    lines = [line.split() for line in body[:100]]
    ended = any("-1" in words for words in lines) and all(words[-1] == "-2" for words in lines)
    return ended or (bool(lines) and all(set(words[1::2]) == {"-1"} and words[-1] in ("-1", "-2") for words in lines))


class SessionLines:
    def __init__(
        self, lines: Lines, spmf: bool, options: FileSettings, settings: InputSettings, sets_only: bool
    ) -> None:
        self._lines, self._spmf, self._sets_only = lines, spmf, sets_only
        self._header_lines, self._names = _read_header(lines.sample)
        body = body_of(lines.sample)
        if body and _OTHER_SPMF.match(body[0]):
            raise ClickmineError(f"{lines.name} has SPMF's utilities or times beside its items; remove those")
        self._baskets = None if spmf else Baskets.of(lines.name, body, options.separator)
        between = self._baskets.between if self._baskets else "spaces"
        self.kind = "SPMF sequences" if spmf else f"a session on each line, with {between} between its items"
        if not spmf and not options.separator:  # whoever names that has looked
            rows = self._baskets.rows(body) if self._baskets else list(map(str.split, body))
            check_is_no_table(lines.name, rows, settings, told=bool(options.file_format))
        given = [
            name for name in _FIELD_SETTINGS if name in settings.model_fields_set and getattr(settings, name) != "none"
        ]
        given += ["segments"] * bool(settings.segments)
        given += ["key"] * (settings.key != RECORD_KEY and not settings.key.startswith("="))
        if given and body:
            raise ClickmineError(
                f"{lines.name} is read as {self.kind}, so it has no field for --{given[0]}; leave that out or, if "
                "each line is a click, save it with a header and with commas or tabs between its columns"
            )

    def sample(self) -> Sample | None:
        return None

    def batches(self, settings: InputSettings) -> Iterator[Batch]:
        mapper, before, skipped = Mapper(settings), self._header_lines, self._header_lines
        for block in self._lines.blocks:
            lines, skipped = block.split("\n")[skipped:], 0
            place = place_in(self._lines.name, range(before + 1, before + 1 + len(lines)))
            before += len(lines)
            yield Batch(mapper.map_lists(self._split(lines, place), self._named), place)

    def _split(self, lines: list[str], place: Place) -> list[list[str]]:
        """One list a line, which is empty for a comment or a blank line."""
        if {line[:1] for line in lines} & set("%#@"):
            self._names.update(found.groups() for line in lines if (found := _SPMF_NAME.match(line.strip())))  # type: ignore[misc]
            lines = ["" if _is_comment(line) else line for line in lines]
        if self._baskets:
            return self._baskets.sessions(lines, place)
        sessions = list(map(str.split, lines))
        return [self._elements(words, place, row) for row, words in enumerate(sessions)] if self._spmf else sessions

    def _named(self, items: list[str]) -> list[str]:
        return list(map(self._names.get, items, items, strict=True)) if self._names else items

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
