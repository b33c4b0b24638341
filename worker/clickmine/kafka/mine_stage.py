"""Key tasks on Kafka: restoring them, feeding them, and sharing the time between them."""

import time
import zlib
from collections import deque
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

from confluent_kafka import OFFSET_BEGINNING, TopicPartition

from clickmine.kafka.cluster import Cluster, warn_if_hanging
from clickmine.kafka.cycle.transactions import Aborted
from clickmine.kafka.reader import Reader
from clickmine.kafka.records import note_of
from clickmine.kafka.settings import AppSettings
from clickmine.kafka.state_records import StateRecords, Superseded
from clickmine.kafka.survey import Surveyor
from clickmine.model.errors import ClickmineError
from clickmine.pipeline.formats.codec import FormatError, NewerFormat
from clickmine.pipeline.formats.offset_note import HeadNote
from clickmine.pipeline.formats.state import HEAD_KEY
from clickmine.pipeline.gauges.backlog import Backlog
from clickmine.pipeline.gauges.findings import FindingGauges
from clickmine.pipeline.outbox import Outbox
from clickmine.pipeline.sessions import clocks
from clickmine.pipeline.sessions.clocks import Source
from clickmine.pipeline.settings import Plan
from clickmine.pipeline.task import KeyTask
from clickmine.pipeline.windows import SearchBudget
from clickmine.telemetry import metrics
from clickmine.telemetry.logs import log, warn_rarely

_BATCH, _RESTORE_BATCH = 4, 16  # a shuffle record may hold 30,000 clicks, and a state record 512 KiB
_BATCH_BYTES = 2 << 20
_SETTLING_SECONDS = 2
_CLICKS = metrics.CLICKS.labels("mine")
_START_ANEW = "restore the topic from a backup, or start anew with `clickmine reset`"


@dataclass
class Restore:
    end: int
    committed: int
    head: int | None  # the checksum that was committed with that offset
    latest: StateRecords
    began: float = field(default_factory=time.monotonic)


def unusable(place: str, error: FormatError) -> ClickmineError:
    mend = "run the release that wrote it" if isinstance(error, NewerFormat) else _START_ANEW
    return ClickmineError(f"{place} {error}; {mend}")


class MineStage:
    """A partition is first restoring, then running, until it is dropped."""

    name, compression = "mine", "zstd"

    def __init__(
        self,
        cluster: Cluster,
        app: AppSettings,
        plan: Plan,
        surveyor: Surveyor,
        hear: Callable[[Any], None] = lambda _: None,
    ) -> None:
        self._shuffle, self._state = app.topic("shuffle"), app.topic("state")
        self.topics, self._group = [self._shuffle], app.group(self.name)
        self.reader = Reader(cluster, self._group, {"queued.max.messages.kbytes": 16_384})
        self.reader.on_out_of_range = self._lost_place
        self._cluster, self._plan, self._surveyor, self._hear = cluster, plan, surveyor, hear
        self._backlog, self._findings = Backlog(), FindingGauges(plan.mining)
        self.idle_seconds = min(0.5, plan.task.snapshot_interval / 10)
        self._budget = SearchBudget(plan.task.search_memory_mb << 20)
        self._restores: dict[int, Restore] = {}
        self._tasks: dict[int, KeyTask] = {}
        self._turns: deque[KeyTask] = deque()
        self._lost_at: dict[Source, object] = {}
        self._reported_at = 0.0

    @property
    def ready(self) -> bool:
        return not self._restores

    def start(self, committed: dict[Source, TopicPartition]) -> None:
        ends = self._cluster.ends(
            (self._state, partition) for _, partition in committed if partition < self._plan.partitions
        )
        for (_, partition), place in committed.items():
            if partition >= self._plan.partitions:
                raise ClickmineError(f"{self._shuffle} has gained partitions, which moves keys; {_START_ANEW}")
            self._restores[partition] = Restore(
                ends[self._state, partition], place.offset, note_of(place, HeadNote).head, self._records(partition)
            )
            self.reader.follow((self._state, partition), OFFSET_BEGINNING)

    def _records(self, partition: int) -> StateRecords:
        return StateRecords(self._cluster, self._group, (self._state, partition))

    def drop(self, sources: set[Source]) -> None:
        for _, partition in sources:
            self.reader.forget((self._state, partition))
            self.reader.forget((self._shuffle, partition))
            self._restores.pop(partition, None)
            if task := self._tasks.pop(partition, None):
                task.state.windows.close()
        self._turns = deque(self._tasks.values())

    def _lost_place(self, source: Source) -> None:
        if source[0] == self._state:
            self._restores[source[1]].latest = self._records(source[1])
            return self.reader.follow(source, OFFSET_BEGINNING)
        # While this worker stalled, another may have gone on and trimmed the topic. Then the state has moved too.
        self._look_again(source, self._tasks[source[1]].log.head.offset, "was trimmed while it was read")
        raise ClickmineError(
            f"{self._shuffle}[{source[1]}] no longer holds offset {self.reader.positions[source]}, where the state "
            f"in {self._state} ends: one of the two lost records; {_START_ANEW}"
        )

    def _look_again(self, source: Source, end: object, doubt: str) -> None:
        """Raises Aborted, unless the state had this end the last time too. Only then are records lost."""
        if self._lost_at.get(source) != end:
            self._lost_at[source] = end
            time.sleep(_SETTLING_SECONDS)
            raise Aborted(f"{source[0]}[{source[1]}] {doubt}")

    def work(self, deadline: float, outbox: Outbox) -> None:
        now = time.monotonic()
        busy = any(task.busy for task in self._tasks.values())
        offsets_before = self._offsets_read()
        # Also while busy, since other keys' clicks lie behind those of the key that makes it so.
        self._read(now + (deadline - now) / 2, not busy, outbox)
        self._backlog.note_read(outbox.ledger.total(_CLICKS), self._offsets_read() - offsets_before)
        self._finish_restores()
        for task in self._tasks.values():
            task.close_sessions(outbox)
            task.check_timers(now)
        deadline, idle = max(deadline, time.monotonic() + 0.05), 0
        while idle < len(self._turns) and time.monotonic() < deadline:
            self._turns.rotate()
            idle = 0 if self._turns[0].busy else idle + 1
            if not idle:
                self._turns[0].work(outbox)
        if now - self._reported_at > 0.5:
            self._reported_at = now
            self._hold_back_floods()
            self._report()

    def _offsets_read(self) -> int:
        return sum(self.reader.positions[self._shuffle, partition] for partition in self._tasks)

    def _hold_back_floods(self) -> None:
        self._backlog.measure({partition: task.state for partition, task in self._tasks.items()})
        for partition in self._tasks:
            source = self._shuffle, partition
            if self._backlog.is_flooded(partition, was_flooded=source not in self.reader.fetching):
                self.reader.pause(source)
            else:
                self.reader.resume(source)

    def _read(self, deadline: float, may_wait: bool, outbox: Outbox) -> None:
        size = 0
        while size < _BATCH_BYTES and (left := deadline - time.monotonic()) > 0:
            messages = self.reader.read(_BATCH if self._tasks else _RESTORE_BATCH, left * may_wait).messages
            if not messages and not may_wait:
                return
            for message in messages:
                partition, value = message.partition(), message.value()
                if message.topic() == self._state:
                    self._restores[partition].latest.keep_latest(message)
                    continue
                size += len(value or b"")
                self._hear(message)
                try:
                    self._tasks[partition].receive(value, outbox)
                except FormatError as error:
                    raise unusable(f"{self._shuffle}[{partition}]@{message.offset()}", error) from None

    def _finish_restores(self) -> None:
        for partition, restore in list(self._restores.items()):
            source = self._state, partition
            if source not in self.reader.at_end:
                continue
            if self.reader.positions[source] < restore.end:
                warn_if_hanging(f"the end of {self._state}[{partition}]", restore.began)
                continue
            self.reader.forget(source)
            task, place = (KeyTask(partition, self._plan, self._budget), f"the state in {self._state}[{partition}]")
            head = zlib.crc32(restore.latest.get(HEAD_KEY, b""))
            try:
                with closing(restore.latest):
                    task.restore(restore.latest)
            except Superseded as error:
                raise Aborted(str(error)) from None
            except FormatError as error:
                raise unusable(place, error) from None
            offset = task.log.head.offset
            if offset < restore.committed:
                self._look_again(source, offset, "looks too short, perhaps since its leader is changing")
                raise ClickmineError(
                    f"{place} ends at shuffle offset {offset}, but {restore.committed} was committed: "
                    f"state was lost; {_START_ANEW}"
                )
            if offset == restore.committed and restore.head not in (None, head):
                self._look_again(source, head, "is not the state that was committed, perhaps since it has moved on")
                raise ClickmineError(
                    f"{place} is not the one that was committed with shuffle offset {offset}: "
                    f"state was lost; {_START_ANEW}"
                )
            if restore.latest and (task.state.windows.miners or task.state.open):
                held = f"{len(task.state.windows.miners)} keys, {len(task.state.open)} open sessions"
                log.info(f"mine: restored partition {partition}: {held}")
            if task.state.extents.earlier:
                warn_rarely("shrink", task.state.extents.notice())
            del self._restores[partition]
            self._lost_at.pop(source, None)
            self._tasks[partition] = task
            self._turns.append(task)
            self.reader.follow((self._shuffle, partition), offset)

    def seal(self, outbox: Outbox) -> list[TopicPartition]:
        positions, tasks = self.reader.positions, self._tasks.items()
        changed = [at for at, task in tasks if task.checkpoint(positions[self._shuffle, at], outbox)]
        heads = {one.partition: one.value for one in outbox.records if (one.role, one.key) == ("state", HEAD_KEY)}
        notes = {at: HeadNote(head=zlib.crc32(heads[at] or b"")).to_metadata() for at in changed}
        return [TopicPartition(self._shuffle, at, positions[self._shuffle, at], metadata=notes[at]) for at in changed]

    def _report(self) -> None:
        tasks, positions = self._tasks.values(), self.reader.positions
        unread = {
            (self._shuffle, partition): max(0, restore.committed) for partition, restore in self._restores.items()
        }
        metrics.LAG.labels(self.name).set(lag := self._surveyor.latest.lag(positions | unread))
        metrics.MINING_LAG.set(self._backlog.clicks(lag))
        metrics.OPEN_SESSIONS.set(sum(len(task.state.open) for task in tasks))
        metrics.WAITING_SESSIONS.set(sum(task.state.waiting_sessions for task in tasks))
        metrics.KEYS.set(sum(len(task.state.windows.miners) for task in tasks))
        metrics.STATE_BYTES.set(sum(task.log.size for task in tasks))
        metrics.SEARCH_BYTES.set(self._budget.bytes)
        self._findings.show(task.readings for task in tasks)
        left = (restore.end - max(0, positions[self._state, number]) for number, restore in self._restores.items())
        metrics.RESTORE_REMAINING.set(sum(left))
        holders = [(clock, source) for clock, source in (task.state.clocks.watermark() for task in tasks) if source]
        metrics.WATERMARK_DELAY.clear()
        if holders:
            clock, source = min(holders)
            metrics.WATERMARK_DELAY.labels(*source).set((clocks.now() - clock) / 1e6 if clock else float("inf"))
