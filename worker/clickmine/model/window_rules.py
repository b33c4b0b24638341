"""Which sessions a window holds, and when its steps fall. Times are microseconds since the epoch."""

from typing import NamedTuple

from clickmine.model.sessions import NO_TIME

FOREVER = 1 << 61
MILLISECOND = 1000


def multiple_after(moment: int, step: int) -> int:
    return (moment // step + 1) * step


class Extent(NamedTuple):
    """The newest sessions, up to so many and so old."""

    sessions: int
    duration: int = FOREVER

    def covers(self, other: Extent) -> bool:
        return not other.sessions or (self.sessions >= other.sessions and self.duration >= other.duration)


class WindowRules(NamedTuple):
    extent: Extent
    step: int  # sessions, or a duration
    timed: bool  # whether it is a duration
    max_age: int = FOREVER

    @property
    def follow_time(self) -> bool:
        """Whether a window changes while no session comes."""
        return self.extent.duration < FOREVER

    def last_stop(self, moment: int) -> int:
        """The latest time, up to a moment, at which a window can end."""
        return moment - moment % (self.step if self.timed else MILLISECOND)

    def empty_at(self, newest: int) -> int:
        """The first such time at which it has lost the session of some time."""
        return multiple_after(newest + self.extent.duration, self.step if self.timed else MILLISECOND)

    def end_at(self, now: int, newest: int) -> int:
        """Where a window ends that has had no session since its newest. Once it is empty, it stays there."""
        return min(self.last_stop(now), self.empty_at(newest))

    def expired_at(self, newest: int) -> int:
        """When a key is dropped: not before its window's last step."""
        return max(self.empty_at(newest), newest + self.max_age + 1)

    def next_step(self, reached: int, newest: int, waiting: int) -> int:
        """Of a time window: from where it has reached, and the times of its newest session and the next to enter.

        An empty window has no steps until a session enters it, and then this is FOREVER.
        """
        if newest == NO_TIME or newest < reached - self.extent.duration:
            return FOREVER if waiting == NO_TIME else multiple_after(max(waiting, reached), self.step)
        return multiple_after(max(newest, reached), self.step)
