"""What the page is sent of the findings, and what it says of the tests that were not made."""

from collections import Counter
from typing import Any

import msgspec

from clickmine.analysis.findings.section import Finding, Findings, why_none
from clickmine.analysis.funnels import Funnels
from clickmine.model.snapshot.sentences import in_words
from clickmine.model.snapshot.snapshot import Snapshot


def why_missing(snapshot: Snapshot) -> str:
    """Why there can be no funnel, finding or flow at all, with the mend; or nothing."""
    if not snapshot.window.sessions:
        return "The window holds no session, so nothing was tested. A longer --window would reach older ones."
    if not snapshot.settings.findings:
        return "Findings are off, so nothing was tested. Set --findings for the funnel, the findings and the flow."
    if Findings not in snapshot.parts:
        return "An older worker wrote this snapshot, and it tested nothing. Upgrade the workers."
    return ""


def _untested(snapshot: Snapshot) -> list[str]:
    converting = any(funnel.count for funnel in snapshot.section(Funnels).patterns)
    notes = {
        "Nothing was tested for changes over time; set --changes.": not snapshot.settings.changes,
        "No session has a goal, so nothing was tested as a driver of one.": not converting,
        "Only findings that name the item of --containing are listed.": snapshot.settings.containing,
    }
    return [note for note, applies in notes.items() if applies]


def _figure(row: Finding, sessions: int) -> str:
    """What `count` is of `base_count`, after "Share of sessions"."""
    first, last = row.items[0], row.items[-1]
    if row.kind == "exit":
        return f"with {first} that ended there"
    if row.kind == "path":
        return f"with {first} that went straight to {last}"
    if row.kind == "bundle":
        is_pair = len(row.items) == 2
        return "with the rarer of these that had both" if is_pair else "with any of these that had two or more"
    if row.kind == "driver" and not row.segment:
        return f"with {' and '.join(row.items)} that went on to {row.goal}"
    is_step = len(row.items) == 2 and not row.absent and sum(point.base_count for point in row.series) < sessions
    return f"with {first} that reached {last}" if is_step else f"that had {in_words(row.steps)}"


def _ids(rows: list[Finding]) -> list[str]:
    """Each stays the same while the window moves and ranks change."""
    seen, ids = Counter[str](), {}
    for at, row in sorted(enumerate(rows), key=lambda pair: pair[1].since_session or 0):
        direction = "up" if row.count > row.expected else "down"
        name = " ".join([row.kind, direction, row.label(), *map("=".join, row.segment.items())])
        seen[name] += 1
        ids[at] = f"{name} #{seen[name]}" if seen[name] > 1 else name
    return [ids[at] for at in range(len(rows))]


def findings_data(snapshot: Snapshot) -> dict[str, Any]:
    if reason := why_missing(snapshot):
        return {"rows": [], "notes": [reason]}
    section = snapshot.section(Findings)
    rows = [
        {"absent": []}
        | msgspec.to_builtins(row)
        | {"id": name, "figure": f"Share of sessions {_figure(row, snapshot.window.sessions)}"}
        | {"goals": round(row.goals)}  # as in the terminal; JavaScript rounds a half the other way
        for name, row in zip(_ids(section.patterns), section.patterns, strict=True)
    ]
    untested = _untested(snapshot)
    if section.truncated:
        verdict = "More were found than a snapshot holds. These matter most." if rows else "The snapshot was too large."
    else:
        verdict = "" if rows else why_none(snapshot)
    return {"rows": rows, "notes": [verdict] * bool(verdict) + untested}
