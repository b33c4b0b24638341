"""A record for each closed session that has a watched pattern."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clickmine.model.errors import SettingsError
from tests.ingest.vendors import VENDORS
from tests.pipeline.driver import MINUTE, START, Driver, held
from tests.pipeline.test_sessions import ONLY

ON, LIGHT = {"matches": True}, {"itemsets": False, "sequences": False, "changes": False, "findings": False}


def patterns_in(items):
    after = items[items.index("a") + 1 :] if "a" in items else None
    return ["a !b"] * (after is not None and "b" not in after) + ["a c"] * ("c" in (after or ()))


@given(st.integers(0, 2**32))
@settings(max_examples=25)
def test_each_matching_session_is_sent_once_through_restarts(seed):
    rng, records, expected = random.Random(seed), [], []
    for number in range(rng.randint(1, 30)):
        items, key, at = (
            rng.choices("abc", k=rng.randint(1, 4)),
            rng.choice(["eu", "us", "asia"]),
            START + 9 * MINUTE * number,
        )
        own = {"session": f"é{number}", "user": rng.choice([None, f"u{number}"]), "device": rng.choice([None, "tv"])}
        values = [{"items": items}] if rng.random() < 0.3 else [{"item": item} for item in items]
        records += [(ONLY, at := at + MINUTE, key.encode(), own | value) for value in values]
        if patterns_in(items) and key != "asia":
            ids = {"session": own["session"], "user": own["user"], "user_field": own["user"] and "user"}
            rest = {"patterns": patterns_in(items), "segments": {"device": "tv"} if own["device"] else {}}
            expected.append({"version": 1, "key": key, "ts": at} | ids | rest)
    reading = {"user": "user", "segments": ["device"]}
    driver = Driver(reading=reading, task=ON, watch=["a !b", "a c"], watch_keys=["eu", "us"], **LIGHT)
    while records:
        driver.send([records.pop(0) for _ in range(min(len(records), rng.randint(1, 20)))])
        if rng.random() < 0.4:
            driver.restart()
    for _ in range(2):
        driver.fall_quiet()
        driver.restart()
    assert sorted(driver.matches, key=lambda match: match["ts"]) == expected
    assert {name for one in held(driver).values() for segments in one["segments"] for name in segments} <= {"device"}


def test_ids_are_the_sources_own_and_a_servers_purchase_counts():
    def event(visitor, turn, name=None, **fields):
        return VENDORS["rudderstack"](visitor, "cart", START + turn, name) | fields

    from_a_server = {"context": None, "event": "purchase", "type": "track"}
    records = [
        event("a", 0, userId=None),
        event("b", 1, userId="guest-7"),
        event("b", 2, userId="bob"),
        event("c", 3, userId=None),
        event("c", 4, userId="cy", **from_a_server),
        event("d", 5, userId="di", anonymousId=None, **from_a_server),
    ]
    driver = Driver(reading={"format": "rudderstack"}, task=ON, watch=["/cart !purchase", "purchase"], **LIGHT)
    driver.send([(ONLY, START + turn, None, record) for turn, record in enumerate(records)])
    driver.fall_quiet()
    visit = records[0]["context"]["sessionId"]
    assert [(one["session"], one["user"], one["user_field"], one["patterns"]) for one in driver.matches] == [
        (f"a:{visit}", "a", "anonymousId", ["/cart !purchase"]),
        (f"b:{visit}", "bob", "userId", ["/cart !purchase"]),
        (f"c:{visit}", "cy", "userId", ["purchase"]),
        ("di", "di", "userId", ["purchase"]),
    ]


def test_it_is_off_unless_asked_for_and_needs_a_pattern():
    driver = Driver(watch=["a"], **LIGHT)
    driver.send_sessions([["a"]])
    assert driver.sessions()["all"] == [["a"]] and not driver.matches
    with pytest.raises(SettingsError, match="--watch"):
        Driver(task=ON)
