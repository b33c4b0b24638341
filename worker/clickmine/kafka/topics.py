"""Creating an app's topics, and checking those that exist."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from confluent_kafka import KafkaError, KafkaException
from confluent_kafka.admin import ConfigResource, NewTopic, ResourceType  # type: ignore[attr-defined]

from clickmine.kafka.cluster import TIMEOUT, Cluster, explained, failure, is_denied
from clickmine.kafka.settings import AppSettings, WorkerSettings
from clickmine.model.errors import ClickmineError
from clickmine.pipeline.outbox import Role
from clickmine.telemetry import metrics
from clickmine.telemetry.logs import log

Config = dict[str, str]

LEAST_RECORD_LIMIT = 1_000_000
_LEAST_OUTPUT_LIMIT = 64 << 10
_INPUT_PARTITIONS = 4
_DEFAULT_LIMIT = 1_048_588

# Without these, retention or compaction would delete what the worker still needs.
_REQUIRED: dict[Role, Config] = {
    "shuffle": {"cleanup.policy": "delete", "retention.ms": "-1", "retention.bytes": "-1"},
    "state": {"cleanup.policy": "compact"},
    "patterns": {},
    "dead-letters": {"cleanup.policy": "delete"},
    "matches": {"cleanup.policy": "delete"},
}
# Within what Confluent Cloud allows.
_SMALL_SEGMENTS = {"max.message.bytes": str(_DEFAULT_LIMIT), "segment.bytes": str(50 << 20), "segment.ms": "14400000"}
_PREFERRED: dict[Role, Config] = {
    "shuffle": _SMALL_SEGMENTS,
    "state": _SMALL_SEGMENTS | {"delete.retention.ms": "3600000", "min.compaction.lag.ms": "0"},
    "patterns": {"cleanup.policy": "compact", "min.compaction.lag.ms": "86400000"},
    "dead-letters": {"retention.ms": str(30 * 86_400_000)},
    "matches": {"retention.ms": str(7 * 86_400_000)},
}
_REFUSALS = (KafkaError.POLICY_VIOLATION, KafkaError.INVALID_CONFIG, KafkaError.INVALID_REQUEST)
_COMPACTED_INPUT = metrics.MISCONFIGURED.labels("compacted_input")
ROLES = tuple(_REQUIRED)


class Layout(NamedTuple):
    partitions: int
    record_limits: dict[Role, int]


def _configuration(cluster: Cluster, topic: str) -> Config:
    resource = ConfigResource(ResourceType.TOPIC, topic)
    entries = cluster.admin.describe_configs([resource], request_timeout=TIMEOUT)[resource].result()
    return {name: entry.value for name, entry in entries.items() if entry.value is not None}


def _allowed(refusal: Callable[[Config], KafkaError | None], wanted: Config) -> Config:
    """As many as the cluster takes. It may also insist on some, so they are first left out, and then put back."""
    kept = dict(wanted)
    while kept and refusal(kept):
        kept.popitem()
    for name, value in wanted.items():
        if name not in kept and not refusal(kept | {name: value}):
            kept[name] = value
    return kept


def create(cluster: Cluster, topic: str, partitions: int, copies: int | None, needed: Config, wanted: Config) -> int:
    """Returns its partitions, once they take records. It goes without the `wanted` settings that are refused."""
    copies = copies or min(3, cluster.brokers)
    wanted = ({"min.insync.replicas": "2"} if copies > 2 else {}) | wanted

    def refusal(config: Config, only_ask: bool = True) -> KafkaError | None:
        new = NewTopic(topic, partitions, copies, config=config | needed)
        try:
            cluster.admin.create_topics([new], request_timeout=3 * TIMEOUT, validate_only=only_ask)[topic].result()
        except KafkaException as error:
            if error.args[0].code() in _REFUSALS:
                return error.args[0]
            if error.args[0].code() != KafkaError.TOPIC_ALREADY_EXISTS:  # another worker was first
                raise
        return None

    with explained(f"create the topic {topic}"):
        if refusal(wanted, only_ask=False):
            if error := refusal(kept := _allowed(refusal, wanted), only_ask=False):
                needs = ", ".join([*map("=".join, needed.items()), f"{partitions} partitions", f"{copies} replicas"])
                raise ClickmineError(f"can't create the topic {topic}: {error.str()}; it needs {needs}")
            dropped = ", ".join(f"{name}={value}" for name, value in wanted.items() if name not in kept)
            log.warning(f"{topic} was created without {dropped}, which the cluster refused")
    return await_leaders(cluster, topic)


def await_leaders(cluster: Cluster, topic: str) -> int:
    """A batch that a new partition refuses is lost without an error, if it takes the same producer's next one first."""
    deadline = time.monotonic() + 3 * TIMEOUT
    while time.monotonic() < deadline:
        try:
            if ends := cluster.ends((topic, partition) for partition in range(cluster.partition_count(topic))):
                return len(ends)
        except KafkaException as error:
            if is_denied(error.args[0]):
                raise failure(f"describe the topic {topic}", error.args[0]) from None
        time.sleep(0.05)
    raise ClickmineError(f"the new topic {topic} has partitions without a leader; check the cluster")


def ensure_input(cluster: Cluster, topic: str) -> None:
    with explained(f"describe the topic {topic}"):
        if not cluster.partition_count(topic):
            create(cluster, topic, _INPUT_PARTITIONS, None, {}, {})


def prepare(cluster: Cluster, app: AppSettings, worker: WorkerSettings, with_matches: bool = False) -> Layout:
    if own := set(worker.input) & {app.topic(role) for role in ROLES}:
        raise ClickmineError(f"the input {own.pop()} is one of the app's own topics; change --input or --app-id")
    input_limit = _DEFAULT_LIMIT
    for topic in worker.input:
        cluster.sources(topic, "create it, or change --input")
        input_limit = max(input_limit, _check_input(cluster, topic))
    counts: dict[Role, int] = {}
    limits: dict[Role, int] = {}
    for role in (role for role in ROLES if with_matches or role != "matches"):
        topic = app.topic(role)
        with explained(f"describe the topic {topic}"):
            # Not asked again after creating it, since the next broker may not have heard of it yet.
            if not (count := cluster.partition_count(topic)):
                needed, preferred = dict(_REQUIRED[role]), dict(_PREFERRED[role])
                if role == "shuffle":  # usually so by default, where it can't be set
                    preferred = {"retention.bytes": needed.pop("retention.bytes")} | preferred
                if role == "dead-letters":
                    preferred["max.message.bytes"] = str(min(input_limit * 21 // 20, 100 << 20))
                partitions = 1 if role == "dead-letters" else counts.get("shuffle", worker.partitions)
                count = create(cluster, topic, partitions, worker.replication_factor, needed, preferred)
            counts[role] = count
            limits[role] = _check(topic, role, _configuration(cluster, topic))
    wanted = worker.partitions if "partitions" in worker.model_fields_set else counts["shuffle"]
    if not counts["shuffle"] == counts["state"] == wanted:
        raise ClickmineError(
            f"{app.topic('shuffle')} has {counts['shuffle']} partitions and {app.topic('state')} has "
            f"{counts['state']}, but both need {wanted}, and an app's count can't change; "
            "correct --partitions, or start anew with another --app-id or `clickmine reset`"
        )
    return Layout(wanted, limits)


def _check_input(cluster: Cluster, topic: str) -> int:
    """Returns the size of the largest record that it takes."""
    config: Config = {}
    with suppress(KafkaException):  # ACLs may withhold it
        config = _configuration(cluster, topic)
    if "compact" in config.get("cleanup.policy", ""):
        _COMPACTED_INPUT.set(1)
        log.warning(
            f"the input {topic} is compacted, so Kafka deletes all but each key's last click, read or not; "
            f"run kafka-configs.sh --alter --topic {topic} --add-config cleanup.policy=delete"
        )
    return int(config.get("max.message.bytes", _DEFAULT_LIMIT))


def _check(topic: str, role: Role, config: Config) -> int:
    """Returns the size of the largest record that the topic takes."""
    alter = f"kafka-configs.sh --alter --topic {topic} --add-config"
    for name, value in _REQUIRED[role].items():
        if name not in config:
            log.warning(f"the cluster doesn't show {name} of {topic}; make sure that it is {value}, or data is lost")
        elif config[name] != value:
            raise ClickmineError(
                f"{topic} has {name}={config[name]}, which would lose data; run {alter} {name}={value}"
            )
    limit = int(config.get("max.message.bytes", LEAST_RECORD_LIMIT))
    least = LEAST_RECORD_LIMIT if role in ("shuffle", "state", "matches") else _LEAST_OUTPUT_LIMIT
    if limit < least:
        raise ClickmineError(f"{topic} takes records of only {limit:,} bytes; run {alter} max.message.bytes={least}")
    if role == "patterns" and "compact" not in config.get("cleanup.policy", "compact"):
        log.warning(f"{topic} is not compacted, so a quiet key's latest snapshot will expire")
    return limit
