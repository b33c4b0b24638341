"""How a window moved between two snapshots."""

from typing import NamedTuple

from clickmine.mining.decay import Weights
from clickmine.mining.window import Span


class Slide(NamedTuple):
    leaving: Span
    entering: Span
    afresh: bool  # the window is taken to have been empty, so all that was counted before is void
    weights: Weights

    @staticmethod
    def between(before: Span, after: Span, weights: Weights) -> Slide:
        return Slide(Span(before.first, after.first), Span(before.end, after.end), False, weights)

    @staticmethod
    def from_empty(after: Span, weights: Weights) -> Slide:
        return Slide(Span(after.first, after.first), after, True, weights)

    @property
    def before(self) -> Span:
        return Span(self.leaving.first, self.entering.first)

    @property
    def after(self) -> Span:
        return Span(self.leaving.end, self.entering.end)
