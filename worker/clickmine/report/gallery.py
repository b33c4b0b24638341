"""Each key's newest snapshots, and what the page shows of them."""

import threading
import zlib
from bisect import insort
from functools import lru_cache
from typing import Any

import msgspec

from clickmine.mining.snapshot import SECTIONS
from clickmine.mining.spelling import spell, steps_of
from clickmine.mining.tables import coverage
from clickmine.report.sentences import change_sentence, is_drop_off, sentence

HISTORY = 60
_MOST_BYTES = 256 << 20
_MOST_ROWS = 1000
Age = tuple[int, ...]  # greater is newer


def _name(section: str, pattern: dict[str, Any]) -> tuple[object, ...]:
    unordered = section == "itemsets" or pattern.get("kind") == "itemset"
    return unordered and len(pattern["items"]) > 1, *pattern["items"], *pattern.get("absent", ())


@lru_cache(maxsize=2 * HISTORY)
def _supports(packed: bytes) -> tuple[int, dict[object, float]]:
    snapshot = msgspec.json.decode(zlib.decompress(packed))
    rows = ((name, one) for name in (*SECTIONS, "watched") for one in snapshot[name]["patterns"][: 2 * _MOST_ROWS])
    return snapshot["window"]["total"], {_name(name, one): round(one["support"], 5) for name, one in rows}


class Gallery:
    """Safe to use from several threads. Past a size, history goes, and each key's latest snapshot stays."""

    def __init__(self) -> None:
        self._kept: dict[str, list[tuple[Age, bytes]]] = {}
        self._bytes, self._history, self._lock = 0, HISTORY, threading.Lock()

    def add(self, key: str, age: Age, snapshot: bytes) -> None:
        with self._lock:
            kept = self._kept.setdefault(key, [])
            if len(kept) >= self._history and age < kept[0][0]:
                return
            insort(kept, (age, packed := zlib.compress(snapshot, 1)))
            self._bytes += len(packed)
            shorter = self._bytes > _MOST_BYTES and self._history > 1
            self._history //= 1 + shorter
            for some in self._kept.values() if shorter else [kept]:
                self._bytes -= sum(len(old) for _, old in some[: -self._history])
                del some[: -self._history]

    def versions(self) -> dict[str, str]:
        """By key: a text that changes whenever the key's page does."""
        with self._lock:
            return {key: f"{len(kept)} {kept[-1][0]}" for key, kept in sorted(self._kept.items())}

    def page(self, key: str) -> dict[str, Any]:
        """Raises KeyError."""
        with self._lock:
            kept = [packed for _, packed in self._kept[key]]
        snapshot, history = msgspec.json.decode(zlib.decompress(kept[-1])), list(map(_supports, kept))
        settings, window = snapshot["settings"], snapshot["window"]
        goals = settings["goals"]

        def listing(section: str, drop_offs: bool | None = None) -> dict[str, Any]:
            patterns = snapshot[section]["patterns"]
            chosen = [one for one in patterns if drop_offs is None or drop_offs == is_drop_off(one, goals)]
            rows = [
                one
                | {"text": spell(steps_of(one)), "unordered": name[0]}
                | {"sentence": (change_sentence if section == "changes" else sentence)(one, snapshot)}
                | {"history": [supports.get(name) for _, supports in history]}
                for one, name in ((one, _name(section, one)) for one in chosen[:_MOST_ROWS])
            ]
            return {"rows": rows, "cut": snapshot[section]["truncated"] or len(rows) < len(chosen)}

        lists = {name: listing(name) for name in ("changes", "watched", "sequences", "itemsets", "frequent_items")}
        lists |= {"drop_offs": listing("negative_sequences", True), "absences": listing("negative_sequences", False)}
        about = {"coverage": coverage(snapshot), "sessions": window["sessions"], "window": settings["window"]}
        return about | {"totals": [total for total, _ in history], "lists": lists}
