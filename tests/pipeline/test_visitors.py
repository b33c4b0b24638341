"""A click with a user and no session id joins that user's session, however the clicks arrive."""

import json
import random
from collections import defaultdict

import pytest
from hypothesis import given
from hypothesis import strategies as st

from clickmine.pipeline import sorting
from tests.ingest.reading import read
from tests.ingest.vendors import VENDORS
from tests.pipeline.driver import MINUTE, START, Driver, held
from tests.pipeline.test_sessions import GAP, ONLY, split

READING = {"key": "site", "user": "user", "segments": ["device"]}


def runs_in(by_name):
    return [(name, run) for name, own in by_name.items() for run in split(own, "arrival")]


def home_of(stray, by_name):
    """`by_name` holds the clicks before it."""
    sightings = [
        (one["arrival"], one["ts"], name)
        for name, run in runs_in(by_name)
        if name[0] == stray["site"] and stray["arrival"] - run[-1]["arrival"] <= GAP
        if min(one["ts"] for one in run) - GAP <= stray["ts"] <= max(one["ts"] for one in run) + GAP
        for one in run
        if one["session"] and one["user"] == stray["user"]
    ]
    return max(sightings)[2] if sightings else (stray["site"], "\x1e" + stray["user"])


def twin(clicks):
    """A slow reading of docs/input.md: each key's sessions, as their items, segments and pauses."""
    by_name, closed = defaultdict(list), []
    for one in sorted(clicks, key=lambda one: (one["arrival"], one["ts"])):
        by_name[(one["site"], one["session"]) if one["session"] else home_of(one, by_name)].append(one)
    for (site, session), run in runs_in(by_name):
        closed += [(run[-1]["arrival"], session, site, part) for part in split(run, "ts")]
    found = defaultdict(lambda: {"sessions": [], "segments": [], "pauses": []})
    for _, _, site, part in sorted(closed, key=lambda row: row[:2]):
        seconds = [one["ts"] // 1000 for one in part]
        found[site]["sessions"].append([one["item"] for one in part])
        found[site]["segments"].append(next(({"device": one["device"]} for one in part if one["device"]), {}))
        found[site]["pauses"].append([later - one for one, later in zip(seconds[:1] + seconds, seconds, strict=False)])
    return found


def random_clicks(rng, skews):
    clicks = []
    for number in range(rng.randint(1, 60)):
        arrival, user = START + rng.randrange(24) * 10 * MINUTE, rng.choice(["u", "v", "w", None])
        session = rng.choice(["s", "t", "é", "u", *[None] * 3 * bool(user)])
        named = {"site": rng.choice("xxxy"), "session": session, "user": user, "device": rng.choice([None, "a", "b"])}
        clicks.append(named | {"item": str(number), "arrival": arrival, "ts": arrival + rng.choice(skews) + 7 * number})
    return clicks


@given(st.integers(0, 2**32))
def test_any_order_of_reading_and_restarts_give_the_twins_sessions(seed):
    rng, logs = random.Random(seed), defaultdict(list)
    clicks = random_clicks(rng, [0, 0, 0, -5 * MINUTE, -2 * GAP])
    for one in sorted(clicks, key=lambda one: one["arrival"]):
        logs[source := ("clicks", rng.randrange(3))].append((source, one["arrival"], None, one))
    driver = Driver({"clicks": 3}, READING, step=10_000)
    while unread := [log for log in logs.values() if log]:
        log = rng.choice(unread)
        driver.send([log.pop(0) for _ in range(rng.randint(1, min(len(log), 4)))])
        if rng.random() < 0.3:
            driver.restart()
    driver.fall_quiet()
    driver.restart()
    assert held(driver) == twin(clicks)
    assert len(driver.task.state.open) == driver.task.state.open.click_count == 0


def written(tmp_path, records):
    (path := tmp_path / "clicks.jsonl").write_text("".join(json.dumps(one) + "\n" for one in records))
    return path


@pytest.mark.parametrize("seed", range(10))
def test_a_file_gives_the_twins_sessions(seed, tmp_path, monkeypatch):
    monkeypatch.setattr(sorting, "BATCH", 1 + seed)
    clicks = [one | {"site": "x", "arrival": one["ts"]} for one in random_clicks(random.Random(seed), [0])]
    found = vars(read(written(tmp_path, clicks), **READING, time="ts"))
    assert twin(clicks)["x"].items() <= found.items()


def without(record, *names):
    return {name: value for name, value in record.items() if name not in names}


USER_FIELDS = {"segment": "userId", "rudderstack": "userId", "posthog": "distinct_id"}
FROM_A_SERVER = [
    ("segment", lambda event: event | {"anonymousId": None}),
    ("rudderstack", lambda event: without(event, "anonymousId", "context")),
    ("rudderstack", lambda event: without(event, "userId", "context")),
    ("snowplow", lambda event: without(event, "domain_sessionid") | {"network_userid": "new each time"}),
    ("posthog", lambda event: event | {"properties": {"$lib": "posthog-python"}}),
    ("ga4", lambda event: without(event, "event_params", "user_pseudo_id")),
    ("ga4", lambda event: without(event, "event_params", "user_id")),
    ("ga4", lambda event: without(event, "event_params") | {"user_pseudo_id": "the server"}),
]


@pytest.mark.parametrize(("vendor", "stripped"), FROM_A_SERVER)
def test_a_purchase_from_a_server_joins_its_visit(vendor, stripped, tmp_path):
    def event(visitor, turn, name=None):
        return VENDORS[vendor](visitor, "cart", START + turn, name) | {USER_FIELDS.get(vendor, "user_id"): visitor * 2}

    records = [event("a", 0), event("b", 1), stripped(event("a", 2, "purchase")), stripped(event("c", 3, "refund"))]
    driver = Driver(reading={"format": vendor})
    driver.send([(ONLY, START + turn, None, record) for turn, record in enumerate(records)])
    driver.fall_quiet()
    path = written(tmp_path, records)
    assert (
        driver.sessions()["all"] == read(path, format=vendor).sessions == [["/cart"], ["/cart", "purchase"], ["refund"]]
    )
    assert ["/cart", "purchase"] not in read(path, format=vendor, user="none").sessions


def test_a_login_that_is_no_item_still_shows_whose_session_it_is(tmp_path):
    page, login = VENDORS["segment"]("a", "cart", START), {"type": "identify", "anonymousId": "a", "userId": "ann"}
    records = [
        page,
        login | {"timestamp": START + 4000},
        login | {"anonymousId": "b", "userId": "bob", "timestamp": START},
        {"type": "track", "event": "purchase", "userId": "ann", "timestamp": START + 9000},
    ]
    found = read(written(tmp_path, records), format="segment")
    assert (found.sessions, found.pauses, found.skipped) == ([["/cart", "purchase"]], [[0, 9]], {"filtered": 2})


@pytest.mark.parametrize("user", [{"id": 1}, "x" * 5000, "undefined", "1.2E+17"], ids=range(4))
def test_a_user_that_is_no_id_spoils_no_click_and_joins_nothing(user):
    driver = Driver(reading={"user": "user"})
    records = [{"session": "s", "item": "a", "user": user}, {"item": "b", "user": user}]
    assert list(driver.send([(ONLY, START, None, record) for record in records]).faults) == [1]
    driver.fall_quiet()
    assert driver.sessions()["all"] == [["a"]]
