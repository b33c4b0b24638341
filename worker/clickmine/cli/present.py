"""How `mine`, `query` and `show` put out what they found."""

import io
import sys
from collections.abc import Iterable, Sequence
from dataclasses import replace
from enum import StrEnum
from typing import Annotated

import msgspec
import typer

from clickmine.analysis.mined import Searched
from clickmine.analysis.sections import read_snapshot
from clickmine.analysis.watched import Watched
from clickmine.cli.options import Given
from clickmine.cli.terminal import out, print_json, report, tell
from clickmine.explore.listing import clicks_in_short
from clickmine.explore.run import NO_GOAL, limit_warnings
from clickmine.miner import Miner
from clickmine.model.errors import SettingsError
from clickmine.model.snapshot.snapshot import Snapshot
from clickmine.model.text import printable
from clickmine.report.spreadsheet import write_csv


class Order(StrEnum):
    score = "score"
    sessions = "sessions"


AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, a line each.")]
AsCsv = Annotated[bool, typer.Option("--csv", help="Print CSV for a spreadsheet.")]
Top = Annotated[int, typer.Option(min=1, help="Rows in each table.")]
Sort = Annotated[Order, typer.Option(help="Order of the itemsets and sequences that are listed.")]
OnePattern = Annotated[str | None, typer.Option(help="Count just this pattern, and show sessions that contain it.")]
Conditions = Annotated[
    list[str] | None,
    typer.Option(metavar="SEGMENT=VALUE", help="Only sessions with this value, as device=mobile. Repeatable."),
]

_FEW_PATTERNS = 5
_EXAMPLES = 5


def counting(pattern: str | None) -> Given:
    """The settings under which a miner counts one pattern and mines nothing."""
    nothing = {"itemsets": False, "sequences": False, "changes": False, "findings": False}
    return {} if pattern is None else nothing | {"watch": [pattern], "watch_keys": []}


def _ordered(snapshot: Snapshot | bytes, order: Order) -> Snapshot:
    typed = read_snapshot(snapshot) if isinstance(snapshot, bytes) else snapshot
    if order is Order.score:
        return typed
    by_count = {
        type(one): msgspec.structs.replace(one, patterns=sorted(one.patterns, key=lambda row: -row.count))
        for one in typed.sections
        if isinstance(one, Searched)
    }
    return replace(typed, parts=typed.parts | by_count)


def print_snapshot(snapshot: Snapshot | bytes, order: Order) -> None:
    print_json(
        snapshot if isinstance(snapshot, bytes) and order is Order.score else _ordered(snapshot, order).to_json()
    )


def check_one_form(as_json: bool, as_csv: bool) -> None:
    if as_json and as_csv:
        raise SettingsError("--csv does not go with --json")


def _print_csv(snapshots: Iterable[Snapshot]) -> None:
    write_csv(snapshots, text := io.StringIO())
    print_csv(text)


def print_csv(text: io.StringIO) -> None:
    sys.stdout.buffer.write(text.getvalue().encode("utf-8-sig"))  # the mark tells Excel the encoding


def present(snapshots: Sequence[Snapshot | bytes], as_json: bool, as_csv: bool, top: int, order: Order) -> None:
    if as_json:
        for snapshot in snapshots:
            print_snapshot(snapshot, order)
        return
    found = [_ordered(snapshot, order) for snapshot in snapshots]
    if as_csv:
        _print_csv(found)
    for one in () if as_csv else found:
        out.print(report(one, top))
    if found[0].settings.findings and not found[0].settings.all_goals:
        tell(NO_GOAL)
    for warning in limit_warnings(found):
        tell(warning)
    _advise(found)


def _advise(snapshots: list[Snapshot]) -> None:
    for snapshot in snapshots:
        searched = [section for section in snapshot.sections if isinstance(section, Searched)]
        if sum(len(one.patterns) for one in searched) >= _FEW_PATTERNS or any(one.truncated for one in searched):
            return
    support, count = snapshots[0].settings.min_support, snapshots[0].settings.min_count
    floor = count / max(1, *(snapshot.window.sessions for snapshot in snapshots))
    if support > floor:
        tell(f"Few patterns qualify. Try a lower --min-support, such as {max(support / 5, floor):.1g}.")
    elif count > 1:
        tell(f"Few patterns qualify. With so few sessions, lower --min-count ({count}) and --min-support.")


def present_counts(snapshots: dict[Miner, Snapshot], as_json: bool, as_csv: bool) -> None:
    """Of the one pattern that each miner watches."""
    if as_csv:
        return _print_csv(replace(one, parts={Watched: one.section(Watched)}) for one in snapshots.values())
    for miner, snapshot in snapshots.items():
        _present_count(miner, snapshot, as_json)


def _present_count(miner: Miner, snapshot: Snapshot, as_json: bool) -> None:
    watched = snapshot.section(Watched)
    for pattern, row in zip(miner.watch.patterns, watched.patterns, strict=False):  # an empty window has no row
        examples = miner.watch.examples(pattern, _EXAMPLES)
        if as_json:
            about = {"key": miner.key, "window": snapshot.window}
            print_json(msgspec.json.encode(about | msgspec.to_builtins(row) | {"examples": examples}))
            continue
        out.print(snapshot.caption(), style="bold")
        out.print(printable(watched.sentence(row, snapshot)) + "\n\nThe newest that contain it:" * bool(examples))
        for session in examples:
            out.print("  " + clicks_in_short(session))
