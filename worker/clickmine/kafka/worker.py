"""One worker: a thread for each stage, and the caller's for looking after them."""

import threading
import time
import uuid
import zlib
from contextlib import ExitStack, suppress
from dataclasses import replace

from confluent_kafka import KafkaException, TopicPartition

from clickmine.ingest.records.decoder import Decoder
from clickmine.kafka.cluster import TIMEOUT, Cluster, failure, is_denied, persistently, warn_of
from clickmine.kafka.cycle.loop import Loop, Pulse, Stage
from clickmine.kafka.cycle.membership import Membership
from clickmine.kafka.cycle.transactions import Transactions
from clickmine.kafka.mine_stage import MineStage
from clickmine.kafka.peers import Peers
from clickmine.kafka.route.stage import RouteStage
from clickmine.kafka.settings import AppSettings, WorkerSettings
from clickmine.kafka.survey import Surveyor
from clickmine.kafka.topics import LEAST_RECORD_LIMIT, Layout
from clickmine.model.errors import ClickmineError
from clickmine.pipeline import watch_counters
from clickmine.pipeline.sessions import clocks
from clickmine.pipeline.settings import Plan
from clickmine.pipeline.warm_up import warm_up
from clickmine.telemetry.logs import log, warn_rarely
from clickmine.telemetry.server import metrics_server, serving

_TRIM_SECONDS = 10


def _usable(topic_limit: int, client_limit: int) -> int:
    """Less room for a batch's framing, and for compression that gains nothing."""
    return min(topic_limit, client_limit) * 99 // 100 - 512


class Worker:
    def __init__(
        self, cluster: Cluster, app: AppSettings, settings: WorkerSettings, plan: Plan, layout: Layout, decoder: Decoder
    ) -> None:
        self.stop = threading.Event()
        self._cluster, self._app, self._settings, self._layout, self._decoder = (
            cluster,
            app,
            settings,
            layout,
            decoder,
        )
        client_limit = int(cluster.settings.given("message.max.bytes") or 10**9)
        if client_limit < LEAST_RECORD_LIMIT:
            raise ClickmineError(f"kafka: message.max.bytes must be at least {LEAST_RECORD_LIMIT}")
        self._plan = replace(
            plan,
            partitions=layout.partitions,
            max_snapshot_bytes=_usable(layout.record_limits["patterns"], client_limit),
            max_dead_letter_bytes=_usable(layout.record_limits["dead-letters"], client_limit),
        )
        self._loops: list[Loop] = []
        self._failures: list[BaseException] = []
        self._trimmed: dict[clocks.Source, int] = {}

    @property
    def healthy(self) -> bool:
        return all(loop.pulse.healthy for loop in self._loops)

    @property
    def ready(self) -> bool:
        return bool(self._loops) and all(loop.ready for loop in self._loops)

    def request_stop(self) -> None:
        """Safe in a signal handler, which may interrupt a thread that holds the event's lock."""
        threading.Thread(target=self.stop.set).start()

    def run(self, trim: bool = True) -> None:
        """Blocks until `stop` is set or a stage fails, and then raises that stage's error."""
        cluster, app, settings, plan = self._cluster, self._app, self._settings, self._plan
        unset = "metrics_port" not in settings.model_fields_set
        watch_counters.start_at_zero(plan.mining)
        with ExitStack() as stack:
            server = metrics_server(
                settings.metrics_host, settings.metrics_port, lambda: self.healthy, lambda: self.ready, or_any=unset
            )
            port = stack.enter_context(serving(server))
            warm_up(plan.mining)
            shuffle = [(app.topic("shuffle"), partition) for partition in range(plan.partitions)]
            surveyor = persistently(lambda: Surveyor(cluster, settings.input, shuffle), self.stop.is_set)
            peers = Peers(app, settings, plan, cluster.settings.session_seconds)
            stages: list[Stage] = [
                RouteStage(cluster, app, settings, plan, surveyor, self._decoder, peers.headers),
                MineStage(cluster, app, plan, surveyor, peers.hear),
            ]
            self._loops = [self._loop(stage) for stage in stages]
            threads = [
                threading.Thread(target=self._run, args=(loop,), name=loop.stage.name, daemon=True)
                for loop in self._loops
            ]
            for thread in threads:
                thread.start()
            log.info(
                f"{app.app_id} reads {', '.join(settings.input)}; metrics at http://{settings.metrics_host}:{port}/metrics"
            )
            try:
                self._look_after(surveyor, trim)
            finally:
                self.stop.set()
                for thread in threads:
                    thread.join()
        if self._failures:
            raise self._failures[0]
        log.info("stopped")

    def _loop(self, stage: Stage) -> Loop:
        instance = self._settings.instance_id or self._cluster.settings.given("group.instance.id")
        group, pulse = self._app.group(stage.name), Pulse(self.stop)
        name = f"{group}-{instance or uuid.uuid4().hex[:12]}"
        transactions = Transactions(self._cluster, self._app, self._layout, name, pulse.waiting, stage.compression)
        if instance and stage.name == "route":
            # Kafka hands a static member its old partitions, even if it now asks for other topics.
            instance += f"-{zlib.crc32(' '.join(stage.topics).encode()):08x}"
        return Loop(stage, Membership(self._cluster, group, instance), transactions, pulse)

    def _run(self, loop: Loop) -> None:
        try:
            loop.run()
        except KafkaException as error:
            self._failures.append(failure(f"run the {loop.stage.name} stage", error.args[0]))
        except BaseException as error:
            self._failures.append(error)
        finally:
            self.stop.set()
            with suppress(KafkaException):
                loop.close()

    def _look_after(self, surveyor: Surveyor, trim: bool) -> None:
        interval = min(1, max(0.05, clocks.tick(self._plan.input.gap) / 1e6))
        trimmed_at = time.monotonic()
        while True:
            try:
                surveyor.look()
                if trim and time.monotonic() - trimmed_at > _TRIM_SECONDS:
                    trimmed_at = time.monotonic()
                    self._trim()
            except KafkaException as error:
                if is_denied(error.args[0]):
                    raise failure("list the offsets of the app's topics", error.args[0]) from None
                if error.args[0].name() not in ("NOT_LEADER_FOR_PARTITION", "LEADER_NOT_AVAILABLE"):
                    warn_of(error.args[0])
            if self.stop.wait(interval):
                return

    def _trim(self) -> None:
        """Delete the shuffle records that are in committed state."""
        committed = {source: place.offset for source, place in dict(self._loops[-1].committed).items()}
        due = [
            TopicPartition(*source, offset)
            for source, offset in committed.items()
            if offset > self._trimmed.get(source, 0)
        ]
        try:
            for answer in self._cluster.admin.delete_records(due, request_timeout=TIMEOUT).values() if due else ():
                answer.result()
            self._trimmed = committed
        except KafkaException as error:
            warn_rarely("trim", str(failure(f"trim {self._app.topic('shuffle')}", error.args[0])))
