"""The kernels' rows of JSON, against msgspec's."""

import json
import random

import pytest

from clickmine.ingest.fields import parse_mapping
from clickmine.ingest.identity import identities
from clickmine.ingest.records.scanned import ScannedRows
from clickmine.ingest.records.shape import Shape, ShapedRows

NAMES = ["a", "b", "inner", "list", "a longer name", "other"]
FIELDS = ["a", "b", "a longer name", "inner", "inner.a", "inner.inner.b", "list.a", "list[1].a", "list[a=k].inner.b"]
PATHS = [parse_mapping(field)[0][0] for field in FIELDS]
SHAPE = Shape(PATHS)
TEXTS = ["", "k", "k", " k ", "7", "null", "süß", "😀", 'a "b" \\ /', "\x00\n\x7f", "x" * 30]
SCALARS = [*TEXTS, None, True, False, 0, 1, -7, 7.0, 0.25, 1e-9, 1e30, 2**70]
SIGNS = [*(bytes([sign]) for sign in b'"\\{}[],: \t\x00\x1f\xff\xc301-+.eEnu'), b"\\ud83d", b"\\ude00", b"1e999", b""]


def any_value(rng, depth):
    if not depth or rng.random() < 0.8:
        return rng.choice(SCALARS)
    return rng.choice([usual_object(rng, depth - 1), [any_value(rng, depth - 1) for _ in range(rng.randrange(3))]])


def usual_object(rng, depth):
    def value(name):
        if name == "list":
            return rng.choice(
                [None, *[[usual_object(rng, depth - 1) for _ in range(rng.randrange(4) * bool(depth))]] * 3]
            )
        if name == "inner":
            return usual_object(rng, depth - 1) if depth and rng.random() < 0.8 else rng.choice([None, 7, [1], True])
        return any_value(rng, depth)

    return {name: value(name) for name in rng.sample(NAMES, rng.randrange(len(NAMES)))}


def usual_record(rng):
    style = rng.choice([{}, {"separators": (",", ":")}, {"indent": "\t"}, {"separators": (" , ", " : ")}])
    text = json.dumps(usual_object(rng, 2), ensure_ascii=rng.random() < 0.5, **style)
    return text.encode() + rng.choice([b"", b"\r\n"])


def all_forms(rows):
    forms = []
    for path in PATHS:
        (named, wrong), (ids, no_ids) = rows.named(path), rows.ids(path)
        forms.append([repr(rows.values(path)), [named.names[code] for code in named.codes], wrong.tolist()])
        forms.append([identities(ids).ids.values(), no_ids.tolist()])
    return forms


def assert_alike(scanned, values):
    records = SHAPE.records(values)
    assert None not in records, values
    assert all_forms(scanned) == all_forms(ShapedRows(SHAPE, records)), values


def test_usual_records_give_the_same_rows():
    rng = random.Random(0)
    for size in [1, 2, 5, 100] * 4:
        values = [usual_record(rng) for _ in range(size)]
        assert_alike(ScannedRows(SHAPE, values, 10_000), values)


def test_a_damaged_record_is_refused_or_gives_the_same_rows(tries=1500):
    rng, accepted = random.Random(1), 0
    for _ in range(tries):
        at = rng.randrange(len(value := usual_record(rng)) + 1)
        values = [value[:at] + rng.choice(SIGNS) + value[at + rng.choice([0, 1, 1, 2, len(value)]) :], b'{"a":"}"}']
        values = values[:: rng.choice([1, -1])]
        try:
            scanned = ScannedRows(SHAPE, values, 10_000)
        except ValueError:
            continue
        accepted += 1
        assert_alike(scanned, values)
    assert tries / 20 < accepted < tries / 2


@pytest.mark.parametrize(
    "values",
    [
        [b'{"a":"x', b'{","b":1}'],
        [b'{"a":', b'{"b":1}'],
        [b'{"a":1}{"a":2}'],
        [b'{"a":1,"a":2}'],
        [b'{"\\u0061":1}'],
        [b'{"inner":"{\\"a\\":1}"}'],
        [b'{"list":[1]}'],
        [b'{"list":{}}'],
        [b'{"other":' + b"[" * 100 + b"]" * 100 + b"}"],
        [b"{}", b""],
        [],
    ],
)
def test_what_is_left_to_msgspec(values):
    with pytest.raises(ValueError):
        ScannedRows(SHAPE, values, 10_000)
