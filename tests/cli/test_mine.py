"""clickmine mine, inspect and demo, as a user runs them."""

import csv
import json
import time
import tomllib
from collections import Counter

import pytest

from clickmine import Miner
from clickmine.ingest.shop import shop_sessions
from clickmine.model.pattern_syntax import parse_pattern
from tests.cli.running import clickmine, lines_of
from tests.ingest.test_cases import CASES, RIGHT

SESSIONS = shop_sessions(250)
LINES = "\n".join(map(" ".join, SESSIONS))
DAYS = "user,page,time\n" + "".join(
    f"{n},{item},2024-05-{1 + n // 10:02} 10:00:{at:02}\n" for n in range(250) for at, item in enumerate(SESSIONS[n])
)


def test_json_is_each_step_and_then_the_final_window():
    miner = Miner(window=200, step=100, funnel=["paid"])
    expected = [*miner.extend(SESSIONS), miner.snapshot()]
    assert lines_of(clickmine("mine", "-", "--window", 200, "--step", 100, "--json", input=LINES)) == [
        one.to_dict() for one in expected
    ]


def test_the_table_says_what_it_covers_and_suggests_a_lower_support():
    done = clickmine("mine", "-", "--window", 100, "--min-support", 0.9, input=DAYS)
    assert "all: last 100 of 250 sessions, 2024-05-16 10:00:0" in done.stdout
    assert "lower --min-support" in done.stderr


def test_a_whole_period_without_decay():
    flags = ["--window", "all", "--since", "2024-05-03", "--until", "2024-05-13", "--json"]
    (found,) = lines_of(clickmine("mine", "-", *flags, input=DAYS))
    expected = Miner(window=100, decay="none").extend(SESSIONS[20:120])[-1].to_dict()
    assert (found["window"]["sessions"], found["sequences"]) == (100, expected["sequences"])


def test_by_default_it_covers_the_whole_file_and_says_how_it_was_read():
    done = clickmine(
        "mine",
        "-",
        "--json",
        "--recent",
        30_000,
        input="user,page\n-1,a\n" + "".join(f"{n},a\n" for n in range(10_050)),
    )
    (found,) = lines_of(done)
    assert (found["window"]["sessions"], found["settings"]["decay"]) == (10_050, "none")
    for note in ("session = user, item = page; no time", "Skipped 1: clicks with no id", "cut from 30,000 to 5,025"):
        assert note in done.stderr


def test_since_counts_back_from_now():
    clicks = "user,page,ts\n" + "".join(f"{hours},a,{int(time.time()) - 3600 * hours}\n" for hours in (1, 23, 25))
    assert "all 2 sessions" in clickmine("mine", "-", "--since", "24h", input=clicks).stdout
    assert "end from 2024-05-01 " in clickmine("mine", "-", "--since", "24h", input=DAYS, status=1).stderr


def test_one_pattern_as_csv():
    shown = clickmine("mine", "-", "--csv", "--pattern", "a !b", input="a b\na\nb").stdout
    (row,) = csv.DictReader(shown.removeprefix("\ufeff").splitlines())
    assert (row["pattern"], row["count"], row["base_count"]) == ("a !b", "1", "2")


@pytest.mark.parametrize("name", ["debezium.jsonl", "posthog-export.csv", "snowplow-enriched.tsv", "ga4-flat.csv"])
def test_what_inspect_prints_for_a_vendors_file_reads_it(tmp_path, name):
    (tmp_path / "app.toml").write_text(clickmine("inspect", CASES / name).stdout)
    (found,) = lines_of(clickmine("mine", CASES / name, "--config", tmp_path / "app.toml", "--min-count", 1, "--json"))
    listed = {one["items"][0]: one["count"] for one in found["frequent_items"]["patterns"]}
    assert listed == Counter(item for session in RIGHT[name][1] for item in session)


def test_flags_win_then_the_environment_then_the_file(tmp_path):
    (tmp_path / "app.toml").write_text("window = 30\nstep = 30\nmin_count = 3\ngoals = ['paid']")
    env = {"CLICKMINE_STEP": "20", "CLICKMINE_MIN_COUNT": "2"}
    found = lines_of(
        clickmine("mine", "-", "--config", tmp_path / "app.toml", "--min-count", 1, "--json", env=env, input=LINES)
    )
    assert [found[0]["settings"][name] for name in ("window", "step", "min_count", "goals")] == [30, 20, 1, ["paid"]]


def test_containing_and_another_order():
    found = lines_of(clickmine("mine", "-", "--containing", "paid", "--sort", "sessions", "--json", input=LINES))[-1]
    for name in ("itemsets", "sequences", "negative_sequences"):
        counts = [one["count"] for one in found[name]["patterns"] if "paid" in one["items"]]
        assert len(counts) == len(found[name]["patterns"]) > 3 and counts == sorted(counts, reverse=True)


def test_one_pattern_in_words_with_examples():
    shown = clickmine("mine", "-", "--pattern", "'a b' !c", input='["a b", "c"]\n["x", "a b"]').stdout
    assert "1 of 2 sessions with a b, 50%, had no c after it." in shown and "  x 'a b'" in shown


def test_users_text_stays_text_in_a_terminal_and_a_spreadsheet():
    items = ["=cmd()", "+1", "-2", "@x", "007", "1/2", "TRUE", "Mar-5", "\x1b[2J", "[red]x"]
    records = "\n".join([json.dumps({"key": "=1+1", "items": [item]}) for item in items] * 5)
    shown = clickmine("mine", "-", input=records).stdout
    assert "\x1b" not in shown and "[red]x" in shown
    table = list(
        csv.DictReader(clickmine("mine", "-", "--csv", input=records).stdout.removeprefix("\ufeff").splitlines())
    )
    assert all(row["key"] == "'=1+1'" and row["pattern"][0] == "'" for row in table)
    assert {parse_pattern(row["pattern"])[0][0] for row in table} >= set(items) - {"\x1b[2J"}


def test_items_that_differ_only_by_case_are_pointed_out():
    assert "'Cart' and 'cart' count as different items" in clickmine("mine", "-", input="Cart\ncart").stderr


def test_bad_rows_stop_it_or_are_each_reported():
    broken = DAYS + "9,,2024-05-01\n"
    place = f"line {len(broken.splitlines()):,}"
    assert place in clickmine("mine", "-", input=broken, status=1).stderr
    assert place in clickmine("mine", "-", "--skip-bad-rows", input=broken).stderr


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["mine", "nowhere.csv"], 1, "there is no file nowhere.csv"),
        (["mine", "-"], 1, "has no sessions"),
        (["mine", "-", "--session-gap", "30"], 2, "duration with a unit"),
        (["run", "--input", "x"], 2, "pass --bootstrap"),
    ],
)
def test_an_error_is_one_line(arguments, status, cause):
    (line,) = clickmine(*arguments, status=status).stderr.splitlines()
    assert cause in line


def test_inspect_finds_nested_fields_and_urls_and_its_output_is_a_configuration(tmp_path):
    records = (
        {"visitor": {"sessionId": number}, "view": {"url": f"https://shop.example/{item}/{number}?token=secret"}}
        for number, session in enumerate(SESSIONS)
        for item in session
    )
    (tmp_path / "clicks").write_text("\n".join(map(json.dumps, records)))
    printed = clickmine("inspect", tmp_path / "clicks").stdout
    assert tomllib.loads(printed)["session"] == "visitor.sessionId"
    (tmp_path / "app.toml").write_text(printed)
    shown = clickmine("mine", tmp_path / "clicks", "--config", tmp_path / "app.toml").stdout
    assert "/cart/:id" in shown and "secret" not in shown + printed


def test_the_demo_shows_abandoned_carts_and_ends():
    assert "carts abandoned" in clickmine("demo", "--seconds", 8).stdout
