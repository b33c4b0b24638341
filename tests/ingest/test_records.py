"""Records to clicks."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clickmine.model.sessions import NO_TIME
from tests.ingest.reading import clicks_of, decoded
from tests.ingest.vendors import VENDORS

MOMENT = 1_700_000_000_000
CLICK = {"session": "s", "item": "a"}


def items(values, **settings):
    return [click[2] for click in clicks_of(decoded([{"session": 1, "item": one} for one in values], **settings))]


def test_nested_fields_fall_back_and_join():
    records = [
        {"user": {"id": 7}, "anon": "x", "event": "view", "ctx": {"page": "home", "site.id": "eu"}},
        {"user": None, "anon": 7, "event": "buy", "ctx": '{"site.id": 2}'},
        {"user": [], "anon": "7", "ctx": {"page": "cart"}},
    ]
    found = clicks_of(decoded(records, session="user.id|anon", item="event+ctx.page", key="ctx.`site.id`"))
    assert [(key, item) for key, _, item, _ in found] == [("eu", "view:home"), ("2", "buy"), ("all", "cart")]
    assert found[0][1] != found[1][1] == found[2][1]


@pytest.mark.parametrize(("key", "keys"), [("@key", ["eu", "all"]), ("@partition", ["0", "1"]), ("=x", ["x", "x"])])
def test_where_the_key_comes_from(key, keys):
    assert [click[0] for click in clicks_of(decoded([CLICK] * 2, [b"eu", None], key=key))] == keys


def test_numbers_are_text():
    assert items([7, "7", 7.0, "007", 1.5, 1, 0]) == ["7", "7", "7", "007", "1.5", "1", "0"]


@pytest.mark.parametrize(
    "spelt",
    [
        *(1_700_000_000 * 10**power for power in (0, 3, 6, 9)),
        *(1.7e9, "1700000000", "1700000000000000000", "1700000000.0"),
        *("2023-11-14T22:13:20Z", "2023-11-14T23:13:20+01:00", "2023-11-14 22:13:20", "2023-11-14 22:13:20 UTC"),
    ],
)
def test_times(spelt):
    assert clicks_of(decoded([CLICK | {"ts": spelt}]))[0][3] == MOMENT * 1000
    assert [one[3] for one in clicks_of(decoded([CLICK | {"ts": spelt}, CLICK]))] == [MOMENT * 1000, NO_TIME]


@pytest.mark.parametrize(
    ("record", "cause", "detail"),
    [
        ({"session": "s", "item": None}, "missing_field", 'no field "item" (found: session)'),
        ({"session": "", "item": "a"}, "missing_field", 'no field "session"'),
        (CLICK | {"item": True}, "bad_value", "neither"),
        (CLICK | {"item": ["a"]}, "bad_value", "neither"),
        (CLICK | {"ts": "01/02/2024"}, "bad_value", "day or the month"),
        (CLICK | {"ts": True}, "bad_value", "neither"),
        (CLICK | {"ts": -5}, "bad_value", "out of range"),
        (CLICK | {"item": "x" * 4097}, "too_large", "4,096"),
        (CLICK | {"session": "x" * 4097}, "too_large", "4,096"),
        ({"items": "a b"}, "bad_value", "not a list"),
        ({"items": ["a", None]}, "bad_value", "empty"),
        ({"items": ["a"] * 100_001}, "too_large", "100,000"),
        (b'{"x":' + b"[" * 100_000, "too_large", "nested"),
        (b"[1]", "undecodable", "object"),
        (b"", "undecodable", "truncated"),
        (b"\0\0\0\0\7abc", "undecodable", "--schema-registry"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_record_spoils_no_other(record, cause, detail):
    mapped = decoded([CLICK | {"item": 1, "ts": MOMENT}, record, CLICK | {"ts": MOMENT}])
    assert (list(mapped.faults), mapped.faults[1].cause) == ([1], cause)
    assert detail in mapped.faults[1].detail
    assert list(mapped.clicks.items.values()) == ["1", "a"]


def test_shaping():
    raw = ["https://u:p@shop.example/product/12?token=t", "/app.js", "/ping", "/cart;jsessionid=1", "other"]
    rules = {"paths_only": True, "keep": ["^/"], "drop": [r"\.js$", "ping"], "rewrite": [r"/\d+ => /:id"]}
    assert items(raw, **rules) == ["/product/:id", "/cart"]


@pytest.mark.parametrize("name", VENDORS)
def test_a_ready_made_format(name):
    record = VENDORS[name]
    visit = [record("u1", "home", MOMENT), record("u1", "logo.png", MOMENT), record("u1", "home", MOMENT + 5, "Added")]
    mapped = decoded([*visit, record("u2", "cart", MOMENT)], [b"u1"] * 4, format=name)
    keys, sessions, found, times = zip(*clicks_of(mapped), strict=True)
    assert (found, set(keys), mapped.dropped) == (("/home", "Added", "/cart"), {"all"}, 1)
    assert sessions[0] == sessions[1] != sessions[2]
    assert times[:2] == (MOMENT * 1000, MOMENT * 1000 + 5000)
    assert "someone@" not in str(mapped.clicks.items.names)


NAMES = st.sampled_from(
    [
        "session",
        "item",
        "ts",
        "items",
        "event",
        "type",
        "properties",
        "path",
        "context",
        "anonymousId",
        "timestamp",
        "event_params",
        "key",
        "value",
        "event_name",
        "user_pseudo_id",
        "int_value",
    ]
)
SCALARS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=9) | NAMES
VALUES = st.recursive(SCALARS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(NAMES, inner, max_size=5))
RECORDS = st.dictionaries(NAMES, VALUES, max_size=6).map(lambda record: json.dumps(CLICK | record).encode())
SPOILT = st.builds(
    lambda text, at, junk: text[:at] + junk + text[at + 1 :], RECORDS, st.integers(0, 60), st.binary(max_size=3)
)


@given(
    st.lists(RECORDS | SPOILT | st.binary(max_size=12), min_size=1, max_size=5),
    st.sampled_from([{}, {"item": "event+item|type", "key": "key"}, {"format": "ga4"}, {"format": "rudderstack"}]),
    st.none() | st.binary(max_size=3),
)
@settings(max_examples=400)
def test_any_bytes_are_read_or_refused_whatever_their_neighbours(values, chosen, key):
    def outcome(mapped, row):
        if row in mapped.click_rows:
            return clicks_of(mapped._replace(faults={}))[list(mapped.click_rows).index(row)]
        if row in mapped.session_rows:
            return mapped.sessions.as_lists()[list(mapped.session_rows).index(row)]
        return mapped.faults.get(row)

    together = decoded(values, [key] * len(values), **chosen)
    for row, value in enumerate(values):
        assert outcome(together, row) == outcome(decoded([value], [key], **chosen), 0)
