"""Input topics that come, go, change or don't suit, on real Kafka."""

import random
import time

from confluent_kafka import ConsumerGroupTopicPartitions, TopicPartition

from clickmine.ingest.shop import shop_sessions
from tests.broker.app import eventually
from tests.broker.expected import assert_steps
from tests.broker.test_sessions import MINING, day_of_clicks
from tests.cli.running import clickmine

BRIEF = ["session.timeout.ms=1500", "heartbeat.interval.ms=200"]


def visit(app, session, topics):
    for item, topic in zip(["cart", "pay"], topics, strict=True):
        app.send([{"session": session, "item": item, "site": "shop"}], topic=topic)


def test_a_topic_is_added_and_removed_by_rolling_restarts_of_static_members(new_app):
    app = new_app(key="site", session_gap="2s", snapshot_interval="300ms", kafka=BRIEF, **MINING)
    more, sessions, rng = app.topic("more"), shop_sessions(3000), random.Random(0)
    app.create(more, 2, {"retention.ms": "-1"})
    for moment, click in day_of_clicks(sessions):
        app.produce(click, topic=more, partition=rng.randrange(2), timestamp=moment)
    app.flush()
    old, first = app.start(instance_id="a"), app.start(instance_id="b")
    old.await_ready(), first.await_ready().stop()
    new = app.start(instance_id="b", input=[app.input, more])
    assert_steps(app.await_totals({"shop": 3000})["shop"], "shop", sessions, **MINING)
    eventually(lambda: "different settings (input)" in old.log + new.log, "a report")
    assert old.metric("misconfigured", cause="settings_differ") + new.metric("misconfigured", cause="settings_differ")
    visit(app, "across", [app.input, more])
    app.await_totals({"shop": 3001})
    new.stop(), app.start(instance_id="b")
    visit(app, "after", [app.input] * 2)
    assert_steps(app.await_totals({"shop": 3002})["shop"], "shop", sessions + [["cart", "pay"]] * 2, **MINING)
    eventually(lambda: not old.metric("misconfigured"), "the report to end")


def test_an_input_recreated_with_fewer_partitions_goes_on_after_the_mend(new_app):
    app = new_app(key="site", session_gap="1s", snapshot_interval="300ms", kafka=BRIEF, **MINING)
    worker, sessions = app.start(), shop_sessions(300)
    visit(app, "before", [app.input] * 2)
    app.await_totals({"shop": 1}), worker.stop()
    app.admin.delete_topics([app.input])[app.input].result()
    eventually(lambda: not app.partitions(app.input))
    app.create(app.input, 1, {"retention.ms": "-1"})
    app.producer = type(app.producer)(app.config)
    for moment, click in day_of_clicks(sessions):
        app.produce(click, timestamp=moment)
    visit(app, "after", [app.input] * 2)
    assert "recreated" in app.start().error()
    moved = ConsumerGroupTopicPartitions(app.topic("route"), [TopicPartition(app.input, 0, 0)])
    app.admin.alter_consumer_group_offsets([moved])[app.topic("route")].result()
    app.start()
    everything = [["cart", "pay"], *sessions, ["cart", "pay"]]
    assert_steps(app.await_totals({"shop": 302})["shop"], "shop", everything, **MINING)


def test_a_topic_keyed_by_visitor_stops_a_new_app_before_it_stores_a_click(new_app):
    app, sessions = new_app(**MINING), shop_sessions(3000)
    for moment, click in day_of_clicks(sessions):
        app.produce(click, f"visitor-{int(click['session'][1:]) // 2}", timestamp=moment)
    app.flush()
    for _ in range(2):
        assert "set --key =all" in app.start().error()
    assert app.committed("route", app.input) == [0, 0, 0]
    app.start(key="=all")
    published = app.await_totals({"all": 3000})
    assert list(published) == ["all"]
    assert_steps(published["all"], "all", sessions, **MINING)


def test_visitors_who_come_slowly_stop_it_too_and_restarts_store_no_more_of_them(new_app):
    app = new_app(input_partitions=1, max_keys=100)

    def visitors_come(numbers):
        for number in numbers:
            app.produce({"items": ["a"]}, f"visitor-{number}")
        app.flush()

    worker = app.start()
    visitors_come(range(70))
    eventually(lambda: worker.metric("records_total") == 70)
    visitors_come(range(70, 120))
    assert "set --key =all" in worker.error() and "set --key =all" in app.start().error()
    assert app.committed("route", app.input) == [70]


def test_a_full_app_forgets_its_visitors_and_keeps_its_good_key(new_app):
    app, sessions = new_app(input_partitions=1, max_keys=40, snapshot_interval="200ms", **MINING), shop_sessions(400)
    forget = "forget", "--bootstrap", app.bootstrap, "--app-id", app.id
    app.send_sessions(sessions[:150])
    for number in range(200):
        app.produce({"items": ["a"]}, f"visitor-{number}")
    app.flush()
    worker = app.start(key="@key")
    eventually(lambda: len(app.snapshots()) == 80)
    assert "clickmine forget" in worker.log
    assert "did you mean" in clickmine(*forget, "shopp", status=1).stderr.lower()
    told = clickmine(*forget, "--under", 5, input="n\n", status=1).stderr
    assert "for good: 79 ('visitor-" in told and "stay: 1 ('shop')" in told
    clickmine(*forget, "--under", 5, "--yes")
    eventually(lambda: worker.metric("keys") == 1)
    worker.kill(), app.start(key="@key")
    app.send_sessions(sessions[150:]), app.send_sessions(sessions, "all")
    published = app.await_totals({"shop": 400, "all": 400})
    for key in ("shop", "all"):
        assert_steps(published.pop(key), key, sessions, **MINING)
    assert [snapshots[-1] for snapshots in published.values()] == [None] * 79
    eventually(lambda: app.workers[-1].metric("keys") == 2)


def test_many_keys_with_a_few_more_sessions_each_are_mined(new_app):
    app = new_app(input_partitions=1, step=1000)
    for number in range(7200):
        app.produce({"items": ["a"]}, f"shop-{number % 1200}")
    app.flush()
    worker = app.start()
    eventually(lambda: app.check_workers() or worker.metric("keys") == 1200)


def test_a_compacted_input_is_reported(new_app):
    app = new_app(input_partitions=0)
    app.create(app.input, 1, {"cleanup.policy": "compact"})
    worker = app.start().await_ready()
    assert f"the input {app.input} is compacted" in worker.log
    assert worker.metric("misconfigured", cause="compacted_input") == 1


def test_a_hot_key_takes_turns_with_one_whose_sessions_lie_behind_its_own(new_app):
    app = new_app(input_partitions=1, partitions=1, window=100, step=2, max_patterns=5)
    app.send([b'{"items": ["a", "b"]}'] * 400_000, "hot")
    app.send_sessions([["c"]] * 2, "calm")
    worker = app.start()
    eventually(lambda: worker.metric("keys") == 2, "the calm key's sessions to be read")
    time.sleep(0.3)
    assert 600_000 < worker.metric("mining_lag_clicks") < 900_000
    worker.stop()
    published = app.snapshots()
    assert published["calm"] and published["hot"][-1]["window"]["total"] < 100_000
