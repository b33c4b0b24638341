"""The section `funnels`."""

from typing import Annotated, Any, Self

import msgspec
import numpy as np
from msgspec import UNSET, Meta, UnsetType

from clickmine.analysis.funnel_steps import Route
from clickmine.analysis.scene import Scene
from clickmine.analysis.study import Study
from clickmine.mining.behaviour import walks
from clickmine.mining.behaviour.groups import overlaps
from clickmine.mining.counts import Counts
from clickmine.model.pattern import Steps
from clickmine.model.snapshot.rows import Count, Row, Score, Support
from clickmine.model.snapshot.section import PageList, Section
from clickmine.model.snapshot.snapshot import Snapshot
from clickmine.model.snapshot.tables import Table
from clickmine.model.text import duration_of, percent, printable

_MOST_SPLITS = 6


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
    counts: Annotated[list[Count], Meta(description="Its sessions with each step.")]


class Funnel(Row, frozen=True, kw_only=True):
    """The steps that lead to a goal, which is the last."""

    goal: str
    stages: list[FunnelStep] = msgspec.field(name="steps")
    by_segment: list[FunnelSplit]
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

    def sentence(self, row: Funnel, snapshot: Snapshot) -> str:
        return " → ".join(f"{step.item} {step.count:,}" for step in row.stages)

    def tables(self, top: int, snapshot: Snapshot) -> list[Table]:
        return [_table(funnel, snapshot.window.sessions) for funnel in self.patterns]

    def page_lists(self, snapshot: Snapshot) -> list[PageList]:
        return [PageList(self.title, self.patterns, order=-1, above_tabs=True)]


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


def _splits(scene: Scene, route: Route) -> list[FunnelSplit]:
    listed, bitmaps, known = scene.segments
    groups = (scene.everyone, *map(scene.having, route.steps)) if listed else ()
    rows = zip(listed, *(overlaps(bitmaps, group).tolist() for group in groups), strict=True)
    splits = [FunnelSplit(dict([segment]), sessions, counts) for segment, sessions, *counts in rows]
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
        count=stages[-1].count,
        support=share,
        score=share,
    )


def find(counts: Counts) -> Funnels:
    study = Study.of(counts)
    routes = study.routes if counts.settings.findings else []
    return Funnels(truncated=False, patterns=[_row(study.scene, route) for route in routes])
