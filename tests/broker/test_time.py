"""Time windows, expiry and large states on real topics."""

import json
import random
import time

from clickmine.ingest.shop import shop_sessions
from tests.broker.app import eventually
from tests.cli.running import clickmine, lines_of
from tests.mining import time_twin
from tests.mining.twin import assert_agrees

START, MINUTE, YEAR = 1_500_000_000_000, 60_000, 365 * 86_400_000


def where(app):
    return "--bootstrap", app.bootstrap, "--app-id", app.id


def steps_in(snapshots):
    return [one for one in snapshots if one and one["trigger"] == "step"]


def test_a_replayed_file_with_old_times_gives_the_steps_of_mine_through_a_kill(new_app, tmp_path):
    app = new_app(input_partitions=0, window="2h", step="30m", session_gap="1m", goals=["paid"])
    lines = [
        json.dumps({"items": items, "ts": START + number * MINUTE + YEAR * (number > 400)})
        for number, items in enumerate(shop_sessions(600))
    ]
    for name, part in (("whole", lines), ("first", lines[:250]), ("rest", lines[250:])):
        (tmp_path / f"{name}.jsonl").write_text("\n".join(part))
    flags = "--window", "2h", "--step", "30m", "--goals", "paid", "--json"
    mined = steps_in(lines_of(clickmine("mine", tmp_path / "whole.jsonl", *flags)))
    clickmine("replay", tmp_path / "first.jsonl", "--bootstrap", app.bootstrap, "--topic", app.input)
    worker = app.start()
    app.await_totals({"all": 200})
    worker.kill()
    clickmine("replay", tmp_path / "rest.jsonl", "--bootstrap", app.bootstrap, "--topic", app.input)
    app.start()
    assert steps_in(app.await_totals({"all": mined[-1]["window"]["total"]})["all"])[: len(mined)] == mined


def test_a_quiet_key_drains_and_then_leaves_both_topics(new_app):
    app = new_app(window="4s", step="2s", max_age="8s", session_gap="1s", min_count=1, partitions=1)
    sessions, began = [["secret", "b"], ["secret"], ["b", "c"]], int(time.time() * 1000) - 60_000
    times = [began, began + 1500, began + 5000]
    for number, (items, stamp) in enumerate(zip(sessions, times, strict=True)):
        app.send(({"session": f"s{number}", "item": item} for item in items), "leaver", timestamp=stamp)
    worker = app.start()

    def has_left():
        app.check_workers()
        app.send([{"items": ["a"]}], "stayer")
        state = {record.key(): record.value() or b"" for record in app.read("state")}
        published = app.snapshots()
        is_clean = not any(b"leaver" in value or b"secret" in value for value in state.values())
        return published["leaver"][-1:] == [None] and published["stayer"] and is_clean

    eventually(has_left)
    worker.stop()  # or the stayer would expire too
    *snapshots, _ = app.snapshots()["leaver"]
    named = [(one["window"]["until_ts"], one["window"]["total"]) for one in snapshots]
    assert named == time_twin.steps(times, 4000, 2000, began + 60_000)
    for one in snapshots:
        assert_agrees(one, [sessions[at] for at in time_twin.held(times, one["window"]["until_ts"], 4000)])
    assert [one["key"] for one in lines_of(clickmine("show", *where(app), "--json"))] == ["stayer"]
    for command in ("show", "query"):
        assert "there is no key 'leaver'" in clickmine(command, "leaver", *where(app), status=1).stderr


def test_a_state_too_large_to_hold_as_records_is_restored_whole_after_a_typo(new_app):
    rng, quick = random.Random(1), {"itemsets": False, "sequences": False, "findings": False}
    app = new_app(window=4000, step=1000, partitions=1, **quick)
    sessions = [[rng.randbytes(600).hex(), "cart"][: 2 - number % 4 // 3] for number in range(5000)]
    app.send_sessions(sessions[:4000]), app.send_sessions([["cart"]] * 1000, "small")
    worker = app.start()
    app.await_totals({"shop": 4000, "small": 1000})
    eventually(lambda: worker.metric("state_bytes") > 4 << 20)
    worker.stop()
    app.send_sessions(sessions[4000:])
    app.start(window=40).await_log("sessions that an earlier --window held are kept until")
    assert app.await_totals({"shop": 5000})["shop"][-1]["window"]["sessions"] == 40
    for key, sizes in (("shop", (4000, 3000)), ("small", (1000, 1000))):
        (found,) = lines_of(clickmine("query", key, *where(app), "--window", 4000, "--watch", "cart", "--json"))
        assert (found["window"]["sessions"], found["watched"]["patterns"][0]["count"]) == sizes
