"""A batch of JSON records as rows, with no Python object for each of their fields.

`shape.py` gives the same rows, and takes over a batch in which anything is unusual. With it alone, decoding takes
1.4 times as long on the default record, and twice as long on GA4's events.
"""

import secrets
from functools import cache
from typing import Any

import msgspec
import numpy as np

from clickmine.ingest.fields import Match, Path
from clickmine.ingest.records.json_kernels import (
    LIST,
    OBJECT,
    QUOTE,
    ZEROS,
    Spans,
    find_entries,
    find_fields,
    number_spans,
)
from clickmine.ingest.records.shape import Shape, picked_entries
from clickmine.ingest.rows import AsText, Named, Rows, as_ids, named_by_codes
from clickmine.model.columns import Ids, lengths_of, objects
from clickmine.native.jit import Array

_NULL = b"null"  # the text starts with it, and the span of a missing field is this one
_SEED = secrets.randbits(62)  # clients choose the values, and must not be able to choose their slots


def _nulls(*shape: int) -> Spans:
    return Spans(np.zeros(shape, np.int64), np.full(shape, len(_NULL)))


def _taken(spans: Spans, rows: Array) -> Spans:
    return Spans(spans.starts.take(rows), spans.lengths.take(rows))


def _require(condition: object) -> None:
    if not condition:
        raise ValueError


def _decoded(text: Array, spans: Spans) -> list[Any]:
    listed = bytearray(b"[" + Ids.gathered(text, spans.starts, spans.lengths + 1).text)
    np.frombuffer(listed, np.uint8)[(spans.lengths + 1).cumsum()] = ord(",")
    listed[-1] = ord("]")
    return msgspec.json.decode(listed)


def _numbered(text: Array, spans: Spans) -> tuple[list[Any], Array]:
    """The values that are spelt differently, and each span's index among them."""
    count = len(spans.starts)
    if not spans.starts.any():
        return [None], np.zeros(count, np.int64)
    slots, (firsts, codes) = np.zeros(2 << count.bit_length(), np.int32), np.empty((2, count), np.int64)
    return _decoded(text, _taken(spans, firsts[: number_spans(text, spans, _SEED, slots, firsts, codes)])), codes


@cache
def _packed(*names: str) -> tuple[Spans, Array]:
    packed = Ids.of(names)
    return Spans(packed.lengths.cumsum() - packed.lengths, packed.lengths), packed.padded()


class _Objects:
    """Where the fields of a shape lie in a column of values. Raises ValueError if one of those is unusual."""

    def __init__(self, text: Array, values: Spans, shape: Shape) -> None:
        self._text, self._shape, self._count = text, shape, len(values.starts)
        found = _nulls(len(shape.attributes), self._count)
        _require(find_fields(text, values, *_packed(*shape.attributes), found))
        self._fields = dict(zip(shape.attributes, map(Spans, *found, strict=True), strict=True))
        self._inner: dict[str, _Objects] = {}
        self._entry_counts: dict[str, Array] = {}
        self._numbered: dict[str, tuple[list[Any], Array]] = {}
        for name, inner in shape.inner.items():
            if (spans := self._fields.pop(name)).starts.any():
                _require(QUOTE not in text.take(spans.starts))  # which may hold more JSON
                self._inner[name] = _Objects(text, self._entries(name, spans) if name in shape.lists else spans, inner)

    def _entries(self, name: str, lists: Spans) -> Spans:
        """And a null after them."""
        signs, counts = self._text.take(lists.starts), np.empty(self._count, np.int64)
        _require(((signs == LIST) | (signs == _NULL[0])).all())
        starts, lengths = np.empty((2, lists.lengths.sum()), np.int64)
        find_entries(self._text, lists.starts, counts, Spans(starts, lengths))
        self._entry_counts[name], total = counts, counts.sum()
        _require((self._text.take(starts[:total]) == OBJECT).all())
        starts[total], lengths[total] = 0, len(_NULL)
        return Spans(starts[: total + 1], lengths[: total + 1])

    def spans(self, path: Path) -> Spans:
        (name, pick), rest = path[0], path[1:]
        if not rest:
            return self._fields.get(name) or _nulls(self._count)
        if not (inner := self._inner.get(name)) or (pick is None and name in self._shape.lists):
            return _nulls(self._count)
        if pick is None:
            return inner.spans(rest)
        chosen = picked_entries(self._entry_counts[name], inner.matches(pick) if isinstance(pick, Match) else pick)
        return _taken(inner.spans(rest), chosen)

    def matches(self, pick: Match) -> Array:
        if pick.by not in self._numbered:
            self._numbered[pick.by] = _numbered(self._text, self._fields.get(pick.by) or _nulls(self._count))
        different, codes = self._numbered[pick.by]
        return (objects(different) == pick.wanted).take(codes)


class ScannedRows(Rows):
    def __init__(self, shape: Shape, values: list[bytes], most_bytes: int) -> None:
        """Raises ValueError or TypeError unless there are values, and all are usual JSON objects."""
        super().__init__(len(values))
        _require(values and isinstance(values[0], bytes) and values[0].startswith(b"{"))
        _require((lengths := lengths_of(values)).max() <= most_bytes)
        joined = bytearray().join([_NULL, *values, ZEROS])
        self._text, starts = np.frombuffer(joined, np.uint8), lengths.cumsum() - lengths + len(_NULL)
        _require((self._text.take(starts) == OBJECT).all() and (joined.isascii() or joined.decode()))
        self._objects = _Objects(self._text, Spans(starts, lengths), shape)

    def _values(self, path: Path) -> list[Any]:
        return _decoded(self._text, self._objects.spans(path))

    def _named(self, path: Path) -> AsText[Named]:
        return named_by_codes(*_numbered(self._text, self._objects.spans(path)))

    def ids(self, path: Path) -> AsText[Ids]:
        starts, lengths = self._objects.spans(path)
        if ((is_text := (signs := self._text.take(starts)) == QUOTE) | (signs == _NULL[0])).all():
            ids = Ids.gathered(self._text, starts + 1, (lengths - 2) * is_text)
            if b"\\" not in ids.text:
                return AsText(ids)
        return as_ids(self.named(path))
