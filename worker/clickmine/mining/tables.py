"""A snapshot as tables of text, for a terminal or a notebook."""

import html
import math
from datetime import UTC, datetime
from typing import Any, NamedTuple

from clickmine.mining.spelling import spell, steps_of
from clickmine.text import printable

TITLES = {
    "changes": "Changed among the newest sessions",
    "watched": "Watched",
    "frequent_items": "Items",
    "itemsets": "Done together",
    "sequences": "Done in order",
    "negative_sequences": "Not done (!item is a step that is absent)",
}
_SHARES = {"support": "support", "confidence": "confidence", "baseline": "baseline"}
_CHANGE_SHARES = {"earlier_support": "before", "recent_support": "newest"}
_LAST_SECOND = 253_402_300_799


class Table(NamedTuple):
    title: str
    columns: list[str]
    rows: list[list[str]]

    def as_text(self) -> str:
        lines = [self.columns, *self.rows]
        first, *widths = (max(map(len, column)) for column in zip(*lines, strict=True))
        padded = ("  ".join([line[0].ljust(first), *map(str.rjust, line[1:], widths)]) for line in lines)
        return "\n".join([self.title, *padded])

    def as_html(self) -> str:
        lines = [("th", self.columns), *(("td", row) for row in self.rows)]
        cells = ("".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in line) for tag, line in lines)
        return (
            f"<table><caption>{html.escape(self.title)}</caption>{''.join(f'<tr>{row}</tr>' for row in cells)}</table>"
        )


def percent(share: float) -> str:
    """Rounding never makes it read as none or as all."""
    return "<0.1%" if 0 < share < 0.001 else ">99.9%" if 0.999 < share < 1 else f"{share:.1%}"


def date_of(milliseconds: int) -> str:
    return f"{datetime.fromtimestamp(min(max(0, milliseconds // 1000), _LAST_SECOND), UTC):%Y-%m-%d %H:%M:%S}"


def coverage(snapshot: dict[str, Any]) -> str:
    window = snapshot["window"]
    sessions, total = window["sessions"], window["total"]
    text = f"last {sessions:,} of {total:,} sessions" if sessions < total else f"all {total:,} sessions"
    if "oldest_ts" in window:
        text += f", {date_of(window['oldest_ts'])} to {date_of(window['newest_ts'])} UTC"
    return printable(f"{snapshot['key']}: {text}")


def sort_by_lift(snapshot: dict[str, Any], unlisted: dict[str, float]) -> None:
    """Add each pattern's lift, where its items' supports are known, and put the greatest first."""
    supports = unlisted | {one["items"][0]: one["support"] for one in snapshot["frequent_items"]["patterns"]}
    for name in ("itemsets", "sequences", "negative_sequences"):
        for pattern in snapshot[name]["patterns"]:
            usual = pattern.get("baseline", math.prod(supports.get(item, 0) for item in pattern["items"]))
            pattern["lift"] = pattern.get("confidence", pattern["support"]) / usual if usual else None
        snapshot[name]["patterns"].sort(key=lambda pattern: -(pattern["lift"] or 0))


def _row(pattern: dict[str, Any], shares: list[str]) -> list[str]:
    text = printable(spell(steps_of(pattern))) + " (in any order)" * (pattern.get("kind") == "itemset")
    lift = [f"{pattern['lift']:.2f}" if pattern["lift"] else ""] if "lift" in pattern else []
    return [text, f"{pattern['count']:,}", *(percent(pattern[share]) for share in shares), *lift]


def tables(snapshot: dict[str, Any], top: int) -> list[Table]:
    """The sections that list anything, each with at most `top` patterns."""
    found = []
    for name, title in TITLES.items():
        if not (patterns := snapshot[name]["patterns"]):
            continue
        named = _CHANGE_SHARES if name == "changes" else _SHARES
        shares = [share for share in named if share in patterns[0]]
        rows = [_row(pattern, shares) for pattern in (patterns if name == "watched" else patterns[:top])]
        extent = f"{len(rows):,} of {len(patterns):,}" + ", and more were cut" * snapshot[name]["truncated"]
        columns = ["pattern", "sessions", *map(named.__getitem__, shares), *["lift"] * ("lift" in patterns[0])]
        found.append(Table(f"{title}: {extent}", columns, rows))
    return found
