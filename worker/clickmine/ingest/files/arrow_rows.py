"""Columns of Arrow as rows for the mapping. Values stay in their columns, and each distinct one is looked at once."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clickmine.ingest.fields import Hop, Match, Path, folded, is_constant, quoted, spelt
from clickmine.ingest.mapper import Mapper
from clickmine.ingest.records.shape import Shape, ShapedRows
from clickmine.ingest.rows import NO_ROWS, AsText, Named, Rows, as_ids, named_by_codes
from clickmine.ingest.settings import InputSettings
from clickmine.ingest.times import COMPACT_LENGTHS, TimeReader, Times, from_numbers
from clickmine.model.columns import Ids, compacted
from clickmine.model.errors import ClickmineError, did_you_mean
from clickmine.model.sessions import NO_TIME
from clickmine.native.jit import Array

_NAIVE, _ZONED = pa.timestamp("us"), pa.timestamp("us", "UTC")


class Located(NamedTuple):
    column: int
    path: Path  # whose first hop is that column


def locate(settings: InputSettings, header: Sequence[str], name: str) -> dict[Path, Located]:
    """The fields of a mapping that a header has. A flat export may have a column for a whole nested path."""

    def column_named(wanted: str) -> int | None:
        found = [at for at, cell in enumerate(header) if cell == wanted]
        found = found or [at for at, cell in enumerate(header) if folded(cell) == folded(wanted) != ""]
        if len(found) > 1:
            raise ClickmineError(f"{name} has {len(found)} columns named {wanted!r}; rename one")
        return found[0] if found else None

    located = {}
    for setting, field in Mapper(settings).fields.items():
        for path in field.paths:
            if (at := column_named(spelt(path))) is not None:
                located[path] = Located(at, (Hop(header[at]),))
            elif (at := column_named(path[0].name)) is not None and len(path) > 1:
                located[path] = Located(at, (path[0]._replace(name=header[at]), *path[1:]))
            elif isinstance(pick := path[0].pick, Match) and column_named(f"{path[0].name}.{pick.by}") is not None:
                raise ClickmineError(f"{name} has a row for each entry of {path[0].name}; export a row for each event")
        lacking = [path for path in field.paths if path not in located]
        # A format lists all the fields that may serve. The user's own should each be there.
        is_own = setting in settings.model_fields_set and not (settings.format or settings.envelope)
        is_needed = settings.format and setting in ("session", "item", "time")
        is_needed = is_needed or setting in {f"segment {name}" for name in settings.own_segments}
        if lacking and (is_own or (len(lacking) == len(field.paths) and is_needed)):
            hint = f"(columns: {', '.join(header)}){did_you_mean(spelt(lacking[0]), header)}"
            raise ClickmineError(f"{name} has no column {spelt(lacking[0])!r} for --{field.setting} {hint}")
    return located


def numbers_of(array: Any, kind: Any, missing: float = 0) -> Array:
    """A copy, by a way that does not import pandas."""
    array = array.cast(pa.from_numpy_dtype(kind), safe=False)
    numbers = np.frombuffer(array.buffers()[1] or b"", kind, len(array), array.offset * np.dtype(kind).itemsize).copy()
    if array.null_count:
        numbers[numbers_of(array.is_null(), np.uint8).view(bool)] = missing
    return numbers


def array_of(numbers: Array, valid: Array | None = None) -> Any:
    bitmap = None if valid is None else pa.py_buffer(np.packbits(valid, bitorder="little"))
    return pa.Array.from_buffers(pa.from_numpy_dtype(numbers.dtype), len(numbers), [bitmap, pa.py_buffer(numbers)])


def text_array(ids: Ids) -> Any:
    buffers = [None, pa.py_buffer(np.r_[0, ids.lengths.cumsum()]), pa.py_buffer(ids.text)]
    return pa.Array.from_buffers(pa.large_string(), len(ids), buffers)


def ids_of(array: Any) -> Ids:
    """Of text or whole numbers."""
    texts = array.cast(pa.large_string())
    _, offsets, text = texts.buffers()
    starts = np.frombuffer(offsets, np.int64, len(texts) + 1, 8 * texts.offset)
    ids = Ids(bytes(memoryview(text or b"")[starts[0] : starts[-1]]), np.diff(starts))
    return ids.only(numbers_of(texts.is_valid(), np.uint8)) if texts.null_count else ids


def plain_values(array: Any) -> list[Any]:
    """Times lose their zones and nanoseconds, which Python would need more packages to hold."""
    if pa.types.is_timestamp(array.type):
        array = array.cast(_NAIVE, safe=False)
    elif pa.types.is_time(array.type):
        array = array.cast(pa.time64("us"), safe=False)
    return array.to_pylist()


def leaves_of(array: Any, name: str) -> Iterator[tuple[str, list[Any]]]:
    """For a sample: each field that a mapping can name, with its values."""
    if pa.types.is_struct(array.type):
        for field, inner in zip(array.type, array.flatten(), strict=True):
            yield from leaves_of(inner, f"{name}.{quoted(field.name)}")
    elif pa.types.is_nested(array.type):
        holds_items = not pa.types.is_map(array.type) and not pa.types.is_nested(array.type.value_type)
        yield name, [[]] * holds_items
    else:
        yield name, [value for value in plain_values(array) if value is not None and value != ""]


def _is_text(kind: Any) -> bool:
    return pa.types.is_string(kind) or pa.types.is_large_string(kind)


def _value_type(array: Any) -> Any:
    return array.type.value_type if pa.types.is_dictionary(array.type) else array.type


def _encoded(array: Any) -> tuple[list[Any], Array]:
    """The different values, and each one's index among them."""
    array = array if pa.types.is_dictionary(array.type) else array.dictionary_encode()
    size = len(array.dictionary)
    used, codes = compacted(range(size + 1), numbers_of(array.indices, np.int64, size))
    filled = np.array([code for code in used if code < size], np.int64)
    return plain_values(array.dictionary.take(array_of(filled))) + [None] * (len(used) - len(filled)), codes


def _picked(lists: Any, pick: Match | int) -> Any:
    """Each list's entry."""
    if not pa.types.is_list(lists.type) and not pa.types.is_large_list(lists.type):
        return pa.nulls(len(lists))
    entries, lengths = lists.flatten(), numbers_of(pc.list_value_length(lists), np.int64)
    ends = lengths.cumsum()
    if isinstance(pick, int):
        chosen = ends - lengths + pick
    else:
        matching = _matching(_within(entries, pick.by), pick.wanted)
        chosen = np.append(matching, len(entries)).take(np.searchsorted(matching, ends - lengths))
    return entries.take(array_of(chosen, valid=chosen < ends))


def _matching(array: Any, wanted: str) -> Array:
    if not _is_text(_value_type(array)):
        return NO_ROWS
    array = array if pa.types.is_dictionary(array.type) else array.dictionary_encode()
    names = array.dictionary.to_pylist()
    return (
        np.flatnonzero(numbers_of(array.indices, np.int32, -1) == names.index(wanted)) if wanted in names else NO_ROWS
    )


def _within(array: Any, name: str) -> Any:
    if pa.types.is_struct(array.type) and (at := array.type.get_field_index(name)) >= 0:
        return pc.struct_field(array, [at])
    if pa.types.is_map(array.type) and _is_text(array.type.key_type):
        return pc.map_lookup(array, name, "first")
    return pa.nulls(len(array))


class ArrowRows(Rows):
    has_header = True

    def __init__(self, count: int, columns: dict[int, Any], located: dict[Path, Located]) -> None:
        super().__init__(count)
        self._columns, self._located = columns, located
        self._arrays: dict[tuple[int, Path], Any] = {}
        self._parsed: dict[tuple[int, Path], ShapedRows] = {}

    def _array(self, column: int, path: Path) -> Any:
        """What a path reaches through structs, lists and maps."""
        if (column, path) not in self._arrays:
            *above, (name, pick) = path
            if pick is not None:
                array = _picked(self._array(column, (*above, Hop(name))), pick)
            else:
                array = _within(self._array(column, tuple(above)), name) if above else self._columns[column]
            self._arrays[column, path] = array
        return self._arrays[column, path]

    def _text_cell(self, column: int, path: Path) -> Path | None:
        """The start of a path, if that reaches text in which the rest is to be found as JSON."""
        cells = ((*path[:depth], Hop(path[depth].name)) for depth in range(len(path) - 1))
        return next((cell for cell in cells if _is_text(_value_type(self._array(column, cell)))), None)

    def _array_at(self, path: Path) -> Any:
        """None for a constant, and for what lies within JSON."""
        if path not in self._located:
            return None if is_constant(path) else pa.nulls(self.count)
        return None if self._text_cell(*self._located[path]) else self._array(*self._located[path])

    def _values(self, path: Path) -> list[Any]:
        if (array := self._array_at(path)) is not None:
            return plain_values(array)
        column, own = self._located[path]
        cell = self._text_cell(column, own)
        assert cell
        if (column, cell) not in self._parsed:
            others = (other for at, other in self._located.values() if at == column)
            shape = Shape(other[len(cell) - 1 :] for other in others if self._text_cell(column, other) == cell)
            records = list(map(shape.type, self._array(column, cell).to_pylist()))
            self._parsed[column, cell] = ShapedRows(shape, records)
        return self._parsed[column, cell].values(own[len(cell) - 1 :])

    def taken(self, path: Path, rows: Array) -> Any:
        """Some rows' values in their own type, or None where `values` must give them."""
        if (array := self._array_at(path)) is None:
            return None
        return array.take(array_of(rows)).cast(_value_type(array))

    def _named(self, path: Path) -> AsText[Named]:
        array = self._array_at(path)
        if array is not None and array.null_count == self.count:
            return named_by_codes([None], np.zeros(self.count, np.int64))
        if array is not None:
            with suppress(pa.ArrowNotImplementedError):  # for values with parts
                return named_by_codes(*_encoded(array))
        return super()._named(path)

    def ids(self, path: Path) -> AsText[Ids]:
        if (array := self._array_at(path)) is None:
            return super().ids(path)
        if _is_text(_value_type(array)) or pa.types.is_integer(_value_type(array)):
            return AsText(ids_of(array))
        return as_ids(self.named(path))

    def times(self, path: Path, reader: TimeReader) -> Times:
        if (array := self._array_at(path)) is None:
            return super().times(path, reader)
        if array.null_count == self.count:
            return Times(np.full(self.count, NO_TIME), {})
        with suppress(ValueError):  # which Arrow's errors of conversion are
            if pa.types.is_timestamp(array.type) or not reader.time_format:
                return Times(_plain_times(array), {})
        return super().times(path, reader)


def _plain_times(array: Any) -> Array:
    """Of a column in which all are instants, numbers or ISO 8601 of one kind. Raises ValueError for any other."""
    array = array.cast(_value_type(array))
    if pa.types.is_timestamp(array.type):
        return numbers_of(array.cast(_NAIVE, safe=False), np.int64, NO_TIME)
    if _is_text(array.type) and not array.null_count:
        first = array[0].as_py()
        if not first[:1].isdigit() or first[4:5] == "-":
            array = pc.replace_substring(array, " UTC", "") if first.endswith(" UTC") else array
            with suppress(ValueError):
                return numbers_of(array.cast(_NAIVE), np.int64)
            return numbers_of(array.cast(_ZONED), np.int64)
        texts = ids_of(array)
        if not texts.text.translate(None, b"0123456789.") and not np.isin(texts.lengths, COMPACT_LENGTHS).any():
            array = array.cast(pa.float64())
    if not (pa.types.is_integer(array.type) or pa.types.is_floating(array.type)) or array.null_count:
        raise ValueError
    return from_numbers(numbers_of(array, np.float64))
