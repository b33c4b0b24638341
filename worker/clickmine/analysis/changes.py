"""The section `changes`: the episodes that are still going on, as patterns."""

from typing import Annotated, Literal

from msgspec import UNSET, Meta, UnsetType, field

from clickmine.analysis.episodes.probe import Episode
from clickmine.analysis.findings.lead import Lead
from clickmine.analysis.findings.section import Segment, SinceTs
from clickmine.analysis.scene import UNSEEN, Scene
from clickmine.analysis.study import Study
from clickmine.mining.counts import Counts
from clickmine.model.figures import Amount
from clickmine.model.pattern import Steps, items_of
from clickmine.model.snapshot.rows import Count, DecayedSupport, PatternCount, Row, Score, Share, Support
from clickmine.model.snapshot.section import Section
from clickmine.model.snapshot.snapshot import Snapshot
from clickmine.model.snapshot.tables import Table
from clickmine.model.text import percent

PatternKind = Literal["item", "sequence", "negative_sequence"]


class Change(Row, frozen=True, kw_only=True):
    """Its score is the difference between its two shares, over its number of steps."""

    not_in_csv = (*Row.not_in_csv, "recent_count")
    figure_name = "share of the newest"

    kind: PatternKind
    direction: Literal["up", "down"]
    segment: Segment = field(default_factory=dict)
    since_ts: SinceTs | UnsetType = UNSET
    since_session: Annotated[Count, Meta(description="Its first session; a key's first is 1.")] | UnsetType = UNSET
    count: PatternCount
    recent_count: Annotated[Count, Meta(description="Newest sessions that contain it.")]
    support: Support
    decayed_support: DecayedSupport
    score: Score
    recent_support: Annotated[Share, Meta(description="Its share among those.")]
    earlier_support: Annotated[Share, Meta(description="Its share in the rest of the window.")]
    p_value: Annotated[Share, Meta(description="Corrected for all that was tried.")]
    text: Annotated[str, Meta(description="The episode, in plain words.")] = ""

    @property
    def figure(self) -> float:
        return self.recent_support

    def cells(self) -> dict[str, str]:
        return {"newest": percent(self.recent_support), "before": percent(self.earlier_support)}


class Changes(Section[Change], frozen=True):
    """The episodes that are still going on."""

    name = "changes"
    title = "Going on now"

    recent_sessions: Annotated[Count, Meta(description="How many sessions count as the newest.")]

    def sentence(self, row: Change, snapshot: Snapshot) -> str:
        return row.text

    def tables(self, top: int, snapshot: Snapshot) -> list[Table]:
        return [] if snapshot.settings.findings else super().tables(top, snapshot)


def _amount(scene: Scene, episode: Episode) -> Amount:
    if episode.probe.item is None:
        return next(one.amount for one in scene.counts.watched if one.pattern.steps == episode.probe.target)
    if (item := scene.id_of(episode.probe.item)) == UNSEEN:
        return Amount(0, 0)
    total = scene.counts.query.totals[item]
    return Amount(int(total["count"]), int(total["weight"]))


def _kind(steps: Steps) -> PatternKind:
    return "negative_sequence" if any(step.absent for step in steps) else "sequence" if len(steps) > 1 else "item"


def _row(scene: Scene, episode: Episode, lead: Lead, newest: int) -> Change:
    steps, amount = episode.probe.target, _amount(scene, episode)
    recent_count = (episode.probe.hits(scene) >> scene.size - newest).bit_count()
    recent, earlier = recent_count / newest, (amount.count - recent_count) / (scene.size - newest)
    figures = scene.counts.fields_of(steps, amount)
    figures["score"] = abs(recent - earlier) / len(steps)
    return Change(
        **figures,
        kind=_kind(steps),
        direction="up" if episode.rate > episode.usual else "down",
        segment=dict([lead.segment]) if lead.segment else {},
        since_ts=UNSET if episode.since_ts is None else episode.since_ts,
        since_session=episode.first + 1,
        recent_count=recent_count,
        recent_support=recent,
        earlier_support=earlier,
        p_value=lead.p_value,
        text=lead.text,
    )


def find(counts: Counts) -> Changes:
    settings, window, study = counts.settings, counts.window.span, Study.of(counts)
    newest = counts.recent_sessions if settings.changes else 0
    rows = [
        _row(study.scene, episode, lead, newest)
        for episode, lead in (study.episodes + study.echoes if newest else ())
        if episode.end == window.end and settings.containing in (None, *items_of(lead.steps))
    ]
    listed = sorted(rows, key=lambda row: -row.score)[: settings.max_patterns]
    return Changes(truncated=len(listed) < len(rows), recent_sessions=newest, patterns=listed)
