"""Two groups of sessions, side by side."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np

from clickmine.analysis.compare.differences import Differences
from clickmine.analysis.compare.rows import Difference, difference
from clickmine.explore.answer import Record, Summary
from clickmine.explore.asking import OnNote
from clickmine.explore.cohorts import apart, cohort_of
from clickmine.miner import Miner
from clickmine.mining.counting import Counting
from clickmine.model.snapshot.tables import Table
from clickmine.model.text import percent, printable

_FEW_SESSIONS = 250


class Side(msgspec.Struct, frozen=True):
    label: str
    sessions: int
    clicks: int
    reached: dict[str, int]  # sessions, by the step of a funnel

    def cells(self) -> list[str]:
        steps = (f"{count:,} ({percent(count / self.sessions)})" for count in self.reached.values())
        return [f"{self.sessions:,}", f"{self.clicks / self.sessions:,.1f}", *steps]


@dataclass(frozen=True, repr=False)
class Comparison(Summary):
    """Iterating gives its findings."""

    key: str
    first: Side
    second: Side
    left_out: int  # sessions that belong to both
    truncated: bool
    findings: list[Difference]

    def __iter__(self) -> Iterator[Difference]:
        return iter(self.findings)

    def __len__(self) -> int:
        return len(self.findings)

    def caption(self) -> str:
        shared = f", without the {self.left_out:,} sessions that are in both" * bool(self.left_out)
        return printable(f"{self.key}: {self.first.label} against {self.second.label}{shared}")

    def tables(self, top: int) -> list[Table]:
        names = ["sessions", "clicks a session", *map(printable, self.first.reached)]
        lines = list(map(list, zip(names, self.first.cells(), self.second.cells(), strict=True)))
        sides = Table("Side by side", ["", printable(self.first.label), printable(self.second.label)], lines)
        if not self.findings:
            return [sides, Table(f"Findings: none. {self._why_none()}", [], [])]
        lines = [[row.kind, f"{row.goals:+,.0f}" * bool(round(row.goals)), printable(row.text)] for row in self]
        title = f"Findings: {len(lines[:top])} of {len(lines)}" + ", and more were cut" * self.truncated
        return [sides, Table(title, ["kind", "goals", "what"], lines[:top], prose=True)]

    def _why_none(self) -> str:
        if min(self.first.sessions, self.second.sessions) < _FEW_SESSIONS:
            return "With so few sessions, only the crudest differences would show."
        return "Nothing differs by more than chance and the sessions' lengths explain, and by enough to matter."

    def to_dict(self) -> Record:
        return msgspec.to_builtins(self)

    def records(self) -> list[Record]:
        about = {"key": self.key, "first": self.first.label, "second": self.second.label}
        return [about | msgspec.to_builtins(row) for row in self]

    def columns(self) -> list[str]:
        return ["key", "first", "second", *Difference.__struct_fields__]


def compare(miner: Miner, one: Any, other: Any, on_note: OnNote) -> Comparison:
    """Without another group, against all other sessions. Raises NoSessions if either is empty."""
    named = cohort_of(miner, one, on_note), None if other is None else cohort_of(miner, other, on_note)
    first, second, left_out = apart(*named)
    no_searches = miner.settings.model_copy(update={"itemsets": False, "sequences": False})
    differences = Differences(Counting(no_searches, miner.window, miner.watch).count(b""), first, second)
    found, truncated = differences.listed()
    reached = {
        step: differences.split(differences.traits.having(step)) for one in differences.routes for step in one.steps
    }
    lengths = miner.window.columns(miner.window.span).lengths
    own, others = (
        Side(one.label, int(np.sum(one.flags)), int(lengths @ one.flags), {step: reached[step][at] for step in reached})
        for at, one in enumerate((first, second))
    )
    return Comparison(miner.key, own, others, left_out, truncated, [difference(one, first, second) for one in found])
