"""Records to clicks."""

import json
from uuid import UUID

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
        ({"session": "s"}, "missing_field", 'no field "item" (found: session)'),
        ({"session": "s", "item": " "}, "missing_field", 'field "item" is empty'),
        (CLICK | {"session": "1.23457E+17"}, "bad_value", "a spreadsheet has rounded"),
        ({"session": "", "item": "a"}, "missing_field", 'field "session" is empty'),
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
        (b'{"x":' + b"[" * 900_000, "too_large", "nested"),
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


@pytest.mark.parametrize(
    ("raw", "item"),
    [
        ("https://h.example", "/"),
        ("/about//", "/about"),
        ("/caf%c3%a9/cafe\u0301", "/café/café"),
        ("/a%2fb%3Fc/100%", "/a%2Fb%3Fc/100%"),
        ("/caf%E9", "/caf%E9"),
        ("GET /cart/?id=7 HTTP/1.1", "/cart"),
        ("POST /cart?id=7 HTTP/2.0", "POST /cart"),
        ("https://h.example/#/cart?token=1", "/cart"),
        ("https://h.example/app/?a=1#!/cart/", "/app/cart"),
        ("/in#access_token=1", "/in"),
        ("/in#/access_token=1&b=2", "/in"),
        ("GET //shop/cart HTTP/1.1", "/shop/cart"),
        ("//cdn.example/a?b", "/a"),
        ("myapp://cart/7?token=1", "/cart/7"),
        ("ftp://user:secret@files/a", "/files/a"),
        ("www.h.example/a/?secret", "/a"),
        ("a.html#top", "a.html"),
        ("https%3A%2F%2Fh.example%2Fa%3Ftoken%3D1", "/a"),
        ("/faq#shipping", "/faq"),
        ("Added to cart?", "Added to cart?"),
    ],
)
def test_a_url_is_its_page(raw, item):
    assert items([raw], paths_only=True) == [item]


def test_a_hash_route_is_found_where_a_tool_keeps_it():
    properties = {"$session_id": "s", "$pathname": "/", "$current_url": "https://h.example/#/cart"}
    assert clicks_of(decoded([{"event": "$pageview", "properties": properties}], format="posthog"))[0][2] == "/cart"


def test_an_app_screen_of_ga4_goes_by_its_class_if_it_has_no_name():
    record = VENDORS["ga4"]("u", "home", MOMENT, "screen_view")
    record["event_params"][0] = {"key": "firebase_screen_class", "value": {"string_value": "CartActivity"}}
    assert clicks_of(decoded([record], format="ga4"))[0][2] == "CartActivity"


def test_the_contexts_of_an_enriched_event_are_read():
    cells, schema = [""] * 131, "iglu:com.snowplowanalytics.{}/jsonschema/1-0-2".format
    cells[3], cells[5], cells[126] = "2023-11-14 22:13:20.000", "unstruct", "screen_view"
    cells[52] = json.dumps({"data": [{"schema": schema("snowplow/client_session"), "data": {"sessionId": "s"}}]})
    cells[58] = json.dumps({"data": {"schema": schema("mobile/screen_view"), "data": {"name": "cart"}}})
    (click,) = clicks_of(decoded(["\t".join(cells).encode()], format="snowplow"))
    assert click[1:] == ("\x1es", "cart", MOMENT * 1000)


def test_one_visitor_has_one_id():
    ids = decoded(
        [CLICK | {"session": one} for one in (41, "41", 41.0, "41.0", " 41\t", "41.5", "041")]
    ).clicks.sessions
    assert ids.values() == ["41"] * 5 + ["41.5", "041"]


@pytest.mark.parametrize("nobody", [-1, "-1.0", "undefined", "None", "NULL", "\\N", " null ", str(UUID(int=0))])
def test_a_placeholder_gives_way_to_the_next_choice_or_is_skipped(nobody):
    records = [CLICK | {"session": nobody, "user": user} for user in ("u", "v", nobody, None)]
    mapped = decoded([*records, {"items": []}], session="session|user")
    assert (mapped.clicks.sessions.values(), mapped.faults) == (["\x1eu", "\x1ev"], {})
    assert mapped.skipped == {"no_id": 2, "empty_session": 1}


def test_a_date_and_a_time_of_day_are_joined():
    records = [CLICK | {"day": "2023-11-14", "clock": clock} for clock in ("22:13:20", "10:13:20 PM", None)]
    mapped = decoded(records, time="day+clock")
    assert (mapped.clicks.times.tolist(), list(mapped.faults)) == ([MOMENT * 1000] * 2, [2])


@pytest.mark.parametrize("name", VENDORS)
def test_a_ready_made_format(name):
    record = VENDORS[name]
    visit = [record("u1", "home", MOMENT), record("u1", "logo.png", MOMENT), record("u1", "home", MOMENT + 5, "Added")]
    mapped = decoded([*visit, record("u2", "cart", MOMENT)], [b"u1"] * 4, format=name)
    keys, sessions, found, times = zip(*clicks_of(mapped), strict=True)
    assert (found, set(keys), mapped.skipped) == (("/home", "Added", "/cart"), {"all"}, {"filtered": 1})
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
@settings(max_examples=200)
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
