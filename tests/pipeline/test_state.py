"""State: its size, what a restart may change, and what damage does."""

import base64
import json
import random
import zlib
from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.msgpack import decode, encode

from clickmine import Miner
from clickmine.analysis.sections import read_snapshot
from clickmine.ingest.shop import shop_sessions
from clickmine.model.columns import Texts
from clickmine.model.mining_settings import MiningSettings
from clickmine.model.sessions import STRAY, USER_LABEL, Sessions
from clickmine.pipeline.formats import codec, shuffle
from clickmine.pipeline.formats.codec import FormatError, NewerFormat
from clickmine.pipeline.formats.offset_note import OffsetNote
from clickmine.pipeline.formats.state import HEAD_KEY, Head
from clickmine.pipeline.outbox import Outbox
from clickmine.pipeline.route import owner_of
from clickmine.pipeline.state.log import StateLog
from tests.broker.expected import comparable
from tests.pipeline.driver import MINUTE, START, Driver, held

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
    log.rebase(copy.task.state.as_base(), Outbox())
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
        opened = driver.task.state.open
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
    assert comparable(found) == comparable(Miner(**changed).extend(sessions)[-1].to_dict())


def test_version_1_opens_whole():
    """The fixture was written by the first release. Never write it again."""
    driver = Driver(window=20, step=10)
    driver.state = {key.encode(): base64.b64decode(value) for key, value in VERSION_1["state"].items()}
    driver.restart()
    assert driver.sessions() == VERSION_1["windows"]
    assert {key: miner.window.total for key, miner in driver.task.state.windows.miners.items()} == VERSION_1["totals"]
    driver.task.receive(base64.b64decode(VERSION_1["shuffle"]), Outbox())
    driver.fall_quiet()
    assert {record[0] for record in driver.state.values()} == {2}
    driver.restart()
    assert driver.sessions() == VERSION_1["windows_once_quiet"]
    assert {key: owner_of(key, 12) for key in VERSION_1["owners"]} == VERSION_1["owners"]


def test_version_2_opens_whole():
    """With segments, pauses and a click that has yet to join its user's session. Never write the fixture again."""
    fixture = json.loads(Path(__file__).with_name("state-version-2.json").read_text())
    driver = Driver(window=20, step=10)
    driver.state = {key.encode(): base64.b64decode(value) for key, value in fixture["state"].items()}
    driver.restart()
    assert held(driver) == fixture["windows"]
    for record in fixture["shuffle"]:
        driver.task.receive(base64.b64decode(record), Outbox())
    driver.fall_quiet()
    assert held(driver) == fixture["windows_once_quiet"]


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
        with pytest.raises(FormatError, match="format version 3"):
            opened(small_state | {key: b"\3" + value[1:]})
        for at in range(1, len(value), 1 if key == HEAD_KEY else 37):
            with pytest.raises(FormatError):
                opened(small_state | {key: value[:at] + bytes([value[at] ^ 2]) + value[at + 1 :]})


def spoilt(value, rng):
    value = bytearray(value)
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(1, len(value))
        value[at] = rng.choice([0, 255, 128, rng.randrange(256), (value[at] + 1) % 256])
    return bytes(value)


def with_right_checksum(state):
    head = Head.from_record(state[HEAD_KEY])
    head.checksum = zlib.crc32(b"".join(state[key][1:] for key in (*head.base_keys(), *head.journal_keys())))
    return state | {HEAD_KEY: head.to_record()}


def outcomes(take_in, tries=400):
    """How often damage is refused, and how often it is taken and then mined, stored and restored without a fault."""
    counts = Counter()
    for seed in range(tries):
        try:
            driver = take_in(random.Random(seed))
        except FormatError:
            counts["refused"] += 1
            continue
        driver.now += MINUTE
        driver.fall_quiet()
        sessions = driver.sessions()
        driver.restart()
        assert driver.sessions() == sessions
        assert all(read_snapshot(record.value).window.sessions for record in driver.snapshots)
        counts["harmless"] += 1
    return counts


def test_damage_behind_a_right_checksum_is_refused_or_harmless(small_state):
    def take_in(rng):
        key = rng.choice(sorted(set(small_state) - {HEAD_KEY}))
        return opened(with_right_checksum(small_state | {key: spoilt(small_state[key], rng)}))

    counts = outcomes(take_in)
    assert counts["refused"] > 100 and counts["harmless"] > 40


def shuffle_records():
    """In each format."""
    old = base64.b64decode(VERSION_1["shuffle"])
    new = shuffle.Shuffle.from_record(old)
    new.clicks.labels = {"device": Texts.of("ab "), USER_LABEL: Texts.of("uuu"), STRAY: Texts.of(["", "", "yes"])}
    new.sessions.segments = {"device": Texts.of("a" * len(new.sessions))}
    new.sessions.pauses = np.arange(new.sessions.click_count)
    return [old, new.to_record()]


@pytest.mark.parametrize("record", shuffle_records(), ids=["1", "2"])
def test_a_damaged_shuffle_record_is_refused_or_harmless(record):
    def take_in(rng):
        driver = Driver(step=1, min_count=1)
        driver.task.receive(spoilt(record, rng), Outbox())
        return driver

    counts = outcomes(take_in)
    assert counts["refused"] > 100 and counts["harmless"] > 20


def with_a_field_more(value):
    """Each copy of some decoded MessagePack in which one stored type, at any depth, has gained a field."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from (value | {key: longer} for longer in with_a_field_more(inner))
    elif isinstance(value, list):
        if len(set(map(type, value))) > 1 or (value and all(type(one) in (int, dict) for one in value)):
            yield [*value, None, 7]
        for at, inner in enumerate(value):
            yield from ([*value[:at], longer, *value[at + 1 :]] for longer in with_a_field_more(inner))


def test_a_field_that_this_release_does_not_know_stops_it(small_state):
    head, journal = small_state[HEAD_KEY], small_state[b"journal/0"]
    tries = [
        partial(Driver().task.receive, record[:1] + encode(longer), Outbox())
        for record in shuffle_records()
        for longer in with_a_field_more(decode(record[1:]))
    ]
    tries.append(partial(opened, small_state | {HEAD_KEY: head[:1] + encode([*decode(head[1:]), 7])}))
    for body in map(encode, with_a_field_more(decode(journal[9:]))):
        longer = journal[:1] + len(body).to_bytes(8, "little") + body
        tries.append(partial(opened, with_right_checksum(small_state | {b"journal/0": longer})))
    tries.append(partial(OffsetNote.from_metadata, '{"version": 1, "clock": 5, "more": 1}'))
    assert len(tries) > 15
    for take_in in tries:
        with pytest.raises(NewerFormat, match="a field that this release doesn't know"):
            take_in()


@pytest.mark.parametrize("metadata", [None, "", "moved by hand", '{"version": "2", "by": "a tool"}'])
def test_an_offset_that_an_operator_moved_has_an_empty_note(metadata):
    assert OffsetNote.from_metadata(metadata) == OffsetNote()


def test_clicks_of_one_time_keep_their_own_order_through_a_restart():
    driver = Driver(reading={"order": "page+turn"})
    for stamp, (item, page, turn) in enumerate([("c", 2**40, 0), ("b", 7, 1), ("a", 7, 0)]):
        click = {"session": "s", "item": item, "ts": START, "page": page, "turn": turn}
        driver.send([(("clicks", 0), START + stamp, None, click)])
        driver.restart()
    driver.fall_quiet()
    assert driver.sessions()["all"] == [["a", "b", "c"]]


def test_the_shuffle_format_can_change_without_the_state(small_state, monkeypatch):
    record = shuffle.Shuffle(1).to_record()
    monkeypatch.setattr(shuffle, "SHUFFLE", codec.Format(version=3))
    driver = opened(small_state)
    with pytest.raises(NewerFormat, match="has format version 2, and this release reads 3"):
        driver.task.receive(record, Outbox())
    driver.fall_quiet()
    assert {record[0] for record in driver.state.values()} == {2}


@given(st.lists(st.integers(-(1 << 63), (1 << 63) - 1) | st.sampled_from([0, 255, 256, 65_536, 1 << 32]), max_size=40))
def test_a_column_of_any_integers_reads_back(numbers):
    assert codec.decode(codec.encode(np.array(numbers, np.int64)), np.ndarray).tolist() == numbers
    assert codec.decode(codec.encode(codec.tight(np.array(9 * numbers, np.int64))), np.ndarray).tolist() == 9 * numbers


@pytest.mark.parametrize("mining", [{"step": 2}, {"window": "30d", "step": "1d"}], ids=["counted", "timed"])
def test_a_forgotten_key_starts_anew_even_within_one_commit(mining):
    driver = Driver(**mining)
    for key in (b"gone", b"back", b"kept"):
        driver.send_sessions([["old"]] * 3, key)
    driver.fall_quiet()
    anew = Sessions(Texts.of(["back"]), np.ones(1, np.int64), Texts.of(["new"]), np.array([1000 * START]))
    driver.forget("gone", "back", "unknown", sessions_after=anew)
    assert [record.key for record in driver.snapshots if record.value is None] == [b"gone", b"back"]
    driver.restart()
    driver.now += 1000
    driver.fall_quiet()
    assert driver.sessions() == {"back": [["new"]], "kept": [["old"]] * 3}
    assert driver.task.state.windows.miners["back"].window.total == 1
