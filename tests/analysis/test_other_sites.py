"""Findings on sites that are built unlike the generated shop."""

import random

import pytest

from clickmine.model.snapshot.sentences import rough_percent
from tests.analysis.stories import rows, told, whole


def browsing(seed, sessions=10_000):
    rng = random.Random(seed)
    return rng, [[f"page-{rng.randrange(30)}" for _ in range(rng.randint(2, 12))] for _ in range(sessions)]


@pytest.mark.parametrize(("groups", "bundles"), [(2, 2), (8, 1)])
def test_files_that_load_with_their_pages_are_one_row(groups, bundles):
    rng, sessions = browsing(0)
    for session in rng.sample(sessions, 4000):
        page = rng.randrange(groups)
        session[1:1] = [f"file-{page}-{part}" for part in range(5) if rng.random() < 0.8]
    found = rows(whole(sessions, goals=[]))
    assert [row["kind"] for row in found].count("bundle") == bundles
    assert (len(found) == 1 and "files that one page loads" in found[0]["text"]) == (bundles == 1)


@pytest.mark.parametrize(("last", "is_news"), [("error", True), ("/account/logout", False), ("Signed Out", False)])
def test_the_back_button_and_signing_out_are_no_news(last, is_news):
    rng, sessions = browsing(1)
    for session in rng.sample(sessions, 3000):
        session[1:1] = ["list", f"offer-{rng.randrange(4)}", *["list"] * (rng.random() < 0.7)]
    for session in rng.sample(sessions, 1000):
        session.append(last)
    found = rows(whole(sessions, goals=[]))
    assert not any(row["kind"] == "path" and row["items"][1] == "list" for row in found)
    assert any(row["kind"] == "exit" and row["items"] == [last] for row in found) == is_news


def test_small_additions_to_a_catalogue_share_a_row():
    rng, sessions = browsing(2, 30_000)
    for number, (first, share) in enumerate([(9000, 0.008), (15_000, 0.007), (12_000, 0.1)]):
        for session in (one for one in sessions[first:] if rng.random() < share):
            session.insert(rng.randrange(len(session) + 1), f"new-{number}")
    large, small = rows(whole(sessions, goals=[]))
    assert (large["items"], small["items"]) == (["new-2"], ["new-0"]) and small["text"].endswith("Also new: new-1.")


def hub_site(seed, stories):
    """Spokes between visits to a hub, at which no session ends; then each step is a toss."""
    rng, spokes = random.Random(seed), [f"spoke-{number}" for number in range(25)]

    def visit():
        clicks = []
        for spoke in rng.choices(spokes, k=1 + int(rng.expovariate(1 / 6))):
            clicks += ["hub"] * (rng.random() < 0.45) + [spoke]
            if stories and spoke == "spoke-0" and rng.random() < 0.6:
                return clicks
            clicks += ["hub"] * (stories and spoke == "spoke-1" and rng.random() < 0.7)
        lift = (1.6 if "spoke-2" in clicks else 1) * (2 if {"spoke-3", "spoke-4"} <= {*clicks} else 1) if stories else 1
        if rng.random() < 0.5:
            clicks += ["cart"] + ["paid"] * (rng.random() < 0.2 * lift)
        return clicks

    return [visit() for _ in range(40_000)]


def test_a_hub_neither_hides_stories_nor_makes_any():
    assert told(whole(hub_site(1, stories=False))) == []
    snapshot = whole(hub_site(1, stories=True))
    assert sorted(one[:2] for one in told(snapshot)) == [
        ("driver", ["spoke-0"]),
        ("driver", ["spoke-2"]),
        ("driver", ["spoke-3", "spoke-4"]),
        ("path", ["spoke-1", "hub"]),
    ]
    assert ["the last click of" in row["text"] for row in rows(snapshot)].count(True) == 1


def test_a_page_that_raises_the_goal_is_a_driver_and_a_click_that_comes_with_a_step_is_none():
    rng, pages = random.Random(0), [f"page-{number}" for number in range(15)]

    def visit():
        clicks = []
        while not clicks or rng.random() < 0.85:
            clicks.append("product" if rng.random() < 0.3 else rng.choice(pages))
            if clicks[-1] == "product":
                clicks += ["zoom"] * (rng.random() < 0.2)
                if rng.random() < (0.5 if "page-0" in clicks else 0.25):
                    return clicks + ["cart"] + ["paid"] * (rng.random() < 0.4)
        return clicks

    found = told(whole([visit() for _ in range(40_000)]))
    assert [items for kind, items, _ in found if kind == "driver"] == [["page-0"]]


def test_an_event_that_follows_any_page_makes_no_path_and_no_exit():
    rng = random.Random(0)

    def visit():
        clicks, pages = [], rng.choices(range(40), k=1 if rng.random() < 0.6 else rng.randint(2, 9))
        for page in pages:
            clicks += [f"page-{page}", *["advert"] * (rng.random() < 0.12)]
            if page == 0:
                break
        return clicks

    assert told(whole([visit() for _ in range(60_000)], goals=[])) == [("exit", ["page-0"], {})]


@pytest.mark.parametrize(("folder", "drivers"), [("/policies/", 1), ("https://shop.example/policies/", 1), ("/", 2)])
def test_pages_of_one_folder_that_lose_goals_together_share_a_row(folder, drivers):
    rng, sessions = browsing(3, 30_000)
    for session in sessions:
        read = [folder + page for page in ("returns", "shipping") if rng.random() < 0.4] * (rng.random() < 0.3)
        session[1:1] = read
        session += ["paid"] * (rng.random() < 0.2 * 0.4 ** len(read))
    found = [row for row in rows(whole(sessions)) if row["kind"] == "driver"]
    assert len(found) == drivers
    assert all(folder + page in "".join(row["text"] for row in found) for page in ("returns", "shipping"))


@pytest.mark.parametrize("in_order", [0.5, 0.9])
def test_a_pair_says_which_of_the_two_comes_first_if_one_mostly_does(in_order):
    rng, sessions = browsing(4)
    for session in rng.sample(sessions, 1500):
        first, second = ["map", "hotel"][:: 1 if rng.random() < in_order else -1]
        session[1:2] = [first, session[1], second][rng.random() < 0.3 :]
    (row,) = [row for row in rows(whole(sessions, goals=[])) if row["kind"] == "bundle"]
    both = [one for one in sessions if {"map", "hotel"} <= {*one}]
    share = sum(one.index("map") < one.index("hotel") for one in both) / len(both)
    assert row["text"].endswith(f"In {rough_percent(share)} of those with both, map came first.") == (in_order > 0.5)


def test_no_page_is_an_exit_for_ending_fewer_sessions_than_most_do():
    rng, ends = random.Random(0), {f"page-{number}": 0.6 for number in range(12)} | {"mild": 0.35}

    def visit():
        clicks = []
        while not clicks or rng.random() >= ends.get(clicks[-1], 0):
            clicks.append(rng.choice(list(ends)) if rng.random() < 0.25 else f"hub-{rng.randrange(4)}")
        return clicks

    assert not [one for one in told(whole([visit() for _ in range(40_000)], goals=[])) if one[0] == "exit"]


def checkout_site(visit):
    rng, sessions = browsing(5, 30_000)
    return [[*session, "cart", *visit(rng)] if rng.random() < 0.2 else session for session in sessions]


def test_the_side_pages_of_one_step_are_no_bundle():
    def visit(rng):
        return rng.choices(["tip", "address", "voucher"], k=rng.choice([0, 0, 1, 2, 3])) + ["paid"] * (
            rng.random() < 0.5
        )

    assert told(whole(checkout_site(visit))) == []


@pytest.mark.parametrize("factor", [1, 0.5])
def test_a_steps_only_side_page_is_compared_with_the_step(factor):
    def visit(rng):
        read = rng.random() < 0.4
        end = ["paid"] if rng.random() < 0.5 * factor**read else ["page-0"] * (rng.random() < 0.2)
        return ["fees"] * read + end

    assert (("driver", ["fees"], {}) in told(whole(checkout_site(visit)))) == (factor < 1)


def test_menus_give_way_to_a_bundle_that_is_news():
    rng, sessions = browsing(6, 20_000)
    for session in sessions:
        menu = rng.randrange(8)
        below = [f"menu-{menu}-{page}" for page in rng.sample(range(4), rng.randrange(4))]
        session += [f"menu-{menu}", *below] * (menu < 4)
        session[1:1] = rng.sample(["tent", "stove", "map"], 2 if rng.random() < 0.03 else rng.random() < 0.1)
    bundles = [items for kind, items, _ in told(whole(sessions, goals=[])) if kind == "bundle"]
    assert bundles[0] == ["map", "stove", "tent"] and len(bundles) <= 2


def test_a_driver_says_where_in_the_funnel_it_matters():
    def visit(rng):
        asks = rng.random() < 0.15
        return ["terms"] * (rng.random() < 0.5) + ["help"] * asks + ["paid"] * (rng.random() < (0.1 if asks else 0.5))

    sessions = checkout_site(visit)
    sessions = [[*one, "help"] if at % 8 == 0 and "cart" not in one else one for at, one in enumerate(sessions)]
    (row,) = [row for row in rows(whole(sessions)) if row["items"] == ["help"]]
    late = [one for one in sessions if {"cart", "help"} <= {*one}]
    assert f"as far as cart: {sum('paid' in one for one in late)} of {len(late)} did" in row["text"]


def test_a_new_item_says_how_many_of_its_sessions_had_the_goal():
    sessions = checkout_site(lambda rng: ["paid"] * (rng.random() < 0.5))
    sessions[20_000::10] = with_it = [["sale", *one] for one in sessions[20_000::10]]
    (row,) = rows(whole(sessions))
    assert row["text"].endswith(f"none did. Of the 1,000, {sum('paid' in one for one in with_it)} had paid.")
