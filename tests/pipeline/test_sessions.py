"""The same clicks give the same sessions, however they arrive."""

import random
from collections import defaultdict

from hypothesis import given
from hypothesis import strategies as st
from prometheus_client import REGISTRY

from tests.pipeline.driver import DAY, MINUTE, START, Driver

GAP = 30 * MINUTE
ONLY = ("clicks", 0)


def click(session, item, arrival, own=None, source=ONLY, key=None):
    return source, arrival, key, {"session": session, "item": item, "ts": own or arrival}


def split(clicks, field):
    runs = []
    for one in sorted(clicks, key=lambda one: one[field]):
        if not runs or one[field] - runs[-1][-1][field] > GAP:
            runs.append([])
        runs[-1].append(one)
    return runs


def twin(clicks):
    """A slow reading of docs/architecture.md."""
    by_name, closed = defaultdict(list), defaultdict(list)
    for one in clicks:
        by_name[one["site"], one["session"]].append(one)
    for (site, session), own in by_name.items():
        for run in split(own, "arrival"):
            closed[site] += [(run[-1]["arrival"], session, part) for part in split(run, "ts")]
    return {
        site: [[one["item"] for one in row[2]] for row in sorted(rows, key=lambda row: row[:2])]
        for site, rows in closed.items()
    }


@given(st.integers(0, 2**32), st.sampled_from(["site", "session", "login", None]), st.booleans())
def test_any_keying_order_of_reading_and_restarts_give_the_twins_sessions(seed, keyed_by, two_topics):
    rng, clicks = random.Random(seed), []
    for number in range(rng.randint(1, 30)):
        moment, site, skew = START + rng.randrange(20) * 10 * MINUTE, rng.choice("xy"), rng.choice([0, 0, DAY, -DAY])
        for step in range(rng.randint(1, 6)):
            moment += rng.choice([MINUTE, 10 * MINUTE, GAP, GAP + MINUTE])
            own = moment + skew + rng.choice([0, 0, 0, -5 * MINUTE, -2 * GAP]) + step
            named = {"site": site, "session": f"é{number % 17}", "login": (number, step > 1), "item": rng.choice("abc")}
            clicks.append(named | {"arrival": moment, "ts": own + 10 * number})
    inputs, logs, homes = {"web": 3} | ({"app": 2} if two_topics else {}), defaultdict(list), {}
    for one in sorted(clicks, key=lambda one: one["arrival"]):
        topic = rng.choice(list(inputs))
        source = (
            topic,
            homes.setdefault((topic, one[keyed_by] if keyed_by else rng.random()), rng.randrange(inputs[topic])),
        )
        logs[source].append((source, one["arrival"], None, one))
    driver = Driver(inputs, {"key": "site"}, step=10_000)
    while unread := [log for log in logs.values() if log]:
        log = rng.choice(unread)
        driver.send([log.pop(0) for _ in range(rng.randint(1, len(log)))])
        if rng.random() < 0.3:
            driver.restart()
    driver.fall_quiet()
    assert driver.sessions() == twin(clicks)
    assert len(driver.task.state.open) == driver.task.state.open.click_count == 0


def test_a_partition_not_yet_heard_from_holds_sessions_open():
    driver = Driver()
    driver.send([click("s", "a", START)])
    driver.inputs = {"clicks": 2}
    driver.send([click("t", "x", START + DAY)])
    assert not driver.sessions()
    driver.send([click("s", "b", START + MINUTE, source=("clicks", 1))])
    driver.fall_quiet()
    assert driver.sessions()["all"] == [["a", "b"], ["x"]]


def test_a_record_dated_ahead_closes_nothing():
    driver = Driver()
    driver.now = START + MINUTE
    driver.send([click("s", "a", START), click("t", "x", START + DAY)])
    driver.send([click("s", "b", START + MINUTE)])
    driver.now += DAY
    driver.fall_quiet()
    assert driver.sessions()["all"] == [["a", "b"], ["x"]]


def closed_early(limit):
    return REGISTRY.get_sample_value("clickmine_sessions_closed_early_total", {"limit": limit})


def test_past_the_limit_of_open_sessions_the_oldest_close():
    driver, before = Driver(task={"max_open_sessions": 100}), closed_early("open_sessions")
    driver.send([click(f"s{number}", f"i{number}", START + number) for number in range(150)])
    assert driver.sessions()["all"] == [[f"i{number}"] for number in range(50)]
    assert closed_early("open_sessions") == before + 50


def test_an_endless_session_is_cut_at_the_limit_and_loses_no_click():
    driver, before = Driver(), closed_early("session_clicks")
    driver.send([click("bot", "a", START + number) for number in range(100_005)])
    assert driver.task.state.open.click_count == 5
    driver.fall_quiet()
    assert list(map(len, driver.sessions()["all"])) == [100_000, 5]
    assert closed_early("session_clicks") == before + 1


def test_past_the_limit_of_keys_sessions_are_dead_letters_and_the_log_names_the_setting(caplog):
    driver = Driver(task={"max_keys": 120})
    driver.send([(ONLY, START, b"user-%d" % number, {"items": ["a"]}) for number in range(150)])
    assert (len(driver.sessions()), len(driver.dead_letters)) == (120, 30)
    assert dict(driver.dead_letters[0].headers)["clickmine.cause"] == b"too_many_keys"
    assert "set --key" in caplog.text


def test_an_item_that_is_named_but_never_seen_gets_a_warning(caplog):
    Driver(step=1, goals=["chekout"]).send_sessions([["cart", "checkout"]])
    assert "'chekout' was never seen in the last 1 sessions; did you mean 'checkout'?" in caplog.text
