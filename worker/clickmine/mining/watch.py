"""Counting the patterns that someone named, frequent or not."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from clickmine.mining.decay import write_weights
from clickmine.mining.matching import contains, write_path
from clickmine.mining.slide import Slide
from clickmine.mining.window import HeldSessions, Span, Window, start_of
from clickmine.model.figures import Amount
from clickmine.model.pattern import Steps, base_of, packed_step
from clickmine.model.pattern_syntax import parse_pattern
from clickmine.native.jit import Array, kernel


class WatchedPattern(NamedTuple):
    steps: Steps
    path: Array
    base_path: Array


class WatchedCount(NamedTuple):
    pattern: WatchedPattern
    amount: Amount = Amount(0, 0)
    base_count: int = 0


@kernel
def _match(path: Array, gaps_need_a_click: bool, held: HeldSessions, first: int, out: Array) -> None:
    for at in range(len(out)):
        start, end = start_of(held, first + at), start_of(held, first + at + 1)
        out[at] = contains(held.clicks, path, start, end, gaps_need_a_click)


class Watch:
    """A window's watched patterns. Their items keep their ids for good."""

    def __init__(self, window: Window, texts: Iterable[str], gaps_need_a_click: bool) -> None:
        self._window, self._gaps_need_a_click = window, gaps_need_a_click
        self.patterns = [
            WatchedPattern(steps, self._path(steps), self._path(base_of(steps)))
            for steps in dict.fromkeys(map(parse_pattern, texts))
        ]

    def _path(self, steps: Steps) -> Array:
        ids = np.array([self._window.vocabulary.keep(step.item) for step in steps], np.int32)
        packed = np.array([packed_step(place, step.absent) for place, step in enumerate(steps)], np.int32)
        write_path(packed, ids, self._gaps_need_a_click, path := np.empty(len(steps), np.int32))
        return path

    def matches(self, path: Array, span: Span) -> Array:
        """For each session of a span, whether it contains a path."""
        _match(path, self._gaps_need_a_click, self._window.held, span.first, out := np.empty(span.sessions, bool))
        return out

    def count(self, path: Array, span: Span) -> int:
        return int(np.count_nonzero(self.matches(path, span)))

    def examples(self, pattern: WatchedPattern, most: int) -> list[list[str]]:
        """The newest sessions of the window that contain a pattern."""
        span = self._window.span
        newest = span.first + np.flatnonzero(self.matches(pattern.path, span))[::-1][:most]
        return list(map(self._window.items_of, newest))

    def slid(self, counts: list[WatchedCount], slide: Slide) -> list[WatchedCount]:
        """The counts after a slide, from those before it."""
        counts = list(map(WatchedCount, self.patterns)) if slide.afresh else counts
        for sign, span in ((-1, slide.leaving), (1, slide.entering)) if counts else ():
            write_weights(slide.weights, span.first, weights := np.empty(span.sessions, np.int64))
            counts = [self._added(one, span, sign, weights) for one in counts]
        return counts

    def _added(self, counted: WatchedCount, span: Span, sign: int, weights: Array) -> WatchedCount:
        pattern, (count, weight) = counted.pattern, counted.amount
        matching = self.matches(pattern.path, span)
        amount = Amount(count + sign * int(np.count_nonzero(matching)), weight + sign * int(weights @ matching))
        return WatchedCount(pattern, amount, counted.base_count + sign * self.count(pattern.base_path, span))
