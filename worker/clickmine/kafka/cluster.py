"""Questions and requests to the cluster, with their failures put into words."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from confluent_kafka import IsolationLevel, KafkaError, KafkaException, TopicPartition
from confluent_kafka.admin import AdminClient, OffsetSpec  # type: ignore[attr-defined]

from clickmine.kafka.settings import ClusterSettings
from clickmine.model.errors import ClickmineError, did_you_mean
from clickmine.pipeline.sessions.clocks import Source
from clickmine.telemetry.logs import warn_rarely

TIMEOUT = 10.0

_DENIED = (
    KafkaError.TOPIC_AUTHORIZATION_FAILED,
    KafkaError.GROUP_AUTHORIZATION_FAILED,
    KafkaError.CLUSTER_AUTHORIZATION_FAILED,
    KafkaError.TRANSACTIONAL_ID_AUTHORIZATION_FAILED,
)
# The admin client doesn't flag these as retriable. The last comes from a broker that has yet to hear of a new topic.
_PASSING = (
    KafkaError._TRANSPORT,
    KafkaError._TIMED_OUT,
    KafkaError.LEADER_NOT_AVAILABLE,
    KafkaError.UNKNOWN_TOPIC_OR_PART,
)
_PATIENCE_SECONDS = 300  # a broker's restart can take minutes
_HANGING_SECONDS = 60


class BrokerAway(ClickmineError):
    """The same request may succeed in a moment."""


def is_denied(error: KafkaError) -> bool:
    return error.code() in _DENIED


def failure(doing: str, error: KafkaError) -> ClickmineError:
    mend = "; grant the ACLs in docs/security.md" if is_denied(error) else ""
    kind = BrokerAway if error.retriable() or error.code() in _PASSING else ClickmineError
    return kind(f"can't {doing}: {error.str().strip().rstrip('.')}{mend}")


@contextmanager
def explained(doing: str) -> Iterator[None]:
    try:
        yield
    except KafkaException as error:
        raise failure(doing, error.args[0]) from None


def persistently[Answer](ask: Callable[[], Answer], is_stopping: Callable[[], bool] = lambda: False) -> Answer:
    """Ask again while a broker is away, so that a worker can start during a rolling restart."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while True:
        try:
            return ask()
        except BrokerAway as cause:
            if time.monotonic() > deadline or is_stopping():
                raise
            warn_rarely("start", f"waiting for Kafka: {cause}")
            time.sleep(0.5)


def warn_of(error: KafkaError) -> None:
    """For errors that librdkafka recovers from by itself."""
    warn_rarely(f"kafka {error.code()}", f"Kafka: {error.str()}")


def warn_if_hanging(place: str, waiting_since: float) -> None:
    """Kafka ends an open transaction within its timeout, unless it has lost track of it."""
    if time.monotonic() - waiting_since > _HANGING_SECONDS:
        warn_rarely(
            f"hanging {place}",
            f"still waiting for {place}, which an open transaction can hide; nothing is lost. "
            "If the cluster is well, look with `kafka-transactions.sh find-hanging`",
        )


def client[Client](kind: Callable[[dict[str, Any]], Client], config: dict[str, Any]) -> Client:
    try:
        return kind({"error_cb": warn_of} | config)
    except KafkaException as error:
        raise ClickmineError(f"kafka: {error.args[0].str()}") from None
    except (TypeError, ValueError) as error:
        raise ClickmineError(f"kafka: {error}") from None


class Cluster:
    """Raises ClickmineError at once if the cluster can't be reached. Its methods block, and raise KafkaException."""

    def __init__(self, settings: ClusterSettings) -> None:
        self.settings = settings
        errors: list[KafkaError] = []
        self._on_error: Callable[[KafkaError], None] = errors.append
        # An admin client is a producer inside. An idempotent one asks for an id, which read-only ACLs refuse.
        config = settings.client(error_cb=lambda error: self._on_error(error)) | {"enable.idempotence": "false"}
        self.admin = client(AdminClient, config)
        deadline = time.monotonic() + TIMEOUT
        while True:
            try:
                metadata = self.admin.list_topics(timeout=1)
                break
            except KafkaException as error:
                self.admin.poll(0)
                telling = [seen for seen in errors if seen.code() != KafkaError._ALL_BROKERS_DOWN]
                refused = [seen for seen in telling if seen.code() in (KafkaError._AUTHENTICATION, KafkaError._SSL)]
                if refused or time.monotonic() > deadline:
                    cause = (refused or telling or error.args)[-1]
                    raise failure(f"connect to Kafka at {settings.bootstrap}", cause) from None
        self.brokers, self._topics_at_start = len(metadata.brokers), list(metadata.topics)
        self._on_error = warn_of

    def partition_count(self, topic: str) -> int:
        """0 if there is no such topic."""
        self.admin.poll(0)
        found = self.admin.list_topics(topic, timeout=TIMEOUT).topics[topic]
        if found.error and found.error.code() != KafkaError.UNKNOWN_TOPIC_OR_PART:
            raise KafkaException(found.error)
        return len(found.partitions)

    def sources(self, topic: str, mend: str = "create it") -> list[Source]:
        """The partitions of a topic that must exist."""
        with explained(f"describe the topic {topic}"):
            count = self.partition_count(topic)
        if not count:
            raise ClickmineError(
                f"there is no topic {topic!r}{did_you_mean(topic, self._topics_at_start) or '; ' + mend}"
            )
        return [(topic, partition) for partition in range(count)]

    def ends(self, sources: Iterable[Source], *, committed: bool = False) -> dict[Source, int]:
        """Unless `committed`, an end lies past open transactions, which can hide committed records."""
        return self._offsets(sources, OffsetSpec.latest(), committed)

    def starts(self, sources: Iterable[Source]) -> dict[Source, int]:
        return self._offsets(sources, OffsetSpec.earliest(), False)

    def _offsets(self, sources: Iterable[Source], which: OffsetSpec, committed: bool) -> dict[Source, int]:
        asked = {TopicPartition(*source): which for source in sources}
        if not asked:
            return {}
        level = IsolationLevel.READ_COMMITTED if committed else IsolationLevel.READ_UNCOMMITTED
        answers = self.admin.list_offsets(asked, isolation_level=level, request_timeout=TIMEOUT)
        found = {(place.topic, place.partition): answer.result().offset for place, answer in answers.items()}
        # During a change of leader the client can answer -1001, its "no offset", with no error. Taken for an end,
        # that would make a full partition look empty, and its state lost.
        if min(found.values()) < 0:
            raise KafkaException(KafkaError(KafkaError.LEADER_NOT_AVAILABLE))
        return found
