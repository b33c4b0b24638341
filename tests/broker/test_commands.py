"""The commands that talk to Kafka."""

import json
import subprocess
import sys
import time
import tomllib

import pytest

from clickmine import Miner
from clickmine.ingest.shop import shop_sessions
from tests.broker.app import eventually
from tests.broker.expected import comparable
from tests.cli.running import clickmine, lines_of
from tests.ingest.test_cases import CASES, RIGHT
from tests.ingest.vendors import segment

SESSIONS = shop_sessions(330)


@pytest.fixture
def running(new_app):
    app = new_app(window=200, step=100, goals=["checkout"])
    app.send_sessions(SESSIONS[:230]), app.send_sessions(SESSIONS[:100], "<b>other")
    worker = app.start()
    app.await_totals({"shop": 200, "<b>other": 100})
    eventually(lambda: worker.metric("sessions_total") == 330 and not worker.metric("waiting_sessions"))
    return app


def where(app):
    return "--bootstrap", app.bootstrap, "--app-id", app.id


@pytest.mark.parametrize("how", [[], ["--clicks"]], ids=["sessions", "clicks"])
def test_a_replayed_file_gives_the_snapshots_of_mine(new_app, tmp_path, how):
    app = new_app(input_partitions=0, window=200, step=100, session_gap="1s", goals=["paid"])
    file = tmp_path / "sessions.txt"
    file.write_text("\n".join(map(" ".join, SESSIONS)))
    clickmine("replay", file, "--bootstrap", app.bootstrap, "--topic", app.input, *how)
    app.start()
    published = list(map(comparable, app.await_totals({"all": 300})["all"]))
    assert (
        published == lines_of(clickmine("mine", file, "--window", 200, "--step", 100, "--goals", "paid", "--json"))[:-1]
    )


def test_json_lines_without_times_are_replayed(new_app):
    app, clicks = new_app(), [{"session": "s", "item": item} for item in ("home", "cart")]
    clickmine(
        "replay", "-", "--bootstrap", app.bootstrap, "--topic", app.input, input="\n".join(map(json.dumps, clicks))
    )
    assert [json.loads(record.value()) for record in app.read("clicks")] == [{"items": ["home", "cart"]}]


@pytest.mark.parametrize(
    "name", ["debezium.jsonl", "snowplow-enriched.tsv", "posthog-ingestion.jsonl", "ga4-batch-order.jsonl"]
)
def test_what_inspect_prints_for_a_vendors_topic_runs_a_worker(new_app, name):
    app, expected = new_app(step=3, min_count=1, session_gap="1m"), RIGHT[name][1]
    app.send((CASES / name).read_bytes().split(b"\n")[:-1], timestamp=int(time.time() * 1000) - 600_000)
    printed = tomllib.loads(clickmine("inspect", app.input, "--bootstrap", app.bootstrap).stdout)
    app.start(**{setting: value for setting, value in printed.items() if setting != "app_id"})
    (snapshot,) = app.await_totals({"all": 3})["all"]
    assert (expected[0], 3) in [(one["items"], one["count"]) for one in snapshot["sequences"]["patterns"]]


def test_query_mines_the_committed_window_under_any_settings(running):
    worker = running.workers[0]
    rebalances = worker.metric("rebalances_total")
    for flags, given in (
        ([], {}),
        (["--containing", "paid", "--decay", "none"], {"containing": "paid", "decay": "none"}),
    ):
        miner = Miner(key="shop", window=200, step=100, goals=["checkout"], **given)
        miner.extend(SESSIONS[:230])
        (found,) = lines_of(clickmine("query", "shop", *where(running), "--json", *flags))
        assert comparable(found) == miner.snapshot().to_dict()
    (counted,) = lines_of(clickmine("query", "shop", *where(running), "--json", "--pattern", "cart !checkout"))
    abandoned = [one for one in SESSIONS[30:230] if "cart" in one and "checkout" not in one]
    assert (counted["count"], counted["examples"]) == (len(abandoned), abandoned[::-1][:5])
    shorter, miner = [one for one in SESSIONS[30:230] if len(one) <= 3], Miner(key="shop", window=200, step=100)
    miner.extend(shorter)
    done = clickmine("query", "shop", *where(running), "--json", "--max-session-clicks", 3)
    assert lines_of(done)[0]["sequences"] == miner.snapshot().to_dict()["sequences"]
    assert f"Skipped {200 - len(shorter)}: sessions with more clicks" in done.stderr
    assert "did you mean 'shop'" in clickmine("query", "shpo", *where(running), status=1).stderr
    assert worker.metric("rebalances_total") == rebalances


def test_show_lists_keys_prints_the_latest_and_follows(running):
    keys = lines_of(clickmine("show", *where(running), "--json"))
    assert [(one["key"], one["window"]["total"]) for one in keys] == [("<b>other", 100), ("shop", 200)]
    assert "shop: all 200 sessions" in clickmine("show", "shop", *where(running)).stdout
    command = [sys.executable, "-m", "clickmine", "show", "shop", *where(running), "--json", "--follow"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as follower:
        try:
            first = json.loads(follower.stdout.readline())
            running.send_sessions(SESSIONS[230:])
            assert [first, json.loads(follower.stdout.readline())] == running.snapshots()["shop"][1:]
        finally:
            follower.kill()


def test_reset_asks_refuses_while_it_runs_and_then_clears(running):
    assert "stop them" in clickmine("reset", *where(running), "--yes", status=1).stderr
    running.workers[0].stop()
    before = running.snapshots()
    for answer in ("n\n", ""):
        assert "nothing was deleted" in clickmine("reset", *where(running), input=answer, status=1).stderr
    assert running.snapshots() == before
    clickmine("reset", *where(running), input="y\n")
    assert not running.partitions(running.topic("state"))
    running.start(partitions=3).await_ready()
    assert running.await_totals({"shop": 200, "<b>other": 100}) == before


def test_inspect_prints_a_configuration_that_runs_and_commits_nothing(new_app, tmp_path):
    app = new_app()
    for number, session in enumerate(SESSIONS[:100]):
        app.send(
            (segment(f"u{number}", f"{page}/{number}", 1_700_000_000_000 + at) for at, page in enumerate(session)),
            f"u{number}",
        )
    printed = clickmine("inspect", app.input, "--bootstrap", app.bootstrap).stdout
    assert tomllib.loads(printed)["format"] == "segment"
    assert app.committed("route", app.input) == [-1001] * 3
    assert "clickmine-inspect" not in [one.group_id for one in app.admin.list_consumer_groups().result().valid]
    (tmp_path / "app.toml").write_text(printed)
    app.start(config=tmp_path / "app.toml", session_gap="1s", step=100)
    assert app.await_totals({"all": 100})["all"][0]["frequent_items"]["patterns"][0]["items"] == ["/product/:id"]
