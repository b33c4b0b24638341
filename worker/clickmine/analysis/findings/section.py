"""The section `findings`."""

from collections import Counter
from itertools import zip_longest
from typing import Annotated

import msgspec
from msgspec import UNSET, Meta, UnsetType

from clickmine.analysis.findings.lead import Kind, Lead
from clickmine.analysis.scene import Scene
from clickmine.analysis.stretches import FirstSession, FirstTs, Stretches
from clickmine.analysis.study import Study
from clickmine.mining.counts import Counts
from clickmine.model.pattern import absent_places, items_of
from clickmine.model.snapshot.rows import Count, Row, Share, Support
from clickmine.model.snapshot.section import Section
from clickmine.model.snapshot.snapshot import Snapshot
from clickmine.model.snapshot.tables import Table
from clickmine.model.text import printable

MOST_FINDINGS = 20
_FEW_SESSIONS = 500
Segment = Annotated[dict[str, str], Meta(description="Whom it is about; empty for all sessions.")]
SinceTs = Annotated[int, Meta(description="Epoch milliseconds of an episode's first session, if it has a time.")]


class Point(msgspec.Struct, frozen=True, gc=False):
    """A stretch of the window."""

    session: FirstSession
    count: Count
    base_count: Count
    ts: FirstTs | UnsetType = UNSET


class Finding(Row, frozen=True, kw_only=True):
    """A count that differs from a fair expectation."""

    not_in_csv = (*Row.not_in_csv, "series", "since_session", "until_session")

    kind: Kind
    segment: Segment
    since_ts: SinceTs | UnsetType = UNSET
    until_ts: Annotated[int, Meta(description="And of its last.")] | UnsetType = UNSET
    since_session: Annotated[Count, Meta(description="An episode's first session, as in series.")] | UnsetType = UNSET
    until_session: Annotated[Count, Meta(description="And its last.")] | UnsetType = UNSET
    ongoing: Annotated[bool, Meta(description="Whether an episode reaches the newest session.")] | UnsetType = UNSET
    count: Annotated[Count, Meta(description="Sessions of the window in which it happened.")]
    base_count: Annotated[Count, Meta(description="Those in which it could have.")]
    expected: Annotated[float, Meta(description="The count that a fair comparison suggests.")]
    goal: Annotated[str, Meta(description="The goal that it bears on.")] | UnsetType = UNSET
    goals: Annotated[float, Meta(description="Estimated goals won or lost; 0 if it bears on none.")]
    p_value: Annotated[Share, Meta(description="Corrected for all that was tried.")]
    support: Support
    score: Annotated[Share, Meta(description="1 for the first row, and less for each after it.")]
    text: Annotated[str, Meta(description="It, in plain words. Items stand in it as they are, with no escaping.")]
    series: Annotated[list[Point], Meta(description="count and base_count over the whole window, oldest first.")]

    @property
    def in_any_order(self) -> bool:
        return self.kind == "bundle"


class Findings(Section[Finding], frozen=True):
    """What is surprising and matters, in order of importance."""

    name = "findings"
    title = "Findings"
    leads = True

    def tables(self, top: int, snapshot: Snapshot) -> list[Table]:
        if not self.patterns:
            return [Table(f"Findings: none. {why_none(snapshot)}", [], [])] * bool(why_none(snapshot))
        shown = self.patterns[: max(top, 12)] if top >= 10 else self.patterns[:top]
        lines = [[row.kind, f"{row.goals:+,.0f}" * bool(round(row.goals)), printable(row.text)] for row in shown]
        return [Table(f"Findings: {len(lines)} of {len(self.patterns)}", ["kind", "goals", "what"], lines, prose=True)]


def why_none(snapshot: Snapshot) -> str:
    if not snapshot.settings.findings or not snapshot.window.sessions:
        return ""
    if snapshot.window.sessions < _FEW_SESSIONS:
        return "With so few sessions, only the crudest differences would show."
    return "Nothing differs from what chance would give, by enough to matter."


def _ranked(leads: list[Lead]) -> list[Lead]:
    """What loses goals now comes first. Paths and bundles take turns. Past the limit, the largest kind gives way."""

    def of(*kinds: Kind) -> list[Lead]:
        return sorted((lead for lead in leads if lead.kind in kinds), key=lambda lead: -lead.weight)

    in_turns = [lead for pair in zip_longest(of("path"), of("bundle")) for lead in pair if lead]
    ranked = sorted(of("episode", "driver"), key=lambda lead: not lead.is_losing_now) + in_turns + of("exit")
    while len(ranked) > MOST_FINDINGS:
        ((kind, _),) = Counter(lead.kind for lead in ranked).most_common(1)
        del ranked[max(at for at, lead in enumerate(ranked) if lead.kind == kind)]
    return ranked


def _series(scene: Scene, leads: list[Lead]) -> list[list[Point]]:
    sessions, times, counts = Stretches.of(scene, [group for lead in leads for group in (lead.hits, lead.base)])
    return [
        list(map(Point, sessions, hits, base, times, strict=False))
        for hits, base in zip(counts[::2], counts[1::2], strict=True)
    ]


def _row(lead: Lead, series: list[Point], place: int, sessions: int) -> Finding:
    period = {name: value for name, value in lead.period._asdict().items() if value is not None} if lead.period else {}
    return Finding(
        items=items_of(lead.steps),
        absent=absent_places(lead.steps),
        kind=lead.kind,
        segment=dict([lead.segment]) if lead.segment else {},
        **period,
        count=lead.tested.count,
        base_count=lead.tested.trials,
        expected=round(lead.tested.expected, 1),
        goal=UNSET if lead.goal is None else lead.goal,
        goals=round(lead.goals, 1) + 0.0,
        p_value=lead.p_value,
        support=round(lead.tested.count / sessions, 8),
        score=round(1 - place / MOST_FINDINGS, 2),
        text=lead.text,
        series=series,
    )


def find(counts: Counts) -> Findings:
    study, containing = Study.of(counts), counts.settings.containing
    leads = study.leads() if counts.settings.findings else []
    leads = [one for one in leads if containing in (None, *one.items, *one.also)]
    ranked = _ranked(leads)
    series = _series(study.scene, ranked) if ranked else []
    rows = [_row(lead, series[place], place, study.scene.size) for place, lead in enumerate(ranked)]
    return Findings(truncated=len(ranked) < len(leads), patterns=rows)
