"""Clearing an app, or some of its keys."""

import time
from collections import defaultdict

from confluent_kafka import ConsumerGroupState, KafkaError, KafkaException

from clickmine.kafka.cluster import TIMEOUT, Cluster, explained
from clickmine.kafka.sender import Sender
from clickmine.kafka.settings import AppSettings
from clickmine.kafka.topics import ROLES
from clickmine.model.errors import ClickmineError
from clickmine.pipeline.formats.shuffle import Shuffle
from clickmine.pipeline.route import owner_of
from clickmine.telemetry.metrics import STAGES

_KEYS_A_RECORD = 50  # of the longest there can be


def belongings(cluster: Cluster, app: AppSettings) -> tuple[list[str], list[str]]:
    """Its topics and its groups. An output topic that the user named is not its own. Refuses while it runs."""
    groups = []
    with explained(f"describe the app {app.app_id}"):
        topics = [app.topic(role) for role in ROLES if app.topic(role) != app.output]
        asked = cluster.admin.describe_consumer_groups(list(map(app.group, STAGES)), request_timeout=TIMEOUT)
        for name, answer in asked.items():
            try:
                group = answer.result()
            except KafkaException as error:
                if error.args[0].code() == KafkaError.GROUP_ID_NOT_FOUND:
                    continue
                raise
            if group.members:
                raise ClickmineError(f"{name} has {len(group.members)} workers; stop them, and wait out their sessions")
            groups += [name] * (group.state != ConsumerGroupState.DEAD)
        return list(filter(cluster.partition_count, topics)), groups


def remove(cluster: Cluster, topics: list[str], groups: list[str]) -> None:
    """If this is cut short, a worker refuses what is left, and a second try finishes it."""
    for group in groups:
        with explained(f"delete the group {group}"):
            cluster.admin.delete_consumer_groups([group], request_timeout=TIMEOUT)[group].result()
    for topic in topics:
        with explained(f"delete the topic {topic}"):
            cluster.admin.delete_topics([topic], request_timeout=3 * TIMEOUT)[topic].result()
            deadline = time.monotonic() + TIMEOUT
            while cluster.partition_count(topic) and time.monotonic() < deadline:
                time.sleep(0.05)


def remove_keys(cluster: Cluster, app: AppSettings, keys: list[str]) -> None:
    """Asks the tasks that own them, through the shuffle topic, so that the deletion commits like any other work."""
    partitions, by_owner = len(cluster.sources(app.topic("shuffle"), "check --app-id")), defaultdict(list)
    for key in keys:
        by_owner[owner_of(key, partitions)].append(key)
    sender = Sender(cluster.settings, app.topic("shuffle"))
    for owner, own in by_owner.items():
        for start in range(0, len(own), _KEYS_A_RECORD):
            sender.send_to(owner, Shuffle(partitions, forget=tuple(own[start : start + _KEYS_A_RECORD])).to_record())
    sender.flush()
