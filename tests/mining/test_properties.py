"""The miner against its brute-force twin, across slides, batch sizes, decays and caps."""

import random
from unittest import mock

from hypothesis import given, settings
from hypothesis import strategies as st

from clickmine import Miner
from clickmine.ingest.shop import shop_sessions
from clickmine.mining.itemsets import batch
from clickmine.mining.itemsets.index import BitmapIndex
from tests.mining.twin import assert_agrees

SETTINGS = st.fixed_dictionaries(
    {
        "window": st.integers(1, 24),
        "step": st.integers(1, 9),
        "min_support": st.sampled_from([0.01, 0.1, 0.2, 0.28, 0.5, 1.0]),
        "min_count": st.integers(1, 3),
        "min_items": st.integers(1, 3),
        "max_length": st.integers(1, 4),
        "max_patterns": st.sampled_from([None, 1, 3, 10, 40]),
        "decay": st.sampled_from(["half-window", "none", 0.9, 0.5, 0.01]),
        "negation": st.sampled_from(["informative", "informative", "nsp-ds", "none"]),
        "goals": st.sampled_from([[], [], ["a"], ["b", "never"]]),
        "threshold": st.sampled_from(["share", "share", "tdmcs"]),
        "containing": st.sampled_from([None, None, None, "a", "c", "d1"]),
        "watch": st.sampled_from([[], ["a !b", "!a", "b"], ["!c a !never b !a", "a a d1"]]),
    }
)


def assert_last_window_agrees(chosen, sessions):
    miner = Miner(**chosen)
    miner.extend(sessions)
    assert_agrees(miner.snapshot().to_dict(), sessions)


def drifting_sessions(rng, count):
    """Few items at a time, which come and go so that their ids are reused."""
    sessions = []
    for number in range(count):
        items = ["a", "b", "c", f"d{number // 15}"][: rng.randint(2, 4)]
        repeat = sessions and rng.random() < 0.2
        sessions.append(rng.choice(sessions[-5:]) if repeat else rng.choices(items, k=rng.randint(0, 6)))
    return sessions


@given(SETTINGS, st.integers(0, 2**32))
def test_every_snapshot_agrees_with_the_twin(chosen, seed):
    rng = random.Random(seed)
    sessions = drifting_sessions(rng, rng.randint(0, 50))
    kept = [session for session in sessions if session]
    miner, snapshots, fed = Miner(**chosen), [], 0
    while fed < len(sessions):
        size = rng.randint(1, 12)
        snapshots += miner.extend(sessions[fed : fed + size])
        fed += size
    assert [snapshot.total for snapshot in snapshots] == list(range(chosen["step"], len(kept) + 1, chosen["step"]))
    for snapshot in [*rng.sample(snapshots, min(2, len(snapshots))), miner.snapshot()]:
        assert_agrees(snapshot.to_dict(), kept[: snapshot.total])


@given(SETTINGS, st.integers(0, 2**32))
@settings(max_examples=40)
def test_long_runs_of_one_item_agree_with_the_twin(chosen, seed):
    rng = random.Random(seed)
    sessions = [[item for item in rng.choices("abc", k=2) for _ in range(rng.randint(1, 6))] for _ in range(30)]
    assert_last_window_agrees(chosen, sessions)


@given(SETTINGS, st.integers(0, 2**32))
@settings(max_examples=30)
def test_long_sessions_agree_with_the_twin(chosen, seed):
    rng = random.Random(seed)
    sessions = [rng.choices("abcd", [40, 20, 1, 1], k=rng.randint(25, 110)) for _ in range(20)]
    assert_last_window_agrees(chosen | {"max_length": min(3, chosen["max_length"])}, sessions)


@given(SETTINGS, st.integers(0, 2**32))
def test_itemsets_are_the_same_bytes_whether_or_not_items_have_bitmaps(chosen, seed):
    rng, chosen = random.Random(seed), chosen | {"sequences": False, "findings": False, "changes": False}
    sessions = [[*session, *rng.sample("efgh", rng.randrange(4))] for session in drifting_sessions(rng, 50)]
    with mock.patch.object(BitmapIndex, "_most_bitmaps", lambda _: rng.choice([0, 0, 32])):
        tallied = Miner(**chosen).extend(sessions)
    assert [one.to_json() for one in tallied] == [one.to_json() for one in Miner(**chosen).extend(sessions)]


@given(SETTINGS, st.sampled_from([3, 12, 30]), st.integers(0, 2**32))
@settings(max_examples=60)
def test_every_itemset_is_the_same_bytes_without_bitmaps_as_with_them(chosen, items, seed):
    rng, chosen = random.Random(seed), chosen | {"window": 60, "step": 35, "max_patterns": None, "containing": None}
    chosen |= {"sequences": False, "findings": False, "changes": False, "min_support": chosen["min_support"] / 5}
    sessions = [
        ["1"] * (seed % 2) + list(map(str, rng.choices(range(items), k=rng.randint(1, 20)))) for _ in range(105)
    ]
    with (
        mock.patch.object(BitmapIndex, "_most_bitmaps", lambda _: 0),
        mock.patch.object(batch, "_WORKSPACE", batch._Workspace()),
    ):
        projected = Miner(**chosen).extend(sessions)
    assert [one.to_json() for one in projected] == [one.to_json() for one in Miner(**chosen).extend(sessions)]


@given(SETTINGS, st.sampled_from([5, 6, None]), st.integers(0, 2**32))
@settings(max_examples=40)
def test_long_patterns_agree_with_the_twin(chosen, max_length, seed):
    rng = random.Random(seed)
    sessions = [rng.choices("abc", k=rng.randint(1, 4)) for _ in range(30)]
    assert_last_window_agrees(chosen | {"max_length": max_length, "min_count": 2, "window": 16}, sessions)


@given(SETTINGS, st.integers(0, 2**32))
def test_sessions_that_go_on_alike_agree_with_the_twin(chosen, seed):
    rng = random.Random(seed)
    tail = rng.choices("abc", k=10)
    sessions = [rng.choices("abcd", k=rng.randint(0, 2)) + tail * (rng.random() < 0.9) for _ in range(40)]
    assert_last_window_agrees(chosen | {"negation": "informative", "goals": []}, sessions)


@given(SETTINGS, st.integers(0, 2**32))
@settings(max_examples=30)
def test_a_kept_tree_gives_the_same_bytes_as_a_fresh_one_with_other_ids(chosen, seed):
    rng = random.Random(seed)
    chosen |= {"window": rng.choice([60, 400]), "step": rng.choice([7, 40]), "max_length": rng.choice([3, 6])}
    chosen |= {"min_support": rng.choice([0.02, 0.05]), "max_patterns": rng.choice([5, 60, 400])}
    chosen |= {"changes": False, "findings": False}  # an episode looks further back than the window
    sessions = [
        [item if rng.random() < 0.7 else f"{item}{int(rng.paretovariate(1)) + number // 200}" for item in session]
        for number, session in enumerate(shop_sessions(900, seed))
    ]
    snapshots = Miner(**chosen).extend(sessions)
    for snapshot in rng.sample(snapshots, 4):
        fresh = Miner(**chosen)
        fresh.window.base = fresh.window.total = fresh.window.end = max(0, snapshot.total - chosen["window"])
        for item in sorted({item for session in sessions for item in session}, reverse=True):
            fresh.window.vocabulary[item]
        fresh.drop_search()
        assert fresh.extend(sessions[fresh.window.base : snapshot.total])[-1].to_json() == snapshot.to_json()
