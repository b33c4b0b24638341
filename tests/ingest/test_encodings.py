"""A batch's named fields, against what each encoding's own library makes of the whole values."""

import base64
import io
import json
import random
from datetime import UTC, datetime
from decimal import Decimal
from types import SimpleNamespace
from uuid import UUID

import fastavro
import msgspec
import pytest
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

from clickmine.ingest.fields import parse_mapping
from clickmine.ingest.records.avro import avro_reader
from clickmine.ingest.records.protobuf import protobuf_reader
from clickmine.ingest.records.registry import readable
from clickmine.ingest.records.shape import Shape, ShapedRows

FRAME = b"\0\0\0\0\1"
TEXTS = ["", "a", "k", "süß", "x" * 200, '{"text": "within"}']
NUMBERS = [0, 1, -1, 64, 1_700_000_000_000, 2**62, 2**63 - 1, -(2**63)]
FRACTIONS = [0.0, 0.1, 7.0, float("inf")]


def _logical(kind, name, **more):
    return {"type": kind, "logicalType": name, **more}


def _record(name, **fields):
    return {"type": "record", "name": name, "fields": [{"name": one, "type": kind} for one, kind in fields.items()]}


AVRO = _record(
    "Event",
    text="string",
    either=["null", "long", "string", "boolean"],
    half="float",
    double="double",
    data="bytes",
    digest={"type": "fixed", "name": "Digest", "size": 3},
    kind={"type": "enum", "name": "Kind", "symbols": ["VIEW", "BUY"]},
    id=_logical("string", "uuid"),
    millis=_logical("long", "timestamp-millis"),
    micros=["null", _logical("long", "timestamp-micros")],
    inner=_record("Pair", key="string", value=["null", "Kind", {"type": "array", "items": "long"}]),
    pairs={"type": "array", "items": "Pair"},
    named={"type": "map", "values": "Pair"},
    texts={"type": "array", "items": "string"},
    price=["null", _logical("bytes", "decimal", precision=40)],
    parent=["null", "Event"],
)
AVRO_FIELDS = [one["name"] for one in AVRO["fields"]]
AVRO_FIELDS += [
    "text.text",
    "inner.key",
    "inner.value",
    "inner[0].key",
    "pairs[key=k].value",
    "pairs[1].key",
    "named.k.value",
]


def avro_event(rng, usual=True):
    def pair():
        return {"key": rng.choice(TEXTS), "value": rng.choice([None, "BUY", [], NUMBERS])}

    moment = datetime(rng.choice([1, 1969, 2024, 9999]), 12, 31, microsecond=rng.randrange(10**6), tzinfo=UTC)
    name = str(UUID(int=rng.getrandbits(128)))
    return {
        "text": rng.choice(TEXTS),
        "either": rng.choice([None, True, False, *NUMBERS, *TEXTS]),
        "half": rng.choice(FRACTIONS),
        "double": rng.choice(FRACTIONS),
        "data": rng.randbytes(rng.randrange(20)),
        "digest": rng.randbytes(3),
        "kind": rng.choice(["VIEW", "BUY"]),
        "id": name if usual else rng.choice([name, name.upper()]),
        "millis": moment,
        "micros": rng.choice([None, moment]),
        "inner": pair(),
        "pairs": [pair() for _ in range(rng.randrange(4))],
        "named": {key: pair() for key in rng.sample(TEXTS, rng.randrange(4))},
        "texts": rng.choices(TEXTS, k=rng.randrange(3)),
        "price": None if usual else rng.choice([None, Decimal(12)]),
        "parent": None if usual else rng.choice([None, avro_event(rng)]),
    }


def avro_value(rng, usual=True, schema=fastavro.parse_schema(AVRO)):  # noqa: B008
    fastavro.schemaless_writer(out := io.BytesIO(), schema, avro_event(rng, usual))
    return FRAME + out.getvalue()


def reader_of_avro(schema=AVRO):
    return avro_reader(SimpleNamespace(schema_str=json.dumps(schema), references=None), None, len(FRAME))


def _proto_file():
    known = [f"google/protobuf/{name}.proto" for name in ("timestamp", "wrappers", "struct", "duration")]
    file = descriptor_pb2.FileDescriptorProto(name="event.proto", syntax="proto3", dependency=known)
    file.enum_type.add(name="Kind", value=[{"name": "VIEW", "number": 0}, {"name": "BUY", "number": 1}])
    event = file.message_type.add(name="Event", oneof_decl=[{"name": "choice"}])

    def add(message, name, kind, **more):
        is_named = kind[0] == "."
        sort = ("ENUM" if kind == ".Kind" else "MESSAGE") if is_named else kind.upper()
        more |= {"type_name": kind} if is_named else {}
        message.field.add(name=name, number=len(message.field) + 1, type=f"TYPE_{sort}", **more)

    scalars = {"text": "string", "long": "int64", "small": "int32", "flag": "bool", "half": "float", "data": "bytes"}
    messages = {"at": "Timestamp", "wrapped": "Int64Value", "free": "Struct", "lasted": "Duration"}
    others = {"double": "double", "kind": ".Kind", "inner": ".Event"}
    for name, kind in (scalars | others | {one: f".google.protobuf.{kind}" for one, kind in messages.items()}).items():
        add(event, name, kind)
    add(event, "chosen", "int64", oneof_index=0)
    for name, kind in {"texts": "string", "kinds": ".Kind", "events": ".Event"}.items():
        add(event, name, kind, label="LABEL_REPEATED")
    for name, kind in {"labels": "string", "named": ".Event"}.items():
        entry = event.nested_type.add(name=f"{name.title()}Entry", options={"map_entry": True})
        add(entry, "key", "string"), add(entry, "value", kind)
        add(event, name, f".Event.{entry.name}", label="LABEL_REPEATED")
    return file


PROTO = _proto_file()
Event = message_factory.GetMessageClass(
    descriptor_pool.Default().AddSerializedFile(PROTO.SerializeToString()).message_types_by_name["Event"]
)
PROTO_FIELDS = [one.name for one in Event.DESCRIPTOR.fields] + ["absent", "text.text", "long.text", "at.seconds"]
PROTO_FIELDS += [
    "inner.kind",
    "inner.at",
    "inner[0].text",
    "events[text=k].long",
    "events[1].kind",
    "labels.k",
    "named.k.kind",
]
PROTO_FIELDS += ["free.k", "free.a.text"]


def proto_event(rng, depth=1):
    fields = {
        "text": rng.choice(TEXTS),
        "long": rng.choice(NUMBERS),
        "small": rng.randrange(3),
        "flag": rng.random() < 0.5,
        "half": rng.choice(FRACTIONS),
        "double": rng.choice(FRACTIONS),
        "data": rng.randbytes(rng.randrange(20)),
        "kind": rng.randrange(3),
        "at": {"seconds": rng.choice([0, -(10**10), 1_700_000_000]), "nanos": rng.choice([0, 5, 7000, 120_000_000])},
        "wrapped": {"value": rng.choice(NUMBERS)},
        "free": {"k": rng.choice([None, 7, 0.5, "b"]), "a": rng.choice([{"text": "c"}, [1], TEXTS[-1]])},
        "lasted": {"seconds": 3},
        "chosen": rng.choice(NUMBERS),
        "texts": rng.choices(TEXTS, k=2),
        "kinds": [0, 1],
        "labels": {key: rng.choice(TEXTS) for key in rng.sample(TEXTS, 3)},
    }
    if depth:
        inner = [proto_event(rng, depth - 1) for _ in range(2)]
        fields |= {"inner": inner[0], "events": inner, "named": {rng.choice("ak"): inner[1]}}
    return Event(**{name: value for name, value in fields.items() if rng.random() < 0.6})


def proto_value(rng, usual=True):
    return FRAME + (b"\0" if usual else rng.choice([b"\0", b"\2\0"])) + proto_event(rng).SerializeToString()


def reader_of_proto():
    schema = SimpleNamespace(schema_str=base64.b64encode(PROTO.SerializeToString()), references=None)
    return protobuf_reader(schema, None)


def damaged(value, rng):
    at = rng.randrange(len(FRAME), len(value))
    return rng.choice([value[:at], value[:at] + rng.randbytes(1) + value[at + 1 :], value[:at] + value[at + 1 :]])


def shown(shape, record, paths):
    """As text, so that NaN equals itself and a UUID its spelling."""
    values = [ShapedRows(shape, [record]).values(path)[0] for path in paths]
    return msgspec.json.encode([value if value == value else "NaN" for value in values])


def whole_or_none(reader, value, shape):
    try:
        return msgspec.convert(reader.whole(value), shape.type)
    except Exception:
        return None


def shape_of(fields):
    paths = [parse_mapping(field)[0][0] for field in fields]
    return Shape(paths), paths


ENCODINGS = {
    "Avro": (reader_of_avro, avro_value, AVRO_FIELDS),
    "Protobuf": (reader_of_proto, proto_value, PROTO_FIELDS),
}


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_each_field_of_usual_values_is_read_in_the_batch(encoding):
    (make_reader, value_of, fields), rng = ENCODINGS[encoding], random.Random(0)
    reader, values = make_reader(), [value_of(rng) for _ in range(40)]
    for field in (field for field in fields if field != "inner[0].key" and field != "inner[0].text"):
        shape, paths = shape_of([field])
        expected = [shown(shape, whole_or_none(reader, value, shape), paths) for value in values]
        assert [shown(shape, record, paths) for record in reader.records(values, shape)] == expected, field


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_what_is_read_among_damaged_values_is_what_the_library_reads(encoding):
    (make_reader, value_of, fields), rng = ENCODINGS[encoding], random.Random(1)
    reader, read, refused = make_reader(), 0, 0
    values = [value_of(rng, usual=rng.random() < 0.7) for _ in range(30)]
    for _ in range(60):
        shape, paths = shape_of(rng.sample(fields, rng.randrange(1, 5)))
        batch = [damaged(value, rng) if rng.random() < 0.4 else value for value in values]
        for value, record in zip(batch, readable(reader, batch, shape), strict=True):
            assert (record is None) == (readable(reader, [value], shape) == [None])
            expected = whole_or_none(reader, value, shape)
            read, refused = read + (record is not None), refused + (expected is None)
            if record is not None and (expected is not None or encoding == "Avro"):  # see the last test
                assert shown(shape, record, paths) == shown(shape, expected, paths)
    assert read > 600 and refused > 200


def test_an_avro_list_in_several_blocks_and_one_without_end():
    reader = reader_of_avro(_record("List", texts={"type": "array", "items": ["string"]}))
    blocks = b"\2" + b"\0\2a" + b"\3\x0c" + b"\0\2b\0\2c" + b"\0"
    shape, _ = shape_of(["texts"])
    assert reader.records([FRAME + blocks, FRAME + blocks[:-1]], shape) == [shape.type(["a", "b", "c"]), None]
    nothings = reader_of_avro(_record("List", texts={"type": "array", "items": "null"}))
    assert nothings.records([FRAME + b"\xfe" + b"\xff" * 7 + b"\1\0"], shape) == [None]


def test_a_protobuf_time_out_of_range_spoils_its_record_only_if_it_is_used():
    value = FRAME + b"\0" + Event(text="a", at={"seconds": 1 << 50}).SerializeToString()
    (text, _), (time, _) = shape_of(["text"]), shape_of(["at"])
    assert readable(reader_of_proto(), [value], text) == [text.type("a")]
    assert readable(reader_of_proto(), [value], time) == [None]
