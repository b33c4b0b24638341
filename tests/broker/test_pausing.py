"""The route stage alone, driven a cycle at a time."""

import time
from contextlib import closing

from confluent_kafka import TopicPartition

from clickmine.ingest.decoder import Decoder
from clickmine.kafka import route_stage
from clickmine.kafka.cluster import Cluster
from clickmine.kafka.settings import AppSettings, ClusterSettings, WorkerSettings
from clickmine.kafka.survey import Surveyor
from clickmine.pipeline.messages import Outbox
from clickmine.pipeline.settings import Plan
from tests.broker.app import eventually

CLICK, EARLY, LATE = {"session": "s", "item": "a"}, 1_700_000_000_000, 1_700_100_000_000


def test_a_paused_partition_resumes_after_the_worker_has_given_up_another(new_app, monkeypatch):
    """The allowance of each partition that stays then grows past what the paused one has read."""
    monkeypatch.setattr(route_stage, "_RECORDS_AHEAD", 900)
    app, plan = new_app(), Plan()
    leader, laggard, given_up = sources = [(app.input, partition) for partition in range(3)]
    app.send([CLICK] * 400, partition=0, timestamp=LATE)
    app.send([CLICK], partition=1, timestamp=EARLY)
    app.send([CLICK], partition=2, timestamp=LATE)
    cluster, names = Cluster(ClusterSettings.of(bootstrap=app.bootstrap)), AppSettings.of(app_id=app.id)
    worker = WorkerSettings.of(input=[app.input])
    stage = route_stage.RouteStage(
        cluster, names, worker, plan, Surveyor(cluster, worker.input, []), Decoder(plan.input)
    )

    def work_until(positions):
        def reached():
            stage.work(time.monotonic() + 0.1, Outbox())
            return stage.reader.positions == positions

        eventually(reached, f"the positions {positions}", 20)

    with closing(stage.reader), app.consumer(names.group("route")) as group:
        stage.start({source: TopicPartition(*source, 0) for source in sources})
        work_until({leader: 400, laggard: 1, given_up: 1})
        assert leader not in stage.reader.fetching
        group.commit(offsets=stage.seal(Outbox()), asynchronous=False)
        stage.drop({given_up})
        for partition in (0, 1):
            app.send([CLICK], partition=partition, timestamp=LATE)
        work_until({leader: 401, laggard: 2})
