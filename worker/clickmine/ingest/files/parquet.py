"""Parquet files. Only the fields that the mapping names are read, down to the leaves of nested columns."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from clickmine.ingest.fields import Match, quoted
from clickmine.ingest.files.arrow_rows import ArrowRows, Located, leaves_of, locate
from clickmine.ingest.files.reader import BATCH_ROWS, SAMPLE_ROWS, Batch, place_in
from clickmine.ingest.mapper import Mapper
from clickmine.ingest.settings import InputSettings
from clickmine.ingest.time_fields import Sample
from clickmine.model.errors import ClickmineError

_BUFFER_BYTES = 1 << 20
_UNNAMED_LEAVES = {"element", "item", "array", "array_element", "key", "value"}  # of lists and maps


class Parquet:
    kind = "a table"

    def __init__(self, path: Path, name: str) -> None:
        self._path, self._name, self._rows_read = path, name, 0
        with self._opened() as file:
            self._metadata, self._header = file.metadata, file.schema_arrow.names

    @contextmanager
    def _opened(self, **options: Any) -> Iterator[Any]:
        try:
            with self._path.open("rb") as raw:
                yield pq.ParquetFile(raw, buffer_size=_BUFFER_BYTES, pre_buffer=False, **options)
        except (pa.ArrowException, OverflowError) as error:
            raise ClickmineError(f"reading {self._name} failed: {str(error).splitlines()[0]}") from None

    def share_read(self) -> float:
        return self._rows_read / max(1, self._metadata.num_rows)

    def sample(self) -> Sample | None:
        with self._opened() as file:
            first = next(file.iter_batches(SAMPLE_ROWS, use_threads=False), None)
            columns = zip(self._header, first.columns, strict=True) if first else ()
            return dict(leaf for name, array in columns if name.strip() for leaf in leaves_of(array, quoted(name)))

    def _leaves(self, wanted: list[Located]) -> list[Any]:
        leaves = list(map(self._metadata.schema.column, range(self._metadata.num_columns)))

        def is_wanted(leaf: Any, column: int, path: Any) -> bool:
            names = {hop.name for hop in path} | {hop.pick.by for hop in path if isinstance(hop.pick, Match)}
            is_below = leaf.path.startswith(f"{self._header[column]}.")
            return leaf.path == self._header[column] or (
                is_below and (len(path) == 1 or leaf.name in names | _UNNAMED_LEAVES)
            )

        return [leaf for leaf in leaves if any(is_wanted(leaf, *one) for one in wanted)]

    def batches(self, settings: InputSettings) -> Iterator[Batch]:
        mapper, located = Mapper(settings), locate(settings, self._header, self._name)
        leaves = self._leaves(list(located.values()))
        # Text within lists mostly repeats, and there is much of it that no path picks.
        repetitive = [
            leaf.path
            for leaf in leaves
            if leaf.max_repetition_level and leaf.physical_type == "BYTE_ARRAY" and ".key_value." not in leaf.path
        ]
        with self._opened(read_dictionary=repetitive) as file:
            for group in range(self._metadata.num_row_groups):  # a batch can't span two groups' dictionaries
                for batch in file.iter_batches(BATCH_ROWS, [group], [leaf.path for leaf in leaves], use_threads=False):
                    count, read = batch.num_rows, dict(zip(batch.schema.names, batch.columns, strict=True))
                    columns = {at: read.get(self._header[at], pa.nulls(count)) for at, _ in located.values()}
                    place = place_in(self._name, range(self._rows_read + 1, self._rows_read + 1 + count), "row")
                    self._rows_read += count
                    yield Batch(mapper.map(ArrowRows(count, columns, located)), place)
