"""Sorting more clicks than fit in memory, which DuckDB does in the temporary folder."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa

from clickmine.ingest.files.arrow_rows import array_of, ids_of, numbers_of, text_array
from clickmine.model.columns import Ids, Texts
from clickmine.model.errors import ClickmineError
from clickmine.model.sessions import Clicks

MEMORY_LIMIT = "1GB"


def _dictionary_array(texts: Texts) -> Any:
    return pa.DictionaryArray.from_arrays(array_of(texts.codes), text_array(Ids.of(texts.names)))


def _texts(array: Any) -> Texts:
    encoded = array.dictionary_encode()
    return Texts(encoded.dictionary.to_pylist(), numbers_of(encoded.indices, np.int64))


class Spill:
    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        self._connection, self._count = connection, 0
        self._columns: dict[str, str] = {}  # by label, whose name is the user's text
        connection.execute(
            "CREATE TABLE clicks (key TEXT, session TEXT, item TEXT, time BIGINT, own BIGINT, place BIGINT)"
        )

    def add(self, clicks: Clicks) -> None:
        columns = {
            "key": _dictionary_array(clicks.keys),
            "session": text_array(clicks.sessions),
            "item": _dictionary_array(clicks.items),
            "time": array_of(clicks.times),
            "own": array_of(clicks.orders),
            "place": array_of(np.arange(self._count, self._count + len(clicks))),
        }
        for name in clicks.labels.keys() - self._columns.keys():
            self._columns[name] = f"label{len(self._columns)}"
            self._connection.execute(f"ALTER TABLE clicks ADD COLUMN {self._columns[name]} TEXT DEFAULT ''")
        for name, column in self._columns.items():
            columns[column] = _dictionary_array(clicks.labels.get(name) or Texts.blank(len(clicks)))
        self._connection.from_arrow(pa.table(columns)).insert_into("clicks")
        self._count += len(clicks)

    def by_time(self, size: int) -> Iterator[Clicks]:
        return self._batches("SELECT *, time AS arrival FROM clicks ORDER BY time, own, place", size)

    def by_place(self, size: int) -> Iterator[Clicks]:
        return self._batches("SELECT *, place AS arrival FROM clicks ORDER BY place", size)

    def by_last_place(self, size: int) -> Iterator[Clicks]:
        """Each session's clicks arrive together, where its last one stands."""
        ends = "SELECT key, session, max(place) AS arrival FROM clicks GROUP BY ALL"
        return self._batches(f"FROM clicks JOIN ({ends}) USING (key, session) ORDER BY arrival, place", size)

    def _batches(self, query: str, size: int) -> Iterator[Clicks]:
        for batch in self._connection.sql(query).to_arrow_reader(size):
            times, arrivals, orders = (numbers_of(batch[name], np.int64) for name in ("time", "arrival", "own"))
            keys, ids, items = _texts(batch["key"]), ids_of(batch["session"]), _texts(batch["item"])
            labels = {name: _texts(batch[column]) for name, column in self._columns.items()}
            yield Clicks(keys, ids, items, times, arrivals, np.zeros_like(times), orders, labels)


@contextmanager
def spill() -> Iterator[Spill]:
    with tempfile.TemporaryDirectory(prefix="clickmine-") as folder:
        config: Any = {"temp_directory": folder, "memory_limit": MEMORY_LIMIT, "autoinstall_known_extensions": False}
        try:
            with duckdb.connect(config=config) as connection:
                connection.execute("SET enable_progress_bar = false")
                yield Spill(connection)
        except duckdb.Error as error:
            raise ClickmineError(f"sorting the clicks failed: {str(error).splitlines()[0]}") from None
