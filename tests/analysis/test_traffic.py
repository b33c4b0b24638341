"""Episodes beside a change in who comes, and changes that are gradual."""

import random

import pytest

from tests.analysis.recount import recounted
from tests.analysis.stories import DAY, START, rows, whole

DAYS = 28


def site(share, rate=lambda day: 1, pace=lambda day: 1, sessions=40_000):
    """`share` of the visitors are social ones, who reach the cart half as often. All three go by the day."""
    rng, hours = random.Random(0), [hour / 24 for hour in range(24 * DAYS)]
    days = sorted(hour + rng.random() / 24 for hour in rng.choices(hours, list(map(pace, hours)), k=sessions))
    visits, segments = [], []
    for day in days:
        segments.append({"channel": "social" if rng.random() < share(day) else "search", "os": rng.choice("ab")})
        visits.append(
            [f"page-{rng.randrange(9)}" for _ in range(rng.randint(1, 5))] + ["product"] * (rng.random() < 0.6)
        )
        if "product" in visits[-1] and rng.random() < rate(day) * (0.2 if "social" in segments[-1].values() else 0.5):
            visits[-1] += ["cart"] + ["paid"] * (rng.random() < 0.6)
    return visits, [START + int(day * DAY) for day in days], segments


def episodes(sessions, times, segments):
    found = [row for row in rows(whole(sessions, times, segments)) if row["kind"] == "episode"]
    window = list(zip(sessions, segments, strict=True))
    assert [(row["count"], row["base_count"]) for row in found] == [recounted(row, window, 1, ()) for row in found]
    return found


def days_of(row):
    return [(row[end] - START) / DAY for end in ("since_ts", "until_ts")]


CAMPAIGN = {"share": lambda day: 0.6 if 14 <= day < 19 else 0.1, "pace": lambda day: 2.25 if 14 <= day < 19 else 1}


@pytest.mark.parametrize("usual", [0.1, 0])
def test_a_campaign_that_lowers_a_rate_loses_no_goals_and_says_who_came(usual):
    (row,) = episodes(*site(lambda day: 0.6 if 14 <= day < 19 else usual, pace=CAMPAIGN["pace"]))
    assert row["goals"] == 0 and "mix of sessions explains it: social sessions were" in row["text"]
    assert days_of(row) == pytest.approx([14, 19], abs=1)


def test_a_release_that_converts_less_loses_goals():
    (row,) = episodes(*site(lambda day: 0.8 if day > 20 else 0.05))
    assert row["goals"] < 0 and row["ongoing"] and "social sessions were" in row["text"]


@pytest.mark.parametrize("since", [3, 11])
def test_an_incident_is_neither_hidden_by_a_campaign_nor_joined_to_it(since):
    found = episodes(*site(rate=lambda day: 0.7 if since <= day < since + 3 else 1, **CAMPAIGN))
    (row,) = [one for one in found if one["goals"]]
    assert row["segment"] == {} and days_of(row) == pytest.approx([since, since + 3], abs=1)


@pytest.mark.parametrize(("change", "word"), [(-0.35, "falling"), (0.5, "rising")])
def test_a_gradual_change_is_one_row_that_is_going_on(change, word):
    (row,) = episodes(*site(rate=lambda day: 1 + change * day / DAYS, **CAMPAIGN))
    assert row["ongoing"] and row["goals"] * change > 0 and f"It has kept {word}" in row["text"]
    assert (row["items"], row["segment"]) == (["product", "cart"], {})


def test_a_later_steps_outage_does_not_explain_an_earlier_steps_decline():
    sessions, times, segments = site(lambda day: 0, lambda day: 1 - 0.35 * day / DAYS)
    sessions[20_000:24_000] = [
        [item for item in one if item != "paid" or len(one) % 4 == 0] for one in sessions[20_000:24_000]
    ]
    assert sorted(row["items"][-1] for row in episodes(sessions, times, segments)) == ["cart", "paid"]


def test_a_decline_that_begins_late_is_dated_to_then():
    (row,) = episodes(*site(lambda day: 0, lambda day: 1 - 0.04 * max(0, day - 13)))
    assert days_of(row)[0] == pytest.approx(14, abs=3)


def with_bots(sessions, times, segments):
    bots = [(["product"], START + 16 * DAY + 40_000 * at, {"channel": "search", "os": "a"}) for at in range(4000)]
    return zip(*sorted([*zip(sessions, times, segments, strict=True), *bots], key=lambda one: one[1]), strict=True)


def test_a_wave_of_bots_loses_no_goals_and_hides_no_outage():
    sessions, times, segments = site(lambda day: 0.06)
    for at in range(4000, 12_000):
        if segments[at]["channel"] == "social":
            sessions[at] = [item for item in sessions[at] if item not in ("cart", "paid")]
    outage, wave = episodes(*with_bots(sessions, times, segments))
    assert (outage["segment"], wave["segment"], wave["goals"]) == ({"channel": "social"}, {}, 0)
    assert "sessions of one click were" in wave["text"]


def test_visitors_who_can_only_leave_at_once_are_an_outage_though_traffic_is_high():
    sessions, times, segments = site(lambda day: 0, pace=lambda day: 1.7 if 10 <= day < 14 else 1)
    for at, time in enumerate(times):
        if 10 <= (time - START) / DAY < 14 and segments[at]["os"] == "a":
            sessions[at] = ["product"]
    assert [row["segment"] for row in episodes(sessions, times, segments) if row["goals"] < 0] == [{"os": "a"}]


def test_a_renamed_step_is_one_row_and_blames_no_segment_that_spread_meanwhile():
    sessions, times, segments = site(lambda day: 0)
    for at in range(len(sessions)):
        segments[at]["version"] = "new" if at * 7919 % 40_000 < at else "old"
        sessions[at] = ["basket" if item == "cart" and at > 33_000 else item for item in sessions[at]]
    (row,) = rows(whole(sessions, times, segments))
    assert row["items"][-1] == "cart" and "basket began just then" in row["text"]


def test_a_weak_segment_is_not_told_again_as_the_strength_of_another():
    rng, sessions, segments = random.Random(0), [], []
    for _ in range(40_000):
        (device,) = rng.choices(["phone", "desktop", "tablet"], [46, 46, 8])
        reaches = rng.random() < {"phone": 0.3, "desktop": 0.48, "tablet": 0.38}[device]
        sessions.append(["home", "product", *["cart", "paid"][: rng.randint(1, 2) * reaches]][rng.random() < 0.5 :])
        segments.append({"device": device})
    assert [row["segment"] for row in rows(whole(sessions, None, segments)) if row["segment"]] == [{"device": "phone"}]
