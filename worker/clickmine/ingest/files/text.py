"""A text file's lines."""

from collections.abc import Iterator
from itertools import chain
from typing import IO

from clickmine.ingest.records.decoder import MAX_RECORD_BYTES
from clickmine.model.errors import ClickmineError

_BLOCK_BYTES = 1 << 20
_SAMPLE_LINES = 2000


class Lines:
    """They can be read once, in blocks of whole lines. The first of them can be looked at beforehand."""

    def __init__(self, text: IO[str], name: str) -> None:
        self._text, self.name = text, name
        rest = self._read()
        first = next(rest, "")
        self.sample = first.split("\n", _SAMPLE_LINES)[:_SAMPLE_LINES]
        self.blocks: Iterator[str] = chain([first], rest)

    def _read(self) -> Iterator[str]:
        while block := self._text.read(_BLOCK_BYTES):
            rest = self._text.readline(MAX_RECORD_BYTES)
            if len(rest) == MAX_RECORD_BYTES or "\0" in block:
                raise ClickmineError(f"{self.name} is not UTF-8 text with lines under {MAX_RECORD_BYTES >> 20} MiB")
            # Files that were joined have each one's byte order mark within.
            yield (block + rest).removesuffix("\n").removeprefix("\ufeff").replace("\n\ufeff", "\n")
