"""The route stage on Kafka: where to start reading, when a quiet partition's clock runs, and what to pause."""

import time
from collections import Counter
from contextlib import suppress
from typing import Any

from confluent_kafka import KafkaException, TopicPartition

from clickmine.ingest.faults import Fault, explain
from clickmine.ingest.records.decoder import Decoder
from clickmine.ingest.records.registry import RegistryDown
from clickmine.kafka.cluster import Cluster, warn_of
from clickmine.kafka.reader import Batch, Reader
from clickmine.kafka.records import headers_of, values_and_keys
from clickmine.kafka.settings import AppSettings, WorkerSettings
from clickmine.kafka.survey import Surveyor
from clickmine.model.errors import ClickmineError
from clickmine.pipeline.formats.codec import FormatError
from clickmine.pipeline.formats.offset_note import OffsetNote
from clickmine.pipeline.outbox import ANY_PARTITION, Outbox, Outgoing
from clickmine.pipeline.route import Records, Router
from clickmine.pipeline.sessions import clocks
from clickmine.pipeline.sessions.clocks import Source
from clickmine.pipeline.settings import Plan
from clickmine.telemetry import metrics
from clickmine.telemetry.logs import log, warn_rarely

_BATCH = 2000  # records whose objects fit the processor's cache
_RECORDS_AHEAD = 500_000  # a pause discards what was prefetched, so a small lead is let pass
_DOUBT_SECONDS = 5
_PRODUCER_DELAY = 5_000_000


def _note_of(place: TopicPartition) -> OffsetNote:
    try:
        return OffsetNote.from_metadata(place.metadata)
    except FormatError as error:
        raise ClickmineError(f"the offset of {place.topic}[{place.partition}] {error}; upgrade clickmine") from None


class RouteStage:
    name = "route"
    ready = True

    def __init__(
        self,
        cluster: Cluster,
        app: AppSettings,
        worker: WorkerSettings,
        plan: Plan,
        surveyor: Surveyor,
        decoder: Decoder,
    ) -> None:
        self.topics = list(worker.input)
        self.reader = Reader(cluster, app.group(self.name), {"queued.min.messages": 30_000})
        self.reader.on_out_of_range = self._lost_place
        self._cluster, self._app, self._worker, self._plan, self._surveyor = (cluster, app, worker, plan, surveyor)
        self._router = Router(decoder, plan.partitions, plan.input.gap)
        self.idle_seconds = min(0.5, clocks.tick(plan.input.gap) / 1e6)
        self._dirty, self._has_registry = False, decoder.has_registry
        self._readable, self._unreadable = not worker.stop_after_unreadable, 0
        self._lost: set[Source] = set()
        self._ahead: Counter[Source] = Counter()
        self._others: dict[Source, int] = {}
        self._others_read_at = 0.0

    def start(self, committed: dict[Source, TopicPartition]) -> None:
        new = [source for source, place in committed.items() if place.offset < 0]
        # In this order: whatever was written before the offsets were read has its offsets among them.
        used = bool(new) and self._has_written()
        everyone = self.reader.committed(self._surveyor.latest.inputs) if new or not self._readable else committed
        if used and all(place.offset < 0 for place in everyone.values()):
            group = self._app.group(self.name)
            raise ClickmineError(
                f"the app has state, but the group {group} has no offsets for {', '.join(self.topics)}: they expired, "
                f"or the input changed; say where to go on with kafka-consumer-groups.sh --group {group} "
                "--reset-offsets --topic TOPIC --to-datetime TIME --execute, or start anew with `clickmine reset`"
            )
        starts = self._cluster.starts(new)
        for place in everyone.values():
            self._readable |= self._checked_note(place).readable
        for source, place in committed.items():
            self._router.clocks[source] = self._checked_note(place).clock
            self.reader.follow(source, starts.get(source, place.offset))
        self._dirty |= bool(new)

    def _has_written(self) -> bool:
        topics = self._app.topic("shuffle"), self._app.topic("state")
        sources = [(topic, partition) for topic in topics for partition in range(self._plan.partitions)]
        return self._cluster.starts(sources) != self._cluster.ends(sources)

    def _checked_note(self, place: TopicPartition) -> OffsetNote:
        note = _note_of(place)
        if note.partitions not in (0, self._plan.partitions):
            raise ClickmineError(
                f"the app was started with {note.partitions} internal partitions, and there are now "
                f"{self._plan.partitions}; start anew with another --app-id or `clickmine reset`"
            )
        return note

    def drop(self, sources: set[Source]) -> None:
        for source in sources:
            self.reader.forget(source)
            self._router.forget(source)
            self._ahead.pop(source, None)
        self._lost -= sources

    def work(self, deadline: float, outbox: Outbox) -> None:
        doubted = False
        while (left := deadline - time.monotonic()) > 0:
            before = dict(self.reader.positions)
            batch = self.reader.read(_BATCH, left)
            if batch.messages and not self._route(batch, before, outbox):
                break
            if batch.messages and not self._readable and not doubted:
                # Hold the commit, since more of the same would mean that a setting is wrong.
                doubted, deadline = True, time.monotonic() + _DOUBT_SECONDS
            elif doubted and self._readable:
                break
            del batch  # before the next is made, which then takes its place in the cache
        self._find_lost_places(outbox)
        self._run_quiet_clocks()
        self._hold_back_leaders()
        survey = self._surveyor.latest
        self._router.flush(survey.partition_counts, survey.began, outbox)
        metrics.LAG.labels(self.name).set(survey.lag(self.reader.positions))

    def _route(self, batch: Batch, before: dict[Source, int], outbox: Outbox) -> bool:
        messages = batch.messages
        values, keys = values_and_keys(messages, self._has_registry)
        try:
            routed = self._router.route(
                Records(values, keys, batch.timestamps, batch.sources, batch.source_codes), clocks.now(), outbox
            )
        except RegistryDown as outage:
            warn_rarely("registry", f"waiting for the schema registry: {outage}")
            for source in batch.sources:
                self.reader.follow(source, before[source])
            time.sleep(1)
            return False
        self._dirty = True
        for source in batch.sources:
            self._ahead[source] += self.reader.positions[source] - before[source]
        self._readable |= routed.readable > 0
        for row in sorted(routed.faults):
            self._dead_letter(messages[row], routed.faults[row], outbox)
        return True

    def _dead_letter(self, message: Any, fault: Fault, outbox: Outbox) -> None:
        origin = {"topic": message.topic(), "partition": message.partition(), "offset": message.offset()}
        report = "{topic}[{partition}]@{offset}: ".format(**origin) + explain(fault)
        if not self._readable:
            self._unreadable += 1
            if self._unreadable >= self._worker.stop_after_unreadable:
                raise ClickmineError(f"none of the first {self._unreadable} records can be read: {report}")
        else:
            warn_rarely(f"dead letter {fault.cause}", f"dead letter: {report}")
        record = Outgoing("dead-letters", ANY_PARTITION, message.key(), message.value(), headers_of(message))
        origin["timestamp"] = message.timestamp()[1]
        outbox.dead_letter(record, fault._replace(detail=explain(fault)), origin, self._plan.max_dead_letter_bytes)

    def _lost_place(self, source: Source) -> None:
        self.reader.pause(source)
        self._lost.add(source)

    def _find_lost_places(self, outbox: Outbox) -> None:
        try:
            starts, ends = self._cluster.starts(self._lost), self._cluster.ends(self._lost)
        except KafkaException as error:
            return warn_of(error.args[0])
        while self._lost:
            source = self._lost.pop()
            position, name = self.reader.positions[source], f"{source[0]}[{source[1]}]"
            if position > ends[source]:
                raise ClickmineError(
                    f"{name} ends at offset {ends[source]}, before the app's offset {position}: it was recreated or "
                    f"truncated; move the offsets of {self._app.group(self.name)} with kafka-consumer-groups.sh"
                )
            if missed := max(0, starts[source] - position):
                log.warning(f"{name}: missed {missed} records, which were deleted before they were read")
                outbox.ledger.count(metrics.MISSED, missed)
                self._dirty = True
            self.reader.follow(source, position + missed)

    def _run_quiet_clocks(self) -> None:
        survey, own = self._surveyor.latest, self._router.clocks
        quiet_since = survey.began - min(self._plan.input.gap // 10, _PRODUCER_DELAY)
        for source in self.reader.at_end:
            if source in survey.ends and self.reader.positions[source] >= survey.ends[source]:
                own[source] = max(own[source], quiet_since)

    def _hold_back_leaders(self) -> None:
        """In a backlog, one partition read far ahead of another would keep all its sessions open."""
        own, inputs = self._router.clocks, self._surveyor.latest.inputs
        budget = _RECORDS_AHEAD // max(1, len(own))
        # The budget grows as partitions leave, so one that is paused may be under it.
        over = [source for source, count in self._ahead.items() if count > budget or source not in self.reader.fetching]
        if not over:
            return
        others = [source for source in inputs if source not in own]
        if others and time.monotonic() - self._others_read_at > 0.5:
            with suppress(KafkaException):
                self._others = {
                    source: _note_of(place).clock for source, place in self.reader.committed(others, 0.5).items()
                }
            self._others_read_at = time.monotonic()
        slowest = min([*own.values(), *(self._others.get(source, 0) for source in others)])
        for source in over:
            if own[source] > slowest + self._plan.input.gap:
                self.reader.pause(source)
            else:
                del self._ahead[source]
                self.reader.resume(source)

    def seal(self, outbox: Outbox) -> list[TopicPartition]:
        dirty, self._dirty = self._dirty or bool(outbox.records), False
        offsets = []
        for source, position in self.reader.positions.items() if dirty else ():
            note = OffsetNote(
                clock=self._router.clocks[source], partitions=self._plan.partitions, readable=self._readable
            )
            offsets.append(TopicPartition(*source, position, metadata=note.to_metadata()))
        return offsets
