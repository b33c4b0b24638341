"""Watched patterns as Prometheus counters. Their labels come from the settings, never from the input."""

from clickmine.mining.miner import Miner
from clickmine.mining.settings import MiningSettings
from clickmine.mining.spelling import parse_pattern, spell
from clickmine.telemetry import metrics

_EVERY_KEY = "*"


def start_at_zero(settings: MiningSettings) -> None:
    for pattern in settings.watch:
        for key in settings.watch_keys or [_EVERY_KEY]:
            for counter in (metrics.WATCHED, metrics.WATCHED_BASE):
                counter.labels(spell(parse_pattern(pattern)), key)


def count_newest(miner: Miner, sessions: int, ledger: metrics.Ledger) -> None:
    key = miner.key if miner.settings.watch_keys else _EVERY_KEY
    for pattern, count, base_count in miner.watch.counts(miner.window.end - sessions, miner.window.end):
        ledger.count(metrics.WATCHED.labels(pattern, key), count)
        ledger.count(metrics.WATCHED_BASE.labels(pattern, key), base_count)
