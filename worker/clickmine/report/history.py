"""Figures from a key's earlier snapshots, for the rows that carry no series of their own."""

from collections.abc import Hashable, Sequence
from typing import Any

from clickmine.model.snapshot.rows import Row
from clickmine.model.snapshot.section import Section
from clickmine.model.snapshot.snapshot import Snapshot

_MOST_ROWS, _DIGITS = 2000, 6


def row_name(section: Section[Any], row: Row) -> Hashable:
    return section.name, *row.items, *row.absent, *getattr(row, "segment", {}).items()


class Moment:
    """What the charts need of one snapshot."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.total, self.time = snapshot.total, snapshot.window.until_ts or snapshot.window.newest_ts or None
        self.figures = {
            row_name(section, row): row.figure
            for section in snapshot.sections
            for row in section.patterns[:_MOST_ROWS]
            if getattr(row, "base_count", 1)  # a share of no sessions is no figure
        }


class History:
    """Since the key's totals last began anew, as they do after a reset that leaves the output topic."""

    def __init__(self, moments: Sequence[Moment]) -> None:
        restarts = (at for at in range(1, len(moments)) if moments[at].total < moments[at - 1].total)
        self._moments = moments[max(restarts, default=0) :]

    def places(self) -> list[dict[str, int | None]]:
        return [{"session": moment.total, "ts": moment.time} for moment in self._moments]

    def of(self, name: Hashable) -> list[float | None]:
        """None where a snapshot didn't list it."""
        figures = (moment.figures.get(name) for moment in self._moments)
        return [figure and round(figure, _DIGITS) for figure in figures]
