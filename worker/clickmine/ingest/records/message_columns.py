"""Protobuf messages as records of a shape, a field at a time.

The values are those of Protobuf's JSON mapping, whose own code takes five times as long, since it visits every field.
"""

import base64
import math
from collections.abc import Callable
from functools import lru_cache
from itertools import chain, islice
from operator import attrgetter, methodcaller
from typing import Any

import msgspec
import numpy as np
from google.protobuf import json_format, wrappers_pb2
from google.protobuf.descriptor import FieldDescriptor

from clickmine.ingest.records.shape import Shape
from clickmine.ingest.records.transcoder import FIRST_SECOND, LAST_SECOND

_WELL_KNOWN, _WRAPPERS = "google.protobuf.", "google/protobuf/wrappers.proto"
# Other types' values stay as they are.
_SPELLINGS: dict[int, Callable[[Any], Any]] = {
    FieldDescriptor.TYPE_BYTES: lambda data: base64.b64encode(data).decode(),
    FieldDescriptor.TYPE_FLOAT: lambda number: plain(wrappers_pb2.FloatValue(value=number)),
    FieldDescriptor.TYPE_DOUBLE: lambda one: one if math.isfinite(one) else plain(wrappers_pb2.DoubleValue(value=one)),
}


class _Unusual(Exception):
    """The mapping and the schema meet in a way that is left to Protobuf's own code."""


def plain(message: Any) -> Any:
    """All of it, as plain objects."""
    fields = json_format.MessageToDict(message, preserving_proto_field_name=True)
    return _with_first_enum_values(fields, message.DESCRIPTOR)


def _is_map(field: Any) -> bool:
    return bool(field.message_type and field.message_type.GetOptions().map_entry)


@lru_cache(maxsize=4096)
def _enums_and_messages(descriptor: Any) -> list[Any]:
    fields = () if descriptor.full_name.startswith(_WELL_KNOWN) else descriptor.fields
    return [field for field in fields if field.message_type or (field.enum_type and not field.has_presence)]


def _with_first_enum_values(fields: Any, descriptor: Any) -> Any:
    """An enum at 0 is not written, yet it is a value like the others. Other types' zeros mean that none was set."""
    for field in _enums_and_messages(descriptor) if descriptor else ():
        if field.enum_type:
            fields.setdefault(field.name, [] if field.is_repeated else field.enum_type.values[0].name)
        elif _is_map(field):
            for one in fields.get(field.name, {}).values():
                _with_first_enum_values(one, field.message_type.fields_by_name["value"].message_type)
        elif field.name in fields:
            for one in fields[field.name] if field.is_repeated else [fields[field.name]]:
                _with_first_enum_values(one, field.message_type)
    return fields


def records_of(messages: list[Any], descriptor: Any, shape: Shape) -> list[Any]:
    """Raises an error of any kind if one of them can't be read."""
    try:
        if descriptor.full_name == f"{_WELL_KNOWN}Struct":
            return _map_records([one.fields for one in messages], descriptor.fields[0], shape)
        if descriptor.full_name.startswith(_WELL_KNOWN):
            raise _Unusual
        fields = map(descriptor.fields_by_name.get, shape.attributes)
        columns = [_column(messages, field, shape) if field else [None] * len(messages) for field in fields]
        return list(map(shape.type, *columns, strict=True))
    except _Unusual:
        return [msgspec.convert(plain(message), shape.type) for message in messages]


def _column(messages: list[Any], field: Any, shape: Shape) -> list[Any]:
    values, inner = list(map(attrgetter(field.name), messages)), shape.inner.get(field.name)
    if _is_map(field):
        if not inner or field.name in shape.lists:
            raise _Unusual
        return _map_records(values, field, inner)
    if field.is_repeated:
        if inner and not field.message_type:
            raise _Unusual
        entries = iter(_spelt(list(chain.from_iterable(values)), field, inner))
        return [list(islice(entries, length)) if length or field.enum_type else None for length in map(len, values)]
    is_set: list[Any] = values
    if field.has_presence:
        is_set = list(map(methodcaller("HasField", field.name), messages))
    elif field.enum_type:
        is_set = []
    return _single_values(values, is_set, field, shape, field.name)


def _map_records(maps: list[Any], field: Any, shape: Shape) -> list[Any]:
    key, value = field.message_type.fields
    if key.type != FieldDescriptor.TYPE_STRING:
        raise _Unusual
    columns = []
    for name in shape.attributes:
        values = list(map(methodcaller("get", name), maps))
        columns.append(_single_values(values, [one is not None for one in values], value, shape, name))
    return list(map(shape.type, *columns, strict=True))


def _single_values(values: list[Any], is_set: list[Any], field: Any, shape: Shape, name: str) -> list[Any]:
    inner = shape.inner.get(name)
    if name in shape.lists and field.type != FieldDescriptor.TYPE_STRING:
        raise _Unusual
    if all(is_set):
        return _spelt(values, field, inner)
    spelt = iter(_spelt([value for value, there in zip(values, is_set, strict=True) if there], field, inner))
    return [next(spelt) if there else None for there in is_set]


def _spelt(values: list[Any], field: Any, inner: Shape | None) -> list[Any]:
    if enum := field.enum_type:
        return list(map(_enum_names(enum).get, values, values, strict=True))
    if field.cpp_type in (FieldDescriptor.CPPTYPE_INT64, FieldDescriptor.CPPTYPE_UINT64):
        return list(map(str, values))
    if not (message := field.message_type):
        return list(map(_SPELLINGS[field.type], values)) if field.type in _SPELLINGS else values
    if message.file.name == _WRAPPERS:
        return _spelt(list(map(attrgetter("value"), values)), message.fields[0], None)
    if message.full_name == f"{_WELL_KNOWN}Timestamp":
        return _timestamps(values)
    if inner and message.full_name.startswith(_WELL_KNOWN) and message.name != "Struct":
        raise _Unusual
    return records_of(values, message, inner) if inner else list(map(plain, values))


@lru_cache(maxsize=4096)
def _enum_names(enum: Any) -> dict[int, str]:
    if enum.full_name.startswith(_WELL_KNOWN) or any(value.has_options for value in enum.values):
        raise _Unusual  # which may have other names in JSON
    return {number: value.name for number, value in enum.values_by_number.items()}


def _timestamps(values: list[Any]) -> list[str]:
    seconds, nanos = (np.fromiter(map(attrgetter(name), values), np.int64) for name in ("seconds", "nanos"))
    if ((seconds < FIRST_SECOND) | (seconds > LAST_SECOND) | (nanos < 0) | (nanos >= 10**9)).any():
        raise ValueError
    pairs = zip(np.datetime_as_string(seconds.astype("M8[s]")).tolist(), nanos.tolist(), strict=True)
    return [
        f"{second}.{part:09}".removesuffix("000").removesuffix("000").removesuffix(".000") + "Z"
        for second, part in pairs
    ]
