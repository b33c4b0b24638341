"""Comparisons: exact counts, planted differences, and silence where there is nothing."""

import random
from itertools import groupby, pairwise

import pandas
import pytest

import clickmine
from tests.explore.site import PAGES, START, clicks_of, noise, places_with, visit, visits


def mined(first, second, **settings):
    sides = ["a"] * len(first) + ["b"] * len(second)
    frame = pandas.DataFrame({"items": first + second, "side": sides})
    return clickmine.mine(frame, segments="side", **settings)


def stories(first, second, **settings):
    found = mined(first, second, **settings).compare("side=a", "side=b")
    assert_recounted(found, first, second)
    return [(row.kind, *row.items, row.count > row.expected) for row in found]


def recount(row, sessions):
    base = [one for one in sessions if row.items[0] in one or (row.kind != "exit" and len(row.items) == 1)]
    has = {
        "step": lambda one: row.items[-1] in one,
        "item": lambda one: row.items[0] in one,
        "path": lambda one: tuple(row.items) in pairwise(item for item, _ in groupby(one)),
        "exit": lambda one: one[-1] == row.items[0],
    }[row.kind]
    return sum(map(has, base)), len(base)


def assert_recounted(found, first, second):
    for side, sessions in ((found.first, first), (found.second, second)):
        assert (side.sessions, side.clicks) == (len(sessions), sum(map(len, sessions)))
        assert side.reached == {step: sum(step in one for one in sessions) for step in side.reached}
    for row in found:
        assert (row.count, row.base_count) == recount(row, first)
        assert (row.other_count, row.other_base_count) == recount(row, second)
        assert f"{row.count:,} of {row.base_count:,}" in row.text and row.p_value < 0.01


def walks(rng, count):
    """On a site of its own, whose links are drawn at random."""
    links = {page: [rng.random() ** 3 for _ in range(len(PAGES) + 2)] for page in [*PAGES, "purchase", ""]}
    sessions = [[rng.choice(PAGES)] for _ in range(count)]
    for session in sessions:
        while page := rng.choices([*PAGES, "purchase", ""], links[session[-1]])[0] * (len(session) < 40):
            session.append(page)
    return sessions


def test_every_count_is_that_of_a_plain_recount():
    kinds = set()
    for rng in map(random.Random, range(6)):
        kinds |= {story[0] for story in stories(walks(rng, 900), walks(rng, rng.choice([300, 2000])))}
    assert kinds == {"step", "item", "path", "exit"}


@pytest.mark.parametrize(
    ("sizes", "lengths"),
    [
        ((3000, 3000), ((1, 12), (1, 12))),
        ((150, 6000), ((1, 12), (1, 12))),
        ((4000, 4000), ((1, 5), (3, 25))),
        ((4000, 4000), ((7, 7), (9, 9))),
        ((4000, 4000), ((3, 3), (6, 6))),
        ((2000, 400), ((1, 1), (120, 140))),
    ],
)
def test_clicks_dealt_at_random_give_nothing_whatever_the_lengths(sizes, lengths):
    for rng in map(random.Random, range(3)):
        sides = ([noise(rng, rng.randint(*own)) for _ in range(size)] for size, own in zip(sizes, lengths, strict=True))
        assert stories(*sides) == []


@pytest.mark.parametrize("length", [(4, 4), (1, 15)])
def test_a_pattern_is_not_its_own_finding(length):
    rng = random.Random(1)
    analysis = mined([noise(rng, rng.randint(*length)) for _ in range(12_000)], [], goals="purchase")
    for groups in (("page0 page1", "page0 !page1"), ("page2", "page3"), ("page1",), ("purchase", "!purchase")):
        assert analysis.compare(*groups).findings == []


def test_a_broken_step_is_one_finding_with_the_goals_that_it_cost():
    rng = random.Random(2)
    broken = [visit(rng, (0.7, 0.5, 0.3, 0.7)) for _ in range(4000)]
    broken, usual = ([one + ["thanks"] * ("purchase" in one) for one in side] for side in (broken, visits(5000)))
    (row,) = mined(broken, usual).compare("side=a", "side=b")
    assert (row.kind, row.items, row.goal) == ("step", ["cart", "checkout"], "purchase")
    assert row.goals == pytest.approx(-4000 * 0.7 * 0.5 * 0.3 * 0.7, rel=0.15)
    assert stories(usual, broken) == [("step", "cart", "checkout", True)]


def test_what_follows_the_goal_does_not_set_buyers_apart():
    sessions = [one + ["survey"] * ("purchase" in one and place % 2) for place, one in enumerate(visits(5000))]
    assert mined(sessions, []).compare("cart !checkout", "cart checkout").findings == []


def test_a_step_is_found_where_nothing_else_makes_a_session_longer():
    steps = ["product", "cart", "purchase"]
    first, second = (
        [steps[:length] for length, count in enumerate(own, 1) for _ in range(count)]
        for own in ((900, 540, 60), (900, 300, 300))
    )
    assert stories(first, second) == [("step", "cart", "purchase", False)]


def test_an_item_and_an_order_are_found_even_among_shorter_sessions():
    rng = random.Random(3)
    first, second = ([noise(rng, rng.randint(2, most)) for _ in range(5000)] for most in (6, 12))
    for side, (helped, ordered) in zip((first, second), ((0.2, ["x", "y"]), (0.05, ["y", "x"])), strict=True):
        for session in side:
            session[1:1] = ["help"] * (rng.random() < helped) + ordered * (rng.random() < len(session) / 30)
    found = stories(first, second)
    assert ("item", "help", True) in found and {("path", "x", "y", True), ("path", "y", "x", False)} & set(found)
    assert all({"help", "x", "y"} & set(story) for story in found)


def test_periods_in_every_spelling_and_the_segment_that_grew():
    rng, day = random.Random(4), pandas.Timedelta(days=1)
    sessions = [visit(rng, (0.7, 0.5, 0.6, 0.7 if place < 31 * 144 else 0.3)) for place in range(61 * 144)]
    devices = ["phone" if rng.random() < (0.3 if place < 31 * 144 else 0.5) else "desk" for place in range(61 * 144)]
    analysis = clickmine.mine(clicks_of(sessions, device=devices), segments="device")
    step, mix = found = analysis.compare("2024-06", "2024-05")
    assert (step.items, step.count, step.base_count) == (["checkout", "purchase"], *recount(step, sessions[31 * 144 :]))
    assert (mix.count, mix.base_count) == (devices[31 * 144 :].count(mix.segment["device"]), 30 * 144)
    for groups in (
        ("2024-06-01..", "..2024-06-01"),
        ("2024-06-01/2024-07-01",),
        (((START + 31 * day).tz_convert("Asia/Tokyo"), None), [START.date(), "2024-06-01T02:00+02:00"]),
    ):
        assert [row.count for row in analysis.compare(*groups)] == [row.count for row in found]
    assert analysis.compare("2024-05-02").first.sessions == 144


def test_sessions_in_both_groups_are_left_out_unless_one_holds_the_other():
    sessions = visits(600)
    analysis = mined(sessions[:200], sessions[200:])
    one, other, buyers, carts = (
        set(places_with(text, sessions)) for text in ("page1", "page2", "cart purchase", "cart")
    )
    found = analysis.compare("page1", "page2")
    assert (found.first.sessions, found.second.sessions, found.left_out) == (
        len(one - other),
        len(other - one),
        len(one & other),
    )
    found = analysis.compare("cart purchase", "cart")
    assert (found.first.sessions, found.second.sessions) == (len(buyers), len(carts - buyers))
    assert analysis.compare({"side": ["a"]}).second.sessions == 400


@pytest.mark.parametrize(
    ("groups", "cause"),
    [
        (("side=c", "side=a"), "no session has side=c .the commonest"),
        (("sied=a",), "did you mean 'side'"),
        (("device=a",), "only those that segments= names"),
        (("side=a", "side=a"), "the same sessions"),
        (("crat",), "did you mean 'cart'"),
        (("2024-05-01",), "needs times"),
        (("2024-13",), "no day or month"),
        (({"side": ["a", "b"]},), "no others"),
    ],
)
def test_a_group_that_can_not_be_compared_says_why(groups, cause):
    with pytest.raises(ValueError, match=cause):
        mined(visits(50), visits(50)).compare(*groups)
