"""Sessions from clicks, on real partitions."""

import os
import random
import time

from confluent_kafka.admin import NewPartitions

from clickmine.ingest.shop import shop_sessions
from tests.broker.app import eventually
from tests.broker.expected import assert_steps

MINING = {"window": 200, "step": 100}
HOUR = 3_600_000


def now():
    return int(time.time() * 1000)


def day_of_clicks(sessions):
    """Each session ends before the next starts."""
    start, pause = now() - 30 * HOUR, 24 * HOUR // len(sessions)
    for number, session in enumerate(sessions):
        for place, item in enumerate(session):
            yield start + number * pause + place, {"session": f"s{number}", "item": item, "site": "shop"}


def test_keying_topics_and_added_partitions_change_nothing(new_app):
    sessions, rng = shop_sessions(600), random.Random(0)
    app = new_app(key="site", **MINING)
    second = app.topic("more-clicks")
    app.create(second, 2, {"retention.ms": "-1"})
    clicks = list(day_of_clicks(sessions))
    for number, (moment, click) in enumerate(clicks):
        if number == len(clicks) // 2:
            app.flush()
            app.admin.create_partitions([NewPartitions(app.input, 5)])[app.input].result()
            eventually(lambda: len(app.producer.list_topics(app.input).topics[app.input].partitions) == 5)
        key = rng.choice(["shop", click["session"], f"user-{number}", None])
        app.produce(click, key, rng.choice([app.input, second]), timestamp=moment)
    app.flush()
    for _ in range(2):
        app.start(input=[app.input, second])
    assert_steps(app.await_totals({"shop": 600})["shop"], "shop", sessions, **MINING)


def test_a_partition_added_while_it_runs_joins_open_sessions(new_app):
    app = new_app(input_partitions=1, session_gap="6s", step=1, min_count=1)
    app.start().await_ready()
    app.send([{"session": "s", "item": "cart"}])
    app.admin.create_partitions([NewPartitions(app.input, 2)])[app.input].result()
    eventually(lambda: len(app.producer.list_topics(app.input).topics[app.input].partitions) == 2)
    app.send([{"session": "s", "item": "checkout"}], partition=1, timestamp=now() + 1)
    (snapshot,) = app.await_totals({"all": 1})["all"]
    assert [one["items"] for one in snapshot["sequences"]["patterns"]] == [["cart", "checkout"]]


def test_a_backlog_waits_for_its_slowest_partition_while_the_paused_one_changes_hands(new_app, tmp_path):
    sessions = shop_sessions(6000)
    app, clicks = new_app(input_partitions=2, key="site", window=200, step=1000), list(day_of_clicks(sessions))
    # An open transaction keeps the second partition at the start of the day.
    slow = app.transactional(f"{app.id}-slow")
    slow.begin_transaction()
    for number, (moment, click) in enumerate(clicks):
        if number % 10:
            app.produce(click, partition=0, timestamp=moment)
        else:
            slow.produce(app.input, str(click).replace("'", '"'), partition=1, timestamp=moment)
    app.flush(), slow.flush()
    faulty = ("-m", "tests.broker.faulty"), os.environ | {"FAULT_FILE": str(tmp_path / "none"), "RECORDS_AHEAD": "100"}
    (tmp_path / "slowly").touch()
    first = app.start(*faulty)
    eventually(lambda: first.metric("open_sessions"))
    second = app.start(*faulty)
    eventually(lambda: second.metric("partitions", stage="route"))
    second.stop()
    eventually(lambda: first.metric("partitions", stage="route") == 2)
    time.sleep(2)
    (tmp_path / "slowly").unlink()
    time.sleep(1)
    assert not app.snapshots()
    assert first.metric("lag_records", stage="route") > len(clicks) / 2
    assert first.metric("watermark_delay_seconds", partition="1") > 24 * 3600
    slow.commit_transaction()
    assert_steps(app.await_totals({"shop": 6000})["shop"], "shop", sessions, window=200, step=1000)


def test_downtime_and_wrong_clocks_cut_no_session(new_app):
    app = new_app(session_gap="4s", step=3, min_count=1, max_length=2)
    skews = {"right": 0, "ahead": 24 * HOUR, "behind": -24 * HOUR}

    def click(item):
        app.send({"session": name, "item": item, "ts": now() + skew} for name, skew in skews.items())

    worker = app.start().await_ready()
    click("first")
    eventually(lambda: worker.metric("clicks_total", stage="mine"))
    worker.process.kill()
    for _ in range(16):
        click("more")
        time.sleep(0.4)
    click("last")
    worker.kill(), app.start()
    (snapshot,) = app.await_totals({"all": 3})["all"]
    assert {one["count"] for one in snapshot["sequences"]["patterns"] if one["items"] == ["first", "last"]} == {3}
