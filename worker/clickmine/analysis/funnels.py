"""The section `funnels`."""

from operator import and_
from typing import Annotated, Any, Self

import msgspec
import numpy as np
from msgspec import UNSET, Meta, UnsetType

from clickmine.analysis.funnel_steps import Route
from clickmine.analysis.scene import Scene
from clickmine.analysis.stretches import FirstSession, FirstTs, Stretches
from clickmine.analysis.study import Study
from clickmine.mining.behaviour import walks
from clickmine.mining.behaviour.groups import Group, overlaps
from clickmine.mining.counts import Counts
from clickmine.model.pattern import Steps
from clickmine.model.snapshot.rows import Count, Row, Score, Support
from clickmine.model.snapshot.section import Section
from clickmine.model.snapshot.snapshot import Snapshot
from clickmine.model.snapshot.tables import Table
from clickmine.model.text import duration_of, percent, printable

_MOST_SPLITS = 6
StepCounts = Annotated[list[Count], Meta(description="Its sessions with each step.")]
Onward = Annotated[list[Count], Meta(description="For each step but the first: those with the step before, too.")]


class FunnelStep(msgspec.Struct, frozen=True, omit_defaults=True):
    """One step of a funnel."""

    item: str
    count: Annotated[Count, Meta(description="Sessions with the item.")]
    in_order: Annotated[Count, Meta(description="Those with every step so far, in order.")]
    from_previous: Annotated[Count, Meta(description="Those with the step before, in any order.")] | UnsetType = UNSET
    median_seconds: Annotated[float, Meta(description="Since the step before, if in order.")] | UnsetType = UNSET
    also: Annotated[list[str], Meta(description="Items that come in the same sessions.")] = []


class FunnelSplit(msgspec.Struct, frozen=True):
    """A funnel for one of a segment's commonest values."""

    segment: dict[str, str]
    sessions: Count
    counts: StepCounts
    from_previous: Onward = []


class FunnelPoint(msgspec.Struct, frozen=True, gc=False):
    """A funnel for a stretch of the window."""

    session: FirstSession
    sessions: Count
    counts: StepCounts
    from_previous: Onward
    ts: FirstTs | UnsetType = UNSET


class Funnel(Row, frozen=True, kw_only=True):
    """The steps that lead to a goal, which is the last."""

    goal: str
    stages: list[FunnelStep] = msgspec.field(name="steps")
    by_segment: list[FunnelSplit]
    series: Annotated[list[FunnelPoint], Meta(description="Over the whole window, oldest first.")] | UnsetType = UNSET
    count: Annotated[Count, Meta(description="Sessions with the goal.")]
    support: Support
    score: Score

    @classmethod
    def columns(cls) -> list[str]:
        return ["goal", "count", "support", "in_order", "from_previous", "median_seconds"]

    def lines(self, sessions: int) -> list[tuple[Steps, dict[str, Any]]]:
        figures = (msgspec.to_builtins(step) | {"support": step.count / max(sessions, 1)} for step in self.stages)
        return [(self.steps[at : at + 1], {"goal": self.goal} | own) for at, own in enumerate(figures)]


class Funnels(Section[Funnel], frozen=True):
    """For each goal, the steps that lead to it."""

    name = "funnels"
    title = "Funnel"
    leads = always_whole = True

    @classmethod
    def json_type(cls) -> Any:
        return Annotated[list[Funnel], Meta(description=cls.__doc__)]

    @classmethod
    def from_json(cls, text: bytes | msgspec.Raw) -> Self:
        return cls(truncated=False, patterns=msgspec.json.decode(text, type=list[Funnel]))

    def to_json(self) -> bytes:
        return msgspec.json.encode(self.patterns)

    def tables(self, top: int, snapshot: Snapshot) -> list[Table]:
        return [_table(funnel, snapshot.window.sessions) for funnel in self.patterns]


def _table(funnel: Funnel, sessions: int) -> Table:
    lines, before = [], 0
    for step in funnel.stages:
        onward = percent(step.from_previous / before) if before and step.from_previous is not UNSET else ""
        time = "" if step.median_seconds is UNSET else duration_of(step.median_seconds)
        share, before = percent(step.count / max(sessions, 1)), step.count
        lines.append([printable(step.item), f"{step.count:,}", share, onward, f"{step.in_order:,}", time])
    width = 6 if any(line[-1] for line in lines) else 5
    columns = ["step", "sessions", "of all", "of step before", "in order", "median time"][:width]
    return Table(printable(f"Funnel to {funnel.goal}"), columns, [line[:width] for line in lines])


def _stages(scene: Scene, route: Route) -> list[FunnelStep]:
    groups = list(map(scene.having, route.steps))
    numbers = scene.numbers_of(groups[0] & groups[1] if len(groups) > 1 else 0)
    seconds, ids = np.full((len(groups), len(numbers)), walks.NONE), np.array(list(map(scene.id_of, route.steps)))
    walks.seconds_in_order(scene.window.held, scene.window.pauses, numbers, ids, seconds)
    first = groups[0].bit_count()
    stages = [FunnelStep(route.steps[0], first, first, also=route.twins.get(route.steps[0], []))]
    for item, before, group, own in zip(route.steps[1:], groups, groups[1:], seconds[1:], strict=False):
        timed, in_order = np.sort(own[own >= 0]), int(np.count_nonzero(own != walks.NONE))
        median = float(timed[len(timed) // 2] + timed[(len(timed) - 1) // 2]) / 2 if len(timed) else UNSET
        counts = group.bit_count(), in_order, (group & before).bit_count()
        stages.append(FunnelStep(item, *counts, median, route.twins.get(item, [])))
    return stages


def _groups(scene: Scene, route: Route) -> list[Group]:
    """All sessions, those with each step, and those with each two steps in a row."""
    steps = list(map(scene.having, route.steps))
    return [scene.everyone, *steps, *map(and_, steps, steps[1:], strict=False)]


def _figures(sizes: list[int]) -> tuple[int, list[int], list[int]]:
    """From the sizes of those groups."""
    return sizes[0], sizes[1 : len(sizes) // 2 + 1], sizes[len(sizes) // 2 + 1 :]


def _series(scene: Scene, route: Route) -> list[FunnelPoint]:
    sessions, times, counts = Stretches.of(scene, _groups(scene, route))
    return [FunnelPoint(first, *_figures(own), ts) for first, ts, *own in zip(sessions, times, *counts, strict=True)]


def _splits(scene: Scene, route: Route) -> list[FunnelSplit]:
    listed, bitmaps, known = scene.segments
    counted = [overlaps(bitmaps, group).tolist() for group in _groups(scene, route)] if listed else []
    splits = [FunnelSplit(dict([segment]), *_figures(own)) for segment, *own in zip(listed, *counted, strict=True)]
    splits.sort(key=lambda split: -split.sessions)
    return [split for name in known for split in [one for one in splits if name in one.segment][:_MOST_SPLITS]]


def _row(scene: Scene, route: Route) -> Funnel:
    stages = _stages(scene, route)
    share = round(stages[-1].count / max(scene.size, 1), 8)
    return Funnel(
        items=list(route.steps),
        goal=route.goal,
        stages=stages,
        by_segment=_splits(scene, route),
        series=_series(scene, route) if scene.size else [],
        count=stages[-1].count,
        support=share,
        score=share,
    )


def find(counts: Counts) -> Funnels:
    study = Study.of(counts)
    routes = study.routes if counts.settings.findings else []
    return Funnels(truncated=False, patterns=[_row(study.scene, route) for route in routes])
