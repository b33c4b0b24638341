"""Watched patterns as Prometheus counters. Their labels come from the settings, never from the input."""

from clickmine.miner import Miner
from clickmine.mining.window import Span
from clickmine.model.mining_settings import MiningSettings
from clickmine.model.pattern_syntax import parse_pattern, spell
from clickmine.telemetry import metrics

EVERY_KEY = "*"


def start_at_zero(settings: MiningSettings) -> None:
    for pattern in settings.watch:
        for key in settings.watch_keys or [EVERY_KEY]:
            for counter in (metrics.WATCHED, metrics.WATCHED_BASE):
                counter.labels(spell(parse_pattern(pattern)), key)


def count_newest(miner: Miner, sessions: int, ledger: metrics.Ledger) -> None:
    key = miner.key if miner.settings.watch_keys else EVERY_KEY
    watch, newest = miner.watch, Span(miner.window.end - sessions, miner.window.end)
    for pattern in watch.patterns:
        ledger.count(metrics.WATCHED.labels(spell(pattern.steps), key), watch.count(pattern.path, newest))
        ledger.count(metrics.WATCHED_BASE.labels(spell(pattern.steps), key), watch.count(pattern.base_path, newest))
