"""The windows that an app had until lately. Their sessions are kept for a while, so that a typo loses none."""

import time

from clickmine.model.text import date_of
from clickmine.model.window_rules import Extent
from clickmine.pipeline.settings import Plan

IN_USE = 0


class Extents:
    def __init__(self, plan: Plan) -> None:
        self._rules, self._grace = plan.mining.rules, round(plan.task.shrink_after)
        self.left_at = {self._rules.extent: IN_USE}  # in epoch seconds
        self.earlier: list[Extent] = []  # the windows share this list
        self._changed = True  # since they were stored

    def restore(self, stored: dict[Extent, int]) -> None:
        """Nothing is kept past `max_age`, whose purpose is to delete."""
        for extent, left_at in stored.items():
            extent = extent._replace(duration=min(extent.duration, self._rules.max_age))
            if not self._rules.extent.covers(extent):
                self.left_at[extent] = left_at or int(time.time())
        self._changed = self.left_at != stored
        self.earlier[:] = [extent for extent, left_at in self.left_at.items() if left_at]

    def take_change(self) -> dict[Extent, int]:
        """All, if they have changed since the last call."""
        changed, self._changed = self._changed, False
        return self.left_at if changed else {}

    def expire(self) -> bool:
        """Returns whether any did."""
        over = [extent for extent in self.earlier if self.left_at[extent] + self._grace <= time.time()]
        for extent in over:
            del self.left_at[extent]
            self.earlier.remove(extent)
            self._changed = True
        return bool(over)

    def notice(self) -> str:
        until = date_of(1000 * (max(self.left_at.values()) + self._grace))
        return (
            f"sessions that an earlier --window held are kept until {until} UTC, in case you go back to it; "
            "--shrink-after 1s frees them"
        )
