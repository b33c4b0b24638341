"""Times and segments, as programs pass them to the library."""

from datetime import UTC, datetime, timedelta, timezone

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from clickmine import Miner

MAY = 1_714_557_600_000
NOON = datetime(2024, 5, 1, 10)
MOMENTS = [NOON, NOON + timedelta(seconds=1.5)]


def held(miner):
    columns = miner.window.columns()
    return (columns.times // 1000).tolist(), {name: one.values().tolist() for name, one in columns.segments.items()}


@pytest.mark.parametrize(
    "times",
    [
        [MAY, MAY + 1500],
        [MAY // 1000, MAY / 1000 + 1.5],
        np.array([MAY, MAY + 1500]),
        list(np.array([MAY, MAY + 1500])),
        MOMENTS,
        [one.replace(tzinfo=UTC).astimezone(timezone(timedelta(hours=2))) for one in MOMENTS],
        [one.isoformat() for one in MOMENTS],
        np.array(MOMENTS, "datetime64[ns]"),
        list(np.array(MOMENTS, "datetime64[ms]")),
        pd.Series(MOMENTS, index=[7, 3]),
        pd.Series(MOMENTS).dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo"),
        pd.Series([MAY, MAY + 1500], dtype="Int64"),
        pa.array(MOMENTS),
    ],
)
def test_times_as_users_have_them(times):
    miner = Miner()
    miner.extend([["a"], ["b"]], times)
    assert held(miner) == ([MAY, MAY + 1500], {})


def test_milliseconds_that_count_from_zero_stay_milliseconds():
    miner, days = Miner(), [day * 86_400_000 for day in range(6)]
    miner.extend([["a"]] * 3, days[:3]), miner.extend([["a"]] * 3, days[3:])
    assert held(miner)[0] == days


def test_a_time_never_goes_back():
    miner = Miner()
    miner.extend([["a"]] * 4, [MAY + 5, MAY, pd.NaT, MAY + 9]), miner.extend([["a"]], [MAY]), miner.extend([["a"]])
    assert held(miner)[0] == [MAY + 5] * 3 + [MAY + 9] * 3


def test_an_empty_session_takes_its_time_and_segments_with_it():
    miner = Miner()
    miner.extend([["a"], [], ["b"]], [MAY, MAY + 9, MAY + 2], [{"d": "x"}, {"d": "y"}, {"n": np.float64(3)}])
    miner.extend([["c"]] * 2, segments=pd.DataFrame({"d": [None, "z"], "new": [True, False]}))
    segments = {"d": ["x", "", "", "z"], "n": ["", "3", "", ""], "new": ["", "", "true", "false"]}
    assert held(miner) == ([MAY] + [MAY + 2] * 3, segments)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"times": [MAY]}, "1 entries for 2 sessions"),
        ({"times": MAY}, "an entry for each session"),
        ({"times": [MAY, "soon"]}, r"times\[1\]: 'soon'"),
        ({"times": [MAY, -4]}, r"times\[1\]"),
        ({"segments": {"device": "tv"}}, "an entry for each session"),
        ({"segments": ["tv", "tv"]}, r"segments\[0\] must be a dict"),
        ({"segments": [{}, {"device": ["tv"]}]}, r"segments\[1\]\['device'\]"),
        ({"segments": [{}, dict.fromkeys("abcdefghi", "x")]}, "8 segments"),
    ],
)
def test_wrong_times_or_segments_are_refused_and_nothing_is_added(given, cause):
    miner = Miner()
    with pytest.raises((TypeError, ValueError), match=cause):
        miner.extend([["a"], ["b"]], **given)
    assert held(miner) == ([], {})


def test_pauses_are_kept_to_the_second():
    miner = Miner()
    miner.extend([["a", "b", "c", "d"], [], ["a"]], pauses=[np.array([0, 0.6, 0.6, 95]), [], None])
    assert miner.window.columns().pauses.tolist() == [0, 1, 0, 95, -1]


@pytest.mark.parametrize("wrong", [[0], [1, 2], [0, -1], [0, float("nan")], [0, "1"], 7, "01"])
def test_wrong_pauses_add_nothing(wrong):
    miner = Miner()
    with pytest.raises(ValueError, match=r"pauses\[1\] must have the seconds"):
        miner.extend([["a"], ["a", "b"]], pauses=[[0], wrong])
    assert miner.window.end == 0
