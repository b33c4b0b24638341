"""A key's patterns at one moment. They stay in columns until they are read."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal, NamedTuple

import msgspec
import numpy as np

from clickmine.jit import Array
from clickmine.mining.encoder import ROW_BYTES, STEP_BYTES, Layout, write_rows
from clickmine.mining.frontier import CAPPED, COMPLETE, GAVE_UP
from clickmine.mining.lexicon import Lexicon
from clickmine.mining.scratch import ROW
from clickmine.mining.settings import MiningSettings

VERSION = 1
SECTIONS = ("frequent_items", "itemsets", "sequences", "negative_sequences")
Trigger = Literal["step", "timer", "request"]

_FLAGS = {
    COMPLETE: b'"truncated":false',
    CAPPED: b'"truncated":true',
    GAVE_UP: b'"truncated":true,"search_limited":true',
}


class Section(NamedTuple):
    rows: Array
    steps: Array
    outcome: int


EMPTY = Section(np.zeros(0, ROW), np.zeros(0, np.int32), COMPLETE)


class Patterns(NamedTuple):
    """What a search of one window found."""

    sessions: int
    weight: int
    half_frequent_below: int
    lexicon: Lexicon
    sections: tuple[Section, ...]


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
        sizes = (f"{name}={len(part.rows)}" for name, part in zip(SECTIONS, self.patterns.sections, strict=True))
        return f"Snapshot(key={self.key!r}, total={self.total}, {', '.join(sizes)})"

    @property
    def truncated(self) -> bool:
        return any(section.outcome != COMPLETE for section in self.patterns.sections)

    def to_dict(self) -> dict[str, Any]:
        return msgspec.json.decode(self.to_json(), type=dict)

    def to_json(self, max_bytes: int | None = None) -> bytes:
        """UTF-8 JSON on one line. Past `max_bytes`, the lowest-scoring patterns go, and `truncated` says so."""
        window = {"sessions": self.patterns.sessions, "total": self.total}
        if self.span:
            window |= {"oldest_ts": self.span[0] // 1000, "newest_ts": self.span[1] // 1000}
        head = {"version": VERSION, "key": self.key, "trigger": self.trigger, "window": window}
        opening = msgspec.json.encode(head | {"settings": _settings_json(self.settings)})[:-1]
        written = [self._write(name, part) for name, part in zip(SECTIONS, self.patterns.sections, strict=True)]
        whole = self._join(opening, written, [len(sizes) for _, sizes in written])
        if max_bytes is None or len(whole) <= max_bytes:
            return whole
        return self._join(opening, written, self._rows_left(written, len(whole) - max_bytes))

    def _write(self, name: str, section: Section) -> tuple[Array, Array]:
        found, rows = self.patterns, section.rows
        sizes = np.empty(len(rows), np.int64)
        if not len(rows):
            return sizes, sizes
        ends = found.lexicon.ends
        name_bytes = int((ends[1:] - ends[:-1]).take(section.steps >> 1).sum())
        out = np.empty(name_bytes + STEP_BYTES * len(section.steps) + ROW_BYTES * len(rows), np.uint8)
        kind = name.endswith("sequences"), name.startswith("negative")
        layout = Layout(found.sessions, found.weight, found.half_frequent_below, *kind)
        return out[: write_rows(rows, section.steps, found.lexicon.text, ends, layout, out, sizes)], sizes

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


@lru_cache(maxsize=32)
def _settings_json(settings: MiningSettings) -> msgspec.Raw:
    return msgspec.Raw(msgspec.json.encode(dict(settings)))
