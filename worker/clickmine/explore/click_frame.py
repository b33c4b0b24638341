"""A listing's clicks as a data frame."""

from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa

from clickmine.explore.listing import Listing
from clickmine.ingest.files.arrow_rows import array_of
from clickmine.ingest.files.frames import Column
from clickmine.model.columns import Texts, objects
from clickmine.model.sessions import NO_TIME
from clickmine.native.jit import Array


def _texts(texts: Texts, rows: Array | slice) -> Any:
    return pa.array([name or None for name in texts.names], pa.string()).take(texts.codes[rows])


def _taken(column: Column, rows: Array) -> Column:
    return objects(column).take(rows).tolist() if isinstance(column, list) else column.take(rows)


def _columns(listing: Listing) -> dict[str, Column]:
    sessions = listing.sessions
    owners = np.arange(len(sessions)).repeat(sessions.lengths)
    columns = {name: _taken(own, owners) for name, (_, own) in listing.ids.items()}
    columns |= {"number": array_of(listing.numbers.take(owners)), "item": _texts(sessions.items, slice(None))}
    if sessions.trace:
        times = sessions.trace.times
        columns["ts"] = array_of(times, valid=times != NO_TIME).cast(pa.timestamp("us", "UTC"))
    return columns | {name: _texts(values, owners) for name, values in listing.segment_columns.items()}


def _of_pandas(columns: dict[str, Column], dtypes: dict[str, Any]) -> Any:
    import pandas

    def series(column: Column) -> Any:
        if isinstance(column, list) or isinstance(column.type, pa.BaseExtensionType):
            return pandas.Series(column if isinstance(column, list) else column.to_pylist(), dtype=object)
        return column.to_pandas(integer_object_nulls=True)  # as floats, large ids would be rounded

    frame = pandas.DataFrame({name: series(column) for name, column in columns.items()})
    return frame.astype(dtypes)


def _of_polars(columns: dict[str, Column], dtypes: dict[str, Any]) -> Any:
    import polars

    def series(name: str, column: Column) -> Any:
        if name in dtypes and dtypes[name].is_object():
            return polars.Series(name, column if isinstance(column, list) else column.to_pylist(), polars.Object)
        return polars.Series(name, column).cast(dtypes[name]) if name in dtypes else polars.Series(name, column)

    return polars.DataFrame([series(name, column) for name, column in columns.items()])


def click_frame(listing: Listing, library: str, dtypes: dict[str, Any]) -> Any:
    """Of Polars if the source was, or else of pandas; without that, an Arrow table. `dtypes` are the source's."""
    columns = _columns(listing)
    own = {name: dtypes[field] for name, (field, _) in listing.ids.items() if field in dtypes}
    if library == "polars":
        return _of_polars(columns, own)
    with suppress(ImportError):
        return _of_pandas(columns, own)
    return pa.table({name: list(map(str, one)) if isinstance(one, list) else one for name, one in columns.items()})
