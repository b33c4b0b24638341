"""What the reader of each kind of file does."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, Protocol

from clickmine.ingest.mapper import Mapped
from clickmine.ingest.settings import InputSettings

BATCH_ROWS = 4096
Place = Callable[[int], str]  # names a row of a batch for a message


class Batch(NamedTuple):
    mapped: Mapped
    place: Place


class Reader(Protocol):
    """Of one pass over a file. Its methods raise ClickmineError."""

    def sample(self) -> list[Any]:
        """Some records as plain objects, or a table's header as one. Empty for a file of sessions."""

    def fit(self, settings: InputSettings) -> InputSettings:
        """The settings, with each field that the user left open taken from the file."""

    def batches(self, fitted: InputSettings) -> Iterator[Batch]: ...


def place_in(name: str, numbers: Sequence[int], unit: str = "line") -> Place:
    return lambda row: f"{name}, {unit} {numbers[row]:,}"
