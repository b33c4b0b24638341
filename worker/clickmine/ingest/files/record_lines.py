"""Files with a record on each line, as a topic would hold it, or with JSON lists of items."""

import re
from collections.abc import Iterator
from contextlib import suppress

import msgspec

from clickmine.ingest.choosing import sample_of
from clickmine.ingest.files.reader import SAMPLE_ROWS, Batch, place_in
from clickmine.ingest.files.text import Lines
from clickmine.ingest.records.decoder import Decoder
from clickmine.ingest.settings import InputSettings
from clickmine.ingest.time_fields import Sample
from clickmine.model.errors import ClickmineError

_DOCUMENT = re.compile(r"\s*(?:\[\s*\{|\{\s*\n|\[\s*\n\s*\{)")
_LIST_OF_LISTS = re.compile(r"\s*\[\s*\[")


def _as_record(line: str) -> str:
    return f'{{"items":{line}}}' if line.lstrip(" ")[0] == "[" else line


class RecordLines:
    kind = "records"

    def __init__(self, lines: Lines) -> None:
        self._lines, start = lines, "\n".join(lines.sample[:10])
        self._is_one_list = bool(_LIST_OF_LISTS.match(start))
        if _DOCUMENT.match(start):
            raise ClickmineError(f"{lines.name} is one JSON document, not JSON Lines; put each record on a line")

    def sample(self) -> Sample | None:
        if self._is_one_list:
            return {"items": [[]]}
        records, plain = [], Decoder(InputSettings.of()).plain
        for line in filter(str.strip, self._lines.sample[:SAMPLE_ROWS]):
            with suppress(ValueError, RecursionError):  # reported when it is read, with its place
                records.append(plain(_as_record(line)))
        return sample_of(records)

    def batches(self, settings: InputSettings) -> Iterator[Batch]:
        decoder, before = Decoder(settings), 0
        for lines in [self._entries()] if self._is_one_list else (block.split("\n") for block in self._lines.blocks):
            numbers = [number for number, line in enumerate(lines, before + 1) if line and not line.isspace()]
            values = [_as_record(lines[number - before - 1]) for number in numbers]
            before += len(lines)
            place = place_in(self._lines.name, numbers, "entry" if self._is_one_list else "line")
            yield Batch(decoder.decode(values, [None] * len(values)), place)

    def _entries(self) -> list[str]:
        try:
            entries = msgspec.json.decode("\n".join(self._lines.blocks), type=list[msgspec.Raw])
        except (ValueError, RecursionError) as error:
            raise ClickmineError(f"{self._lines.name} is not one JSON list of lists of items: {error}") from None
        return [bytes(entry).decode() for entry in entries]
