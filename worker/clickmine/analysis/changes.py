"""The section `changes`."""

from operator import attrgetter
from typing import Annotated, Literal

from msgspec import Meta

from clickmine.analysis.change_tests import Difference, PatternKind, mined_differences, watched_differences
from clickmine.mining.counts import Counts
from clickmine.mining.window import Span
from clickmine.model.pattern import items_of
from clickmine.model.snapshot.rows import Bar, Count, DecayedSupport, PatternCount, Row, Score, Share, Support
from clickmine.model.snapshot.section import PageList, Section
from clickmine.model.snapshot.sentences import base_and_outcome, rough_percent
from clickmine.model.snapshot.snapshot import Snapshot
from clickmine.model.text import percent


class Change(Row, frozen=True, kw_only=True):
    """Its score is the difference between its two shares, over its number of steps."""

    not_in_csv = (*Row.not_in_csv, "kind", "recent_count", "p_value")

    kind: PatternKind
    direction: Literal["up", "down"]
    count: PatternCount
    recent_count: Annotated[Count, Meta(description="Newest sessions that contain it.")]
    support: Support
    decayed_support: DecayedSupport
    score: Score
    recent_support: Annotated[Share, Meta(description="Its share among those.")]
    earlier_support: Annotated[Share, Meta(description="Its share in the rest of the window.")]
    p_value: Annotated[Share, Meta(description="Corrected for the number of patterns tested.")]

    @property
    def in_any_order(self) -> bool:
        return self.kind == "itemset"

    def label(self) -> str:
        return super().label() + " (in any order)" * self.in_any_order

    def cells(self) -> dict[str, str]:
        return {"before": percent(self.earlier_support), "newest": percent(self.recent_support)}

    def bar(self) -> Bar:
        return Bar(self.recent_support, self.earlier_support, "▲ up to " if self.direction == "up" else "▼ down to ")


class Changes(Section[Change], frozen=True):
    """What differs between the newest sessions and the rest of the window."""

    name = "changes"
    title = "Changed among the newest sessions"
    leads = True
    counts_patterns = True

    recent_sessions: Annotated[Count, Meta(description="How many sessions count as the newest.")]

    def sentence(self, row: Change, snapshot: Snapshot) -> str:
        (base, outcome), newest = base_and_outcome(row), self.recent_sessions
        return (
            f"{row.recent_count:,} of the newest {newest:,} sessions, {rough_percent(row.recent_support)}, "
            f"had {f'{base}, and ' * bool(base)}{outcome}: {row.direction} from {rough_percent(row.earlier_support)} "
            f"of the {snapshot.window.sessions - newest:,} before them."
        )

    def page_lists(self, snapshot: Snapshot) -> list[PageList]:
        nothing = "Among the newest sessions, nothing differs by more than chance."
        return [PageList("What changed", self.patterns, order=0, above_tabs=True, if_empty=nothing)]


def _row(counts: Counts, difference: Difference, newest: int) -> Change:
    steps, count = difference.steps, difference.amount.count
    recent, earlier = difference.recent / newest, (count - difference.recent) / (counts.query.window.count - newest)
    fields = counts.fields_of(steps, difference.amount)
    fields["score"] = abs(recent - earlier) / len(steps)
    return Change(
        **fields,
        kind=difference.kind,
        direction="up" if recent > earlier else "down",
        recent_count=difference.recent,
        recent_support=recent,
        earlier_support=earlier,
        p_value=float(f"{difference.chance:.3g}"),
    )


def _telling(counts: Counts, newest: Span) -> list[Difference]:
    """Of the mined patterns on the same items only the least likely stays, and none where a watched one changed."""
    by_items: dict[tuple[str, ...], Difference] = {}
    for one in sorted(mined_differences(counts, newest), key=attrgetter("chance")):
        if counts.settings.containing in (None, *(items := sorted(items_of(one.steps)))):
            by_items.setdefault(tuple(items), one)
    watched = list(watched_differences(counts, newest))
    for one in watched:
        by_items.pop(tuple(sorted(items_of(one.steps))), None)
    return [*by_items.values(), *watched]


def find(counts: Counts) -> Changes:
    settings, window = counts.settings, counts.window.span
    newest = counts.recent_sessions if settings.changes else 0
    differences = _telling(counts, Span(window.end - newest, window.end)) if newest else []
    rows = sorted((_row(counts, one, newest) for one in differences), key=lambda row: -row.score)
    listed = rows[: settings.max_patterns]
    return Changes(truncated=len(listed) < len(rows), recent_sessions=newest, patterns=listed)
