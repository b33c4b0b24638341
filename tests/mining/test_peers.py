"""Larger windows than the twin can mine, against other people's miners."""

import json
import math
import random
from importlib.util import find_spec
from itertools import compress

import pytest
from prefixspan import PrefixSpan

from clickmine import Miner
from clickmine.ingest.shop import shop_sessions
from clickmine.mining.itemsets import index
from tests.needs import lacking

ONLY_SEARCHES = {"findings": False, "changes": False}
EVERY_PATTERN = {"max_patterns": None, "min_items": 1, "min_count": 1, "decay": "none"} | ONLY_SEARCHES


def baskets(count, seed):
    """Hundreds of items that come and go, some of them in bundles."""
    rng = random.Random(seed)
    bundles = [[f"p{rng.randrange(150)}" for _ in range(rng.randint(2, 5))] for _ in range(40)]
    return [
        rng.choice(bundles[number // 200 :][:20])[rng.randrange(2) :]
        + [f"p{int(rng.paretovariate(0.4)) + number // 50}" for _ in range(rng.randrange(6))]
        for number in range(count)
    ]


def counts(snapshot, section):
    return {tuple(pattern["items"]): pattern["count"] for pattern in snapshot.to_dict()[section]["patterns"]}


@pytest.fixture(params=[32, 128, 3072], ids=["too few bitmaps", "barely enough", "a bitmap each"])
def any_room(monkeypatch, request):
    monkeypatch.setattr(index, "MOST_BITMAPS", request.param)


@pytest.fixture
def pyfim():
    """Two of its miners together, since eclat was seen to miss a closed set that it finds on other runs."""
    fim = __import__("fim") if find_spec("fim") else lacking("pyfim is not installed")
    return lambda sessions, least: {
        tuple(sorted(items)): count
        for miner in (fim.eclat, fim.fpgrowth)
        for items, count in miner(sessions, target="c", supp=-least, report="a")
    }


@pytest.mark.parametrize(("window", "step", "support"), [(1000, 73, 0.004), (600, 250, 0.01), (2500, 500, 0.001)])
def test_itemsets_agree_with_pyfim(pyfim, any_room, window, step, support):
    sessions = baskets(3000, window)
    miner = Miner(window=window, step=step, min_support=support, sequences=False, **EVERY_PATTERN)
    for snapshot in miner.extend(sessions):
        held = sessions[max(0, snapshot.total - window) : snapshot.total]
        ours = {items: count for items, count in counts(snapshot, "itemsets").items() if count < len(held)}
        assert ours == pyfim(held, math.ceil(support * len(held) - 1e-9))


@pytest.mark.parametrize(("decay", "support"), [(0.9972, 0.006), (0.99, 0.01), (0.998, 0.001)])
def test_decayed_itemsets_are_pyfims_that_weigh_enough(pyfim, any_room, decay, support):
    """Long enough for the table of pairs to be rescaled, and for the weights to start a new epoch."""
    sessions, settings = baskets(7500, 2), {"decay": decay, "min_count": 2, "min_support": support}
    for snapshot in Miner(window=500, step=50, sequences=False, **EVERY_PATTERN | settings).extend(sessions)[::8]:
        held = [set(session) for session in sessions[max(0, snapshot.total - 500) : snapshot.total]]
        weights = [decay**age for age in reversed(range(len(held)))]
        theirs = {
            items: sum(compress(weights, map(set(items).issubset, held))) / sum(weights) for items in pyfim(held, 2)
        }
        ours = {tuple(one["items"]): one["decayed_support"] for one in snapshot.to_dict()["itemsets"]["patterns"]}
        assert ours == pytest.approx({items: share for items, share in theirs.items() if share >= support})
        assert list(ours.values()) == sorted(ours.values(), reverse=True)


@pytest.mark.parametrize("more", [{}, {"containing": "p7"}, {"decay": 0.99}])
def test_a_capped_list_is_the_head_of_the_whole_one(any_room, more):
    sessions, settings = baskets(1500, 1), {"window": 600, "step": 100, "min_support": 0.007, "min_count": 2}
    settings |= ONLY_SEARCHES
    whole = Miner(**settings | {"max_patterns": None, "decay": more.get("decay", "half-window")}).extend(sessions)
    for capped, full in zip(Miner(**settings, max_patterns=40, **more).extend(sessions), whole, strict=True):
        capped, full = capped.to_dict(), full.to_dict()
        for name in ("itemsets", "sequences", "negative_sequences"):
            wanted = [one for one in full[name]["patterns"] if more.get("containing") in (None, *one["items"])]
            assert [one["score"] for one in capped[name]["patterns"]] == [one["score"] for one in wanted[:40]]
            assert set(map(json.dumps, capped[name]["patterns"])) <= set(map(json.dumps, wanted))


@pytest.mark.parametrize("sessions", [shop_sessions(2500), baskets(2500, 0)], ids=["shop", "baskets"])
def test_positive_sequences_agree_with_prefixspan(sessions):
    for snapshot in Miner(window=1000, step=100, **EVERY_PATTERN).extend(sessions)[10::4]:
        theirs = PrefixSpan(sessions[snapshot.total - 1000 : snapshot.total])
        theirs.maxlen = 5
        assert counts(snapshot, "sequences") == {tuple(items): count for count, items in theirs.frequent(10)}
