"""Values and keys in Schema Registry's framing."""

import pytest

from clickmine.ingest.records.framing import with_header_frames
from clickmine.ingest.records.registry import RegistryDown, RegistrySettings
from tests.ingest.reading import clicks_of, decoded
from tests.ingest.registry import ENCODINGS, Registry, avro_key, by_guid, protobuf_event

CLICK = {"session": "s", "item": "a", "ts": 1_700_000_000_000}
READ = ("all", "s", "a", CLICK["ts"] * 1000)


@pytest.fixture(scope="module")
def registry():
    with Registry() as served:
        yield served


@pytest.fixture
def unframe(registry):
    return RegistrySettings.of(schema_registry=registry.url).unframe()


@pytest.mark.parametrize("number", [4, 5, 6], ids=["Avro", "Protobuf", "a lost reference"])
def test_a_schema_that_cannot_be_parsed_spoils_only_its_records(unframe, number):
    mapped = decoded([b"\0\0\0\0" + bytes([number]) + b"\0", ENCODINGS["Avro"](CLICK)] * 2, unframe=unframe)
    assert {row: fault.detail[:24] for row, fault in mapped.faults.items()} == dict.fromkeys(
        [0, 2], f"schema {number} can't be parsed"
    )
    assert len(mapped.clicks) == 2


def test_an_outage_is_no_fault_of_the_record(registry, unframe):
    registry.down = True
    try:
        with pytest.raises(RegistryDown):
            decoded([ENCODINGS["Avro"](CLICK)], unframe=unframe)
    finally:
        registry.down = False
    assert clicks_of(decoded([ENCODINGS["Avro"](CLICK)], unframe=unframe)) == [READ]


def test_an_enum_at_zero_is_a_value_and_an_unset_time_is_none(unframe):
    mapped = decoded([protobuf_event(0), protobuf_event(1)], unframe=unframe, item="kind+inner.kind")
    assert list(mapped.clicks.items.values()) == ["VIEW:VIEW", "BUY:BUY"]
    assert mapped.clicks.times.max() < 0


def test_an_avro_type_from_another_subject(unframe):
    assert clicks_of(
        decoded(
            [b"\0\0\0\0\x09" + ENCODINGS["Avro"](CLICK)[5:]],
            unframe=unframe,
            session="click.session",
            item="click.item",
            time="click.ts",
        )
    ) == [READ]


def test_framed_keys(unframe):
    keys = [avro_key("eu"), b"\0\0\0\0\3" + b'"us"', b"\0\0\0\0\3" + b'{"site": "asia"}', b"plain", None]
    assert list(decoded([CLICK] * 5, keys, unframe).clicks.keys.values()) == ["eu", "us", "asia", "plain", "all"]
    assert "set --schema-registry" in decoded([CLICK], keys[:1]).faults[0].detail
    assert clicks_of(decoded([CLICK], keys[:1], key="=all")) == [READ]


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_a_schema_named_in_a_header(unframe, encoding):
    value, headers = by_guid(ENCODINGS[encoding](CLICK))
    assert clicks_of(decoded(with_header_frames("value", [value], [headers]), unframe=unframe)) == [READ]
