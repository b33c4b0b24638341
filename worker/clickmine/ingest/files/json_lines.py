"""Files with a JSON record, or a list of items, on each line."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import msgspec

from clickmine.ingest.files.columns import fitted_to_records
from clickmine.ingest.files.reader import Batch, place_in
from clickmine.ingest.files.text import Lines
from clickmine.ingest.records.decoder import Decoder
from clickmine.ingest.settings import InputSettings
from clickmine.model.errors import ClickmineError


class JsonLines:
    def __init__(self, lines: Lines, first: list[str]) -> None:
        if first and (first[0] in ("[", "{") or first[0].startswith("[{")):
            raise ClickmineError(f"{lines.name} is one JSON document, not JSON Lines; put each record on a line")
        self._lines, self._first = lines, first

    def sample(self) -> list[Any]:
        records = []
        for line in self._first:
            with suppress(ValueError, RecursionError):  # reported when it is read, with its place
                records.append(msgspec.json.decode(line))
        return records

    def fit(self, settings: InputSettings) -> InputSettings:
        names = (name for record in self.sample() if isinstance(record, dict) for name in record)
        return fitted_to_records(settings, list(dict.fromkeys(names)), self._lines.name)

    def batches(self, fitted: InputSettings) -> Iterator[Batch]:
        decoder, before = Decoder(fitted), 0
        for lines in self._lines.chunks:
            numbers = [number for number, line in enumerate(lines, before + 1) if line and not line.isspace()]
            values = [lines[number - before - 1] for number in numbers]
            values = [f'{{"items":{line}}}' if line[0] == "[" else line for line in values]
            before += len(lines)
            yield Batch(decoder.decode(values, [None] * len(values)), place_in(self._lines.name, numbers))
