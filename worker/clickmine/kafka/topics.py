"""Creating an app's topics, and checking those that exist."""

import time
from contextlib import suppress
from typing import NamedTuple

from confluent_kafka import KafkaError, KafkaException
from confluent_kafka.admin import ConfigResource, NewTopic, ResourceType  # type: ignore[attr-defined]

from clickmine.kafka.cluster import TIMEOUT, Cluster, explained
from clickmine.kafka.settings import AppSettings, WorkerSettings
from clickmine.model.errors import ClickmineError
from clickmine.pipeline.outbox import Role
from clickmine.telemetry.logs import log

LEAST_RECORD_LIMIT = 1_000_000
_LEAST_OUTPUT_LIMIT = 64 << 10
_INPUT_PARTITIONS = 4
_DEFAULT_LIMIT = 1_048_588

# Without these, retention or compaction would delete what the worker still needs.
_REQUIRED: dict[Role, dict[str, str]] = {
    "shuffle": {"cleanup.policy": "delete", "retention.ms": "-1", "retention.bytes": "-1"},
    "state": {"cleanup.policy": "compact"},
    "patterns": {},
    "dead-letters": {"cleanup.policy": "delete"},
}
_SMALL_SEGMENTS = {"segment.bytes": str(32 << 20), "segment.ms": "3600000", "max.message.bytes": str(_DEFAULT_LIMIT)}
_PREFERRED: dict[Role, dict[str, str]] = {
    "shuffle": _SMALL_SEGMENTS,
    "state": _SMALL_SEGMENTS | {"delete.retention.ms": "3600000", "min.compaction.lag.ms": "0"},
    "patterns": {"cleanup.policy": "compact", "min.compaction.lag.ms": "86400000"},
    "dead-letters": {"retention.ms": str(30 * 86_400_000)},
}
ROLES = tuple(_REQUIRED)


class Layout(NamedTuple):
    partitions: int
    record_limits: dict[Role, int]


def _configuration(cluster: Cluster, topic: str) -> dict[str, str]:
    resource = ConfigResource(ResourceType.TOPIC, topic)
    entries = cluster.admin.describe_configs([resource], request_timeout=TIMEOUT)[resource].result()
    return {name: entry.value for name, entry in entries.items()}


def create(cluster: Cluster, topic: str, partitions: int, copies: int | None, config: dict[str, str]) -> None:
    """Returns once the topic is known. Another worker may have been first."""
    copies = copies or min(3, cluster.brokers)
    config = config | ({"min.insync.replicas": "2"} if copies > 2 else {})
    with explained(f"create the topic {topic}"):
        try:
            new = NewTopic(topic, partitions, copies, config=config)
            cluster.admin.create_topics([new], request_timeout=3 * TIMEOUT)[topic].result()
        except KafkaException as error:
            if error.args[0].code() != KafkaError.TOPIC_ALREADY_EXISTS:
                raise
        deadline = time.monotonic() + TIMEOUT
        while not cluster.partition_count(topic) and time.monotonic() < deadline:
            time.sleep(0.05)


def ensure_input(cluster: Cluster, topic: str) -> None:
    with explained(f"describe the topic {topic}"):
        if not cluster.partition_count(topic):
            create(cluster, topic, _INPUT_PARTITIONS, None, {})


def prepare(cluster: Cluster, app: AppSettings, worker: WorkerSettings) -> Layout:
    if own := set(worker.input) & {app.topic(role) for role in ROLES}:
        raise ClickmineError(f"the input {own.pop()} is one of the app's own topics; change --input or --app-id")
    input_limit = _DEFAULT_LIMIT
    for topic in worker.input:
        cluster.sources(topic, "create it, or change --input")
        with suppress(KafkaException):  # only a hint, which ACLs may withhold
            input_limit = max(input_limit, int(_configuration(cluster, topic)["max.message.bytes"]))
    counts: dict[Role, int] = {}
    limits: dict[Role, int] = {}
    for role in ROLES:
        topic = app.topic(role)
        with explained(f"describe the topic {topic}"):
            if not cluster.partition_count(topic):
                config = _PREFERRED[role] | _REQUIRED[role]
                if role == "dead-letters":
                    config["max.message.bytes"] = str(min(input_limit * 21 // 20, 100 << 20))
                partitions = 1 if role == "dead-letters" else counts.get("shuffle", worker.partitions)
                create(cluster, topic, partitions, worker.replication_factor, config)
            counts[role] = cluster.partition_count(topic)
            limits[role] = _check(topic, role, _configuration(cluster, topic))
    wanted = worker.partitions if "partitions" in worker.model_fields_set else counts["shuffle"]
    if not counts["shuffle"] == counts["state"] == wanted:
        raise ClickmineError(
            f"{app.topic('shuffle')} has {counts['shuffle']} partitions and {app.topic('state')} has "
            f"{counts['state']}, but both need {wanted}, and an app's count can't change; "
            "correct --partitions, or start anew with another --app-id or `clickmine reset`"
        )
    return Layout(wanted, limits)


def _check(topic: str, role: Role, config: dict[str, str]) -> int:
    """Returns the size of the largest record that the topic takes."""
    alter = f"kafka-configs.sh --alter --topic {topic} --add-config"
    for name, value in _REQUIRED[role].items():
        if config[name] != value:
            raise ClickmineError(
                f"{topic} has {name}={config[name]}, which would lose data; run {alter} {name}={value}"
            )
    limit = int(config["max.message.bytes"])
    least = LEAST_RECORD_LIMIT if role in ("shuffle", "state") else _LEAST_OUTPUT_LIMIT
    if limit < least:
        raise ClickmineError(f"{topic} takes records of only {limit:,} bytes; run {alter} max.message.bytes={least}")
    if role == "patterns" and "compact" not in config["cleanup.policy"]:
        log.warning(f"{topic} is not compacted, so a quiet key's latest snapshot will expire")
    return limit
