"""What the parent of forked commands does once for them all."""

import os

os.environ["COLUMNS"] = "200"  # the console reads it at import

import clickmine.cli.app  # noqa: F401
from clickmine.kafka import worker
from clickmine.model.mining_settings import MiningSettings

worker.warm_up(MiningSettings.of(watch=["a"]))
worker.warm_up = lambda _: None
