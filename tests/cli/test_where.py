"""Segments on the command line: --where, and what inspect proposes."""

import json
import random
import tomllib

import pytest

from clickmine import Miner
from clickmine.ingest.shop import shop_sessions
from clickmine.model.errors import ClickmineError
from clickmine.pipeline.where import Where
from clickmine.pipeline.windows import sessions_in
from tests.cli.running import clickmine, lines_of

SESSIONS, START = shop_sessions(300), 1_700_000_000_000
SEGMENTS = [
    {"device": ["mobile", "desktop", ""][number % 3], "country": "PT" if number % 5 else "BR"} for number in range(300)
]


def chosen(test):
    return [session for session, own in zip(SESSIONS, SEGMENTS, strict=True) if test(own)]


@pytest.fixture(scope="module")
def clicks(tmp_path_factory):
    rng, path = random.Random(0), tmp_path_factory.mktemp("where") / "clicks.jsonl"
    records = [
        {"session": number, "item": item, "ts": START + 100_000 * number + at, "device": own["device"]}
        | {"geo": {"country": own["country"]}, "plan": "ab"[number % 2], "button": rng.choice("xyz"), "app": "shop"}
        | {"contact": f"{number % 4}@shop.example", "account_id": number % 4, "order": f"n{number}"}
        for number, own in enumerate(SEGMENTS)
        for at, item in enumerate(SESSIONS[number])
    ]
    path.write_text("".join(json.dumps(one) + "\n" for one in records))
    return path


def test_mine_takes_a_segment_or_any_field(clicks):
    flags = ["--segments", "country=geo.country", "--where", "country=PT", "--where", "device=mobile"]
    done = clickmine("mine", clicks, *flags, "--where", "device=Tablet", "--json", "--pattern", "cart")
    expected = chosen(lambda own: own == {"device": "mobile", "country": "PT"})
    (found,) = lines_of(done)
    assert (found["window"]["sessions"], found["count"]) == (80, sum("cart" in one for one in expected))
    assert "80 of 300 sessions have country=PT, and device=mobile or device=Tablet" in done.stderr
    assert "no session has device=Tablet (the commonest: 'mobile', 'desktop')" in done.stderr


def test_mine_warns_of_an_id(clicks):
    done = clickmine("mine", clicks, "--segments", "order", "--json")
    assert "the segment 'order' has over" in done.stderr
    assert lines_of(done)[0]["window"]["crowded_segments"] == ["order"]


@pytest.fixture(scope="module")
def miner():
    miner = Miner(window=1000)
    miner.extend(SESSIONS, segments=[own | {"id": number} for number, own in enumerate(SEGMENTS)])
    return miner


def test_a_part_of_a_window(miner):
    part = Where(["device=", "device = desktop", "country=BR"]).miner_of(miner)
    assert sessions_in(part).as_lists() == chosen(lambda own: own["device"] != "mobile" and own["country"] == "BR")
    assert part.snapshot().window.sessions == 40


@pytest.mark.parametrize(
    ("conditions", "cause"),
    [
        (["device"], "takes SEGMENT=VALUE"),
        (["device!=mobile"], "takes SEGMENT=VALUE"),
        (["device==mobile"], "takes SEGMENT=VALUE"),
        (["devise=mobile"], "did you mean 'device'"),
        (["device=Mobile"], "did you mean 'mobile'"),
        (["country="], "no session has country=$"),
        (["id=7"], "has over 1,000 values"),
    ],
)
def test_a_condition_that_can_choose_nothing_says_why(miner, conditions, cause):
    with pytest.raises(ClickmineError, match=cause):
        (where := Where(conditions)).miner_of(miner)
        where.outcome()


def test_inspect_proposes_what_describes_a_session_and_no_person(clicks):
    printed = clickmine("inspect", clicks).stdout
    assert tomllib.loads(printed)["segments"] == ["device", "country=geo.country", "plan"]
    assert "PT 240, BR 60" in printed and "shop.example" not in printed
