"""Parquet files, through DuckDB."""

import glob
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import duckdb

from clickmine.ingest.files.columns import fitted_to_records
from clickmine.ingest.files.reader import BATCH_ROWS, Batch, place_in
from clickmine.ingest.mapper import Mapper
from clickmine.ingest.records.decoder import Decoder
from clickmine.ingest.settings import InputSettings

_TABLE = "read_parquet(?, hive_partitioning = false)"


class Parquet:
    def __init__(self, connection: duckdb.DuckDBPyConnection, path: Path, name: str) -> None:
        self._connection, self._file, self._name = connection, [glob.escape(str(path.resolve()))], name
        described = connection.execute(f"DESCRIBE FROM {_TABLE}", self._file).fetchall()
        self._types = {column: kind for column, kind, *_ in described}
        [(self._rows,)] = connection.execute(f"SELECT count(*) FROM {_TABLE}", self._file).fetchall()
        self._rows_read = 0

    def share_read(self) -> float:
        return self._rows_read / self._rows

    def sample(self) -> list[Any]:
        return [dict.fromkeys(self._types)]

    def fit(self, settings: InputSettings) -> InputSettings:
        return fitted_to_records(settings, list(self._types), self._name)

    def _readable(self, column: str) -> str:
        quoted = '"' + column.replace('"', '""') + '"'
        # Python would need a time zone package to receive these.
        return f"make_timestamp(epoch_us({quoted}))" if self._types[column].startswith("TIMESTAMP") else quoted

    def batches(self, fitted: InputSettings) -> Iterator[Batch]:
        decoder, wanted = Decoder(fitted), {path[0].name for path in Mapper(fitted).fields()}
        columns = [name for name in self._types if name in wanted] or list(self._types)[:1]
        self._connection.execute(f"SELECT {', '.join(map(self._readable, columns))} FROM {_TABLE}", self._file)
        while rows := self._connection.fetchmany(BATCH_ROWS):
            place = place_in(self._name, range(self._rows_read + 1, self._rows_read + 1 + len(rows)), "row")
            self._rows_read += len(rows)
            records = [dict(zip(columns, row, strict=True)) for row in rows]
            yield Batch(decoder.decode(records, [None] * len(rows)), place)
