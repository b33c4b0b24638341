"""An app under test: its topics, and its workers as real processes."""

import json
import re
import signal
import subprocess
import sys
import tempfile
import time
import urllib.error
import urllib.request
import uuid
from collections import defaultdict
from contextlib import closing, suppress

from confluent_kafka import Consumer, KafkaError, KafkaException, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, AlterConfigOpType, ConfigEntry, ConfigResource, NewTopic
from prometheus_client.parser import text_string_to_metric_families

from clickmine.kafka.cluster import Cluster
from clickmine.kafka.settings import ClusterSettings
from clickmine.kafka.topics import await_leaders

PATIENCE = 90
QUICK = ["session.timeout.ms=3000", "heartbeat.interval.ms=200", "transaction.timeout.ms=4000"]


def eventually(check, what="the condition", seconds=PATIENCE):
    deadline = time.monotonic() + seconds
    while not (found := check()):
        assert time.monotonic() < deadline, f"waited in vain for {what}"
        time.sleep(0.05)
    return found


def flags_of(settings):
    flags = []
    for name, value in settings.items():
        for one in value if isinstance(value, list) else [value]:
            name = name.replace("_", "-")
            flags += [f"--{name}" if one else f"--no-{name}"] if isinstance(one, bool) else [f"--{name}", str(one)]
    return flags


class WorkerProcess:
    def __init__(self, command, **options):
        self._output = tempfile.NamedTemporaryFile()  # noqa: SIM115 - closed with the worker
        self.process = self._spawn(command, **options)
        self.expected_to_run = True

    def _spawn(self, command, **options):
        return subprocess.Popen(command, stdout=self._output, stderr=self._output, **options)

    @property
    def log(self):
        with open(self._output.name) as output:  # noqa: PTH123
            return output.read()

    def await_log(self, expression):
        def found():
            gone = self.process.poll() is not None
            match = re.search(expression, self.log)
            assert match or not gone, self.log
            return match

        return eventually(found, f"{expression!r} in the log")

    @property
    def url(self):
        return self.await_log(r"metrics at (http://[\d.:]+)")[1]

    def status(self, path):
        try:
            with urllib.request.urlopen(self.url + path) as answer:
                return answer.status
        except urllib.error.HTTPError as error:
            return error.code

    def await_ready(self):
        eventually(lambda: self.status("/readyz") == 200, "readiness")
        return self

    def metrics_text(self):
        with urllib.request.urlopen(self.url + "/metrics") as answer:
            return answer.read().decode()

    def metric(self, name, **labels):
        samples = (one for family in text_string_to_metric_families(self.metrics_text()) for one in family.samples)
        return sum(
            one.value for one in samples if one.name == f"clickmine_{name}" and labels.items() <= one.labels.items()
        )

    def stop(self):
        self.expected_to_run = False
        self.process.send_signal(signal.SIGTERM)
        assert self.process.wait(PATIENCE) == 0, self.log

    def kill(self):
        self.expected_to_run = False
        self.process.kill()
        self.process.wait()

    def error(self):
        """Wait for it to stop by itself, and give its last line."""
        self.expected_to_run = False
        assert self.process.wait(PATIENCE) != 0, self.log
        assert "Traceback" not in self.log, self.log
        last = self.log.splitlines()[-1]
        return json.loads(last)["message"] if last.startswith("{") else last


class App:
    def __init__(self, bootstrap, input_partitions=3, **settings):
        self.bootstrap, self.id = bootstrap, f"app-{uuid.uuid4().hex[:8]}"
        self.input = self.topic("clicks")
        self.settings = {"input": self.input, "partitions": 2, "metrics_port": 0, "kafka": QUICK} | settings
        self.config = {"bootstrap.servers": bootstrap, "log_level": 0}
        self.admin = AdminClient(self.config)
        self.producer = Producer(self.config | {"enable.idempotence": True, "message.max.bytes": 30 << 20})
        self.workers = []
        if input_partitions:
            self.create(self.input, input_partitions, {"retention.ms": "-1", "max.message.bytes": str(30 << 20)})

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        for worker in self.workers:
            worker.kill()
        for worker in self.workers[-6:] if failure else ():
            print(f"--- worker {worker.process.pid}\n{worker.log[-8000:]}")

    def topic(self, role):
        return f"{self.id}-{role}"

    def create(self, topic, partitions, config=None):
        copies = min(3, self.bootstrap.count(",") + 1)
        self.admin.create_topics([NewTopic(topic, partitions, copies, config=config or {})])[topic].result()
        await_leaders(Cluster(ClusterSettings.of(bootstrap=self.bootstrap)), topic)

    def configure(self, topic, config):
        entries = [ConfigEntry(*pair, incremental_operation=AlterConfigOpType.SET) for pair in config.items()]
        resource = ConfigResource("topic", topic, incremental_configs=entries)
        self.admin.incremental_alter_configs([resource])[resource].result()

    def partitions(self, topic):
        return list(self.admin.list_topics(topic, timeout=30).topics[topic].partitions)

    def arguments(self, **settings):
        return ["run", *flags_of({"bootstrap": self.bootstrap, "app_id": self.id} | self.settings | settings)]

    def start(self, program=("-m", "clickmine"), env=None, **settings):
        self.workers.append(WorkerProcess([sys.executable, *program, *self.arguments(**settings)], env=env))
        return self.workers[-1]

    def send(self, values, key=None, topic=None, **options):
        for value in values:
            self.produce(value, key, topic, **options)
        self.flush()

    def produce(self, value, key=None, topic=None, **options):
        value = json.dumps(value) if isinstance(value, dict) else value
        if len(self.producer) > 50_000:
            self.flush()
        self.producer.produce(topic or self.input, value, key, **options)

    def flush(self):
        assert self.producer.flush(PATIENCE) == 0

    def transactional(self, name):
        producer = Producer(self.config | {"transactional.id": name, "transaction.timeout.ms": 600_000})
        producer.init_transactions(PATIENCE)
        return producer

    def in_sync(self):
        topics = self.admin.list_topics(timeout=30).topics.values()
        return all(len(one.isrs) == len(one.replicas) for topic in topics for one in topic.partitions.values())

    def send_sessions(self, sessions, key="shop"):
        self.send(({"items": session} for session in sessions), key)

    def consumer(self, group="tests"):
        own = {"group.id": group, "enable.auto.commit": False, "enable.partition.eof": True, "fetch.wait.max.ms": 50}
        return closing(Consumer(self.config | own | {"auto.offset.reset": "earliest", "fetch.queue.backoff.ms": 10}))

    def read(self, role):
        """The topic's committed records."""
        topic, records = self.topic(role), []
        unread = set(self.partitions(topic))
        with self.consumer() as consumer:
            consumer.assign([TopicPartition(topic, partition, -2) for partition in unread])
            deadline = time.monotonic() + PATIENCE
            while unread:
                assert time.monotonic() < deadline
                for message in consumer.consume(1000, 0.05):
                    if not message.error():
                        records.append(message)
                    elif message.error().code() == KafkaError._PARTITION_EOF:
                        unread.discard(message.partition())
        return records

    def committed(self, stage, topic):
        with self.consumer(self.topic(stage)) as consumer:
            places = [TopicPartition(topic, partition) for partition in self.partitions(topic)]

            def answered():
                with suppress(KafkaException):  # as "not coordinator", just after a broker's restart
                    return [place.offset for place in consumer.committed(places, PATIENCE)]

            return eventually(answered, "the committed offsets")

    def snapshots(self):
        """Each key's, in the order of the topic, with None for a tombstone."""
        found = defaultdict(list)
        for record in self.read("patterns"):
            found[record.key().decode()].append(record.value() and json.loads(record.value()))
        return found

    def check_workers(self):
        for worker in self.workers:
            assert not worker.expected_to_run or worker.process.poll() is None, worker.log

    def await_totals(self, totals, seconds=PATIENCE):
        """Wait until each key has published that total, and give all snapshots."""

        def reached():
            self.check_workers()
            found = self.snapshots()
            done = all(found[key] and found[key][-1]["window"]["total"] >= total for key, total in totals.items())
            return found if done else time.sleep(0.2)

        return eventually(reached, f"the totals {totals}", seconds)
