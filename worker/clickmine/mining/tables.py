"""A snapshot as tables of text, for a terminal or a notebook."""

from datetime import UTC, datetime
from typing import Any, NamedTuple

from clickmine.mining.spelling import spell, steps_of
from clickmine.text import printable

_TITLES = {
    "frequent_items": "Items",
    "itemsets": "Done together",
    "sequences": "Done in order",
    "negative_sequences": "Not done (!item is a step that is absent)",
}
_SHARES = ("support", "confidence", "baseline")


class Table(NamedTuple):
    title: str
    columns: list[str]
    rows: list[list[str]]


def percent(share: float) -> str:
    """Rounding never makes it read as none or as all."""
    return "<0.1%" if 0 < share < 0.001 else ">99.9%" if 0.999 < share < 1 else f"{share:.1%}"


def coverage(snapshot: dict[str, Any]) -> str:
    window = snapshot["window"]
    sessions, total = window["sessions"], window["total"]
    text = f"last {sessions:,} of {total:,} sessions" if sessions < total else f"all {total:,} sessions"
    if "oldest_ts" in window:
        ends = (datetime.fromtimestamp(max(0, window[end]) // 1000, UTC) for end in ("oldest_ts", "newest_ts"))
        text += ", {:%Y-%m-%d %H:%M:%S} to {:%Y-%m-%d %H:%M:%S} UTC".format(*ends)
    return printable(f"{snapshot['key']}: {text}")


def tables(snapshot: dict[str, Any], top: int) -> list[Table]:
    """The sections that list anything, each with at most `top` patterns."""
    found = []
    for name, title in _TITLES.items():
        patterns = snapshot[name]["patterns"]
        if not patterns:
            continue
        shares = [share for share in _SHARES if share in patterns[0]]
        rows = [
            [
                printable(spell(steps_of(pattern))),
                f"{pattern['count']:,}",
                *(percent(pattern[share]) for share in shares),
            ]
            for pattern in patterns[:top]
        ]
        extent = f"{len(rows):,} of {len(patterns):,}" + ", and more were cut" * snapshot[name]["truncated"]
        found.append(Table(f"{title}: {extent}", ["pattern", "sessions", *shares], rows))
    return found
