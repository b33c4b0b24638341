"""State: its size, what a restart may change, and what damage does."""

import base64
import json
import random
import zlib
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clickmine import Miner
from clickmine.ingest.shop import shop_sessions
from clickmine.mining.settings import MiningSettings
from clickmine.pipeline import codec
from clickmine.pipeline.codec import FormatError
from clickmine.pipeline.messages import Outbox
from clickmine.pipeline.route import owner_of
from clickmine.pipeline.state import HEAD_KEY, Head, StateLog
from tests.pipeline.driver import MINUTE, START, Driver

VERSION_1 = json.loads((Path(__file__).parent / "state-version-1.json").read_text())


def feed(driver, sessions, first=0, batch=50, keys=(b"eu",)):
    """As clicks, a session a second."""
    for start in range(0, len(sessions), batch):
        driver.send(
            (("clicks", 0), START + 1000 * number, keys[number % len(keys)], {"session": f"s{number}", "item": item})
            for number, session in enumerate(sessions[start : start + batch], first + start)
            for item in session
        )


def stored(driver):
    return sum(map(len, driver.state.values()))


def live(driver):
    copy = Driver()
    copy.plan, copy.state = driver.plan, driver.state
    copy.restart()
    log = StateLog(0, 1)
    log.rebase(copy.task._whole(), Outbox())
    return log.size


def test_bytes_written_do_not_follow_the_window_and_stay_within_three_times_the_state():
    sessions, written = shop_sessions(24_000), []
    for window in (500, 8000):
        driver = Driver(reading={"session_gap": "1m"}, window=window, step=10**6)
        for start in range(0, len(sessions), 1000):
            if start == 8000:  # both windows are full
                driver.written.clear()
            feed(driver, sessions[start : start + 1000], start)
            assert stored(driver) <= 3 * live(driver)
        written.append(driver.written["state"])
    assert written[1] < 1.5 * written[0]


def test_one_off_ids_and_items_leave_nothing_behind():
    driver, sizes = Driver(reading={"session_gap": "1m"}, window=100), []
    for start in range(0, 40_000, 4000):
        feed(driver, [[f"item-{number}"] for number in range(start, start + 4000)], start, 200)
        opened = driver.task.open
        sizes.append(len(opened._table.text) + len(opened._items.names) + len(opened._lists.clicks))
    assert max(sizes[5:]) <= 1.5 * max(sizes[:2])
    driver.fall_quiet()
    assert stored(driver) < 12_000


@pytest.mark.parametrize("changed", [{"window": 100, "step": 30}, {"window": 1000, "min_support": 0.1, "step": 7}])
def test_settings_may_change_at_a_restart(changed):
    sessions, driver = shop_sessions(420), Driver(window=300, step=100)
    driver.send_sessions(sessions[:290])
    driver.plan = replace(driver.plan, mining=MiningSettings.of(**changed))
    driver.restart()
    driver.send_sessions(sessions[290:])
    found = json.loads(driver.snapshots[-1].value)
    assert found | {"window": 0} == Miner(**changed).extend(sessions)[-1].to_dict() | {"window": 0}


def test_version_1_opens_whole():
    """The fixture was written by the first release. Never write it again."""
    driver = Driver(window=20, step=10)
    driver.state = {key.encode(): base64.b64decode(value) for key, value in VERSION_1["state"].items()}
    driver.restart()
    assert driver.sessions() == VERSION_1["windows"]
    assert {key: miner.window.total for key, miner in driver.task.windows.miners.items()} == VERSION_1["totals"]
    driver.task.receive(base64.b64decode(VERSION_1["shuffle"]), Outbox())
    driver.fall_quiet()
    assert driver.sessions() == VERSION_1["windows_once_quiet"]
    assert {key: owner_of(key, 12) for key in VERSION_1["owners"]} == VERSION_1["owners"]


@pytest.fixture(scope="module")
def small_state():
    driver = Driver(reading={"session_gap": "10s"}, window=20)
    feed(driver, shop_sessions(40), batch=10, keys=(b"eu", b"us"))
    assert b"journal/0" in driver.state
    return driver.state


def opened(state):
    driver = Driver(window=20, step=3, min_count=1)
    driver.state = state
    driver.restart()
    return driver


def test_any_record_missing_damaged_or_newer_is_refused(small_state):
    for key, value in small_state.items():
        with pytest.raises(FormatError, match=r"lacks|no head"):
            opened({other: kept for other, kept in small_state.items() if other != key})
        with pytest.raises(FormatError, match="format version 2"):
            opened(small_state | {key: b"\2" + value[1:]})
        for at in range(1, len(value), 1 if key == HEAD_KEY else 37):
            with pytest.raises(FormatError):
                opened(small_state | {key: value[:at] + bytes([value[at] ^ 2]) + value[at + 1 :]})


def spoilt(value, rng):
    value = bytearray(value)
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(1, len(value))
        value[at] = rng.choice([0, 255, 128, rng.randrange(256), (value[at] + 1) % 256])
    return bytes(value)


@given(st.integers(0, 2**32))
@settings(max_examples=400)
def test_damage_behind_a_right_checksum_is_refused_or_harmless(small_state, seed):
    rng, head = random.Random(seed), codec.decode(codec.body_of(small_state[HEAD_KEY]), Head)
    keys = [*head.base_keys(), *head.journal_keys()]
    state = small_state | {(key := rng.choice(keys)): spoilt(small_state[key], rng)}
    head.checksum = zlib.crc32(b"".join(state[key][1:] for key in keys))
    with suppress(FormatError):
        driver = opened(state | {HEAD_KEY: codec.versioned(codec.encode(head.sealed()))})
        driver.fall_quiet()
        assert all(json.loads(record.value)["version"] == 1 for record in driver.snapshots)


@given(st.integers(0, 2**32))
@settings(max_examples=400)
def test_a_damaged_shuffle_record_is_refused_or_harmless(seed):
    driver = Driver(step=1, min_count=1)
    with suppress(FormatError):
        driver.task.receive(spoilt(base64.b64decode(VERSION_1["shuffle"]), random.Random(seed)), Outbox())
        driver.now += MINUTE
        driver.fall_quiet()
        sessions = driver.sessions()
        driver.restart()
        assert driver.sessions() == sessions
