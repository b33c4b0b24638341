"""All that was counted of one window: what the sections of its snapshot are made from."""

from collections.abc import Collection
from typing import Any, NamedTuple

from clickmine.mining.behaviour.behaviour import Behaviour
from clickmine.mining.decay import Weights, weight_of
from clickmine.mining.ranked_items import RankedItems
from clickmine.mining.search.query import Query
from clickmine.mining.search.results import Found
from clickmine.mining.watch import Watch, WatchedCount
from clickmine.mining.window import Window
from clickmine.model.durations import microseconds_of
from clickmine.model.figures import Amount, figures_of
from clickmine.model.mining_settings import LEAST_RECENT, MiningSettings
from clickmine.model.pattern import Step, Steps, absent_places, is_absent, items_of, rank_of


class Counts(NamedTuple):
    """Valid until the window next moves. Only `ranked` and each `Found` may be kept."""

    settings: MiningSettings
    window: Window
    weights: Weights
    query: Query  # has the window's amount, the thresholds, and every item's total
    ranked: RankedItems
    items: Found  # all that are frequent, whatever the cap and `containing`
    itemsets: Found
    sequences: Found
    negative_sequences: Found
    watch: Watch
    watched: list[WatchedCount]
    behaviour: Behaviour  # it follows the window only when asked to
    history: bytes  # what analysis remembers of the last step
    shared: dict[type, Any]  # work that several sections draw on

    @property
    def recent_sessions(self) -> int:
        """How many count as the newest: at most half."""
        window, recent, sessions = self.window, self.settings.recent, self.window.span.sessions
        if not isinstance(recent, int) and sessions:
            since = window.until - microseconds_of(recent or str(self.settings.step))
            recent = max(window.total - window.first_since(since), 0 if recent else min(LEAST_RECENT, sessions // 10))
        return min(int(recent or 0), sessions // 2) if sessions else 0

    def steps_of(self, found: Found, row: int) -> Steps:
        packed = found.steps[found.rows[row]["first"] : found.rows[row]["end"]].tolist()
        return tuple(Step(self.ranked.names[rank_of(step)], is_absent(step)) for step in packed)

    def amount_of(self, numbers: Collection[int]) -> Amount:
        """Of some of the window's sessions."""
        return Amount(len(numbers), sum(weight_of(self.weights, number) for number in numbers))

    def fields_of(self, steps: Steps, amount: Amount) -> dict[str, Any]:
        """Those of a `Counted` row for a pattern in so many sessions. Its score is its decayed support."""
        figures = figures_of(amount, amount.weight, self.query.window)
        return {"items": items_of(steps), "absent": absent_places(steps), "count": amount.count, **figures._asdict()}
