"""Windows of time, and max_age, in the library."""

import random
from datetime import timedelta
from itertools import accumulate

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clickmine import Miner
from clickmine.analysis.sections import read_snapshot
from clickmine.ingest.shop import shop_sessions
from clickmine.mining import counting
from tests.mining import time_twin
from tests.mining.test_properties import SETTINGS, drifting_sessions
from tests.mining.twin import assert_agrees

START, HOUR, YEAR = 1_714_557_600_000, 3_600_000, 365 * 86_400_000


def some_sessions(rng):
    sessions = [session for session in drifting_sessions(rng, rng.randint(1, 60)) if session] or [["a"]]
    pauses = rng.choices([0, 1, 499, 500, 1000, 3000, -700, 20_000, YEAR], [4, 2, 4, 4, 4, 2, 1, 1, 0.3], k=99)
    return sessions, list(accumulate(pauses, initial=START))[: len(sessions)]


def in_batches(miner, sessions, times, rng):
    snapshots, fed = [], 0
    while fed < len(sessions):
        batch = slice(fed, fed := fed + rng.randint(1, 12))
        snapshots += miner.extend(sessions[batch], times[batch])
        if rng.random() < 0.3:
            miner.snapshot()
    return snapshots


@given(SETTINGS, st.integers(1, 12), st.integers(1, 5), st.sampled_from([3, 8, 1000]), st.integers(0, 2**32))
@settings(max_examples=60)
def test_every_step_agrees_with_the_twin(chosen, window, step, most, seed):
    rng, decay = random.Random(seed), chosen["decay"] if chosen["decay"] != "half-window" else "none"
    own = {"window": f"{window}s", "step": f"{step}s", "max_sessions": most, "decay": decay, "threshold": "share"}
    (sessions, sent), miner = some_sessions(rng), Miner(**chosen | own)
    snapshots, times = in_batches(miner, sessions, sent, rng), time_twin.never_back(sent)
    named = [(one.window.until_ts, one.total) for one in snapshots]
    assert named == time_twin.steps(times, 1000 * window, 1000 * step, times[-1])
    snapshots += [miner.snapshot(), *miner.advance_to(now := times[-1] + rng.choice([2000, YEAR]))]
    named = [(one.window.until_ts, one.total) for one in snapshots if one.trigger == "step"]
    assert named == time_twin.steps(times, 1000 * window, 1000 * step, now)
    for one in snapshots:
        held = time_twin.held(times, one.window.until_ts, 1000 * window)
        assert (one.window.sessions, one.window.truncated) == (min(len(held), most), len(held) > most)
    for one in rng.sample(snapshots, min(3, len(snapshots))):
        held = time_twin.held(times, one.window.until_ts, 1000 * window)
        assert_agrees(one.to_dict(), [sessions[number] for number in held])


@given(SETTINGS, st.integers(1, 9), st.integers(0, 2**32))
@settings(max_examples=30)
def test_max_age_in_a_window_of_sessions_agrees_with_the_twin(chosen, age, seed):
    rng = random.Random(seed)
    (sessions, sent), miner = some_sessions(rng), Miner(**chosen, max_age=f"{age}s")
    snapshots, times = in_batches(miner, sessions, sent, rng), time_twin.never_back(sent)
    assert [one.total for one in snapshots] == list(range(chosen["step"], len(sessions) + 1, chosen["step"]))
    assert [one.window.until_ts for one in snapshots] == [times[one.total - 1] + 1 for one in snapshots]
    assert miner.advance_to(times[-1] + 999) == []
    for one in [*rng.sample(snapshots, min(2, len(snapshots))), miner.snapshot()]:
        held = time_twin.held(times[: one.total], one.window.until_ts, 1000 * age)
        assert_agrees(one.to_dict(), [sessions[number] for number in held])


def test_a_step_counts_only_what_entered_and_left_and_gives_what_a_fresh_count_does(monkeypatch):
    sessions, moved, slide_totals = shop_sessions(12_000), [], counting.slide_totals
    times = list(accumulate((5_000 + 45_000 * (number // 1500 % 2) for number in range(11_999)), initial=START))

    def noting(totals, held, slide):
        moved.append(slide.leaving.sessions + slide.entering.sessions)
        return slide_totals(totals, held, slide)

    monkeypatch.setattr(counting, "slide_totals", noting)
    snapshots = Miner(window="24h", step="15m", goals=["checkout"]).extend(sessions, times)
    assert len(snapshots) > 300 and sum(moved) <= 2 * len(sessions)
    for one in snapshots[5::90]:
        fresh = Miner(window="24h", step="15m", goals=["checkout"])
        fresh.advance = lambda now=0: None
        fresh.extend(sessions[: one.total], times[: one.total])
        fresh.skip_to(one.total, 1000 * one.window.until_ts)
        mined = ("window", "itemsets", "sequences", "negative_sequences", "changes")
        assert [fresh.snapshot().to_dict()[name] for name in mined] == [one.to_dict()[name] for name in mined]


def test_an_empty_snapshot_can_be_read_and_shown():
    miner = Miner(window="2h", step="1h", watch=["a !b"])
    assert miner.advance_to(START) == [] and miner.snapshot().to_dict()["window"]["sessions"] == 0
    miner.extend([["a"]], [START])
    *_, empty = snapshots = miner.advance_to(START + YEAR)
    assert [one.window.sessions for one in snapshots] == [1, 1, 0]
    assert repr(read_snapshot(empty.to_json())) == "all: 0 sessions in the 2h before 2024-05-01 13:00:00 UTC"


def test_the_newest_sessions_are_those_of_the_last_step_or_of_recent():
    times = [START + 10_000 * number for number in range(1441)]
    for chosen, newest in (({}, 360), ({"recent": "30m"}, 180), ({"recent": 7}, 7), ({"step": "1m"}, 144)):
        miner = Miner(**{"window": "4h", "step": "1h", "itemsets": False, "sequences": False} | chosen)
        assert miner.extend([["a"]] * 1441, times)[-1].to_dict()["changes"]["recent_sessions"] == newest


def test_the_defaults_of_a_time_window():
    windows = ("24h", "1h", timedelta(minutes=10), "30d")
    assert [Miner(window=window).settings.step for window in windows] == ["1h", "5m", "1m", "1h"]
    assert Miner(window="24h").settings.decay == "none"


@pytest.mark.parametrize(
    ("chosen", "cause"),
    [
        ({"window": "24h", "step": 1000}, "step must be one too"),
        ({"window": 1000, "step": "15m"}, "window must be one too"),
        ({"recent": "15m"}, "window must be one too"),
        ({"window": "24h", "decay": "half-window"}, "set decay to none"),
        ({"window": "24h", "preset": "tdmcs"}, "set decay to none"),
        ({"window": "24h", "threshold": "tdmcs"}, "number of sessions"),
        ({"window": "24 hours"}, "window: '24 hours' is not a duration"),
        ({"window": "0s"}, "between 1ms"),
        ({"window": 0}, "neither a number of sessions"),
        ({"window": "30d", "step": "1s"}, "raise the step"),
        ({"max_age": 30}, "max_age: '30' is not a duration"),
    ],
)
def test_settings_that_do_not_go_together_are_refused(chosen, cause):
    with pytest.raises(ValueError, match=cause):
        Miner(**chosen)


@pytest.mark.parametrize("chosen", [{"window": "1h"}, {"max_age": "1h"}])
def test_sessions_without_times_are_refused(chosen):
    with pytest.raises(ValueError, match="pass times="):
        Miner(**chosen).extend([["a"]])
