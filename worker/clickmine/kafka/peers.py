"""Noticing workers of one app whose settings differ. Each signs the clocks that it sends to the key tasks."""

import time
import zlib
from typing import Any

import msgspec

from clickmine.kafka.records import headers_of
from clickmine.kafka.settings import AppSettings, WorkerSettings
from clickmine.pipeline.outbox import Headers
from clickmine.pipeline.settings import Plan
from clickmine.telemetry import metrics
from clickmine.telemetry.logs import warn_rarely

_HEADER = "clickmine.settings"
_DIFFERING = metrics.MISCONFIGURED.labels("settings_differ")


class Peers:
    def __init__(self, app: AppSettings, worker: WorkerSettings, plan: Plan, beat_seconds: float) -> None:
        settings = {"input": worker.input, "output": app.topic("patterns")}
        for group in (plan.mining, plan.input, plan.task):
            fields = type(group).model_fields
            settings |= {name: value for name, value in group if name in fields and value != fields[name].default}
        settings.pop("search_memory_mb", None)  # changes no result
        self._own = {name: zlib.crc32(repr(value).encode()) for name, value in settings.items()}
        self._signature = msgspec.msgpack.encode(self._own)
        self.headers: Headers = [(_HEADER, self._signature)]
        self._started, self._differed_at, self._memory = time.time(), 0.0, 3 * beat_seconds
        _DIFFERING.set_function(lambda: time.time() - self._differed_at < self._memory)

    def hear(self, message: Any) -> None:
        """What was sent before this worker started may be from one that it replaces."""
        signature = dict(headers_of(message) or ()).get(_HEADER, self._signature)
        if signature == self._signature or message.timestamp()[1] < 1000 * self._started:
            return
        theirs = msgspec.msgpack.decode(signature, type=dict[str, int])
        if names := sorted({name for name, _ in theirs.items() ^ self._own.items()}):
            self._differed_at = time.time()
            warn_rarely(
                "peers",
                f"another worker of this app has different settings ({', '.join(names)}), so results depend on which "
                "worker has a partition; unless this is a rolling restart, give all workers the same settings",
            )
