"""A stage alone, driven a cycle at a time, for races that whole workers seldom meet."""

import time
from contextlib import closing, suppress

import pytest
from confluent_kafka import KafkaException, TopicPartition

from clickmine.ingest.records.decoder import Decoder
from clickmine.kafka.cluster import Cluster
from clickmine.kafka.cycle import membership
from clickmine.kafka.cycle.transactions import Aborted
from clickmine.kafka.mine_stage import MineStage
from clickmine.kafka.route import pacing
from clickmine.kafka.route.stage import RouteStage
from clickmine.kafka.settings import AppSettings, ClusterSettings, WorkerSettings
from clickmine.kafka.survey import Surveyor
from clickmine.pipeline.outbox import Outbox
from clickmine.pipeline.settings import Plan
from tests.broker.app import eventually

CLICK, EARLY, LATE = {"session": "s", "item": "a"}, 1_700_000_000_000, 1_700_100_000_000


def start(stage, committed):
    """As the loop does, which asks again while a new broker has no coordinator."""

    def started():
        with suppress(KafkaException):
            stage.start(committed)
            return True

    eventually(started)


def test_a_paused_partition_resumes_after_the_worker_has_given_up_another(new_app, monkeypatch):
    """The allowance of each partition that stays then grows past what the paused one has read."""
    monkeypatch.setattr(pacing, "_RECORDS_AHEAD", 3300)
    app, plan = new_app(), Plan()
    leader, laggard, given_up = sources = [(app.input, partition) for partition in range(3)]
    app.send([CLICK] * 1400, partition=0, timestamp=LATE)  # enough to confirm its clock's jump
    app.send([CLICK], partition=1, timestamp=EARLY)
    app.send([CLICK], partition=2, timestamp=LATE)
    cluster, names = Cluster(ClusterSettings.of(bootstrap=app.bootstrap)), AppSettings.of(app_id=app.id)
    worker = WorkerSettings.of(input=[app.input])
    stage = RouteStage(cluster, names, worker, plan, Surveyor(cluster, worker.input, []), Decoder(plan.input))

    def work_until(positions):
        def reached():
            stage.work(time.monotonic() + 0.1, Outbox())
            return stage.reader.positions == positions and stage.reader.fetching <= stage.reader.at_end

        eventually(reached, f"the positions {positions}", 20)

    with closing(stage.reader), app.consumer(names.group("route")) as group:
        start(stage, {source: TopicPartition(*source, 0) for source in sources})
        work_until({leader: 1400, laggard: 1, given_up: 1})
        stage.work(time.monotonic() + 0.1, Outbox())  # a pause follows the read that calls for it
        assert leader not in stage.reader.fetching
        group.commit(offsets=stage.seal(Outbox()), asynchronous=False)
        stage.drop({given_up})
        for partition in (0, 1):
            app.send([CLICK], partition=partition, timestamp=LATE)
        work_until({leader: 1401, laggard: 2})


def test_a_member_whose_join_never_ends_starts_over(new_app, monkeypatch):
    """A first client that drops its subscription stands in for one that a broker's restart left waiting."""
    clients = []

    class Client(membership.Consumer):
        def subscribe(self, *arguments, **callbacks):
            clients.append(self)
            if len(clients) > 1:
                super().subscribe(*arguments, **callbacks)

    monkeypatch.setattr(membership, "Consumer", Client)
    monkeypatch.setattr(membership, "_SESSIONS_TO_JOIN", 0.2)
    app, gains = new_app(), []
    cluster = Cluster(ClusterSettings.of(bootstrap=app.bootstrap))
    with closing(membership.Membership(cluster, app.topic("route"), None)) as member:
        member.join([app.input], gains.append, gains.remove)
        eventually(lambda: member.poll() or member.owned)
        assert gains == [{(app.input, partition) for partition in range(3)}]


def test_a_stalled_task_whose_records_another_worker_has_trimmed_restores_and_goes_on(new_app):
    app = new_app(partitions=1, step=10)
    worker, shuffle = app.start(), (app.topic("shuffle"), 0)
    app.send_sessions([["a"]] * 10)
    app.await_totals({"shop": 10})
    cluster = Cluster(ClusterSettings.of(bootstrap=app.bootstrap))
    stage = MineStage(cluster, AppSettings.of(app_id=app.id), Plan(), Surveyor(cluster, (app.input,), []))

    def work_until(reached):
        eventually(lambda: stage.work(time.monotonic() + 0.1, Outbox()) or reached(), seconds=20)

    with closing(stage.reader):
        start(stage, {shuffle: TopicPartition(*shuffle, 0)})
        work_until(lambda: stage.ready)
        stage.reader.pause(shuffle)
        app.send_sessions([["b"]] * 10)
        app.await_totals({"shop": 20})
        worker.stop()
        trimmed = TopicPartition(*shuffle, app.committed("mine", shuffle[0])[0])
        for answer in app.admin.delete_records([trimmed]).values():
            answer.result()
        with pytest.raises(Aborted, match="trimmed"):
            work_until(lambda: False)
        stage.drop({shuffle})
        start(stage, {shuffle: trimmed})
        work_until(lambda: shuffle in stage.reader.at_end)


def test_a_restore_behind_a_transaction_that_stays_open_says_so_and_goes_on_after_it(new_app, monkeypatch):
    warnings = []
    monkeypatch.setattr("clickmine.kafka.cluster._HANGING_SECONDS", 0)
    monkeypatch.setattr("clickmine.kafka.cluster.warn_rarely", lambda _, text: warnings.append(text))
    app = new_app()
    for role in ("shuffle", "state"):
        app.create(app.topic(role), 1)
    (producer := app.transactional(app.id)).begin_transaction()
    producer.produce(app.topic("state"), b"never committed", b"head")
    producer.flush()
    cluster, source = Cluster(ClusterSettings.of(bootstrap=app.bootstrap)), (app.topic("shuffle"), 0)
    stage = MineStage(cluster, AppSettings.of(app_id=app.id), Plan(), Surveyor(cluster, [app.input], [source]))
    with closing(stage.reader):
        start(stage, {source: TopicPartition(*source, -1001)})
        eventually(lambda: stage.work(time.monotonic() + 0.1, Outbox()) or warnings)
        assert "find-hanging" in warnings[0] and not stage.ready
        producer.abort_transaction()
        eventually(lambda: stage.work(time.monotonic() + 0.1, Outbox()) or stage.ready)
