"""What comes just before and just after one item."""

from dataclasses import dataclass

import numpy as np

from clickmine.analysis.visits import NO_ITEM, Visits
from clickmine.explore.answer import Record, Summary
from clickmine.explore.asking import id_of
from clickmine.miner import Miner
from clickmine.model.snapshot.tables import Table
from clickmine.model.text import percent, printable
from clickmine.native.jit import Array


@dataclass(frozen=True, repr=False)
class Around(Summary):
    """As a row of `transitions`, for any item and with all its neighbours. A visit is a run of clicks on the item."""

    key: str
    item: str
    count: int  # of sessions
    visits: int
    entries: int  # visits that began a session
    exits: int
    before: dict[str, int]  # visits by item, the commonest first
    after: dict[str, int]

    def caption(self) -> str:
        return printable(f"{self.key}: {self.visits:,} visits to {self.item}, in {self.count:,} sessions")

    def _sides(self) -> dict[str, list[tuple[str | None, int]]]:
        """None stands for the session's start or end."""
        return {
            "before": [(None, self.entries), *self.before.items()],
            "after": [(None, self.exits), *self.after.items()],
        }

    def tables(self, top: int) -> list[Table]:
        tables = []
        for (side, rows), edge in zip(self._sides().items(), ("(session starts)", "(session ends)"), strict=True):
            shown = sorted(rows[: top + 1], key=lambda row: -row[1])
            lines = [[printable(item or edge), f"{count:,}", percent(count / self.visits)] for item, count in shown]
            title = f"Just {side}: {len(shown) - 1:,} of {len(rows) - 1:,} items"
            tables.append(Table(title, ["item", "visits", "share"], lines))
        return tables

    def to_dict(self) -> Record:
        sides = {"before": self.before, "after": self.after}
        listed = {side: [{"item": item, "count": own[item]} for item in own] for side, own in sides.items()}
        return vars(self) | listed

    def records(self) -> list[Record]:
        return [
            {"key": self.key, "side": side, "item": item, "count": count, "share": round(count / self.visits, 8)}
            for side, rows in self._sides().items()
            for item, count in rows
        ]

    def columns(self) -> list[str]:
        return ["key", "side", "item", "count", "share"]


def _by_item(ids: Array, names: list[str]) -> dict[str, int]:
    found, counts = np.unique(ids[ids != NO_ITEM], return_counts=True)
    pairs = zip(map(names.__getitem__, found.tolist()), counts.tolist(), strict=True)
    return dict(sorted(pairs, key=lambda pair: (-pair[1], pair[0])))


def around(miner: Miner, item: str) -> Around:
    """Raises NoSessions if the window lacks the item."""
    visits, names = Visits.of_clicks(miner.window).merged(), miner.window.vocabulary.names
    own = visits.items == id_of(miner, item)
    before, after = visits.previous()[own], visits.following()[own]
    entries, exits = (int(np.count_nonzero(side == NO_ITEM)) for side in (before, after))
    sessions = len(np.unique(visits.owners[own]))
    return Around(
        miner.key, item, sessions, len(after), entries, exits, _by_item(before, names), _by_item(after, names)
    )
