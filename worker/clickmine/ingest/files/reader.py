"""What the reader of each kind of file does."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, Protocol

from clickmine.ingest.mapper import Mapped
from clickmine.ingest.settings import InputSettings
from clickmine.ingest.time_fields import Sample

SAMPLE_ROWS, BATCH_ROWS = 500, 1 << 16
Place = Callable[[int], str]  # names a row of a batch for a message


class Batch(NamedTuple):
    mapped: Mapped
    place: Place


class Reader(Protocol):
    """Of one pass over a file. Its methods raise ClickmineError."""

    kind: str  # for a message, as "a table"

    def sample(self) -> Sample | None:
        """Its fields and their first values; None if it has none, but a session on each line."""

    def batches(self, settings: InputSettings) -> Iterator[Batch]: ...


def place_in(name: str, numbers: Sequence[int], unit: str = "line") -> Place:
    return lambda row: f"{name}, {unit} {numbers[row]:,}"
