"""Guessing the input settings from a sample."""

import re
from collections import Counter
from typing import Any

from clickmine.ingest.choosing import choose, envelope_of, format_of, unwrapped
from clickmine.ingest.formats import ASSETS
from clickmine.ingest.settings import InputSettings
from clickmine.ingest.time_fields import Sample

Given = dict[str, Any]

_NUMBER_IN_PATH = r"/(?:\d+|[0-9a-f]{8}-[0-9a-f-]{27})(?=/|$)"


def guess_fields(given: Given, sample: Sample) -> tuple[Given, list[str]]:
    """What was given, with a format or fields for what was not; and notes on the doubtful."""
    vendor = format_of(unwrapped(sample, given.get("envelope") or envelope_of(sample)))
    if vendor and given.keys().isdisjoint({"format", "session", "item"}):
        given = {"format": vendor} | given
    found, doubts = choose(InputSettings.of(**given), sample)
    return found | given, [f"{doubt[0].upper()}{doubt[1:]}." for doubt in doubts]


def guess_shaping(given: Given, items: Counter[str], keys: Counter[str], sessions: int) -> tuple[Given, list[str]]:
    """Settings for URLs, and for keys that would give each visitor a window."""
    guessed: Given = {}
    notes = []
    if 2 * sum(count for item, count in items.items() if re.match(r"(GET )?(/|https?://)", item)) > items.total():
        guessed = {} if "format" in given else {"paths_only": True, "drop": [ASSETS]}
    if any(re.search(_NUMBER_IN_PATH, item.partition("?")[0]) for item in items):
        guessed["rewrite"] = [f"{_NUMBER_IN_PATH} => /:id"]
    if len(keys) > 2 and 5 * len(keys) > sessions and "key" not in given:
        guessed["key"] = "=all"
        notes.append(f"{len(keys):,} keys for {sessions:,} sessions look like visitors' ids, so all share one window.")
    return guessed | given, notes
