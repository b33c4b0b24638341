"""A capped search does a bounded amount of work. What it lists is exact and the best, and it says if it stopped."""

import random
from contextlib import contextmanager
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clickmine import Miner
from clickmine.mining.itemsets import enumerator
from clickmine.mining.itemsets.listing import ALL_HUGE
from clickmine.mining.search import effort
from clickmine.mining.search.effort import MOST_SPENT, Attempts, Effort
from tests.mining.hostile import SHAPES, window_of
from tests.mining.test_properties import SETTINGS, drifting_sessions
from tests.mining.twin import Twin, assert_agrees, steps_of

SEARCHED = ("itemsets", "sequences", "negative_sequences")
ONLY_SEARCHES = {"findings": False, "changes": False}
DOZEN = list("abcdefghijkl")


@contextmanager
def limit_of(limit):
    """Gives the efforts of the searches that run meanwhile."""
    efforts, original = [], Effort.of

    def noted(query, *, afresh):
        efforts.append(original(query, afresh=afresh))
        return efforts[-1]

    with mock.patch.object(effort, "LIMIT", limit), mock.patch.object(Effort, "of", noted):
        yield efforts


def never_with_a_cache():
    return mock.patch.object(Attempts, "due", lambda _: False)


def searched(sessions, **chosen):
    (snapshot,) = Miner(step=len(sessions), **ONLY_SEARCHES, **chosen).extend(sessions)
    return snapshot.to_dict()


def assert_exact(snapshot, sessions):
    """Of each section's first, middle and last patterns, where the twin could never list them all."""
    twin = Twin(sessions, snapshot["settings"])
    for name in SEARCHED:
        listed = snapshot[name]["patterns"]
        for pattern in listed[:: max(1, (len(listed) - 1) // 2)]:
            members = twin.having(pattern["items"]) if name == "itemsets" else twin.matching(steps_of(pattern))
            assert (pattern["count"], pattern["decayed_support"]) == pytest.approx((len(members), twin.share(members)))
            if name == "itemsets":
                assert pattern["items"] == sorted(set.intersection(*(set(twin.sessions[one]) for one in members)))


def with_crawlers(rng):
    """The crawlers' own pages come in pairs that are in just the same sessions."""
    sessions = drifting_sessions(rng, 40)
    for _ in range(12):
        crawl = [page for part in ("a", "b", "wx", "yz") if rng.random() < 0.8 for page in part]
        sessions.insert(rng.randrange(len(sessions)), crawl)
    return sessions


@given(SETTINGS, st.integers(0, 2**32))
@settings(max_examples=60)
def test_a_search_afresh_gives_the_same_bytes_as_one_with_a_cache(chosen, seed):
    sessions, chosen = with_crawlers(random.Random(seed)), chosen | ONLY_SEARCHES | {"step": 9}
    with never_with_a_cache():
        afresh = Miner(**chosen).extend(sessions)
    assert [one.to_json() for one in afresh] == [one.to_json() for one in Miner(**chosen).extend(sessions)]


@given(SETTINGS, st.sampled_from([5000, 15_000, 50_000]), st.integers(0, 2**32))
@settings(max_examples=60)
def test_a_limited_search_lists_the_best_of_the_twin_whatever_its_cache(chosen, limit, seed):
    sessions = [session for session in with_crawlers(random.Random(seed)) if session]
    chosen |= ONLY_SEARCHES | {"max_patterns": 40, "window": 20, "step": 7, "max_length": min(3, chosen["max_length"])}
    with limit_of(limit):
        followed = Miner(**chosen).extend(sessions)
        with never_with_a_cache():
            afresh = Miner(**chosen).extend(sessions)
    assert [one.to_json() for one in followed] == [one.to_json() for one in afresh]
    assert_agrees(followed[-1].to_dict(), sessions[: followed[-1].total], may_be_limited=True)


@pytest.mark.parametrize("shape", SHAPES)
def test_a_hostile_window_takes_bounded_work_and_lists_the_head_of_what_more_work_would(shape):
    sessions, limit = window_of(shape, pages=600), 5_000_000
    with limit_of(limit) as efforts:
        snapshot = searched(sessions)
    assert sum(one.meter.spent for one in efforts) < len(SEARCHED) * (MOST_SPENT + 1) * limit
    with limit_of(8 * limit):
        fuller = searched(sessions)
    for name in SEARCHED:
        section, listed = snapshot[name], snapshot[name]["patterns"]
        assert listed == fuller[name]["patterns"][: len(listed)]
        assert section == fuller[name] or section["search_limited"]
    assert_exact(fuller, sessions)


@pytest.mark.parametrize("shape", [shape for shape in SHAPES if shape.startswith("ten crawlers")][::2])
def test_ten_crawlers_of_8000_pages_leave_what_people_did(shape):
    sessions = window_of(shape)
    with limit_of(effort.LIMIT) as efforts:
        snapshot = searched(sessions)
    assert sum(one.meter.spent for one in efforts) < 3 * effort.LIMIT
    assert_exact(snapshot, sessions)
    for name in SEARCHED:
        assert {"product", "cart"} in [set(pattern["items"]) for pattern in snapshot[name]["patterns"]]


def test_a_list_ends_before_the_huge_itemset_that_no_longer_fits():
    pages = [f"{number:098}" for number in range(ALL_HUGE * 2 // 5 // 100)]
    crawls = [[f"{crawler}{page[1:]}" for page in pages] for crawler in range(3)]
    sessions = [["a", "b"]] * 9 + crawls[:1] * 8 + crawls[1:2] * 7 + crawls[2:] * 6 + [["c", "d"]] * 5
    capped, whole = (searched(sessions, sequences=False, decay="none", max_patterns=cap) for cap in (500, None))
    assert [pattern["count"] for pattern in whole["itemsets"]["patterns"]] == [9, 8, 7, 6, 5]
    head = whole["itemsets"]["patterns"][:3]
    assert capped["itemsets"] == {"truncated": True, "search_limited": True, "patterns": head}


@pytest.mark.parametrize("decay", ["none", "half-window"])
def test_a_search_for_all_itemsets_that_meets_too_many_repeats_changes_its_way_and_not_its_result(decay):
    rng = random.Random(0)
    sessions = [rng.sample(DOZEN[:4], 2) for _ in range(120)]
    sessions[50:57] = [[f"p{page}" for page in range(200) if rng.random() < 0.8] for _ in range(7)]
    chosen = ONLY_SEARCHES | {"window": 40, "step": 10, "min_count": 2, "decay": decay, "sequences": False}
    with mock.patch.object(enumerator, "every_closed_itemset", wraps=enumerator.every_closed_itemset) as batch:
        whole, capped = (Miner(max_patterns=cap, **chosen).extend(sessions) for cap in (None, 500))
    assert 0 < batch.call_count < len(whole) / 2
    assert [one.to_dict()["itemsets"] for one in whole] == [one.to_dict()["itemsets"] for one in capped]


def mostly_plain_but_some_nearly_alike(plain):
    """The best patterns are those of the plain sessions. The long ones lead the search astray below them."""
    rng = random.Random(0)
    return [
        plain[number % 2] if number % 3 else [f"p{item:02}" for item in range(60) if rng.random() > 0.02]
        for number in range(900)
    ]


@pytest.mark.parametrize(
    ("section", "settings", "plain", "best"),
    [
        ("negative_sequences", {"itemsets": False}, [["a", "b"], ["a"]], {"items": ["a", "b"], "count": 200}),
        ("itemsets", {"sequences": False, "min_items": 12}, [DOZEN, DOZEN], {"items": DOZEN, "count": 400}),
    ],
)
def test_a_limited_search_says_so_lists_the_best_and_does_not_depend_on_its_cache(section, settings, plain, best):
    sessions, settings = mostly_plain_but_some_nearly_alike(plain), settings | {"window": 600, "max_patterns": 20}
    with limit_of(30_000_000):
        followed, afresh = (Miner(step=step, **settings).extend(sessions)[-1].to_dict() for step in (225, 900))
    found = followed[section]
    assert found == afresh[section]
    assert found["search_limited"] is found["truncated"] is True
    assert len(found["patterns"]) < 20
    assert found["patterns"][0].items() >= best.items()
    assert "search_limited" not in followed["sequences"]
