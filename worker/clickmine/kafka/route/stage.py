"""Where to start reading, what to commit, and when a quiet partition's clock runs."""

import time
from typing import Any

from confluent_kafka import KafkaException, TopicPartition

from clickmine.ingest.faults import Fault, explain
from clickmine.ingest.records.decoder import Decoder
from clickmine.ingest.records.registry import RegistryDown
from clickmine.kafka.cluster import Cluster, warn_of
from clickmine.kafka.reader import Batch, Reader
from clickmine.kafka.records import headers_of, note_of, values_and_keys
from clickmine.kafka.route.pacing import Pacer
from clickmine.kafka.route.probation import DOUBT_SECONDS, Probation
from clickmine.kafka.settings import AppSettings, WorkerSettings
from clickmine.kafka.survey import Surveyor
from clickmine.model.errors import ClickmineError
from clickmine.pipeline.formats.offset_note import OffsetNote
from clickmine.pipeline.outbox import ANY_PARTITION, Headers, Outbox, Outgoing
from clickmine.pipeline.route import Router
from clickmine.pipeline.routing.announcer import Announcer, Inputs
from clickmine.pipeline.routing.item_counters import ItemCounters
from clickmine.pipeline.routing.records import Records
from clickmine.pipeline.sessions import clocks
from clickmine.pipeline.sessions.clocks import Source
from clickmine.pipeline.settings import Plan
from clickmine.telemetry import metrics
from clickmine.telemetry.logs import log, warn_rarely

_BATCH = 2000  # records whose objects fit the processor's cache
_PRODUCER_DELAY = 5_000_000


class RouteStage:
    name, compression = "route", "lz4"
    ready = True

    def __init__(
        self,
        cluster: Cluster,
        app: AppSettings,
        worker: WorkerSettings,
        plan: Plan,
        surveyor: Surveyor,
        decoder: Decoder,
        signature: Headers | None = None,
    ) -> None:
        self.topics = list(worker.input)
        self.reader = Reader(cluster, app.group(self.name), {"queued.min.messages": 30_000})
        self.reader.on_out_of_range = self._lost_place
        self._cluster, self._app, self._plan, self._surveyor = cluster, app, plan, surveyor
        tick, beat = clocks.tick(plan.input.gap), round(cluster.settings.session_seconds * 1e6)
        self._router = Router(
            decoder, plan.partitions, plan.input.gap, Announcer(plan.partitions, tick, beat, signature)
        )
        self._router.on_written = ItemCounters(plan.mining).count
        keys_were_chosen = "key" in plan.input.model_fields_set
        self._probation = Probation(self._router, worker.stop_after_unreadable, keys_were_chosen, plan.task.max_keys)
        self._pacer = Pacer(self.reader, plan.input.gap)
        self.idle_seconds = min(0.5, tick / 1e6)
        self._dirty, self._has_registry = False, decoder.has_registry
        self._lost: set[Source] = set()

    def start(self, committed: dict[Source, TopicPartition]) -> None:
        new = [source for source, place in committed.items() if place.offset < 0]
        # In this order: whatever was written before the offsets were read has its offsets among them.
        used = bool(new) and self._has_written()
        asks_all = new or not self._probation.over
        everyone = self.reader.committed(self._surveyor.latest.inputs) if asks_all else committed
        has_no_offsets = all(place.offset < 0 for place in everyone.values())
        if used and has_no_offsets:
            group = self._app.group(self.name)
            raise ClickmineError(
                f"the app has state, but the group {group} has no offsets for {', '.join(self.topics)}: they expired, "
                "or the input was changed or recreated; say where to go on with kafka-consumer-groups.sh "
                f"--group {group} --reset-offsets --topic TOPIC --to-datetime TIME --execute, "
                "or start anew with `clickmine reset`"
            )
        starts = self._cluster.starts(new)
        self._probation.resume(list(map(self._checked_note, everyone.values())), has_no_offsets)
        for source, place in committed.items():
            self._router.clocks[source] = self._checked_note(place).clock
            self.reader.follow(source, starts.get(source, place.offset))
        self._dirty |= bool(new)

    def _has_written(self) -> bool:
        topics = self._app.topic("shuffle"), self._app.topic("state")
        sources = [(topic, partition) for topic in topics for partition in range(self._plan.partitions)]
        return self._cluster.starts(sources) != self._cluster.ends(sources)

    def _checked_note(self, place: TopicPartition) -> OffsetNote:
        note = note_of(place, OffsetNote)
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
            self._pacer.ahead.pop(source, None)
        self._lost -= sources

    def work(self, deadline: float, outbox: Outbox) -> None:
        self._read(deadline, outbox)
        self._find_lost_places(outbox)
        self._run_quiet_clocks()
        survey = self._surveyor.latest
        self._pacer.hold_back_leaders(self._router.clocks, survey.inputs)
        self._router.flush(Inputs(survey.partition_counts, survey.began), clocks.now(), outbox)
        metrics.LAG.labels(self.name).set(survey.lag(self.reader.positions))

    def _read(self, deadline: float, outbox: Outbox) -> None:
        reader, readable, more_to_read = self.reader, 0, True
        while (left := deadline - time.monotonic()) > 0 or (
            left > -DOUBT_SECONDS and self._probation.in_doubt(more_to_read)
        ):
            before = dict(reader.positions)
            batch = reader.read(_BATCH, left if left > 0 else 0.2)
            unfinished = reader.positions.keys() - reader.at_end
            more_to_read = bool(batch.messages or unfinished)
            try:
                if batch.messages or self._router.held.keys() - unfinished:
                    readable += self._route(batch, unfinished, outbox)
            except RegistryDown as outage:
                warn_rarely("registry", f"waiting for the schema registry: {outage}")
                for source in batch.sources:
                    reader.follow(source, before[source])
                time.sleep(1)
                break
            for source in batch.sources:
                self._pacer.ahead[source] += reader.positions[source] - before[source]
            del batch  # before the next is made, which then takes its place in the cache
        self._probation.before_commit(has_clicks=readable > 0)

    def _route(self, batch: Batch, unfinished: set[Source], outbox: Outbox) -> int:
        """Returns how many records were readable."""
        values, keys = values_and_keys(batch.messages, self._has_registry)
        records = Records(values, keys, batch.timestamps, batch.sources, batch.source_codes, batch.messages)
        routed = self._router.route(records, clocks.now(), outbox, unfinished)
        self._dirty = True
        self._probation.readable |= routed.readable > 0
        for row in sorted(routed.faults):
            self._dead_letter(routed.records.origins[row], routed.faults[row], outbox)
        return routed.readable

    def _dead_letter(self, message: Any, fault: Fault, outbox: Outbox) -> None:
        origin = {"topic": message.topic(), "partition": message.partition(), "offset": message.offset()}
        report = "{topic}[{partition}]@{offset}: ".format(**origin) + explain(fault)
        if not self._probation.readable:
            self._probation.note_unreadable(report)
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
        for source in self.reader.at_end - self._router.held.keys():
            if source in survey.ends and self.reader.positions[source] >= survey.ends[source]:
                own[source] = max(own[source], quiet_since)

    def seal(self, outbox: Outbox) -> list[TopicPartition]:
        dirty, self._dirty = self._dirty or bool(outbox.records), False
        offsets = []
        for source, position in self.reader.positions.items() if dirty else ():
            if held := self._router.held.get(source):
                position = held.origins[0].offset()
            note = OffsetNote(
                clock=self._router.clocks[source],
                partitions=self._plan.partitions,
                readable=self._probation.readable,
                suspect_keys=self._probation.suspect_keys,
            )
            offsets.append(TopicPartition(*source, position, metadata=note.to_metadata()))
        return offsets
