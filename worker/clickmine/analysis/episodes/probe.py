"""A rate that may change over time, and a run of sessions in which it did."""

from typing import NamedTuple

from clickmine.analysis.scene import Scene, Segment
from clickmine.mining.behaviour.groups import Group, group_between, group_of
from clickmine.model.pattern import Steps

Shifted = tuple[Group, ...]  # kinds of session whose shares change within the window
COME_OR_GONE = 10  # a factor between two rates


def are_apart(one: float, other: float, factor: float) -> bool:
    return max(one, other) >= factor * min(one, other)


class Probe(NamedTuple):
    """The share of sessions that have a target, among those of a segment that have a source."""

    target: Steps  # an item, or a watched pattern
    source: str | None = None
    segment: Segment | None = None

    @property
    def item(self) -> str | None:
        return self.target[0].item if len(self.target) == 1 and not self.target[0].absent else None

    def base(self, scene: Scene) -> Group:
        return scene.within(self.segment) & (scene.everyone if self.source is None else scene.having(self.source))

    def hits(self, scene: Scene) -> Group:
        """In the whole window."""
        if self.item is not None:
            return scene.having(self.item)
        watched = [pattern.steps for pattern in scene.counts.watch.patterns]
        return group_of(scene.marks.watched[watched.index(self.target)])


class Sides(NamedTuple):
    """A rate inside a run, and outside it."""

    count: int  # type: ignore[assignment]
    trials: int
    other_count: int
    other_trials: int

    @staticmethod
    def of(hits: Group, base: Group, run: Group) -> Sides:
        inside, outside = base & run, base & ~run
        return Sides((inside & hits).bit_count(), inside.bit_count(), (outside & hits).bit_count(), outside.bit_count())

    @property
    def rate(self) -> float:
        return self.count / max(self.trials, 1)

    @property
    def usual(self) -> float:
        return self.other_count / max(self.other_trials, 1)

    @property
    def excess(self) -> float:
        return self.count - self.trials * self.usual

    def is_beyond(self, factor: float) -> bool:
        return are_apart(self.rate, self.usual, factor)


class Mix(NamedTuple):
    """The share of some sessions in an episode, which explains it."""

    segment: Segment | None  # None for those of one click
    share: float
    usual: float
    displaces: bool  # other sessions, as a new release does; only then are goals lost


class Episode(NamedTuple):
    probe: Probe
    first: int  # the number of its first session, which may have left the window
    end: int
    since_ts: int | None
    rate: float
    usual: float
    p_value: float
    goal: str | None = None  # of the funnel that its target is a step of
    worth: float = 0  # the goals that a session with the target usually brings
    bypassed: str | None = None  # a goal that sessions still reached without the target
    mix: Mix | None = None

    @property
    def is_plain(self) -> bool:
        """Whether it bears on no goal."""
        return not self.goal and not self.bypassed

    def run(self, scene: Scene) -> Group:
        return group_between(max(self.first - scene.span.first, 0), self.end - scene.span.first)

    def is_beyond(self, factor: float) -> bool:
        return are_apart(self.rate, self.usual, factor)
