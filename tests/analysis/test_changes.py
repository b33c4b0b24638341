"""What changed among the newest sessions."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clickmine import Miner
from clickmine.ingest.shop import Shop, StoriedShop, shop_sessions
from tests.analysis.recount import recounted
from tests.mining.twin import contains, steps_of


def changes(snapshot):
    return snapshot.to_dict()["changes"]["patterns"]


@pytest.mark.parametrize(("window", "step", "lead"), [(10_000, 1000, 10_000), (10_000, 100, 12_050), (2000, 200, 2900)])
def test_an_outage_is_reported_within_two_steps_by_its_simplest_pattern(window, step, lead):
    shop, miner = Shop(3), Miner(window=window, step=step)
    assert not changes(miner.extend(shop.session() for _ in range(lead))[-1])
    shop.checkout_works = False
    found = changes(miner.extend(shop.session() for _ in range(2 * step + -lead % step))[-1])
    assert (found[0]["items"], found[0]["direction"], found[0]["recent_support"]) == (["checkout"], "down", 0)
    assert found[0]["earlier_support"] > 0.08
    assert len(found) <= 3


def test_a_change_of_order_alone_is_found_in_a_watched_pattern():
    rng = random.Random(0)
    sessions = [["a", "b"] if rng.random() < (0.7 if n < 1800 else 0.3) else ["b", "a"] for n in range(2000)]
    (change,) = changes(Miner(window=2000, watch=["a b"]).extend(sessions)[-1])
    assert sorted(change["items"]) == ["a", "b"]


def test_a_watched_pattern_is_tested_however_long_or_rare():
    sessions = [["a", "b", "c"] if n % 20 == 0 and n > 9000 else ["c", "b", "a"] for n in range(10_000)]
    found = changes(Miner(watch=["a b c"], min_support=0.5).extend(sessions)[-1])
    assert (["a", "b", "c"], "up") in [(one["items"], one["direction"]) for one in found]


def test_steady_traffic_seldom_reports_anything():
    snapshots = Miner(window=2000, step=200, watch=["cart !checkout"]).extend(shop_sessions(80_000))
    assert sum(bool(changes(snapshot)) for snapshot in snapshots) <= len(snapshots) / 50


@given(st.integers(0, 2**32), st.sampled_from(["informative", "nsp-ds"]))
@settings(max_examples=40)
def test_each_change_has_the_counts_of_its_window(seed, negation):
    rng = random.Random(seed)
    moods = [[rng.choices("abcde", k=rng.randint(1, 5)) for _ in range(4)] for _ in range(2)]
    moods[1][:2] = [session[::-1] for session in moods[0][:2]]
    sessions = [rng.choice(moods[number >= 500]) for number in range(600)]
    miner = Miner(window=400, step=100, min_items=1, negation=negation, watch=["a !b c"])
    found = changes(miner.extend(sessions)[-1])
    assert [one["score"] for one in found] == sorted((one["score"] for one in found), reverse=True)
    for change in found:
        held = [
            set(change["items"]) <= set(one)
            if change["kind"] == "itemset"
            else contains(one, steps_of(change), negation == "nsp-ds")
            for one in sessions[200:]
        ]
        assert (change["count"], change["recent_count"]) == (sum(held), sum(held[-100:]))
        assert change["earlier_support"] == pytest.approx(sum(held[:-100]) / 300)


def rare_shop(rng, count, works=True):
    """About 0.76% of its sessions buy, which is under the default min_support."""
    ends = rng.choices([0, 1, 2, 3], [600, 340, 52.4, 7.6], k=count)
    return [[rng.choice("abcdefgh"), *["product", "cart", "purchase"][: min(end, 2 + works)]] for end in ends]


def episodes(snapshot):
    return [row for row in snapshot.to_dict()["findings"]["patterns"] if row["kind"] == "episode"]


@pytest.mark.parametrize("seed", range(3))
def test_a_rare_goals_outage_is_told_until_it_ends_and_its_end_is_no_news(seed):
    rng, miner = random.Random(seed), Miner(goals=["purchase"], itemsets=False, sequences=False)
    assert not any(map(episodes, miner.extend(rare_shop(rng, 12_000))))
    for snapshot in miner.extend(rare_shop(rng, 70_000, works=False))[2:]:
        (episode,), (change,) = episodes(snapshot), changes(snapshot)
        assert (episode["items"][-1], episode["ongoing"], episode["count"]) == ("purchase", True, 0)
        assert episode["since_session"] == change["since_session"] == pytest.approx(12_000, abs=700)
        assert episode["goals"] == pytest.approx(-0.0076 * min(snapshot.total - 12_000, 10_000), rel=0.5)
    recovery = miner.extend(rare_shop(rng, 12_000))
    assert not any(map(changes, recovery[1:]))
    assert all(row["goals"] < 0 for snapshot in recovery for row in episodes(snapshot))
    assert episodes(recovery[1])[0]["until_session"] == pytest.approx(82_000, abs=700)
    assert not episodes(recovery[-1])


def test_a_wobble_is_no_episode_however_large_the_window():
    rng = random.Random(0)
    sessions = [["a", "buy"] if rng.random() < 0.5 + 0.04 * (number > 150_000) else ["a"] for number in range(200_000)]
    assert not episodes(Miner(window=200_000, step=200_000, goals=["buy"]).extend(sessions)[0])


def test_the_short_sessions_that_end_first_in_a_new_app_are_no_episode():
    shop = StoriedShop(0, stories=False)
    sessions = [shop.visit().items for _ in range(24_000)]
    ended = sorted((1_714_521_600_000 + number + 100 * len(one), one) for number, one in enumerate(sessions))[:16_000]
    times, sessions = zip(*ended, strict=True)
    miner = Miner(window=6000, step=1000, goals=["paid"], itemsets=False, sequences=False)
    assert not any(map(episodes, miner.extend(sessions, times)))


@given(st.integers(0, 2**32))
@settings(max_examples=25)
def test_an_episodes_counts_are_exact_whatever_comes_and_goes(seed):
    rng, window = random.Random(seed), []
    for _ in range(5):
        sides, lost = rng.choice(["xy", "xy", "x", "y"]), rng.choice(["", "", "a", "b"])
        depths = {side: rng.choices([0, 1, 1, 5], k=3) for side in sides}
        for side in rng.choices(sides, k=rng.choice([40, 300])):
            (depth,) = rng.choices(range(4), [1, *depths[side]])
            window.append((["home", *"abc"[:depth].replace(lost, "")], {"side": side}))
    sessions, segments = zip(*window, strict=True)
    miner = Miner(window=200, step=50, goals=["c"], watch=["a !c"], itemsets=False, sequences=False)
    for snapshot in miner.extend(sessions, segments=segments):
        first = snapshot.total - snapshot.window.sessions
        for row in episodes(snapshot):
            assert (row["count"], row["base_count"]) == recounted(row, window[first:], first + 1, ()) != (0, 0)
            assert "more often" not in row["text"] or row["count"] >= row["expected"]
