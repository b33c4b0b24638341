"""The sessions that contain a pattern."""

from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np

from clickmine.explore.answer import Answer, Record
from clickmine.explore.asking import OnNote, matching
from clickmine.miner import Miner
from clickmine.model.columns import Texts
from clickmine.model.pattern import Step
from clickmine.model.pattern_syntax import spell
from clickmine.model.sessions import NO_TIME, Sessions
from clickmine.model.snapshot.tables import Table
from clickmine.model.text import date_of, printable
from clickmine.native.jit import Array
from clickmine.pipeline.windows import sessions_in

if TYPE_CHECKING:
    from clickmine.explore.roster import Roster

_SHOWN_CLICKS = 40


def clicks_in_short(items: list[str]) -> str:
    more = f" … ({len(items):,} clicks)" * (len(items) > _SHOWN_CLICKS)
    return printable(spell(list(map(Step, items[:_SHOWN_CLICKS])))) + more


def _milliseconds(times: Array) -> list[int | None]:
    return [None if time == NO_TIME else time // 1000 for time in times.tolist()]


@dataclass(frozen=True, repr=False)
class Listing(Answer):
    """Oldest first. A worker's stored sessions have neither ids nor their clicks' own times."""

    key: str
    pattern: str
    among: int
    sessions: Sessions
    numbers: Array  # counted from the key's first session, which is 1
    ids: dict[str, tuple[str, Any]]  # as `Roster.own_ids` gives them

    def caption(self) -> str:
        return printable(f"{self.key}: {len(self.numbers):,} of {self.among:,} sessions contain {self.pattern}")

    @property
    def segment_columns(self) -> dict[str, Texts]:
        taken = {"key", "number", "item", "ts", "ended_ts", *self.ids}
        return {"segment_" * (name in taken) + name: one for name, one in sorted(self.sessions.segments.items())}

    def _heads(self) -> list[Record]:
        """What the clicks of each session have in common, but for its segments."""
        ids = {name: own if isinstance(own, list) else own.to_pylist() for name, (_, own) in self.ids.items()}
        columns = ids | {"number": self.numbers.tolist(), "ended_ts": _milliseconds(self.sessions.times)}
        return [
            {"key": self.key, **dict(zip(columns, row, strict=True))} for row in zip(*columns.values(), strict=True)
        ]

    def documents(self) -> list[Record]:
        segments = {name: one.values() for name, one in sorted(self.sessions.segments.items())}
        return [
            head | {"segments": {name: one[row] for name, one in segments.items() if one[row]}, "items": items}
            for row, (head, items) in enumerate(zip(self._heads(), self.sessions.as_lists(), strict=True))
        ]

    def records(self) -> list[Record]:
        segments = {name: one.values() for name, one in self.segment_columns.items()}
        trace = self.sessions.trace
        times = iter(_milliseconds(trace.times if trace else np.full(self.sessions.click_count, NO_TIME)))
        return [
            head | {"item": item, "ts": next(times)} | {name: one[row] for name, one in segments.items()}
            for row, (head, items) in enumerate(zip(self._heads(), self.sessions.as_lists(), strict=True))
            for item in items
        ]

    def columns(self) -> list[str]:
        times = ["ts"] if self.sessions.trace else []
        return ["key", *self.ids, "number", "ended_ts", "item", *times, *self.segment_columns]

    def tables(self, top: int) -> list[Table]:
        name = "session" if self.ids else "number"
        lines = [
            {name: printable(str(one[name]))}
            | ({} if one["ended_ts"] is None else {"ended (UTC)": date_of(one["ended_ts"])})
            | {"clicks": clicks_in_short(one["items"])}
            for one in islice(reversed(self.documents()), top)
        ]
        columns = max(map(list, lines), key=len, default=[])
        rows = [[line.get(column, "") for column in columns] for line in lines]
        return [Table(f"The newest {len(rows):,}; --csv and --json give all", columns, rows, prose=True)] * bool(rows)


def listing(miner: Miner, pattern: str, on_note: OnNote, roster: Roster | None, index: Any = None) -> Listing:
    span, places = miner.window.span, np.flatnonzero(matching(miner, pattern, on_note))
    sessions, ids = sessions_in(miner, span).take(places), {}
    for name in miner.window.crowded_segments():
        sessions.segments.pop(name, None)
    if roster:
        sessions.trace = roster.trace_of(miner.key, span.first + places)
        ids = roster.own_ids(sessions.trace.ids, index)
    return Listing(miner.key, pattern, span.sessions, sessions, span.first + 1 + places, ids)
