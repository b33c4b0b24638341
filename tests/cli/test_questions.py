"""--compare, --around and --sessions."""

import csv
import random

import pytest

import clickmine as library
from tests.cli.running import clickmine, lines_of
from tests.explore.site import clicks_of, places_with, visit

RNG = random.Random(0)
DEVICES = ["phone", "desk"] * 1000
SESSIONS = [visit(RNG, (0.9, 0.6, 0.25 if device == "phone" else 0.6, 0.7)) for device in DEVICES]
CLICKS = clicks_of(SESSIONS, device=DEVICES)
CSV = CLICKS.to_csv(index=False)


def rows_of(done):
    return list(csv.DictReader(done.stdout.removeprefix("\ufeff").splitlines()))


def test_compare_takes_the_segment_from_its_column_and_answers_as_the_library_does():
    flags = "mine", "-", "--compare", "device=phone", "--compare", "device=desk"
    expected = library.mine(CLICKS, segments="device").compare("device=phone", "device=desk")
    assert lines_of(clickmine(*flags, "--json", input=CSV)) == [expected.to_dict()]
    assert expected.findings[0].text in " ".join(clickmine(*flags, input=CSV).stdout.split())


def test_around_answers_for_the_keys_that_have_the_item():
    records = '{"key": "a", "items": ["=x", "cart", "cart"]}\n{"key": "b", "items": ["home"]}'
    done = clickmine("mine", "-", "--around", "cart", "--csv", input=records)
    found = [(row["key"], row["side"], row["item"], row["count"]) for row in rows_of(done)]
    assert found == [("a", "before", "", "0"), ("a", "before", "'=x'", "1"), ("a", "after", "", "1")]
    assert "no answer for 1 of the 2 keys" in done.stderr


def test_sessions_come_with_their_ids():
    flags, places = ("mine", "-", "--sessions", "cart !purchase"), places_with("cart !purchase", SESSIONS)
    found = lines_of(clickmine(*flags, "--json", "--segments", "device", input=CSV))
    assert [(one["session"], one["items"], one["segments"]["device"]) for one in found] == [
        (place, SESSIONS[place], DEVICES[place]) for place in places
    ]
    clicks = CLICKS[CLICKS.session.isin(places)]
    assert [
        (int(row["session"]), row["item"], int(row["ts"])) for row in rows_of(clickmine(*flags, "--csv", input=CSV))
    ] == [(row.session, row.item, row.ts.value // 10**6) for row in clicks.itertuples()]


@pytest.mark.parametrize(
    ("flags", "status", "cause"),
    [
        (["--around", "a", "--sessions", "a"], 2, "--around does not go with --sessions"),
        (
            ["--compare", "2020-01-01"],
            1,
            "no session ended from 2020-01-01 until 2020-01-02; its sessions end from 2024",
        ),
    ],
)
def test_a_question_without_an_answer_is_an_error(flags, status, cause):
    assert cause in clickmine("mine", "-", *flags, input=CSV, status=status).stderr
