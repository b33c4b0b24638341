"""What the parent of forked workers does once for them all."""

import tests.broker.forked  # noqa: F401
from clickmine.kafka import worker
from clickmine.model.mining_settings import MiningSettings

worker.warm_up(MiningSettings.of(watch=["a"]))
worker.warm_up = lambda _: None
