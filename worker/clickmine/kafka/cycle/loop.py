"""The consume-process-commit loop that both stages run."""

import threading
import time
from typing import Protocol

from confluent_kafka import KafkaException, TopicPartition

from clickmine.kafka.cluster import failure, is_denied, warn_if_hanging, warn_of
from clickmine.kafka.cycle.membership import Membership
from clickmine.kafka.cycle.transactions import Aborted, Transactions
from clickmine.kafka.cycle.turns import TURNS
from clickmine.kafka.reader import Reader
from clickmine.model.errors import ClickmineError
from clickmine.pipeline.outbox import Outbox, Outgoing
from clickmine.pipeline.sessions.clocks import Source
from clickmine.telemetry import metrics
from clickmine.telemetry.logs import log

CYCLE_SECONDS = 0.1
_STALLED_SECONDS = 300
_SHUTDOWN_SECONDS = 15
_TRANSACTION_BYTES = 16 << 20


class Stage(Protocol):
    name: str
    topics: list[str]
    compression: str  # of what it writes
    reader: Reader
    idle_seconds: float  # how long it may wait for a record

    @property
    def ready(self) -> bool: ...

    def start(self, committed: dict[Source, TopicPartition]) -> None:
        """Take up partitions. May raise KafkaException before it has changed anything, to be asked again."""

    def drop(self, sources: set[Source]) -> None:
        """Forget partitions, and all that was not committed."""

    def work(self, deadline: float, outbox: Outbox) -> None:
        """Read and process until about the deadline. Raises Aborted if its memory proves to be out of date."""

    def seal(self, outbox: Outbox) -> list[TopicPartition]:
        """Complete the outbox. Returns the offsets to commit with it: none if there is nothing to commit."""


class Pulse:
    """Whether a loop is alive, and whether it has waited for Kafka too long after a request to stop."""

    def __init__(self, stop: threading.Event) -> None:
        self.stop, self._beat, self._stopping_since = stop, time.monotonic(), 0.0

    @property
    def healthy(self) -> bool:
        return time.monotonic() - self._beat < _STALLED_SECONDS

    def beat(self) -> None:
        self._beat = time.monotonic()

    def waiting(self) -> None:
        self.beat()
        if self.stop.is_set():
            self._stopping_since = self._stopping_since or self._beat
            if self._beat - self._stopping_since > _SHUTDOWN_SECONDS:
                raise ClickmineError(
                    "stopped without an answer from Kafka; the next start repeats what was not committed"
                )


class Loop:
    def __init__(self, stage: Stage, membership: Membership, transactions: Transactions, pulse: Pulse) -> None:
        self.stage, self.pulse, self._membership, self._transactions = stage, pulse, membership, transactions
        self._unstarted: set[Source] = set()
        self._asking_since = 0.0  # for their offsets
        self.committed: dict[Source, TopicPartition] = {}

    @property
    def ready(self) -> bool:
        return self._membership.joined and not self._unstarted and self.stage.ready

    def run(self) -> None:
        """Until asked to stop. Each cycle ends with all its work committed or discarded."""
        self._transactions.start()  # first, since a member that doesn't poll holds up its whole group
        self._membership.join(self.stage.topics, self._gain, self._lose)
        while not self.pulse.stop.is_set():
            self.pulse.beat()
            self._membership.poll()
            self._transactions.poll()
            try:
                self._cycle()
            except Aborted as cause:
                log.warning(f"{self.stage.name}: a transaction was aborted, and its work will be done again: {cause}")
                metrics.ABORTS.labels(self.stage.name).inc()
                self.stage.drop(set(self._membership.owned))
                self._unstarted = set(self._membership.owned)

    def close(self) -> None:
        self._membership.close()
        self.stage.reader.close()

    def _cycle(self) -> None:
        if self._unstarted and self._start():
            nothing = Outbox()
            self._commit(nothing, self.stage.seal(nothing))  # starting offsets, before anything is written
        outbox = Outbox()
        with TURNS.working():
            self.stage.work(time.monotonic() + CYCLE_SECONDS, outbox)
            offsets = self.stage.seal(outbox)
        if not self._commit(outbox, offsets) and self.ready:
            self.stage.reader.wait(self.stage.idle_seconds)

    def _start(self) -> bool:
        self._asking_since = self._asking_since or time.monotonic()
        try:
            committed = self.stage.reader.committed(self._unstarted)
            self.stage.start(committed)
        except KafkaException as error:
            if is_denied(error.args[0]):
                raise failure(f"read the offsets of the {self.stage.name} stage's group", error.args[0]) from None
            if error.args[0].name() != "_TIMED_OUT":  # usual while a dead owner's transaction is open
                warn_of(error.args[0])
            warn_if_hanging(f"the offsets of the {self.stage.name} stage's group", self._asking_since)
            return False
        self.committed |= {
            source: place if place.offset >= 0 else TopicPartition(*source, 0) for source, place in committed.items()
        }
        self._unstarted, self._asking_since = set(), 0.0
        return True

    def _commit(self, outbox: Outbox, offsets: list[TopicPartition]) -> bool:
        """Returns whether there was anything to commit."""
        if not offsets:
            assert not outbox.records
            return False
        # 1. A large base goes ahead in pieces, with the old offsets, so that no transaction times out.
        piece: list[Outgoing] = []
        size = 0
        for record in outbox.ahead:
            if size > _TRANSACTION_BYTES:
                self._transact(piece, [self.committed[place.topic, place.partition] for place in offsets])
                piece, size = [], 0
            piece.append(record)
            size += len(record.value or b"")
        # 2. The rest commits with the new offsets. 3. Only then does it count.
        self._transact(piece + outbox.records, offsets)
        self.committed |= {(place.topic, place.partition): place for place in offsets}
        outbox.ledger.post()
        return True

    def _transact(self, records: list[Outgoing], offsets: list[TopicPartition]) -> None:
        with metrics.COMMIT_TIME.labels(self.stage.name).time():
            self._transactions.commit(records, offsets, self._membership.credentials)

    def _gain(self, sources: set[Source]) -> None:
        self._unstarted |= sources
        metrics.REBALANCES.labels(self.stage.name).inc()
        self._report(sources, "gained")

    def _lose(self, sources: set[Source]) -> None:
        self._unstarted -= sources
        self._asking_since = self._asking_since if self._unstarted else 0.0
        self.stage.drop(sources)
        self._report(sources, "gave up")

    def _report(self, sources: set[Source], verb: str) -> None:
        metrics.PARTITIONS.labels(self.stage.name).set(len(self._membership.owned))
        if sources:
            names = " ".join(f"{topic}[{partition}]" for topic, partition in sorted(sources))
            log.info(f"{self.stage.name}: {verb} {names}")
