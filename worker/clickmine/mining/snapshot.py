"""A key's patterns at one moment. They stay in columns until they are read."""

import html
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import msgspec
import numpy as np

from clickmine.jit import Array
from clickmine.mining.changes import Changes
from clickmine.mining.encoder import Layout, write_rows
from clickmine.mining.lexicon import Lexicon
from clickmine.mining.rows import CAPPED, COMPLETE, GAVE_UP, Section
from clickmine.mining.scratch import SCRATCH
from clickmine.mining.settings import MiningSettings
from clickmine.mining.spelling import spell, steps_of
from clickmine.mining.tables import TITLES, coverage, tables
from clickmine.mining.watch import Row

VERSION = 1
SECTIONS = ("frequent_items", "itemsets", "sequences", "negative_sequences")
Trigger = Literal["step", "timer", "request"]

_SHOWN = 10
_FLAGS = {
    COMPLETE: b'"truncated":false',
    CAPPED: b'"truncated":true',
    GAVE_UP: b'"truncated":true,"search_limited":true',
}


class Patterns(NamedTuple):
    """What a search of one window found."""

    sessions: int
    weight: int
    half_frequent_below: int
    lexicon: Lexicon
    sections: tuple[Section, ...]
    items: Section  # all that are frequent, listed or not
    watched: list[Row]
    changes: Changes


@dataclass(frozen=True, eq=False, repr=False)
class Snapshot:
    """Finished: sessions that the miner gets later don't change it."""

    key: str
    trigger: Trigger
    total: int
    span: tuple[int, int] | None  # of the oldest and the newest session, in microseconds
    settings: MiningSettings
    patterns: Patterns

    def __repr__(self) -> str:
        found = self.to_dict()
        return "\n\n".join([coverage(found), *(table.as_text() for table in tables(found, _SHOWN))])

    def _repr_html_(self) -> str:
        found = self.to_dict()
        shown = "".join(table.as_html() for table in tables(found, _SHOWN))
        return f'<div class="tex2jax_ignore mathjax_ignore"><b>{html.escape(coverage(found))}</b>{shown}</div>'

    def to_pandas(self, section: str | None = None) -> Any:
        """A DataFrame of one section's patterns, or of all. Needs pandas."""
        import pandas

        if section not in (None, *TITLES):
            raise ValueError(f"there is no section {section!r}; there are {', '.join(TITLES)}")
        found = self.to_dict()
        rows = [
            {"section": name, "pattern": spell(steps_of(pattern))} | pattern
            for name in ([section] if section else TITLES)
            for pattern in found[name]["patterns"]
        ]
        return pandas.DataFrame(rows, columns=None if rows else ["section", "pattern", "items", "count", "support"])

    @property
    def truncated(self) -> bool:
        return any(section.outcome != COMPLETE for section in self.patterns.sections)

    def item_supports(self) -> dict[str, float]:
        """Of every frequent item, whatever the cap."""
        found = self.patterns
        names = (found.lexicon.names[step >> 1] for step in found.items.steps[found.items.rows["start"]].tolist())
        return dict(zip(names, (found.items.rows["count"] / max(1, found.sessions)).tolist(), strict=True))

    def to_dict(self) -> dict[str, Any]:
        return msgspec.json.decode(self.to_json(), type=dict)

    def to_json(self, max_bytes: int | None = None) -> bytes:
        """UTF-8 JSON on one line. Past `max_bytes`, the lowest-scoring patterns go, and `truncated` says so."""
        found, most = self.patterns, self.settings.max_patterns
        window = {"sessions": found.sessions, "total": self.total}
        if self.span:
            window |= {"oldest_ts": self.span[0] // 1000, "newest_ts": self.span[1] // 1000}
        changes = found.changes.rows(found.sessions)
        head: dict[str, Any] = {"version": VERSION, "key": self.key, "trigger": self.trigger, "window": window}
        head["settings"] = self.settings.as_json
        head["watched"] = {"truncated": False, "patterns": found.watched}
        written = self._write()
        counts, kept = [len(sizes) for _, sizes in written], changes[:most]
        while True:
            recent = found.changes.recent_sessions
            head["changes"] = {"truncated": len(kept) < len(changes), "recent_sessions": recent, "patterns": kept}
            whole = self._join(msgspec.json.encode(head)[:-1], written, counts)
            if max_bytes is None or len(whole) <= max_bytes or not (any(counts) or kept):
                return whole
            if any(counts):
                counts = self._rows_left(written, len(whole) - max_bytes)
            else:
                kept = kept[: len(kept) // 2]

    def _write(self) -> list[tuple[Array, Array]]:
        """Each section's text, which lasts until this thread's next call, and the size of each row."""
        found, written, used = self.patterns, [], 0
        for number, (rows, steps, _) in enumerate(found.sections):
            sizes, size = np.empty(len(rows), np.int64), 0
            if len(rows):
                layout = Layout(found.sessions, found.weight, found.half_frequent_below, number >= 2, number == 3)
                size = write_rows(
                    rows, steps, found.lexicon.text, found.lexicon.ends, layout, SCRATCH.text[used:], sizes
                )
            if size < 0:
                SCRATCH.text = np.empty(4 * len(SCRATCH.text), np.uint8)
                return self._write()
            written.append((SCRATCH.text[used : used + size], sizes))
            used += size
        return written

    def _join(self, opening: bytes, written: list[tuple[Array, Array]], counts: list[int]) -> bytes:
        parts: list[Any] = [opening]
        for name, section, (text, sizes), count in zip(SECTIONS, self.patterns.sections, written, counts, strict=True):
            outcome = section.outcome
            if count < len(sizes):
                text, outcome = text[: sizes[:count].sum()], max(outcome, CAPPED)
            parts += [b',"%b":{%b,"patterns":[' % (name.encode(), _FLAGS[outcome]), text[:-1], b"]}"]
        return b"".join([*parts, b"}"])

    def _rows_left(self, written: list[tuple[Array, Array]], excess: int) -> list[int]:
        scores = np.concatenate([section.rows["score"] for section in self.patterns.sections])
        owners = np.repeat(np.arange(len(SECTIONS)), [len(sizes) for _, sizes in written])
        best_first = np.argsort(-scores, kind="stable")
        used = np.concatenate([sizes for _, sizes in written])[best_first].cumsum()
        # A section's last pattern has no comma to give up.
        kept = best_first[used <= used.max(initial=0) - excess - len(SECTIONS)]
        return np.bincount(owners[kept], minlength=len(SECTIONS)).tolist()
