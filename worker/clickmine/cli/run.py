"""clickmine run"""

import signal

from clickmine.ingest.records.decoder import Decoder
from clickmine.ingest.records.registry import RegistrySettings
from clickmine.ingest.settings import InputSettings
from clickmine.kafka.settings import AppSettings, ClusterSettings, WorkerSettings
from clickmine.model.errors import ClickmineError
from clickmine.model.mining_settings import MiningSettings
from clickmine.pipeline.settings import Plan, TaskSettings
from clickmine.telemetry.logs import log, start_logging
lazy from clickmine.kafka import topics
lazy from clickmine.kafka.cluster import Cluster, persistently
lazy from clickmine.kafka.worker import Worker


def run(
    connection: ClusterSettings,
    app: AppSettings,
    settings: WorkerSettings,
    mining: MiningSettings,
    reading: InputSettings,
    framing: RegistrySettings,
    task: TaskSettings,
) -> None:
    """Run a worker: clicks in, snapshots out. Start more with the same --app-id to share the work."""
    start_logging()
    if "recent" in mining.model_fields_set and (warning := mining.cut_of_recent(mining.rules.extent.sessions)):
        log.warning(warning)
    worker: Worker | None = None

    def stop(*_: object) -> None:
        if not worker:
            raise SystemExit(0)
        worker.request_stop()

    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, stop)
    plan, decoder = Plan(mining, reading, task), Decoder(reading, framing.unframe(), with_ids=task.matches)
    cluster = Cluster(connection)
    layout = persistently(lambda: topics.prepare(cluster, app, settings, task.matches))
    worker = Worker(cluster, app, settings, plan, layout, decoder)
    try:
        worker.run()
    except Exception as error:
        known = isinstance(error, ClickmineError)
        log.error(str(error) if known else f"the worker failed: {type(error).__name__}", exc_info=not known)
        raise SystemExit(1) from None
