"""Writing a stage's records and offsets as one."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from typing import Any

from confluent_kafka import KafkaError, KafkaException, Producer, TopicPartition

from clickmine.kafka.cluster import Cluster, client, failure, is_denied
from clickmine.kafka.settings import AppSettings
from clickmine.kafka.topics import LEAST_RECORD_LIMIT, Layout
from clickmine.model.errors import ClickmineError
from clickmine.pipeline.outbox import Outgoing
from clickmine.telemetry.logs import warn_rarely

_CALL_SECONDS, _STUCK_SECONDS = 2.0, 10.0
# Another try would fail in the same way.
_HOPELESS = (
    "MSG_SIZE_TOO_LARGE",
    "INVALID_RECORD",
    "RECORD_LIST_TOO_LARGE",
    "INVALID_TIMESTAMP",
    "_UNKNOWN_TOPIC",
    "UNSUPPORTED_COMPRESSION_TYPE",
)
# The broker ended a transaction that outlasted its timeout; a new producer can go on.
_FENCED = ("_FENCED", "PRODUCER_FENCED", "INVALID_PRODUCER_EPOCH", "INVALID_TXN_STATE", "INVALID_PRODUCER_ID_MAPPING")


class Aborted(Exception):
    """The transaction may not have committed. Memory is ahead of the log, and must be discarded."""


def _bounded(call: Callable[[float], None], seconds: float) -> None:
    """Raises TimeoutError if the call overstays its own timeout, and leaves it running.

    librdkafka can wait for ever for a group coordinator that has restarted (its issues 5456 and 5511).
    """
    outcome: Future[None] = Future()

    def run() -> None:
        try:
            call(seconds)
            outcome.set_result(None)
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, name=threading.current_thread().name, daemon=True).start()
    outcome.result(_STUCK_SECONDS)


class Transactions:
    def __init__(
        self, cluster: Cluster, app: AppSettings, layout: Layout, name: str, waiting: Callable[[], None], codec: str
    ) -> None:
        """`waiting` is called between tries, and raises to give up."""
        limits = layout.record_limits.values()
        sizes = {"message.max.bytes": min(max(limits), 10**9), "batch.size": min(LEAST_RECORD_LIMIT, *limits) * 9 // 10}
        own = {"transactional.id": name, "delivery.report.only.error": True, "on_delivery": self._undelivered}
        # zstd's quickest level gains nearly as much as its default.
        level = {"compression.level": 1} if codec == "zstd" else {}
        self._config = cluster.settings.client(sizes | {"compression.type": codec} | level) | own
        self._app, self._name, self._waiting = app, name, waiting
        self._producer = client(Producer, self._config)
        self._initialised = False
        self._refusal: ClickmineError | None = None

    def start(self) -> None:
        """Ends whatever an earlier producer of this name left open."""
        while not self._initialised:
            try:
                self._patiently(partial(_bounded, self._producer.init_transactions))
                self._initialised = True
            except KafkaException as error:
                raise failure(f"start transactions as {self._name}", error.args[0]) from None
            except TimeoutError:
                self._replace_producer()
                self._waiting()

    def poll(self) -> None:
        self._producer.poll(0)

    def commit(self, records: list[Outgoing], offsets: list[TopicPartition], credentials: Callable[[], Any]) -> None:
        """Blocks until committed. Raises Aborted, or ClickmineError if no later try could succeed."""
        # Without an offset, the client would commit without asking the group, and nothing would fence a zombie.
        assert offsets and all(place.offset >= 0 for place in offsets)
        producer = self._producer
        try:
            producer.begin_transaction()
            for record in records:
                self._produce(record)
            if (member := credentials()) is None:
                raise KafkaException(KafkaError(KafkaError.UNKNOWN_MEMBER_ID, txn_requires_abort=True))
            send_offsets = partial(producer.send_offsets_to_transaction, offsets, member)
            self._patiently(partial(_bounded, send_offsets))
            self._patiently(producer.commit_transaction)
        except (KafkaException, SystemError) as error:
            # The client reports a fatal error as a SystemError if a delivery callback runs in the same call.
            cause = error.__cause__ if isinstance(error, SystemError) else error
            if not isinstance(cause, KafkaException):
                raise
            self._recover(cause.args[0])
            raise Aborted(cause.args[0].str()) from None
        except TimeoutError:
            self._replace_producer()
            self.start()
            raise Aborted("no answer from the group's coordinator") from None

    def _replace_producer(self) -> None:
        self._producer, self._initialised = client(Producer, self._config), False

    def _produce(self, record: Outgoing) -> None:
        topic = self._app.topic(record.role)
        while True:
            try:
                return self._producer.produce(
                    topic, record.value, record.key, record.partition, headers=record.headers or []
                )
            except BufferError:
                self._producer.poll(0.05)
                self._waiting()

    def _patiently(self, call: Callable[[float], None]) -> None:
        while True:
            try:
                return call(_CALL_SECONDS)
            except KafkaException as error:
                if not error.args[0].retriable():
                    raise
                warn_rarely("transaction", f"waiting for Kafka: {error.args[0].str()}")
                self._waiting()
                time.sleep(0.05)

    def _undelivered(self, error: KafkaError, message: Any) -> None:
        if is_denied(error) or error.name() in _HOPELESS:
            self._refusal = failure(f"write to {message.topic()}", error)

    def _recover(self, error: KafkaError) -> None:
        if is_denied(error) or error.name() in _HOPELESS:
            self._refusal = self._refusal or failure(f"commit as {self._name}", error)
        try:
            self._patiently(self._producer.abort_transaction)
        except KafkaException as second:
            if not self._refusal and not {error.name(), second.args[0].name()} & set(_FENCED):
                self._refusal = failure(f"commit as {self._name}", second.args[0] if second.args[0].fatal() else error)
            self._replace_producer()
        if self._refusal:
            raise self._refusal
        self.start()
