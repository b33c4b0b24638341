"""What DuckDB does for files: reading Parquet, and sorting more clicks than fit in memory."""

import glob
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb
import numpy as np

from clickmine.errors import ClickmineError
from clickmine.ingest.batches import Clicks, Ids, Texts, objects

_BATCH = 16_384
Fetch = Callable[[list[str], int], Iterator[list[dict[str, Any]]]]


@contextmanager
def _database(doing: str) -> Iterator[duckdb.DuckDBPyConnection]:
    with tempfile.TemporaryDirectory(prefix="clickmine-") as folder:
        config: Any = {"temp_directory": folder, "memory_limit": "1GB", "autoinstall_known_extensions": False}
        try:
            with duckdb.connect(config=config) as connection:
                connection.execute("SET enable_progress_bar = false")
                yield connection
        except duckdb.Error as error:
            raise ClickmineError(f"{doing} failed: {str(error).splitlines()[0]}") from None


@contextmanager
def parquet_rows(path: Path, name: str) -> Iterator[tuple[list[str], int, Fetch]]:
    """The columns, the number of rows, and a way to read some columns in batches."""
    with _database(f"reading {name}") as connection:
        table, file = "read_parquet(?, hive_partitioning = false)", [glob.escape(str(path.resolve()))]
        kinds = {column: kind for column, kind, *_ in connection.execute(f"DESCRIBE FROM {table}", file).fetchall()}
        [(count,)] = connection.execute(f"SELECT count(*) FROM {table}", file).fetchall()

        def readable(column: str) -> str:
            quoted = '"' + column.replace('"', '""') + '"'
            # Python would need a time zone package to receive these.
            return f"make_timestamp(epoch_us({quoted}))" if kinds[column].startswith("TIMESTAMP") else quoted

        def fetch(columns: list[str], size: int) -> Iterator[list[dict[str, Any]]]:
            connection.execute(f"SELECT {', '.join(map(readable, columns))} FROM {table}", file)
            while rows := connection.fetchmany(size):
                yield [dict(zip(columns, row, strict=True)) for row in rows]

        yield list(kinds), count, fetch


class ClickSorter:
    """Takes clicks in any order, and gives them back by time. Ties keep their order."""

    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        self._connection, self.count = connection, 0
        connection.execute("CREATE TABLE clicks (key TEXT, session TEXT, item TEXT, time BIGINT, place BIGINT)")

    def add(self, clicks: Clicks) -> None:
        texts = {
            "key": clicks.keys.values(),
            "session": objects(clicks.sessions.values()),
            "item": clicks.items.values(),
        }
        places = np.arange(self.count, self.count + len(clicks))
        self._connection.register("batch", texts | {"time": clicks.times, "place": places})
        self._connection.execute("INSERT INTO clicks SELECT * FROM batch")
        self.count += len(clicks)

    def batches(self) -> Iterator[Clicks]:
        self._connection.execute("SELECT key, session, item, time FROM clicks ORDER BY time, place")
        while rows := self._connection.fetchmany(_BATCH):
            keys, sessions, items, times = zip(*rows, strict=True)
            moments = np.array(times, np.int64)
            yield Clicks(Texts.of(keys), Ids.of(sessions), Texts.of(items), moments, moments, np.zeros_like(moments))


@contextmanager
def click_sorter() -> Iterator[ClickSorter]:
    with _database("sorting the clicks") as connection:
        yield ClickSorter(connection)
