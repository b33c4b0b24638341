"""What the page is sent for one key."""

from collections.abc import Sequence
from typing import Any

from msgspec import UNSET

from clickmine.model.snapshot.rows import Row
from clickmine.model.snapshot.section import PageList, Section
from clickmine.model.snapshot.snapshot import Snapshot

_MOST_ROWS = 1000


def _identity(section: Section[Any], row: Row) -> tuple[object, ...]:
    return None if section.counts_patterns else section.name, row.in_any_order, *row.items, *row.absent


class Supports:
    """What the charts need of a snapshot."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.total, self.until = snapshot.total, snapshot.window.until_ts
        self._supports = {
            _identity(section, row): round(row.support, 5)
            for section in snapshot.sections
            for row in section.patterns[: 2 * _MOST_ROWS]
        }

    def of(self, section: Section[Any], row: Row) -> float | None:
        return self._supports.get(_identity(section, row))


def page_data(snapshot: Snapshot, history: Sequence[Supports]) -> dict[str, Any]:
    def drawn_row(section: Section[Any], row: Row) -> dict[str, Any]:
        return {
            "items": row.items,
            "absent": row.absent,
            "unordered": row.in_any_order,
            "text": row.label(),
            "count": row.count,
            "support": row.support,
            "bar": row.bar()._asdict(),
            "sentence": section.sentence(row, snapshot),
            "history": [supports.of(section, row) for supports in history],
        }

    def drawn_list(section: Section[Any], one: PageList) -> dict[str, Any]:
        rows = [drawn_row(section, row) for row in one.rows[:_MOST_ROWS]]
        cut = section.truncated or len(rows) < len(one.rows)
        return one._asdict() | {"rows": rows, "cut": cut, "section": section.name, "whole": section.always_whole}

    lists = [drawn_list(section, one) for section in snapshot.sections for one in section.page_lists(snapshot)]
    return {
        "caption": snapshot.caption(),
        "sessions": snapshot.window.sessions,
        "window": 0 if snapshot.window.until_ts is not UNSET else snapshot.settings.window,  # sessions that fill it
        "times": None if any(one.until is UNSET for one in history) else [one.until for one in history],
        "totals": [supports.total for supports in history],
        "lists": sorted(lists, key=lambda one: one["order"]),
    }
