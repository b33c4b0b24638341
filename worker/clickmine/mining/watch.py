"""Patterns that are counted because someone named them, frequent or not."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from clickmine.jit import Array, kernel
from clickmine.mining.bitmaps import weigh
from clickmine.mining.scan import follow
from clickmine.mining.scratch import GAP, KINDS, LATER, NEXT, REST
from clickmine.mining.spelling import Steps, parse_pattern, spell
from clickmine.mining.totals import Slide
from clickmine.mining.tree import position_of
from clickmine.mining.window import Window

Row = dict[str, Any]


class Watched(NamedTuple):
    steps: Steps
    ids: list[int]
    path: Array
    base_path: Array


def _path(steps: list[tuple[int, bool]], gaps_need_a_click: bool) -> Array:
    """As the tree has it: an absent step comes after the present step that ends its gap."""
    path: list[int] = []
    absent_before = None
    for item, absent in steps:
        if not absent:
            path.append(item * KINDS + (LATER if gaps_need_a_click and absent_before is not None else NEXT))
            path += [] if absent_before is None else [absent_before * KINDS + GAP]
        absent_before = item if absent else None
    return np.array(path + ([] if absent_before is None else [absent_before * KINDS + REST]), np.int32)


@kernel
def _match(path: Array, gaps_need_a_click: bool, clicks: Array, starts: Array, out: Array) -> None:
    last_absent = len(path) > 0 and path[-1] % KINDS == REST
    for at in range(len(out)):
        _, start = follow(clicks, path[: len(path) - last_absent], starts[at], starts[at + 1])
        out[at] = start >= 0
        if last_absent and out[at]:
            end = starts[at + 1]
            lacking = position_of(clicks, path[-1] // KINDS, start, end) == end
            out[at] = lacking and (start < end or not gaps_need_a_click)


class Watch:
    def __init__(self, window: Window, patterns: tuple[str, ...], gaps_need_a_click: bool) -> None:
        self._window, self._strict = window, gaps_need_a_click
        self.patterns: list[Watched] = []
        for steps in dict.fromkeys(map(parse_pattern, patterns)):
            numbered = [(int(window.vocabulary.keep([item])[0]), absent) for item, absent in steps]
            present = [step for step in numbered if not step[1]]
            base = present[:-1] if present == numbered else present
            paths = _path(numbered, gaps_need_a_click), _path(base, gaps_need_a_click)
            self.patterns.append(Watched(steps, [item for item, _ in numbered], *paths))
        self._sums: list[list[int]] = []  # count, weight and base count

    def matches(self, path: Array, low: int, high: int) -> Array:
        """Which of a range of session numbers contain a path."""
        window, out = self._window, np.empty(high - low, bool)
        _match(path, self._strict, window.clicks, window.starts[low - window.base :], out)
        return out

    def counts(self, low: int, high: int) -> Iterator[tuple[str, int, int]]:
        """Each pattern, with the sessions of a range that contain it and those that contain its base."""
        for one in self.patterns:
            count, base = (int(self.matches(path, low, high).sum()) for path in (one.path, one.base_path))
            yield spell(one.steps), count, base

    def examples(self, most: int) -> list[list[str]]:
        """The newest sessions of the window that contain the first pattern."""
        window, names = self._window, self._window.vocabulary.names
        newest = np.flatnonzero(self.matches(self.patterns[0].path, window.first, window.total))[::-1][:most]
        sessions = (window.clicks[window.start_of(at) : window.start_of(at + 1)] for at in window.first + newest)
        return [[names[item] for item in session] for session in sessions]

    def follow(self, slide: Slide) -> None:
        if slide.afresh:
            self._sums = [[0, 0, 0] for _ in self.patterns]
        ranges = ((-1, slide.old_first, slide.first), (1, slide.old_total, slide.total))
        for sign, low, high in ranges if self.patterns else ():
            weights = np.empty(high - low, np.int64)
            weigh(weights, slide.decay, slide.epoch_end, low)
            for sums, one in zip(self._sums, self.patterns, strict=True):
                matching = self.matches(one.path, low, high)
                sums[0] += sign * int(np.count_nonzero(matching))
                sums[1] += sign * int(weights @ matching)
                sums[2] += sign * int(np.count_nonzero(self.matches(one.base_path, low, high)))

    def rows(self, totals: Array, sessions: int, weight: int) -> list[Row]:
        rows = []
        for one, (count, own_weight, base_count) in zip(self.patterns if sessions else (), self._sums, strict=False):
            supports = [int(totals[item].count) / sessions for item in one.ids]
            absent = [place for place, step in enumerate(one.steps) if step[1]]
            share = own_weight / weight
            row: Row = {"items": [item for item, _ in one.steps]} | ({"absent": absent} if absent else {})
            row |= {"count": count, "support": count / sessions, "decayed_support": share, "score": share}
            baseline = math.prod(1 - supports[place] for place in absent) if absent else supports[-1]
            confidence = count / base_count if base_count else 0.0
            rows.append(row | {"base_count": base_count, "confidence": confidence, "baseline": baseline})
        return rows
