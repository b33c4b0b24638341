"""DuckDB, and sorting more clicks than fit in memory."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import duckdb
import numpy as np

from clickmine.model.columns import Ids, Texts, objects
from clickmine.model.errors import ClickmineError
from clickmine.model.sessions import Clicks

_BATCH = 16_384


@contextmanager
def database(doing: str) -> Iterator[duckdb.DuckDBPyConnection]:
    with tempfile.TemporaryDirectory(prefix="clickmine-") as folder:
        config: Any = {"temp_directory": folder, "memory_limit": "1GB", "autoinstall_known_extensions": False}
        try:
            with duckdb.connect(config=config) as connection:
                connection.execute("SET enable_progress_bar = false")
                yield connection
        except duckdb.Error as error:
            raise ClickmineError(f"{doing} failed: {str(error).splitlines()[0]}") from None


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
    with database("sorting the clicks") as connection:
        yield ClickSorter(connection)
