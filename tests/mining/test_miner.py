"""The library's interface and its edges."""

import doctest
import json
from collections import deque

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clickmine import Miner
from clickmine import miner as miner_module
from clickmine.ingest.shop import shop_sessions
from clickmine.model.decay import decay_factor
from clickmine.model.pattern import Step
from clickmine.model.pattern_syntax import parse_pattern, spell
from tests.mining.twin import SECTIONS


def test_the_example_in_the_docstring_runs():
    assert doctest.testmod(miner_module) == (0, 3)


@pytest.mark.parametrize("wrong", ["cart", b"cart", {"cart"}, ["cart", None], ["cart", 7], [["cart"]], [1 << 70], None])
def test_a_wrong_session_is_refused_and_nothing_is_added(wrong):
    miner = Miner(min_count=1)
    with pytest.raises(TypeError):
        miner.extend([["home"], wrong])
    miner.extend([["search"]])
    assert miner.snapshot().to_pandas("frequent_items")["pattern"].tolist() == ["search"]


def test_an_empty_item_is_refused_and_nothing_is_added():
    miner = Miner(min_count=1)
    with pytest.raises(ValueError, match="can't be empty"):
        miner.extend([["home"], ["cart", ""]])
    miner.extend([["search"]])
    assert miner.snapshot().to_pandas("frequent_items")["pattern"].tolist() == ["search"]


def test_any_sequence_of_text_is_a_session():
    plain, other = Miner(min_count=1), Miner(min_count=1)
    plain.extend([["a", "b"]] * 3)
    other.extend(iter([("a", "b"), [], np.array(["a", "b"]), deque("ab")]))
    assert other.snapshot().to_json() == plain.snapshot().to_json()


@given(
    st.lists(
        st.lists(st.text(min_size=1, max_size=20) | st.sampled_from(["x" * 40, "y" * 300, "z" * 70_000]), max_size=20)
    )
)
def test_any_text_is_an_item(sessions):
    miner = Miner(min_count=1, min_support=1e-4, decay="none", itemsets=False, sequences=False)
    miner.extend(sessions)
    listed = {
        one["items"][0]: one["count"] for one in json.loads(miner.snapshot().to_json())["frequent_items"]["patterns"]
    }
    assert listed == {item: sum(item in one for one in sessions) for session in sessions for item in session}


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"windw": 5}, "no setting 'windw'"),
        ({"min_support": 0}, "min_support"),
        ({"decay": 1.5}, "decay"),
        ({"decay": "average", "window": 50}, "raise the window"),
        ({"watch": ["a !b !c"]}, "two absent steps"),
    ],
)
def test_a_wrong_setting_names_its_cause(settings, cause):
    with pytest.raises(ValueError, match=cause):
        Miner(**settings)


def test_a_pattern_exactly_at_the_threshold_is_listed():
    miner = Miner(window=25, min_support=0.28, decay="none")
    miner.extend([["a", "b"]] * 7 + [["c"]] * 18)
    assert [one["items"] for one in miner.snapshot().to_dict()["itemsets"]["patterns"]] == [["a", "b"]]


def test_the_factors_of_tdmcs_table_8():
    factors = [decay_factor(name, 10_000, 0.025, 0.05) for name in ("recall", "precision", "average")]
    assert factors == pytest.approx([0.999995, 0.995789, 0.997892], abs=1e-6)


def test_strong_decay_in_a_large_window_loses_no_count():
    miner = Miner(window=20_000, step=7000, decay=0.5)
    miner.extend([["a", "b"], ["a"]] * 15_000)
    (pattern,) = miner.snapshot().to_dict()["itemsets"]["patterns"]
    assert (pattern["count"], pattern["decayed_support"]) == (10_000, pytest.approx(1 / 3))


@pytest.mark.parametrize(("window", "length"), [(2000, 200), (5, 14_795)])
def test_long_sessions_give_a_truncated_snapshot(window, length):
    snapshot = Miner(window=window, step=window).extend([[f"p{n % 200}" for n in range(length)]] * window)[0].to_dict()
    assert [len(one["items"]) for one in snapshot["itemsets"]["patterns"]] == [200]
    assert snapshot["sequences"]["truncated"] and len(snapshot["sequences"]["patterns"]) == 500
    assert snapshot["negative_sequences"] == {"truncated": False, "patterns": []}


def test_sessions_may_leave_the_window_that_no_snapshot_has_counted():
    early, late = [["a", "b"]] * 2, [["a", "c", str(number % 7)] for number in range(1400)]
    asked_early, other = (Miner(window=1000, step=5000, min_count=1) for _ in range(2))
    asked_early.extend(early), asked_early.snapshot(), asked_early.extend(late)
    other.extend(early + late)
    assert asked_early.snapshot().to_json() == other.snapshot().to_json()


def test_a_size_limit_drops_the_lowest_scores():
    snapshot = Miner(window=500, step=500).extend(shop_sessions(500))[0]
    whole, text = snapshot.to_dict(), snapshot.to_json(20_000)
    cut = json.loads(text)
    assert 19_500 < len(text) <= 20_000
    dropped = [one["score"] for name in SECTIONS for one in whole[name]["patterns"][len(cut[name]["patterns"]) :]]
    assert max(dropped) <= min(one["score"] for name in SECTIONS for one in cut[name]["patterns"])
    for name in SECTIONS:
        assert cut[name]["truncated"] == (whole[name]["truncated"] or cut[name]["patterns"] != whole[name]["patterns"])


def test_items_that_never_come_back_are_forgotten():
    miner = Miner(window=100)
    for start in range(0, 20_000, 50):
        miner.extend([f"once-{number}", "home"] for number in range(start, start + 50))
    assert len(miner.window.vocabulary.names) < 500


def test_patterns_are_watched_only_for_their_keys():
    settings = {"watch": ["cart !checkout"], "watch_keys": ["eu"], "step": 1}
    watched = {key: Miner(key=key, **settings).extend([["cart"]])[0].to_dict()["watched"] for key in ("eu", "us")}
    assert [one["confidence"] for one in watched["eu"]["patterns"]] == [1]
    assert watched["us"]["patterns"] == []


@given(st.lists(st.text(min_size=1), min_size=1, max_size=4), st.booleans())
def test_a_spelt_pattern_reads_back(items, starts_absent):
    steps = tuple(Step(item, place % 2 != starts_absent) for place, item in enumerate(items))
    assert parse_pattern(spell(steps)) == steps


def test_a_snapshot_in_a_notebook():
    snapshot = Miner(step=5).extend([["<b>", "cart"]] * 5)[0]
    assert "<b> cart         5   100.0%" in repr(snapshot)
    assert "<td>&lt;b&gt; cart</td>" in snapshot._repr_html_()
    assert snapshot.to_pandas("sequences")[["pattern", "count"]].values.tolist() == [["<b> cart", 5]]
    assert set(snapshot.to_pandas()["section"]) == {"frequent_items", "itemsets", "sequences"}
    assert snapshot.to_pandas("changes").empty
