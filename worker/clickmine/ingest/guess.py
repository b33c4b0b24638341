"""Guessing the input settings from a sample."""

import re
from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from clickmine.ingest.choosing import choose, envelope_of, format_of, unwrapped
from clickmine.ingest.fields import folded, parse_mapping
from clickmine.ingest.formats import ASSETS
from clickmine.ingest.mapper import Mapped
from clickmine.ingest.settings import InputSettings
from clickmine.ingest.time_fields import Sample
from clickmine.model.columns import numbered
from clickmine.model.sessions import MOST_SEGMENTS, OWN_LABEL

Given = dict[str, Any]

_NUMBER_IN_PATH = r"/(?:\d+|[0-9a-f]{8}-[0-9a-f-]{27})(?=/|$)"
_MOST_PROPOSED_VALUES, _LONGEST_PROPOSED_VALUE, _MOST_TRIED = 250, 60, 4 * MOST_SEGMENTS
_FEW = 10
_USUAL_SEGMENT = re.compile("device|browser|country|platform|campaign|source|medium|channel|locale|language|variant")
# A sample may hold few people, so that what tells them apart has few values.
_PERSONAL_NAME = re.compile(
    r"mail|phone|passw|secret|token|address|birth|postcode|postalcode|zip|^(client|remote|user)?ip$"
    r"|(user|visitor|customer|client|account|device|session|anonymous|member|uu)(id|key|name)$|^(u?id|user|name)$"
    r"|(first|last|full|sur)name$"
)
_NO_SEGMENT_VALUE = re.compile(r"@|^\d+\.\d+(\.\d+\.\d+)?$|^\d{4}-?\d\d-?\d\d|^\d{6}|[0-9a-f]{16}|^https?://|^/")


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


class SegmentSample(NamedTuple):
    sessions: Counter[str]  # by value
    is_steady: bool  # whether a session mostly has one value throughout


def segment_samples(mapped: Mapped) -> dict[str, SegmentSample]:
    found = {}
    if clicks := mapped.clicks:
        _, owners = numbered(clicks.sessions.encoded())
        for name, column in clicks.labels.items():
            if not name.startswith(OWN_LABEL) and len(rows := np.flatnonzero((values := column.values()) != "")):
                _, firsts, sessions = np.unique(owners[rows], return_index=True, return_inverse=True)
                changed = np.count_nonzero(column.codes[rows] != column.codes[rows[firsts]][sessions])
                found[name] = SegmentSample(
                    Counter(values[rows[firsts]]), bool(10 * changed <= len(rows) - len(firsts))
                )
    for name, column in mapped.sessions.segments.items() if mapped.sessions else ():
        found.setdefault(name, SegmentSample(Counter(), True)).sessions.update(filter(None, column.values()))
    return found


def _has_few_values(field: str, values: list[Any]) -> bool:
    if _PERSONAL_NAME.search(folded(field.rpartition(".")[2])) or not set(map(type, values)) <= {str, int, bool}:
        return False
    texts = set(map(str, values))
    return len(texts) <= _MOST_PROPOSED_VALUES and not any(
        len(text) > _LONGEST_PROPOSED_VALUE or _NO_SEGMENT_VALUE.search(text) for text in texts
    )


def guess_segments(given: Given, sample: Sample, read: Callable[[Given], Mapped]) -> Given:
    """With the fields that have few values and describe a whole session, unless it has segments already."""
    if given.keys() & {"format", "segments"}:
        return given
    settings = InputSettings.of(**given)
    used = {path for text in settings.mappings.values() for part in parse_mapping(text) for path in part}
    sample = unwrapped(sample, settings.envelope)
    unused = (name for name in sample if parse_mapping(name)[0][0] not in used)
    fields = [name for name in unused if sample[name] and _has_few_values(name, sample[name])]
    fields.sort(key=lambda field: not _USUAL_SEGMENT.search(folded(field)))
    good = []
    for start in range(0, min(len(fields), _MOST_TRIED), MOST_SEGMENTS):
        some = {f"field{at}": field for at, field in enumerate(fields[start : start + MOST_SEGMENTS])}
        samples = segment_samples(read(given | {"segments": [f"{name}={field}" for name, field in some.items()]}))
        for name, field in some.items():
            sessions, is_steady = samples.get(name, SegmentSample(Counter(), False))
            is_usual = _USUAL_SEGMENT.search(folded(field))
            most = max(_FEW, sessions.total() // 2) if is_usual else is_steady * sessions.total() // 5
            good += [field] * (2 <= len(sessions) <= min(most, _MOST_PROPOSED_VALUES))
    return given | {"segments": _named(good[:MOST_SEGMENTS])} if good else given


def _named(fields: list[str]) -> list[str]:
    """Each under the end of its path, where that says enough."""
    names = [re.sub(r"\W+", "_", field).strip("_") or "segment" for field in fields]
    ends = [re.sub(r"\W+", "_", field.rpartition(".")[2]).strip("_") for field in fields]
    names = [end if _USUAL_SEGMENT.search(end.lower()) else name for name, end in zip(names, ends, strict=True)]
    names = [f"{name}_{at + 1}" if names.count(name) > 1 else name for at, name in enumerate(names)]
    return [field if name == field else f"{name}={field}" for name, field in zip(names, fields, strict=True)]
