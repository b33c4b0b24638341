"""Guessing the input settings from a sample."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from clickmine.ingest.files.columns import candidates, quoted
from clickmine.ingest.formats import ASSETS

Given = dict[str, Any]

# A format, and the fields that give it away.
_SIGNS = (
    ("ga4", {"event_params", "event_name"}),
    ("snowplow", {"collector_tstamp", "event"}),
    ("posthog", {"distinct_id", "event"}),
    ("rudderstack", {"type", "anonymousId", "context.sessionId"}),
    ("rudderstack", {"type", "rudderId"}),
    ("segment", {"type", "anonymousId"}),
    ("segment", {"type", "userId", "messageId"}),
)
_NUMBER_IN_PATH = r"/(?:\d+|[0-9a-f]{8}-[0-9a-f-]{27})(?=/|$)"
_DEEPEST = 4


def _fields(record: Any, prefix: str = "", depth: int = 1) -> Iterator[str]:
    for name, value in record.items() if isinstance(record, dict) else ():
        if isinstance(value, dict) and depth < _DEEPEST:
            yield from _fields(value, f"{prefix}{quoted(name)}.", depth + 1)
        else:
            yield prefix + quoted(name)


def guess_fields(given: Given, records: list[Any]) -> tuple[Given, list[str]]:
    """What was given, with a format or fields for what was not; and notes on the doubtful."""
    names = [name for name, _ in Counter(name for record in records for name in _fields(record)).most_common()]
    if given.keys().isdisjoint({"format", "session", "item"}):
        for name, signs in _SIGNS:
            if signs <= set(names):
                return {"format": name} | given, []
    if "format" in given or ("items" in names and not candidates("item", names) and "item" not in given):
        return given, []
    guessed, notes = {}, []
    for setting in (setting for setting in ("session", "item", "time") if setting not in given):
        if found := candidates(setting, names):
            guessed[setting] = found[0]
            notes += [f"The {setting} could also be {' or '.join(found[1:])}."] * (len(found) > 1)
        elif setting != "time":
            notes.append(f"No field looks like the {setting}; set --{setting} (fields: {', '.join(names[:40])}).")
    return guessed | given, notes


def guess_shaping(given: Given, items: Counter[str], keys: Counter[str], sessions: int) -> tuple[Given, list[str]]:
    """Settings for URLs, and for keys that would give each visitor a window."""
    guessed: Given = {}
    notes = []
    if 2 * sum(count for item, count in items.items() if re.match(r"/|https?://", item)) > items.total():
        guessed = {} if "format" in given else {"paths_only": True, "drop": [ASSETS]}
    if any(re.search(_NUMBER_IN_PATH, item.partition("?")[0]) for item in items):
        guessed["rewrite"] = [f"{_NUMBER_IN_PATH} => /:id"]
    if len(keys) > 2 and 5 * len(keys) > sessions and "key" not in given:
        guessed["key"] = "=all"
        notes.append(f"{len(keys):,} keys for {sessions:,} sessions look like visitors' ids, so all share one window.")
    return guessed | given, notes
