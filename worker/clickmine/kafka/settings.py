"""Which cluster, which topics, and what librdkafka is told."""

import logging
import re
from typing import Any

from pydantic import Field, SecretStr, field_validator

from clickmine.kafka.msk import msk_sign_in
from clickmine.model.settings import Settings
from clickmine.pipeline.outbox import Role

# What exactly-once, or a key's place in the output, rests on. None: each client has its own value.
_FIXED: dict[str, str | None] = {
    "acks": "all",
    "allow.auto.create.topics": "false",
    "auto.offset.reset": "error",
    "enable.auto.commit": "false",
    "enable.idempotence": "true",
    "enable.partition.eof": "true",
    "group.protocol": "classic",
    "isolation.level": "read_committed",
    "partition.assignment.strategy": "cooperative-sticky",
    "partitioner": "murmur2_random",
    "group.id": None,
    "transactional.id": None,
}
_ALIASES = {"request.required.acks": "acks", "auto.commit.enable": "enable.auto.commit"}
_DEFAULTS = {
    "client.id": "clickmine",
    "compression.type": "lz4",
    "fetch.queue.backoff.ms": "10",
    "fetch.wait.max.ms": "100",
    "heartbeat.interval.ms": "1000",
    "max.poll.interval.ms": "3600000",  # one slow key must not cost the worker its partitions
    "session.timeout.ms": "10000",
    "socket.keepalive.enable": "true",
    "topic.metadata.refresh.interval.ms": "10000",
    "transaction.timeout.ms": "10000",
}
_LOGGER = logging.getLogger("clickmine.librdkafka")


class ClusterSettings(Settings):
    bootstrap: str = Field(min_length=1, description="Kafka brokers, as HOST:PORT[,HOST:PORT].")
    kafka: dict[str, SecretStr] = Field({}, description="A librdkafka setting, as NAME=VALUE.")
    msk_iam: str | None = Field(
        None, pattern=r"^[a-z0-9-]+$", description="Sign in to Amazon MSK with IAM, in this AWS region."
    )

    @field_validator("kafka")
    @classmethod
    def _keep_exactly_once(cls, given: dict[str, SecretStr]) -> dict[str, SecretStr]:
        for name, value in given.items():
            plain = name.removeprefix("topic.")
            plain = _ALIASES.get(plain, plain)
            if plain in ("bootstrap.servers", "metadata.broker.list"):
                raise ValueError(f"set --bootstrap, not {name}")
            if plain in _FIXED and value.get_secret_value().lower() != _FIXED[plain]:
                raise ValueError(f"{name} can't be changed: exactly-once processing depends on it")
        return given

    def given(self, name: str) -> str | None:
        return self.kafka[name].get_secret_value() if name in self.kafka else None

    @property
    def session_seconds(self) -> float:
        """How long a worker may be silent before it is taken for gone."""
        return float(self.given("session.timeout.ms") or _DEFAULTS["session.timeout.ms"]) / 1000

    def client(self, defaults: dict[str, Any] | None = None, **callbacks: Any) -> dict[str, Any]:
        """One configuration serves every kind of client, since each ignores the others' settings."""
        # Failures reach the log through error callbacks; librdkafka's own lines would repeat them.
        _LOGGER.setLevel(logging.DEBUG if "debug" in self.kafka else logging.CRITICAL + 1)
        fixed = {name: value for name, value in _FIXED.items() if value}
        given = {name: self.given(name) for name in self.kafka if name != "group.instance.id"}
        own = {"bootstrap.servers": self.bootstrap, "logger": _LOGGER}
        sign_in = msk_sign_in(self.msk_iam) if self.msk_iam else {}
        return _DEFAULTS | (defaults or {}) | sign_in | given | fixed | own | callbacks


def _check_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9._-]{1,230}", name):
        raise ValueError(f"{name!r} may hold only letters, digits, '.', '_' and '-', and at most 230 of them")
    return name


class AppSettings(Settings):
    app_id: str = Field(description="Names the app's topics and consumer groups.")
    output: str | None = Field(None, description="Topic of the snapshots; APP-patterns unless set.")

    @field_validator("app_id", "output")
    @classmethod
    def _check_names(cls, name: str | None) -> str | None:
        return name if name is None else _check_name(name)

    def topic(self, role: Role) -> str:
        return self.output if role == "patterns" and self.output else f"{self.app_id}-{role}"

    def group(self, stage: str) -> str:
        return f"{self.app_id}-{stage}"


class WorkerSettings(Settings):
    input: tuple[str, ...] = Field(min_length=1, description="Clickstream topic.")
    partitions: int = Field(12, ge=1, le=1000, description="Partitions of a new app's topics; fixed from then on.")
    replication_factor: int | None = Field(None, ge=1, description="Of new topics; up to 3 unless set.")
    instance_id: str | None = Field(None, description="A name that outlasts restarts, for static membership.")
    stop_after_unreadable: int = Field(
        100, ge=0, description="Stop if a new app's first records, this many, are all unreadable; 0 never does."
    )
    metrics_host: str = Field("127.0.0.1", description="Address of the metrics and probes.")
    metrics_port: int = Field(
        9464, ge=0, le=65535, description="Their port; 9464, or if that is taken any, unless set."
    )

    @field_validator("input")
    @classmethod
    def _split_topics(cls, topics: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(sorted({_check_name(name.strip()) for listed in topics for name in listed.split(",")}))
