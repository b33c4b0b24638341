"""What the page is sent for one key."""

import zlib
from collections.abc import Sequence
from typing import Any

import msgspec
from pydantic import BaseModel

from clickmine.analysis.changes import Changes
from clickmine.analysis.findings.section import Findings
from clickmine.analysis.funnels import Funnels
from clickmine.analysis.mined import FrequentItems, Itemsets, NegativeSequences, Sequences
from clickmine.analysis.transitions import Transitions
from clickmine.analysis.watched import Watched
from clickmine.model.pattern_syntax import spell
from clickmine.model.snapshot.rows import Row
from clickmine.model.snapshot.section import Section
from clickmine.model.snapshot.snapshot import Snapshot
from clickmine.report.history import History, Moment, row_name
from clickmine.report.page_findings import findings_data, why_missing
from clickmine.report.trends import Trends

MOST_ROWS = 2000
_LONGEST_ID = 200
_SEARCH_LIMITED = (
    "The search stopped at its limit of effort, so more patterns may qualify. Those listed are exact, and the best. "
    "If crawlers are the cause, --max-session-clicks leaves them out; or else narrow the search with --containing."
)
_DRAWN_APART = (Funnels, Findings, Transitions)
_ON_OVERVIEW = (Changes, Watched)
_FIRST_TABS = (Sequences.name, NegativeSequences.name, Itemsets.name, FrequentItems.name)  # any other follows


def _funnels(snapshot: Snapshot) -> dict[str, Any]:
    reason = why_missing(snapshot)
    rows = [] if reason else snapshot.section(Funnels).patterns
    return {"rows": rows, "why_empty": reason or "No goal is set, so there is no funnel. Name one with --goals ITEM."}


def _flow(snapshot: Snapshot) -> dict[str, Any]:
    if reason := why_missing(snapshot):
        return {"rows": [], "why_empty": reason}
    section = snapshot.section(Transitions)
    reason = (
        "The snapshot was too large to hold the flow. Raise max.message.bytes on its topic."
        if section.truncated
        else "There is no flow: the sessions are too few, or list their items in sorted order, as baskets do."
    )
    return {"rows": section.patterns, "why_empty": reason}


def _why_cut(section: Section[Any], most_rows: int) -> str:
    if len(section.patterns) > most_rows:
        return f"The page holds the first {most_rows:,} of {len(section.patterns):,} rows; --csv gives them all."
    cut = "This list was cut: more patterns qualify. Raise --max-patterns, or narrow the search with --containing."
    return cut if section.truncated and not section.search_limited else ""


def _id_of(row: Row) -> str:
    """It stands in the address, and stays the same from one snapshot to the next."""
    text = " ".join([spell(row.steps), *map("=".join, getattr(row, "segment", {}).items())])
    return text if len(text) <= _LONGEST_ID else f"{text[:_LONGEST_ID]} {zlib.crc32(text.encode()):08x}"


def _list(section: Section[Any], snapshot: Snapshot, history: History, most_rows: int) -> dict[str, Any]:
    most_rows = MOST_ROWS if section.always_whole else most_rows
    rows = [
        {
            "id": _id_of(row),
            "items": row.items,
            "absent": row.absent,
            "shown": row.shown,
            "unordered": row.in_any_order,
            "count": row.count,
            "support": row.support,
            "figure": row.figure,
            "sentence": section.sentence(row, snapshot),
            "history": history.of(row_name(section, row)),
        }
        for row in section.patterns[:most_rows]
    ]
    return {
        "name": section.name,
        "title": section.title,
        "meaning": section.meaning or section.__doc__,
        "figure": section.row_type().figure_name,
        "on_overview": isinstance(section, _ON_OVERVIEW),
        "rows": rows,
        "why_limited": _SEARCH_LIMITED if section.search_limited else "",
        "why_cut": _why_cut(section, most_rows),
        "why_empty": section.why_empty(snapshot.settings) if snapshot.window.sessions else "The window is empty.",
    }


def _listed(snapshot: Snapshot) -> list[Section[Any]]:
    # Where there are findings, they tell of the changes.
    apart = _DRAWN_APART if why_missing(snapshot) else (*_DRAWN_APART, Changes)
    order = {name: place for place, name in enumerate(_FIRST_TABS)}
    sections = (section for section in snapshot.sections if not isinstance(section, apart))
    return sorted(sections, key=lambda section: order.get(section.name, len(order)))


def settings_data(kind: type[BaseModel], values: dict[str, Any]) -> list[dict[str, Any]]:
    fields = kind.model_fields
    return [{"name": name, "value": value, "meaning": fields[name].description} for name, value in values.items()]


def _add_trends(sections: list[Section[Any]], lists: list[dict[str, Any]], trends: Trends) -> None:
    """Watched patterns first, then each list's rows in turns, since the effort may not last for all."""
    turns = [
        (0 if section.always_whole else rank + 1, row, sent)
        for section, own in zip(sections, lists, strict=True)
        for rank, (row, sent) in enumerate(zip(section.patterns, own["rows"], strict=False))
    ]
    for _, row, sent in sorted(turns, key=lambda turn: turn[0]):
        sent["trend"] = trends.of(row)


def page_data(snapshot: Snapshot, moments: Sequence[Moment], most_rows: int, trends: Trends | None) -> dict[str, Any]:
    history, sections = History(moments), _listed(snapshot)
    lists = [_list(section, snapshot, history, most_rows) for section in sections]
    if trends:
        _add_trends(sections, lists, trends)
    return {
        "key": snapshot.key,
        "window": snapshot.window,
        "extent": snapshot.settings.window,
        "settings": settings_data(type(snapshot.settings), msgspec.json.decode(snapshot.settings.as_json)),
        "moments": history.places(),
        "stretches": trends.places() if trends else [],
        "funnels": _funnels(snapshot),
        "findings": findings_data(snapshot),
        "flow": _flow(snapshot),
        "lists": lists,
    }
