"""Tables in memory: of pandas, of Polars, or of anything that Arrow can read. Only the mapped columns are converted."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clickmine.ingest.choosing import candidates, sample_of
from clickmine.ingest.fields import Path, quoted
from clickmine.ingest.files.arrow_rows import ArrowRows, Located, array_of, leaves_of, locate, numbers_of
from clickmine.ingest.files.reader import BATCH_ROWS, SAMPLE_ROWS, Batch, place_in
from clickmine.ingest.mapper import Mapper
from clickmine.ingest.settings import InputSettings
from clickmine.ingest.time_fields import Sample

Column = Any  # of Arrow, or a list of the objects that no one type of Arrow's holds
_LIST_KINDS = (pa.ListType, pa.LargeListType, pa.FixedSizeListType)


def library_of(table: object) -> str:
    """Such as "pandas", also for a subclass, and without importing it."""
    homes = [kind.__module__.partition(".")[0] for kind in type(table).__mro__]
    return next((home for home in homes if home in ("pandas", "polars")), homes[0])


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return msgspec.json.encode(value, enc_hook=str).decode()  # in which a mapping finds its fields
    if isinstance(value, list | tuple | np.ndarray):
        return list(map(_plain, value))
    if isinstance(value, str):
        return str(value).encode(errors="backslashreplace").decode()  # a lone surrogate is no UTF-8
    if type(value).__name__ in ("NAType", "NaTType") or (isinstance(value, float) and value != value):
        return None
    return value.item() if isinstance(value, np.number | np.bool_) else value


def _inferred(values: Any) -> Any:
    """None unless Arrow has a plain type for them all."""
    with suppress(pa.ArrowException, TypeError, ValueError, OverflowError):
        array = pa.array(values, from_pandas=True)
        return None if isinstance(array.type, pa.BaseExtensionType) else array
    return None


def column_of(values: Any) -> Column:
    """Of a list, or of a pandas series."""
    if (array := _inferred(values)) is None:
        array = _inferred(values := list(map(_plain, values)))
    return values if array is None else array


def _without_views(kind: Any) -> Any:
    """Few of Arrow's functions take its view types."""
    if pa.types.is_string_view(kind) or pa.types.is_binary_view(kind):
        return pa.large_string() if pa.types.is_string_view(kind) else pa.large_binary()
    if pa.types.is_dictionary(kind):
        return pa.dictionary(kind.index_type, _without_views(kind.value_type), kind.ordered)
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(_without_views(field.type)) for field in kind])
    return pa.large_list(_without_views(kind.value_type)) if isinstance(kind, _LIST_KINDS) else kind


def _from_polars(series: Any) -> Column:
    with suppress(pa.ArrowException):  # for 128-bit integers
        if not series.dtype.is_object():
            return series.to_arrow()
    return column_of(series.to_list())


def _converted(series: Any) -> Column:
    library = library_of(series)
    column = _from_polars(series) if library == "polars" else column_of(series) if library == "pandas" else series
    if isinstance(column, list):
        return column
    if pa.types.is_float64(column.type) or pa.types.is_float32(column.type):
        return pc.if_else(pc.is_nan(column), pa.nulls(len(column), column.type), column)
    return column.cast(_without_views(column.type))


def _piece(column: Column, first: int, count: int) -> Column:
    piece = column[first : first + count]
    return piece.combine_chunks() if isinstance(piece, pa.ChunkedArray) else piece


def _holds_lists(column: Column) -> bool:
    if isinstance(column, list):
        return any(isinstance(value, list) for value in column)
    return isinstance(column.type, _LIST_KINDS) and not pa.types.is_nested(column.type.value_type)


def _entries(lists: Column, last: bool) -> Column:
    """Each list's first or last."""
    if isinstance(lists, list):
        return [(one[-last] if one else None) if isinstance(one, list) else one for one in lists]
    lengths = numbers_of(pc.list_value_length(lists), np.int64)
    return lists.flatten().take(array_of(lengths.cumsum() - (1 if last else lengths), valid=lengths > 0))


def _some_fall(lists: Column) -> bool:
    if isinstance(lists, list) or pa.types.is_string(lists.type.value_type):
        return False
    flat, owners = lists.flatten(), pc.list_parent_indices(lists)
    return bool(pc.any(pc.and_(pc.less(flat[1:], flat[:-1]), pc.equal(owners[1:], owners[:-1]))).as_py())


def _pandas_columns(table: Any) -> list[tuple[str, Any]]:
    """With the levels of its index that have a name of their own, or are times."""
    columns = [(str(name), series) for name, series in table.items()]
    for level, name in enumerate(table.index.names):
        values = table.index.get_level_values(level)
        name = "index" if name is None and values.dtype.kind == "M" else name
        if name is not None and str(name) not in dict(columns):
            columns.append((str(name), values.to_series()))
    return columns


class _FrameRows(ArrowRows):
    def _array_at(self, path: Path) -> Any:
        is_objects = path in self._located and isinstance(self._columns[self._located[path].column], list)
        return None if is_objects else super()._array_at(path)

    def _values(self, path: Path) -> list[Any]:
        if path in self._located and isinstance(objects := self._columns[self._located[path].column], list):
            return objects if len(self._located[path].path) == 1 else [None] * self.count
        return super()._values(path)


class Frame:
    """It never changes the table. Raises TypeError for what is none."""

    kind, name = "a table", "the data frame"

    def __init__(self, table: Any) -> None:
        self.library, self.index = library_of(table), None
        if self.library in ("pandas", "polars") and hasattr(table, "to_frame"):
            table = table.to_frame()
        if self.library == "pandas":
            columns, self.index = _pandas_columns(table), table.index.to_flat_index()
        elif self.library == "polars":
            columns = [(series.name, series) for series in table.lazy().collect().get_columns()]
        elif hasattr(table, "__arrow_c_stream__"):
            table = pa.table(table)
            columns = list(zip(table.column_names, table.columns, strict=True))
        else:
            raise TypeError(f"give a path, a glob, or a pandas, Polars or Arrow table, not a {type(table).__name__}")
        self._header, self._series = [name for name, _ in columns], [series for _, series in columns]
        self.empty_entries = 0  # of lists of items, which are left out
        self.has_unsorted_lists = False  # of times
        self._count = len(self._series[0]) if columns else 0
        self.dtypes = {name: series.dtype for name, series in columns if hasattr(series, "dtype")}
        firsts = (getattr(series, "iloc", series)[:SAMPLE_ROWS] for series in self._series)
        self._firsts = [_piece(_converted(series), 0, SAMPLE_ROWS) for series in firsts]

    def take_lists_for_sessions(self, named: list[str]) -> bool:
        """Call a column "items" if it holds lists, and is the one named or else the likeliest item. Says if one was."""
        singular = {name.removesuffix("s"): name for name in self._header}
        likely = self._header if len(self._header) == 1 else [singular[one] for one in candidates("item", singular)]
        chosen = [at for at, name in enumerate(self._header) if name in (named or likely)]
        if len(chosen) != 1 or not _holds_lists(self._firsts[chosen[0]]):
            return False
        self._header = ["items" if at in chosen else name for at, name in enumerate(self._header)]
        return True

    def sample(self) -> Sample | None:
        sample: Sample = {}
        for name, column in zip(self._header, self._firsts, strict=True) if self._count else ():
            if isinstance(column, list) or pa.types.is_string(column.type):  # whose text may be JSON
                values = column if isinstance(column, list) else column.to_pylist()
                sample |= sample_of({name: value} for value in values)
            elif name.strip():
                sample |= leaves_of(column, quoted(name))
        return sample

    def batches(self, settings: InputSettings) -> Iterator[Batch]:
        mapper, located = Mapper(settings), locate(settings, self._header, self.name)
        columns = {at: _converted(self._series[at]) for at in {at for at, _ in located.values()}}
        lists = self._lists_beside_sessions(mapper, located)
        for at in (located[path].column for path in mapper.paths({"items"} & mapper.fields.keys()) if path in located):
            columns[at] = self._without_empty_entries(columns[at])
        self.has_unsorted_lists = any(_some_fall(self._firsts[at]) for at, is_time in lists.items() if is_time)
        for first in range(0, self._count, BATCH_ROWS):
            count = min(BATCH_ROWS, self._count - first)
            pieces = {at: _piece(column, first, count) for at, column in columns.items()}
            pieces |= {at: _entries(pieces[at], last) for at, last in lists.items()}
            place = place_in(self.name, range(first, first + count), "position")
            yield Batch(mapper.map(_FrameRows(count, pieces, located)), place)

    def _without_empty_entries(self, lists: Column) -> Column:
        if not _holds_lists(lists) or not (isinstance(lists, list) or pc.list_flatten(lists).null_count):
            return lists
        lists = lists if isinstance(lists, list) else lists.to_pylist()
        self.empty_entries += sum(one.count(None) for one in lists if isinstance(one, list))
        return [[item for item in one if item is not None] if isinstance(one, list) else one for one in lists]

    def _lists_beside_sessions(self, mapper: Mapper, located: dict[Path, Located]) -> dict[int, bool]:
        """Grouping by session makes a list of every column. By each: whether its last entry counts, or its first."""
        lists = {
            located[path].column: setting
            for setting in mapper.fields
            for path in mapper.paths([setting])
            if path in located and _holds_lists(self._firsts[located[path].column])
        }
        others = {at: setting == "time" for at, setting in lists.items() if setting not in ("items", "pauses")}
        return others if "items" in lists.values() else {}
