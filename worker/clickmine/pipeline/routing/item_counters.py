"""Clicks on the items that the settings name, counted as they arrive. No label comes from the input."""

import numpy as np

from clickmine.model.mining_settings import MiningSettings
from clickmine.model.pattern_syntax import parse_pattern
from clickmine.model.sessions import Clicks, Sessions
from clickmine.pipeline.watch_counters import EVERY_KEY
from clickmine.telemetry import metrics


class ItemCounters:
    def __init__(self, settings: MiningSettings) -> None:
        self._items = {*settings.goals, *(item for pattern in settings.watch for item, _ in parse_pattern(pattern))}
        self._keys = set(settings.watch_keys)
        for item in self._items:
            for key in self._keys or [EVERY_KEY]:
                metrics.ITEM_CLICKS.labels(item, key)

    def count(self, batch: Clicks | Sessions, ledger: metrics.Ledger) -> None:
        for item in self._items.intersection(batch.items.names) if self._items else ():
            hits = batch.items.codes == batch.items.names.index(item)
            if not self._keys:
                ledger.count(metrics.ITEM_CLICKS.labels(item, EVERY_KEY), int(np.count_nonzero(hits)))
                continue
            codes = batch.keys.codes if isinstance(batch, Clicks) else batch.keys.codes.repeat(batch.lengths)
            for key, count in zip(batch.keys.names, np.bincount(codes[hits]).tolist(), strict=False):
                if key in self._keys:
                    ledger.count(metrics.ITEM_CLICKS.labels(item, key), count)
