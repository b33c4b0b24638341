"""Ordering what the searches found by lift."""

import math
from dataclasses import replace
from typing import Any

import msgspec

from clickmine.analysis.mined import FrequentItems, Searched
from clickmine.model.snapshot.rows import Itemset, Sequence
from clickmine.model.snapshot.snapshot import Snapshot


def _lift(row: Itemset | Sequence, supports: dict[str, float]) -> float | None:
    if isinstance(row, Sequence):
        return row.confidence / row.baseline if row.baseline else None
    usual = math.prod(supports.get(item, 0) for item in row.items)
    return row.support / usual if usual else None


def sorted_by_lift(snapshot: Snapshot) -> Snapshot:
    """With each pattern's lift, where its items' supports are known, and the greatest first."""
    supports = snapshot.item_supports() | {
        row.items[0]: row.support for row in snapshot.section(FrequentItems).patterns
    }

    def resorted(section: Any) -> Any:
        if not isinstance(section, Searched):
            return section
        rows = [msgspec.structs.replace(row, lift=_lift(row, supports)) for row in section.patterns]
        return msgspec.structs.replace(section, patterns=sorted(rows, key=lambda row: -(row.lift or 0)))

    return replace(snapshot, parts={kind: resorted(snapshot.section(kind)) for kind in snapshot.parts})
