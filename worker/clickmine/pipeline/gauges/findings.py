"""The funnels and ongoing episodes of each key's latest snapshot, as Prometheus gauges with a bounded set of labels."""

from collections import Counter
from collections.abc import Iterable
from typing import cast

from prometheus_client import Gauge

from clickmine.analysis.findings.section import Findings
from clickmine.analysis.funnels import Funnels
from clickmine.model.mining_settings import MOST_FUNNEL_STEPS, MiningSettings
from clickmine.model.snapshot.snapshot import Snapshot
from clickmine.pipeline.watch_counters import EVERY_KEY
from clickmine.telemetry import metrics

_LONGEST_LABEL = 120
_EFFECTS = ("other", "winning", "losing")  # by the sign of the goals
Series = tuple[Gauge, tuple[str, ...]]


def _readings_of(snapshot: Snapshot) -> Counter[Series]:
    key, readings = snapshot.key if snapshot.key in snapshot.settings.watch_keys else EVERY_KEY, Counter[Series]()
    for funnel in cast(Funnels, snapshot.parts[Funnels]).patterns:
        for step in funnel.stages:
            readings[metrics.FUNNEL, (key, funnel.goal, step.item[:_LONGEST_LABEL])] += step.count
    for finding in cast(Findings, snapshot.parts[Findings]).patterns:
        if finding.ongoing is True:
            readings[metrics.EPISODES, (key, _EFFECTS[(finding.goals > 0) - (finding.goals < 0)])] += 1
            readings[metrics.GOALS_LOST, (key,)] += max(0, round(-finding.goals))
    return readings


class Readings:
    """Of one task's keys."""

    def __init__(self) -> None:
        self.total = Counter[Series]()
        self._by_key: dict[str, Counter[Series]] = {}

    def note(self, snapshot: Snapshot) -> None:
        self.forget(snapshot.key)
        if readings := _readings_of(snapshot):
            self._by_key[snapshot.key] = readings
            self.total.update(readings)

    def forget(self, key: str) -> None:
        for series, value in self._by_key.pop(key, Counter()).items():
            self.total[series] -= value
            if not self.total[series]:
                del self.total[series]


class FindingGauges:
    """A step's item comes from the input, so each goal keeps only the steps with the most sessions."""

    def __init__(self, settings: MiningSettings) -> None:
        keys = (EVERY_KEY, *settings.watch_keys)
        self._fixed: list[Series] = [(metrics.EPISODES, (key, effect)) for key in keys for effect in _EFFECTS]
        self._fixed += [(metrics.GOALS_LOST, (key,)) for key in keys]
        self._fixed += [(metrics.FUNNEL, (EVERY_KEY, goal, goal)) for goal in settings.all_goals]
        self._shown: set[Series] = set()

    def show(self, tasks: Iterable[Readings]) -> None:
        total, steps, shown = Counter[Series](), Counter[tuple[str, ...]](), set(self._fixed)
        for readings in tasks:
            total.update(readings.total)
        for (gauge, labels), _ in total.most_common():
            if gauge is metrics.FUNNEL:
                steps[labels[:2]] += 1
                if steps[labels[:2]] <= MOST_FUNNEL_STEPS:
                    shown.add((gauge, labels))
        for gauge, labels in self._shown - shown:
            gauge.remove(*labels)
        for gauge, labels in shown:
            gauge.labels(*labels).set(total[gauge, labels])
        self._shown = shown
