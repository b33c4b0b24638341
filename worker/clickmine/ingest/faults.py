"""Why a row is not mined."""

import re
from collections import Counter
from typing import NamedTuple

CAUSES = ("undecodable", "missing_field", "bad_value", "too_large", "too_many_keys")
UNDECODABLE, MISSING_FIELD, BAD_VALUE, TOO_LARGE, TOO_MANY_KEYS = CAUSES

# What is readable, and counted in place of being mined.
FILTERED, NO_ID, EMPTY_SESSION, NO_INSERT, TOMBSTONE = "filtered", "no_id", "empty_session", "no_insert", "tombstone"
LONG_SESSION = "long_session"
SKIPS = {
    FILTERED: "clicks that keep or drop rules left out",
    NO_ID: "clicks with no id, or a placeholder for one",
    EMPTY_SESSION: "sessions with no items",
    LONG_SESSION: "sessions with more clicks than --max-session-clicks",
    NO_INSERT: "updates and deletes of rows",
    TOMBSTONE: "tombstones",
}

ROUNDED = re.compile(r"\d(?:[.,]\d+)?E\+\d\d")
ROUNDED_ADVICE = "holds a number that a spreadsheet has rounded; export the column again, as text"


class Fault(NamedTuple):
    """Its cause is one of CAUSES or SKIPS. It never quotes the row's values, so it is fit for a log."""

    cause: str
    detail: str = ""
    setting: str = ""  # that may mend it


def skip_notes(skipped: Counter[str]) -> list[str]:
    mends = {NO_ID: " If they name their visitor, --user FIELD joins them to that visitor's session."}
    return [f"Skipped {count:,}: {SKIPS[cause]}.{mends.get(cause, '')}" for cause, count in skipped.items()]


def explain(fault: Fault) -> str:
    return fault.detail + (f"; set --{fault.setting}" if fault.setting else "")
