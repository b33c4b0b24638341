"""The worker's main job, on real Kafka."""

import json
import socket
import time

import pytest
from confluent_kafka.admin import ConfigResource

from clickmine.ingest.shop import shop_sessions
from tests.broker.app import App, eventually
from tests.broker.expected import assert_steps
from tests.broker.jars import free_port

MINING = {"window": 200, "step": 50}


def test_sessions_of_several_keys_give_the_librarys_snapshots_across_a_restart(new_app):
    app = new_app(**MINING)
    sessions = {key: shop_sessions(430, seed) for seed, key in enumerate(("eu", "us", "größe"))}
    for key, some in sessions.items():
        app.send_sessions(some[:230], key)
    first = app.start()
    app.await_totals(dict.fromkeys(sessions, 200))
    eventually(lambda: first.metric("sessions_total") == 690)
    assert first.metric("clicks_total", stage="mine") == sum(
        len(one) for some in sessions.values() for one in some[:230]
    )
    assert first.metric("snapshots_total", trigger="step") == 12
    for histogram in ("click_to_commit", "snapshot_latency", "mining", "commit"):
        assert first.metric(f"{histogram}_seconds_count") > 0
    eventually(lambda: first.metric("lag_records") == 0)
    first.stop()
    for key, some in sessions.items():
        app.send_sessions(some[230:], key)
    app.start()
    published = app.await_totals(dict.fromkeys(sessions, 400))
    for key, some in sessions.items():
        assert_steps(published[key], key, some, **MINING)


def test_clicks_on_a_quiet_topic_close_and_are_published_by_the_timer(new_app):
    app = new_app(session_gap="3s", snapshot_interval="500ms", min_count=1)
    app.send([{"session": "s1", "item": "cart"}, {"session": 2, "item": "cart"}])
    app.send([{"session": "2", "item": "checkout", "ts": time.time() + 0.5}])
    app.start()
    last = app.await_totals({"all": 2})["all"][-1]
    assert last["trigger"] == "timer"
    assert last["window"]["oldest_ts"] <= last["window"]["newest_ts"]
    assert [(one["items"], one["confidence"]) for one in last["sequences"]["patterns"]] == [(["cart", "checkout"], 0.5)]
    time.sleep(1.5)
    assert app.snapshots()["all"][-1] == last
    assert [one["window"]["total"] for one in app.snapshots()["all"]].count(2) == 1


def test_an_unreadable_record_is_a_dead_letter_and_the_worker_goes_on(new_app):
    app = new_app(input_partitions=1, step=2)
    huge = b'{"items": ["' + b"x" * (17 << 20) + b'"]}'
    app.send([{"items": ["a"]}])
    app.send([b"\xff{", {"sessionId": "secret-1", "item": "a"}, None, huge], "k", headers=[("trace", b"t1")])
    app.send([{"items": ["b"]}])
    worker = app.start()
    app.await_totals({"all": 2})
    letters = app.read("dead-letters")
    assert [letter.value() for letter in letters] == [b"\xff{", b'{"sessionId": "secret-1", "item": "a"}', huge]
    headers = [dict(letter.headers()) for letter in letters]
    assert [one["clickmine.cause"] for one in headers] == [b"undecodable", b"missing_field", b"too_large"]
    assert headers[1]["clickmine.error"] == b'no field "session" (found: sessionId, item); set --session'
    assert (headers[1]["clickmine.topic"], headers[1]["clickmine.offset"]) == (app.input.encode(), b"2")
    assert (letters[0].key(), headers[0]["trace"]) == (b"k", b"t1")
    assert worker.metric("dead_letters_total") == 3
    assert worker.metric("skipped_total", cause="tombstone") == 1
    assert all(json.loads(line)["level"] for line in worker.log.splitlines())
    assert "secret-1" not in worker.log


def test_records_too_big_for_their_topics_are_cut_and_say_so(new_app):
    app = new_app(window=300, step=300, max_patterns="none", min_count=1, min_support=0.003)
    app.create(app.topic("patterns"), 1, {"cleanup.policy": "compact", "max.message.bytes": "70000"})
    app.create(app.topic("dead-letters"), 1, {"max.message.bytes": "70000"})
    app.send_sessions(shop_sessions(300))
    app.send([b"?" * 100_000], "shop")
    app.start()
    snapshot = app.await_totals({"shop": 300})["shop"][0]
    assert 60_000 < len(app.read("patterns")[0].value()) < 70_000
    assert snapshot["negative_sequences"]["truncated"]
    (letter,) = eventually(lambda: app.read("dead-letters"))
    assert dict(letter.headers())["clickmine.truncated"] == b"100000"


def test_it_creates_its_topics_and_listens_on_loopback_only(new_app):
    app = new_app()
    worker = app.start().await_ready()
    assert worker.url.startswith("http://127.0.0.1:")
    assert worker.status("/healthz") == 200

    def configuration(role):
        resource = ConfigResource("topic", app.topic(role))
        return {name: entry.value for name, entry in app.admin.describe_configs([resource])[resource].result().items()}

    assert configuration("state")["cleanup.policy"] == configuration("patterns")["cleanup.policy"] == "compact"
    assert configuration("patterns")["min.compaction.lag.ms"] == "86400000"
    assert configuration("shuffle")["retention.ms"] == "-1"
    worker.stop()


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"input": "nowhere"}, "there is no topic 'nowhere'"),
        ({"kafka": ["isolation.level=read_uncommitted"]}, "exactly-once"),
        ({"kafka": ["no.such.setting=1"]}, "no.such.setting"),
        ({"kafka": ["session.timeout.ms=5"]}, "session"),
        ({"min_support": 2}, "min_support"),
    ],
)
def test_a_wrong_setting_gives_one_line(new_app, settings, cause):
    assert cause in new_app().start(**settings).error()


def test_a_busy_metrics_port_gives_one_line(new_app):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--metrics-port" in new_app().start(metrics_port=taken.getsockname()[1]).error()


def test_an_unreachable_broker_gives_one_line():
    with App(f"127.0.0.1:{free_port()}", input_partitions=0) as app:
        worker = app.start()
        assert "can't connect to Kafka" in worker.error()
        assert len(worker.log.splitlines()) == 1
