"""Reading Avro values by a schema from the registry."""

import io
import json
from collections.abc import Callable
from functools import cache
from typing import Any

import fastavro
import msgspec
import numpy as np
from fastavro.read import LOGICAL_READERS

from clickmine.ingest.records import transcoder as reads
from clickmine.ingest.records.framing import SchemaReader
from clickmine.ingest.records.shape import Shape
from clickmine.ingest.records.transcoder import FINISH, GIVE_UP, MOVE, Program, transcoded
from clickmine.model.columns import Ids, lengths_of
from clickmine.native.byte_strings import SPARE

Wanted = Shape | bool  # some of a value's fields; or all of it, or nothing

_MOST_MOVES = 50_000
_TEXT, _BYTES, _TIME, _LIST, _MAP = b"\xdb", b"\xc6", b"\xc7\x0c\xff", b"\xdd", b"\xdf"  # MessagePack's prefixes
# By type: what its move reads, its prefix and its amount.
_SIMPLE = {
    "null": (reads.NOTHING, b"\xc0", 0),
    "boolean": (reads.BOOLEAN, b"", 1),
    "int": (reads.LONG, b"\xd3", 0),
    "long": (reads.LONG, b"\xd3", 0),
    "float": (reads.FLOAT, b"\xca", 4),
    "double": (reads.FLOAT, b"\xcb", 8),
    "bytes": (reads.BYTES, _BYTES, 0),
    "string": (reads.TEXT, _TEXT, 0),
    "string-uuid": (reads.UUID, _TEXT, 0),
    "long-timestamp-millis": (reads.TIME, _TIME, 1000),
    "long-timestamp-micros": (reads.TIME, _TIME, 1_000_000),
    "long-local-timestamp-millis": (reads.TIME, _TIME, 1000),
    "long-local-timestamp-micros": (reads.TIME, _TIME, 1_000_000),
}


class _Moves:
    """They are added last to first, so that each knows the next. The methods return the first of theirs."""

    def __init__(self, named: dict[str, Any]) -> None:
        self._named, self._within = named, set[str]()
        self._moves: list[dict[str, int]] = [{"reads": GIVE_UP}, {"reads": FINISH}]
        self._prefixes = bytearray()

    def program(self, schema: Any, shape: Shape) -> Program:
        start = self._value(schema, shape, FINISH)
        moves = np.array([tuple(move.get(name, 0) for name in MOVE.names or ()) for move in self._moves], MOVE)
        return Program(moves, np.frombuffer(self._prefixes + SPARE, np.uint8), start)

    def _add(self, what: int, prefix: bytes, amount: int, wanted: Wanted, then: int) -> int:
        move = {"reads": what, "writes": bool(wanted), "amount": amount, "then": then, "prefix": len(self._prefixes)}
        self._prefixes += prefix if wanted else b""
        self._moves.append(move | {"prefix_end": len(self._prefixes)})
        return len(self._moves) - 1

    def _constant(self, packed: bytes, wanted: Wanted, then: int) -> int:
        return self._add(reads.NOTHING, packed, 0, wanted, then) if wanted else then

    def _value(self, schema: Any, wanted: Wanted, then: int) -> int:
        if len(self._moves) > _MOST_MOVES:
            return GIVE_UP
        if isinstance(schema, list):
            return self._choice([(b"", self._value(branch, wanted, then)) for branch in schema], wanted)
        if isinstance(schema, str):
            schema = {"type": schema} if schema in _SIMPLE else self._named[schema]
        kind = schema["type"]
        if (logical := f"{kind}-{schema.get('logicalType')}") in _SIMPLE:
            kind = logical
        elif wanted and logical in LOGICAL_READERS:
            return GIVE_UP
        match kind:
            case "record" if schema["name"] not in self._within:
                return self._record(schema, wanted, then)
            case "array" | "map":
                return self._blocks(schema, wanted, then)
            case "enum":
                return self._choice([(msgspec.msgpack.encode(symbol), then) for symbol in schema["symbols"]], wanted)
            case "fixed":
                return self._add(reads.FIXED, _BYTES, schema["size"], wanted, then)
        return self._add(*_SIMPLE[kind], wanted, then) if kind in _SIMPLE else GIVE_UP

    def _choice(self, branches: list[tuple[bytes, int]], wanted: Wanted) -> int:
        first = len(self._moves)
        for prefix, then in branches:
            self._add(reads.NOTHING, prefix, 0, wanted, then)
        return self._add(reads.CHOICE, b"", len(branches), wanted, first)

    def _record(self, schema: Any, wanted: Wanted, then: int) -> int:
        self._within.add(schema["name"])
        count = 0
        for field in reversed(schema["fields"]):
            name = field["name"]
            own = wanted.inner.get(name, name in wanted.attributes) if isinstance(wanted, Shape) else wanted
            then = self._constant(msgspec.msgpack.encode(name), own, self._value(field["type"], own, then))
            count += bool(own)
        self._within.remove(schema["name"])
        return self._constant(_MAP + count.to_bytes(4), wanted, then)

    def _blocks(self, schema: Any, wanted: Wanted, then: int) -> int:
        loop, is_list = self._add(reads.NEXT_ENTRY, b"", 0, wanted, then), schema["type"] == "array"
        if is_list:
            self._moves[loop]["entry"] = self._value(schema["items"], wanted, loop)
        else:
            self._moves[loop]["entry"] = self._value(
                "string", wanted, self._value(schema["values"], bool(wanted), loop)
            )
        return self._add(reads.START_BLOCKS, _LIST if is_list else _MAP, 0, wanted, loop)


def avro_reader(schema: Any, referenced: Callable[[Any], Any], frame_length: int) -> SchemaReader:
    """`referenced` gives the schema that a reference names."""
    named: dict[str, Any] = {}
    seen = set()

    def parse(schema: Any) -> Any:
        for reference in schema.references or ():
            if (place := (reference.subject, reference.version)) not in seen:
                seen.add(place)
                parse(referenced(reference))
        return fastavro.parse_schema(json.loads(schema.schema_str), named)

    parsed = parse(schema)

    @cache
    def prepared(shape: Shape) -> tuple[Program, Any]:
        return _Moves(named).program(parsed, shape), msgspec.msgpack.Decoder(list[shape.type | None])  # type: ignore[name-defined]

    def records(values: list[bytes], shape: Shape) -> list[Any]:
        if parsed in ("string", "bytes"):  # which may hold JSON
            return [None] * len(values)
        program, decoder = prepared(shape)
        return decoder.decode(transcoded(program, Ids(b"".join(values), lengths_of(values)), frame_length))

    return SchemaReader(lambda value: fastavro.schemaless_reader(io.BytesIO(value[frame_length:]), parsed), records)
