"""What a worker does with the topics and offsets that it finds."""

import os
import time

import msgspec
import pytest
from confluent_kafka import OFFSET_END, ConsumerGroupTopicPartitions, TopicPartition
from confluent_kafka.admin import NewPartitions

from clickmine.ingest.shop import shop_sessions
from clickmine.pipeline.route import owner_of
from clickmine.telemetry.metrics import STAGES
from tests.broker.app import QUICK, eventually
from tests.broker.expected import assert_steps

MINING = {"window": 100, "step": 50}
SESSIONS = shop_sessions(400)
OWNER = owner_of("shop", 2)


DROPS_TWO_REQUESTS = """
from unittest import mock
from confluent_kafka import KafkaError, KafkaException
from confluent_kafka.admin import AdminClient
from clickmine.cli.app import main

real, calls = AdminClient.describe_configs, iter(range(1000))

def describe(*arguments, **options):
    if next(calls) in (1, 3):
        raise KafkaException(KafkaError(KafkaError._TRANSPORT))
    return real(*arguments, **options)

with mock.patch.object(AdminClient, "describe_configs", describe):
    main()
"""


def test_a_worker_that_loses_its_broker_while_it_starts_asks_again(new_app):
    app = new_app(input_partitions=1, **MINING)
    app.send_sessions(SESSIONS[:100])
    worker = app.start(("-c", DROPS_TWO_REQUESTS))
    app.await_totals({"shop": 100})
    assert "waiting for Kafka: can't describe the topic" in worker.log


@pytest.fixture
def used(new_app):
    """An app that has mined 100 sessions, and is stopped."""
    app = new_app(input_partitions=1, **MINING)
    app.send_sessions(SESSIONS[:100])
    worker = app.start()
    app.await_totals({"shop": 100})
    worker.stop()
    return app


def delete_records(app, topic, partition, offset=-1):
    for answer in app.admin.delete_records([TopicPartition(topic, partition, offset)]).values():
        answer.result()


def empty_the_state(app):
    app.configure(app.topic("state"), {"cleanup.policy": "compact,delete"})
    time.sleep(0.5)
    delete_records(app, app.topic("state"), OWNER)
    app.configure(app.topic("state"), {"cleanup.policy": "compact"})
    time.sleep(0.5)


def delete_group(app, stage):
    app.admin.delete_consumer_groups([app.topic(stage)])[app.topic(stage)].result()


def add_partitions(app, *roles):
    for answer in app.admin.create_partitions([NewPartitions(app.topic(role), 3) for role in roles]).values():
        answer.result()
    eventually(lambda: all(len(app.partitions(app.topic(role))) == 3 for role in roles))


def write_head(app, value):
    app.send([value], "head", app.topic("state"), partition=OWNER)


def write_note(app, note):
    with app.consumer(app.topic("route")) as group:
        group.commit(offsets=[TopicPartition(app.input, 0, 100, metadata=note)], asynchronous=False)


@pytest.mark.parametrize(
    ("harm", "message"),
    [
        (lambda app: write_head(app, b"\1junk"), ["is damaged", "clickmine reset"]),
        (lambda app: write_head(app, b"\3junk"), ["format version 3", "run the release that wrote it"]),
        (lambda app: write_head(app, b"\1" + msgspec.msgpack.encode([2] * 8)), ["a field", "run the release"]),
        (lambda app: write_note(app, '{"version": 1, "clock": 0, "more": 1}'), ["a field", "upgrade clickmine"]),
        (empty_the_state, ["state was lost", "clickmine reset"]),
        (lambda app: app.configure(app.topic("state"), {"cleanup.policy": "delete"}), ["cleanup.policy=compact"]),
        (lambda app: delete_group(app, "route"), ["expired", "--reset-offsets"]),
        (lambda app: add_partitions(app, "shuffle"), ["count can't change"]),
        (lambda app: add_partitions(app, "shuffle", "state"), ["2", "partitions", "clickmine reset"]),
    ],
    ids=[
        "damaged",
        "newer",
        "a field more",
        "a note more",
        "emptied",
        "not compacted",
        "offsets expired",
        "shuffle grew",
        "both grew",
    ],
)
def test_it_stops_and_names_the_mend_and_never_starts_empty(used, harm, message):
    harm(used)
    del used.settings["partitions"]
    used.send_sessions(SESSIONS[100:200])
    error = used.start().error()
    assert all(part in error for part in message), error
    assert len(used.snapshots()["shop"]) == 2


def test_older_state_at_the_committed_offset_is_refused(new_app, tmp_path):
    """As after a restore of the state topic alone: a timer has published since, and would do so again."""
    app = new_app(input_partitions=1, partitions=1, step=100)
    app.send_sessions(SESSIONS[:10])
    worker = app.start()
    eventually(lambda: worker.metric("sessions_total") == 10)
    worker.stop()
    older = {record.key(): record.value() for record in app.read("state")}
    offsets = app.committed("mine", app.topic("shuffle"))
    env = os.environ | {"FAULT_FILE": str(tmp_path / "none"), "BUG": "no_shuffle"}
    worker = app.start(("-m", "tests.broker.faulty"), env, snapshot_interval="100ms")
    app.await_totals({"shop": 10}), worker.stop()
    assert app.committed("mine", app.topic("shuffle")) == offsets
    for key, value in older.items():
        app.send([value], key, app.topic("state"))
    assert "is not the one that was committed" in app.start().error()


def test_the_mend_for_expired_offsets_works(used):
    delete_group(used, "route"), delete_group(used, "mine")
    moved = ConsumerGroupTopicPartitions(used.topic("route"), [TopicPartition(used.input, 0, 100)])
    used.admin.alter_consumer_group_offsets([moved])[used.topic("route")].result()
    used.send_sessions(SESSIONS[100:200])
    used.start()
    assert_steps(used.await_totals({"shop": 200})["shop"], "shop", SESSIONS[:200], **MINING)


def test_expired_input_is_reported_with_its_count(used):
    used.send_sessions(SESSIONS[100:237])
    delete_records(used, used.input, 0, 137)
    worker = used.start()
    assert_steps(used.await_totals({"shop": 200})["shop"], "shop", SESSIONS[:100] + SESSIONS[137:237], **MINING)
    assert "missed 37 records" in worker.log
    assert worker.metric("missed_records_total") == 37


def test_a_state_log_that_is_empty_from_a_later_offset_starts_a_new_app(new_app):
    app = new_app(**MINING)
    app.create(app.topic("state"), 2, {"cleanup.policy": "compact"})
    app.send([b"x"] * 3, "k", app.topic("state"), partition=OWNER)
    empty_the_state(app)
    app.send_sessions(SESSIONS[:100])
    app.start()
    assert_steps(app.await_totals({"shop": 100})["shop"], "shop", SESSIONS[:100], **MINING)


def test_the_shuffle_topic_is_trimmed(used):
    used.start()
    with used.consumer() as consumer:
        place = TopicPartition(used.topic("shuffle"), OWNER)
        eventually(lambda: consumer.get_watermark_offsets(place)[0] > 0, "a trim")


def test_a_wrong_field_name_stops_a_new_app_and_commits_nothing(new_app):
    app = new_app(input_partitions=1, session_gap="200ms", step=100)
    app.send({"sessionId": number, "item": "a"} for number in range(150))
    assert 'no field "session" (found: sessionId, item); set --session' in app.start().error()
    assert (app.committed("route", app.input), app.read("dead-letters")) == ([0], [])
    app.start(session="sessionId")
    assert app.await_totals({"all": 100})["all"][0]["frequent_items"]["patterns"][0]["count"] == 100


def test_a_slow_key_costs_neither_membership_nor_a_transaction(new_app, tmp_path):
    app, order = new_app(**MINING), tmp_path / "order"
    order.write_text("stall mine work 6")
    worker = app.start(("-m", "tests.broker.faulty"), os.environ | {"FAULT_FILE": str(order)}).await_ready()
    app.send_sessions(SESSIONS[:100])
    assert_steps(app.await_totals({"shop": 100})["shop"], "shop", SESSIONS[:100], **MINING)
    assert not order.exists()
    assert (worker.metric("aborts_total"), worker.metric("rebalances_total", stage="mine")) == (0, 1)


def test_a_base_that_spans_transactions_counts_only_when_whole(new_app, tmp_path):
    app, order = new_app(window=400, step=400), tmp_path / "order"
    sessions = [[os.urandom(2000).hex(), *session] for session in SESSIONS]
    app.send_sessions(sessions)
    router = app.start(("-m", "tests.broker.faulty"), os.environ | {"FAULT_FILE": str(order), "BUG": "no_mining"})
    eventually(lambda: router.metric("records_total") == 400)
    router.stop()
    order.write_text("kill mine commit_transaction")
    env = os.environ | {"FAULT_FILE": str(order), "TRANSACTION_BYTES": "1"}
    doomed = app.start(("-m", "tests.broker.faulty"), env)
    eventually(lambda: not order.exists())
    doomed.kill()
    assert b"base/1/0" in [record.key() for record in app.read("state")]
    assert not app.snapshots()
    app.start()
    assert_steps(app.await_totals({"shop": 400})["shop"], "shop", sessions, window=400, step=400)


def test_a_static_member_comes_back_without_a_rebalance(new_app):
    app = new_app(kafka=[*QUICK, "session.timeout.ms=30000"], **MINING)
    staying, leaving = app.start(instance_id="a"), app.start(instance_id="b")
    # Each stage has a group of its own, and either may be the last to settle.
    eventually(lambda: all(one.metric("partitions", stage=stage) for one in (staying, leaving) for stage in STAGES))
    eventually(lambda: staying.metric("partitions") + leaving.metric("partitions") == 5)
    leaving.stop()
    rebalances = staying.metric("rebalances_total")
    assert app.start(instance_id="b").await_ready().metric("partitions", stage="mine") == 1
    assert staying.metric("rebalances_total") == rebalances


def test_shuffle_records_that_no_state_holds_are_reported_as_lost(new_app):
    app = new_app(partitions=1, step=10)
    worker = app.start()
    app.send_sessions([["a"]] * 10)
    app.await_totals({"shop": 10})
    worker.stop()
    app.send([b"unread"], topic=app.topic("shuffle"))
    for answer in app.admin.delete_records([TopicPartition(app.topic("shuffle"), 0, OFFSET_END)]).values():
        answer.result()
    assert "one of the two lost records" in app.start().error()
