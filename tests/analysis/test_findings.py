"""Findings tell the planted stories, and nothing else."""

import csv
import io
import random

import pytest

from clickmine import Miner
from clickmine.ingest.shop import FUNNEL, OUTAGE_DAYS, SALE_DAY
from clickmine.report.spreadsheet import write_csv
from tests.analysis.recount import recounted
from tests.analysis.stories import DAY, ONLY_FINDINGS, START, STORIES, dealt_at_random, funnel, month, rows, told, whole


@pytest.mark.parametrize("seed", range(2))
def test_each_story_is_told_once_and_nothing_else_is(seed):
    snapshot = whole(*month(seed))
    assert funnel(snapshot) == FUNNEL
    assert sorted(told(snapshot), key=str) == sorted(STORIES, key=str)
    outage, sale = (rows(snapshot)[told(snapshot).index(story)] for story in STORIES[:2])
    assert [(outage[end] - START) / DAY for end in ("since_ts", "until_ts")] == pytest.approx(OUTAGE_DAYS, abs=1)
    assert (sale["since_ts"] - START) / DAY == pytest.approx(SALE_DAY, abs=1)
    assert (outage["ongoing"], sale["ongoing"]) == (False, True)
    at_stake = [abs(row["goals"]) for row in rows(snapshot)]
    assert at_stake == sorted(at_stake, reverse=True)


def test_without_stories_there_is_a_funnel_and_no_finding():
    snapshot = whole(*month(0, stories=False))
    assert (funnel(snapshot), told(snapshot)) == (FUNNEL, [])
    assert "Nothing differs from what chance would give" in repr(snapshot)


def test_a_small_site_gets_its_funnel_and_its_plainest_stories():
    snapshot = whole(*month(0, 3000))
    assert funnel(snapshot) == FUNNEL
    assert sum(story in told(snapshot) for story in STORIES) >= 3


def test_clicks_dealt_at_random_give_nothing():
    rng, alarms = random.Random(0), 0
    for first in range(0, 60_000, 1000):
        sessions, times, segments = (column[first : first + 2000] for column in month(0))
        snapshot = whole(dealt_at_random(sessions, rng), times, segments)
        alarms += bool(rows(snapshot)) or funnel(snapshot) != ("paid",)
    assert alarms <= 1


def test_every_count_is_that_of_a_recount_as_the_window_slides():
    sessions, times, segments = month(0)
    sessions = [one + ["search"] * ("gift-cards" in one) for one in sessions]
    sessions = [one[: one.index("about") + 1] if "about" in one and "paid" not in one else one for one in sessions]
    miner, kinds = Miner(window=20_000, step=5000, goals=["paid"], watch=["cart !paid"], **ONLY_FINDINGS), set()
    for snapshot in miner.extend(sessions, times, segments)[2::3]:
        first = snapshot.total - snapshot.window.sessions
        window = list(zip(sessions, segments, strict=True))[first : snapshot.total]
        for row in rows(snapshot):
            kinds.add(row["kind"])
            assert (row["count"], row["base_count"]) == recounted(row, window, first + 1, {"hover"}), row["text"]
            assert f"{row['count']:,} of " in row["text"]
            if row["kind"] != "episode":
                assert [sum(point[name] for point in row["series"]) for name in ("count", "base_count")] == [
                    row["count"],
                    row["base_count"],
                ]
    assert kinds == {"episode", "driver", "path", "bundle", "exit"}


@pytest.mark.parametrize("step", [700, 3000, 9000])
def test_a_miner_that_followed_the_window_gives_what_a_new_one_does(step):
    sessions, times, segments = (column[15_000:33_000] for column in month(1))
    sessions = [[*one, f"one-off-{number}"] if number % 3 else one for number, one in enumerate(sessions)]
    settings = {"window": 6000, "step": step, "goals": ["paid", "contact"], "watch": ["cart !paid"], **ONLY_FINDINGS}
    following, forgetting = Miner(**settings), Miner(**settings)
    for first in range(0, len(sessions), step):
        batch = [column[first : first + step] for column in (sessions, times, segments)]
        forgetting.drop_search()
        assert [one.to_json() for one in following.extend(*batch)] == [
            one.to_json() for one in forgetting.extend(*batch)
        ]


@pytest.mark.parametrize(("step", "since", "until"), [("cart", 6, 31), ("checkout", 0, 24), ("product", 4, 27)])
def test_a_step_that_is_not_tracked_for_most_of_the_month_comes_first_and_bends_nothing(step, since, until):
    sessions, times, segments = month(0, stories=False)
    untracked = [since <= (time - START) / DAY < until for time in times]
    sessions = [
        [item for item in one if item != step or not gone] for one, gone in zip(sessions, untracked, strict=True)
    ]
    snapshot = whole(sessions, times, segments)
    assert funnel(snapshot) == tuple(item for item in FUNNEL if item != step)
    assert told(snapshot) == [("episode", [step], {})]
    assert rows(snapshot)[0]["count"] == 0 and "check its tracking" in rows(snapshot)[0]["text"]


def test_without_a_goal_there_is_no_funnel_and_no_driver():
    snapshot = whole(*month(0, 3000), goals=[])
    assert snapshot.to_dict()["funnels"] == []
    assert {kind for kind, *_ in told(snapshot)} <= {"episode", "path", "bundle", "exit"}


def test_sorted_baskets_have_bundles_but_no_order():
    snapshot = whole([sorted(set(one)) for one in month(0)[0][:20_000]], goals=[])
    assert {kind for kind, *_ in told(snapshot)} == {"bundle"}
    assert not snapshot.to_dict()["transitions"]["patterns"]


def test_in_a_spreadsheet_a_sentence_is_no_formula():
    sessions, times, segments = month(0, 3000)
    snapshot = whole([["=1+1" if item == "help" else item for item in one] for one in sessions], times, segments)
    write_csv([snapshot], sheet := io.StringIO())
    lines = list(csv.DictReader(sheet.getvalue().splitlines()))
    assert [line["pattern"] for line in lines if line["section"] == "funnels"] == list(FUNNEL)
    assert any(line["text"].startswith("'=1+1 leads straight") for line in lines)
    assert snapshot.to_pandas("findings")["text"].tolist() == [row["text"] for row in rows(snapshot)]


def test_landings_and_single_pages_are_told_apart():
    sessions = [
        ["advert", *one[: number % 40 // 9 * 3 * (number % 2)]] if number % 3 == 0 else one
        for number, one in enumerate(month(0, stories=False)[0][:20_000])
    ]
    landed = [one for one in sessions if one[0] == "advert"]
    (driver,), (exit_,) = (
        [row for row in rows(whole(sessions, goals=goals)) if row["items"] == ["advert"]] for goals in (["paid"], [])
    )
    assert f"others: {sum('paid' in one for one in landed)} of {len(landed):,} did." in driver["text"]
    assert f"For {sum(set(one) <= {'advert', 'hover'} for one in landed):,} it was all" in exit_["text"]


def test_landing_pages_with_one_story_share_a_row():
    sessions = month(0, stories=False)[0][:30_000]
    sessions = [["session_start", f"advert-{at % 6}"] if at % 6 < 2 else one for at, one in enumerate(sessions)]
    (row,) = [row for row in rows(whole(sessions)) if "advert" in row["text"]]
    assert row["kind"] == "driver" and ": 0 of 5,000 did" in row["text"] and "(0 of 5,000)" in row["text"]


def test_a_watched_drop_off_does_not_tell_an_outage_again():
    snapshot = whole(*month(0), watch=["checkout !paid"])
    assert [one for one in told(snapshot) if one[0] == "episode"] == STORIES[:2]
