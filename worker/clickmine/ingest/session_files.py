"""Files with a session on each line: SPMF sequences, FIMI transactions, and UCI's MSNBC log."""

import re
from collections.abc import Callable

from clickmine.errors import ClickmineError

_COMMENT = re.compile(r"[%#](\s|$)|@(CONVERTED_FROM_TEXT|ITEM=|NAME=)")
_SPMF_NAME = re.compile(r"@ITEM=(\d+)=(.+)")
_SPMF_LINE = re.compile(r"(.+\s-1\s.*|.+\s-[12])\s*$")


def is_comment(line: str) -> bool:
    return line[:1] in "%#@" and bool(_COMMENT.match(line))


def is_spmf(line: str) -> bool:
    return " -" in line.replace("\t", " ") and bool(_SPMF_LINE.match(line))


def read_header(sample: list[str]) -> tuple[int, dict[str, str]]:
    """The number of lines in MSNBC's kind of header, and the names that it gives to items 1, 2, ..."""
    filled = [(number, line) for number, line in enumerate(sample) if line.strip()][:3]
    if len(filled) == 3 and re.match(r"%.*categories", filled[0][1], re.IGNORECASE) and is_comment(filled[2][1]):
        return filled[2][0] + 1, {str(number): name for number, name in enumerate(filled[1][1].split(), 1)}
    return 0, {}


class SessionLines:
    """Splits lines into items."""

    def __init__(self, spmf: bool, separator: str | None, names: dict[str, str], sets_only: bool) -> None:
        self._spmf, self._separator, self._names, self._sets_only = spmf, separator, names, sets_only

    def split(self, lines: list[str], place: Callable[[int], str]) -> list[list[str]]:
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

    def named(self, items: list[str]) -> list[str]:
        return list(map(self._names.get, items, items)) if self._names else items

    def _elements(self, words: list[str], place: Callable[[int], str], row: int) -> list[str]:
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
