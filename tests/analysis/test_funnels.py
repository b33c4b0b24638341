"""Funnels and transitions against a recount, and guessing a goal."""

import json
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clickmine import Miner
from clickmine.ingest.shop import shop_sessions
from clickmine.model.columns import Texts
from clickmine.model.goals import guess_goal
from tests.analysis import recount
from tests.cli.running import clickmine


@given(st.integers(0, 2**32), st.integers(1, 300), st.integers(1, 200), st.booleans())
@settings(max_examples=40)
def test_steps_splits_and_transitions_have_the_counts_of_their_window(seed, window, step, is_given):
    rng = random.Random(seed)
    sessions = [rng.choices("abcde", k=rng.randint(1, 3)) + list("abz")[: rng.randint(0, 3)] for _ in range(500)]
    sides = [rng.choice([{"side": "left"}, {"side": "right"}, {}]) for _ in sessions]
    named = {"funnel": ["b", "never", "z"][:: 1 + seed % 2]} if is_given else {"goals": ["z"]}
    miner = Miner(window=window, step=max(step, 20), itemsets=False, sequences=False, **named)
    for snapshot in miner.extend(sessions, segments=sides):
        held, found = slice(max(0, snapshot.total - window), snapshot.total), snapshot.to_dict()
        (funnel,), moves = found["funnels"], recount.moves(sessions[held])
        items = [one.pop("item") for one in funnel["steps"]]
        assert items == named.get("funnel", [*items[:-1], "z"])
        assert [one | {"also": 0} for one in funnel["steps"]] == [
            one | {"also": 0} for one in recount.funnel_steps(items, sessions[held])
        ]
        for split in funnel["by_segment"]:
            own = [one for one, side in zip(sessions[held], sides[held], strict=True) if side == split["segment"]]
            assert (split["sessions"], split["counts"]) == (len(own), [sum(i in one for one in own) for i in items])
        for row in found["transitions"]["patterns"]:
            (item,) = row["items"]
            assert (row["entries"], row["exits"]) == (moves[None, item], moves[item, None])
            assert row["visits"] == sum(count for (source, _), count in moves.items() if source == item)
            assert all(one["count"] == moves[one["item"], item] for one in row["before"])
            assert all(one["count"] == moves[item, one["item"]] for one in row["after"])


def test_mine_guesses_the_goal_and_times_the_steps():
    rng = random.Random(0)
    timed = [
        list(zip(one, sorted(rng.sample(range(600), len(one))), strict=True)) for one in shop_sessions(1500, seed=1)
    ]
    clicks = [{"session": n, "item": item, "ts": 1_714_521_600 + at} for n, one in enumerate(timed) for item, at in one]
    done = clickmine("mine", "-", "--json", input="\n".join(map(json.dumps, clicks)))
    assert "Took 'paid' for the goal" in done.stderr
    steps = json.loads(done.stdout)["funnels"][0]["steps"]
    items = [step["item"] for step in steps]
    assert items == ["product", "cart", "checkout", "paid"]
    assert [step["median_seconds"] for step in steps[1:]] == [
        recount.median_seconds(items[:end], timed) for end in (2, 3, 4)
    ]


def test_without_a_goal_mine_says_how_to_name_one():
    assert "Name one with --goals" in clickmine("mine", "-", input="a b\nb c").stderr


@pytest.mark.parametrize(
    ("items", "goal"),
    [
        (["sign_up", "purchase", "begin_checkout"], "purchase"),
        (["Product Viewed", "Order Completed", "Checkout Started"], "Order Completed"),
        (["/basket.html", "/ordercompleted.html"], "/ordercompleted.html"),
        (["/checkout", "/checkout/success/"], "/checkout/success/"),
        (["purchase_history", "/blog/how-to-buy", "home"], None),
    ],
)
def test_a_goal_is_told_by_its_name(items, goal):
    assert guess_goal(Texts.of(items)) == goal


def test_a_funnel_names_each_step_once():
    with pytest.raises(ValueError, match="twice"):
        Miner(funnel=["cart", "cart"])
