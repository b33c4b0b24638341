"""A segment with too many values is reported, and takes neither memory nor a place in snapshots."""

import json
import random

import pytest

from clickmine import Miner
from clickmine.ingest.shop import shop_sessions
from clickmine.model.sessions import LOST_VALUE
from clickmine.pipeline.sessions import click_labels
from tests.ingest.reading import described
from tests.pipeline.driver import START, Driver
from tests.pipeline.test_sessions import ONLY

LIGHT = {"itemsets": False, "sequences": False, "decay": "none", "findings": False}


def fed(values, batch, **settings):
    miner, snapshots = Miner(**LIGHT | settings), []
    for start in range(0, len(values), batch):
        some = values[start : start + batch]
        snapshots += miner.extend([["a"]] * len(some), segments=[{"field": one, "device": "x"} for one in some])
    return miner, [one.to_dict()["window"].get("crowded_segments", []) for one in snapshots]


@pytest.mark.parametrize(
    ("values", "sessions", "is_crowded"),
    [(100, 100, False), (101, 101, True), (500, 900, False), (500, 899, True), (1000, 5000, False), (1001, 5000, True)],
)
def test_the_limit(values, sessions, is_crowded):
    _, found = fed([number % values for number in range(sessions)], 999, window=sessions, step=sessions)
    assert found == [["field"] * is_crowded]


@pytest.mark.parametrize("batch", [700, 60_000])
@pytest.mark.parametrize("window", [500, 5000, 100_000])
def test_ids_take_no_memory_however_they_are_batched(window, batch):
    miner, found = fed(list(range(60_000)), batch, window=window, step=500)
    assert found == [["field"]] * 120
    assert len(miner.window.segments["field"].values) < 5000


def test_values_that_come_and_go_are_all_kept_and_a_mended_field_comes_back():
    values = [f"campaign {number // 10}" for number in range(40_000)]
    miner, found = fed(values, len(values), window=3000, step=1000)
    assert found == [[]] * 40 and miner.window.columns().segments["field"].values().tolist() == values[-3000:]
    _, found = fed([*range(9000), *["mended"] * 4000], 100, window=3000, step=1000)
    assert found == [["field"]] * 11 + [[]] * 2


def test_a_busy_visitors_id_is_in_no_snapshot():
    rng = random.Random(0)
    users = [rng.choice(["secret-1", "secret-2", f"secret-{number}"]) for number in range(12_000)]
    sessions = [["cart"] if user == "secret-1" else one for user, one in zip(users, shop_sessions(12_000), strict=True)]
    for window in (600, 10_000):
        miner = Miner(window=window, step=600, goals=["paid"], **LIGHT | {"findings": True})
        snapshots = miner.extend(sessions, segments=[{"user": user} for user in users])
        assert not any(b"secret" in one.to_json() for one in snapshots)


def test_a_worker_warns_and_stores_few_ids(caplog, monkeypatch):
    monkeypatch.setattr("clickmine.telemetry.logs.log.propagate", True)
    driver = Driver(reading={"segments": ["visitor"]}, window=20_000, step=5000, **LIGHT)
    for start in range(0, 20_000, 1000):
        driver.send([(ONLY, START, None, {"items": ["a"], "visitor": start + one}) for one in range(1000)])
    driver.restart()
    assert [json.loads(one.value)["window"]["crowded_segments"] for one in driver.snapshots] == [["visitor"]] * 4
    assert "the segment 'visitor' has over 1,000 values" in caplog.text
    assert len(driver.task.state.windows.sessions_of("all").segments["visitor"].names) < 3000


def test_open_sessions_hold_a_limited_number_of_values_and_recover(monkeypatch):
    monkeypatch.setattr(click_labels, "MOST_OPEN_VALUES", 50)
    driver = Driver(reading={"segments": ["field"]}, **LIGHT)

    def values_after(sent):
        for start in range(0, len(sent), 10):
            clicks = ({"session": f"{at:04}", "item": "a", "field": sent[at]} for at in range(start, start + 10))
            driver.send([(ONLY, driver.now, None, click) for click in clicks])
        driver.now += 3_600_000
        driver.fall_quiet()
        return [one["field"] for one in described([driver.task.state.windows.sessions_of("all")]).segments]

    assert values_after(list(map(str, range(200)))) == [*map(str, range(50)), *[LOST_VALUE] * 150]
    assert values_after(["mended"] * 300)[200:] == ["mended"] * 300
