"""Time windows, expiry and timers in a key task."""

import itertools
import json
import random
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clickmine import Miner
from clickmine.ingest.shop import shop_sessions
from clickmine.pipeline.timing import arriving
from tests.mining import time_twin
from tests.mining.twin import assert_agrees
from tests.pipeline.driver import DAY, MINUTE, START, Driver

SECOND, HOUR, YEAR, GAP = 1000, 60 * MINUTE, 365 * DAY, 20_000
SMALL = {"min_count": 1, "max_patterns": 5, "findings": False}
WINDOWS = st.sampled_from(
    [
        {"window": "60s", "step": "20s"},
        {"window": "45s", "step": "30s", "max_sessions": 3},
        {"window": "60s", "step": "20s", "max_age": "90s"},
        {"window": "60s", "step": "20s", "max_age": "25s"},
        {"window": 5, "step": 2, "max_age": "40s"},
    ]
)


@pytest.fixture
def clock(monkeypatch):
    """The seconds that the wall's clocks are ahead, as the only item of a list."""
    ahead, began = [0], {"monotonic": time.monotonic(), "time": time.time()}
    for name, reading in began.items():
        monkeypatch.setattr(time, name, lambda reading=reading: reading + ahead[0])
    return ahead


def some_records(rng, whole_share):
    """In order of their timestamps, on two partitions."""
    records, stamp = [], START
    for number in range(rng.randint(1, 40)):
        stamp += rng.choices([0, 1, 5000, 15_000, 50_000, 200_000, YEAR], [3, 1, 5, 4, 2, 1, 0.3])[0]
        key, items = rng.choice([b"eu", b"eu", b"us"]), rng.choices("abc", k=rng.randint(1, 3))
        if rng.random() < whole_share:
            values = [{"items": items, "ts": stamp - rng.choice([0, 0, 12_000, 70_000, YEAR, -HOUR])}]
        else:
            values = [{"session": f"s{number:02}", "item": item} for item in items]
        source = "clicks", rng.randrange(2)
        records += [(source, stamp, key, value) for value in values]
    return records


def driver_for(mining):
    return Driver({"clicks": 2}, {"session_gap": "20s"}, **SMALL | mining)


def read_live(records, mining, end, rng):
    driver = driver_for(mining)
    driver.now = START
    for stamp, together in itertools.groupby(records, lambda record: record[1]):
        for moment in [*sorted(rng.choices(range(driver.now, min(stamp, driver.now + 300_000) + 1), k=3)), stamp]:
            wait(driver, moment - driver.now)
        driver.send(together)
    driver.now = end
    driver.fall_quiet()
    return driver.published()


def read_as_a_backlog(records, mining, end, rng):
    """A partition at a time, with mining that falls behind, and restarts."""
    driver, unread = driver_for(mining), [[one for one in records if one[0][1] == number] for number in range(2)]
    driver.now, driver.turns = end, lambda: range(rng.choice([0, 1, 4, 99]))
    while unread := list(filter(None, unread)):
        partition, count = rng.choice(unread), rng.randint(1, 30)
        driver.send(partition[:count])
        del partition[:count]
        if rng.random() < 0.5:
            driver.restart()
    for _ in range(6):
        driver.fall_quiet()
        driver.restart()
    driver.turns = itertools.count
    driver.fall_quiet()
    return driver.published()


@given(WINDOWS, st.sampled_from([0, 0.5, 1]), st.integers(0, 2**32))
@settings(max_examples=30)
def test_snapshots_and_tombstones_do_not_depend_on_how_the_input_is_read(mining, whole_share, seed):
    records = some_records(rng := random.Random(seed), whole_share)
    end = records[-1][1] + rng.choice([50_000, YEAR])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(arriving, "_PIECE", 3)
        assert read_as_a_backlog(records, mining, end, rng) == read_live(records, mining, end, rng)


@given(st.integers(0, 2**32))
@settings(max_examples=15)
def test_the_steps_of_clicks_agree_with_the_twin(seed):
    records = some_records(rng := random.Random(seed), 0)
    published = read_as_a_backlog(records, {"window": "60s", "step": "20s"}, end := records[-1][1] + HOUR, rng)
    for key in {key for _, _, key, _ in records}:
        own = itertools.groupby((one for one in records if one[2] == key), lambda one: (one[1], one[3]["session"]))
        times, sessions = zip(*((stamp, [one[3]["item"] for one in clicks]) for (stamp, _), clicks in own), strict=True)
        snapshots = published[key.decode()]
        named = [(one["window"]["until_ts"], one["window"]["total"]) for one in snapshots]
        assert named == time_twin.steps(times, 60_000, 20_000, end - GAP)
        for one in rng.sample(snapshots, 2):
            assert_agrees(one, [sessions[at] for at in time_twin.held(times, one["window"]["until_ts"], 60_000)])


def send_whole(driver, sessions, times, key=b"eu"):
    records = [{"items": items, "ts": ts} for items, ts in zip(sessions, times, strict=True)]
    driver.send((("clicks", 0), driver.now, key, record) for record in records)


def wait(driver, milliseconds):
    driver.now += milliseconds
    driver.fall_quiet()


def test_a_slow_replay_of_old_sessions_gives_the_steps_of_the_library_and_then_drains():
    sessions, mining = shop_sessions(900), {"window": "2h", "step": "30m", "goals": ["checkout"]}
    times = [START - 3 * YEAR + 20_000 * number + YEAR * (number > 500) for number in range(900)]
    driver, miner = Driver(**mining), Miner(key="eu", **mining)
    for at in range(0, 900, 100):
        send_whole(driver, sessions[at : at + 100], times[at : at + 100])
        wait(driver, 20 * MINUTE)
        driver.restart()
    expected = [one.to_dict() for one in miner.extend(sessions, times)]
    assert driver.published() == {"eu": expected}
    for _ in range(3):
        wait(driver, DAY)
        driver.restart()
    assert driver.published() == {"eu": expected + [one.to_dict() for one in miner.advance_to(START)]}
    assert [one["window"]["sessions"] > 0 for one in driver.published()["eu"][-2:]] == [True, False]


def test_a_key_of_prompt_whole_sessions_does_not_wait_for_the_gap():
    driver = Driver(window="20s", step="10s")
    send_whole(driver, [["a"]], [driver.now])
    wait(driver, 45 * SECOND)
    assert [one["window"]["sessions"] for one in driver.published()["eu"]] == [1, 1, 0]


def test_a_time_in_the_future_counts_as_that_of_the_record():
    driver = Driver(step=2)
    send_whole(driver, [["a"], ["a"]], [driver.now - HOUR, driver.now + YEAR])
    window = driver.published()["eu"][0]["window"]
    assert (window["oldest_ts"], window["newest_ts"]) == (driver.now - HOUR, driver.now)


def test_too_many_sessions_do_not_wait_for_a_silent_partition():
    driver = Driver({"clicks": 2}, task={"max_open_clicks": 10}, window="1h")
    for _ in range(30):
        driver.now += SECOND
        send_whole(driver, [["a", "b"]], [driver.now])
        driver.restart()
        assert driver.task.state.waiting_sessions <= 5
    wait(driver, SECOND)
    assert driver.sessions() == {"eu": [["a", "b"]] * 30}


def test_sessions_that_wait_are_kept_when_the_window_becomes_a_count():
    driver = Driver({"clicks": 2}, window="1h")
    send_whole(driver, [["a"]], [driver.now])
    driver.restart(window=10)
    send_whole(driver, [["b"]], [driver.now])
    driver.restart()
    assert driver.sessions() == {"eu": [["a"], ["b"]]}


@pytest.mark.parametrize("mining", [{"window": 100, "step": 1}, {"window": "2h", "step": "1h"}])
def test_an_expired_key_leaves_both_topics_and_starts_anew(mining, clock):
    driver = Driver(**mining, max_age="1d")
    send_whole(driver, [["secret"]], [driver.now], b"leaver")
    for _ in range(5):
        send_whole(driver, [["a"]], [driver.now])
        wait(driver, 6 * HOUR)
    *snapshots, tombstone = driver.published()["leaver"]
    assert all(snapshots) and tombstone is None and all(driver.published()["eu"])
    driver.restart()
    clock[0] += 1
    wait(driver, MINUTE)
    assert list(driver.sessions()) == ["eu"]
    assert not [value for value in driver.state.values() if b"leaver" in value or b"secret" in value]
    send_whole(driver, [["a"]], [driver.now], b"leaver")
    wait(driver, 2 * HOUR)
    assert driver.published()["leaver"][len(snapshots) + 1]["window"]["total"] == 1


def tick(driver, clock, minutes):
    for _ in range(minutes):
        clock[0] += 61
        driver.task.check_timers(time.monotonic())
        wait(driver, MINUTE)


def test_sessions_past_max_age_leave_a_quiet_window_of_sessions_and_its_state(clock):
    driver = Driver(window=100, max_age="2h")
    send_whole(driver, [["secret"]], [driver.now])
    tick(driver, clock, 90)
    send_whole(driver, [["a"]], [driver.now])
    tick(driver, clock, 100)
    windows = [one["window"] for one in driver.published()["eu"]]
    assert [(one["total"], one["sessions"]) for one in windows] == [(1, 1), (2, 2), (2, 1)]
    assert not [value for value in driver.state.values() if b"secret" in value]


def test_a_time_window_gets_a_snapshot_by_timer_before_its_first_step(clock):
    driver = Driver(window="30d", step="1d")
    send_whole(driver, [["a"]], [sent := driver.now])
    tick(driver, clock, 5)
    assert [(one["trigger"], one["window"]["until_ts"]) for one in driver.published()["eu"]] == [("timer", sent + 1)]


def test_the_timer_of_a_trickle_backs_off_but_leaves_nothing_out(clock):
    driver = Driver(window=10_000, **SMALL)
    driver.send_sessions([["a"]] * 5000)
    for _ in range(200):
        driver.send_sessions([["b"]])
        tick(driver, clock, 1)
    tick(driver, clock, 32)
    totals = [one["window"]["total"] - 5000 for one in driver.published()["all"] if one["trigger"] == "timer"]
    assert totals[:3] == [1, 4, 13] and len(totals) < 15 and totals[-1] == 200
    driver.send_sessions([["c"]] * 700)
    tick(driver, clock, 1)
    assert json.loads(driver.snapshots[-1].value)["window"]["total"] == 5900


@pytest.mark.parametrize(
    ("meant", "typo"),
    [
        ({"window": 300}, {"window": 3}),
        ({"window": 300}, {"window": "3m"}),
        ({"window": "5h"}, {"window": "5m"}),
        ({"window": "5h"}, {"window": 5}),
        ({"window": "5h"}, {"window": "5h", "max_sessions": 5}),
    ],
)
def test_a_window_made_smaller_by_mistake_loses_nothing(meant, typo):
    quick = {"itemsets": False, "sequences": False, "findings": False, "changes": False}
    sessions, driver, careful = shop_sessions(700), Driver(**meant | quick), Driver(**meant | quick)
    for at in range(0, 700, 50):
        driver.restart(**(typo if 400 <= at < 650 else meant) | quick)
        for one in (driver, careful):
            one.now += 50 * MINUTE
            send_whole(one, sessions[at : at + 50], range(one.now - 49 * MINUTE, one.now + 1, MINUTE))
            wait(one, SECOND)
        if at == 600:
            assert len(driver.sessions()["eu"]) <= 5
            driver.task.log.head.base_chunks = 0  # so that a new base is written, too
            wait(driver, SECOND * 30), wait(careful, SECOND * 30)
    assert driver.sessions() == careful.sessions() and len(driver.sessions()["eu"]) >= 295


def test_the_sessions_of_an_earlier_window_are_freed_in_the_end(clock):
    driver = Driver(window=3000, step=10**6)
    driver.send_sessions(shop_sessions(3000))
    sizes = []
    for days in (0, 6, 2):
        clock[0] += days * 86_400
        driver.restart(window=30)
        wait(driver, MINUTE)
        sizes.append(sum(map(len, driver.state.values())))
    assert sizes[1] >= sizes[0] > 20 * sizes[2]


def test_a_history_is_stored_once_and_restored_with_its_key():
    driver, history = Driver(window=5000, step=10**6), b"what the findings remember"
    driver.send_sessions(shop_sessions(1000), b"eu")
    generations = set()
    driver.task.state.windows.miners["eu"].history = history
    for _ in range(30):
        driver.send_sessions(shop_sessions(100), b"eu"), driver.send_sessions([["a"]], b"us")
        generations.add(driver.task.log.head.generation)
        assert sum(value.count(history) for value in driver.state.values()) == 1
        driver.restart()
        assert {key: one.history for key, one in driver.task.state.windows.miners.items()} == {"eu": history, "us": b""}
    assert len(generations) > 1
    driver.restart(only_key="eu")
    assert {key: one.history for key, one in driver.task.state.windows.miners.items()} == {"eu": history}


def test_a_new_app_with_a_time_window_has_had_no_earlier_one():
    assert not Driver(window="1h").task.state.extents.earlier
