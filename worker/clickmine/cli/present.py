"""How `mine`, `query` and `show` put out what they found."""

import io
import sys
from collections.abc import Sequence
from enum import StrEnum
from typing import Annotated, Any

import msgspec
import typer

from clickmine.cli.options import Given
from clickmine.cli.terminal import out, print_json, report, tell
from clickmine.mining.miner import Miner
from clickmine.mining.snapshot import Snapshot
from clickmine.mining.spelling import spell
from clickmine.mining.tables import coverage, sort_by_lift
from clickmine.report.sentences import sentence
from clickmine.report.spreadsheet import write_csv
from clickmine.text import printable


class Order(StrEnum):
    score = "score"
    lift = "lift"


AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, a line each.")]
AsCsv = Annotated[bool, typer.Option("--csv", help="Print CSV for a spreadsheet.")]
Top = Annotated[int, typer.Option(min=1, help="Rows in each table.")]
Sort = Annotated[Order, typer.Option(help="Order of the listed patterns; lift is confidence over baseline.")]
OnePattern = Annotated[str | None, typer.Option(help="Count just this pattern, and show sessions that contain it.")]

_FEW_PATTERNS = 5
_EXAMPLES, _EXAMPLE_CLICKS = 5, 40


def counting(pattern: str | None) -> Given:
    """The settings under which a miner counts one pattern and mines nothing."""
    nothing = {"itemsets": False, "sequences": False, "changes": False}
    return {} if pattern is None else nothing | {"watch": [pattern], "watch_keys": []}


def _text(snapshot: Snapshot | bytes) -> bytes:
    return snapshot if isinstance(snapshot, bytes) else snapshot.to_json()


def _decoded(snapshot: Snapshot | bytes, order: Order) -> dict[str, Any]:
    found = msgspec.json.decode(_text(snapshot), type=dict)
    if order is Order.lift:
        sort_by_lift(found, {} if isinstance(snapshot, bytes) else snapshot.item_supports())
    return found


def print_snapshot(snapshot: Snapshot | bytes, order: Order) -> None:
    print_json(_text(snapshot) if order is Order.score else msgspec.json.encode(_decoded(snapshot, order)))


def present(snapshots: Sequence[Snapshot | bytes], as_json: bool, as_csv: bool, top: int, order: Order) -> None:
    if as_json:
        for snapshot in snapshots:
            print_snapshot(snapshot, order)
        return
    found = [_decoded(snapshot, order) for snapshot in snapshots]
    if as_csv:
        text = io.StringIO()
        write_csv(found, text)
        sys.stdout.buffer.write(text.getvalue().encode("utf-8-sig"))  # the mark tells Excel the encoding
    for one in () if as_csv else found:
        out.print(report(one, top))
    _advise(found)


def _advise(snapshots: list[dict[str, Any]]) -> None:
    sections, settings = ("itemsets", "sequences", "negative_sequences"), snapshots[0]["settings"]
    if max(sum(len(snapshot[name]["patterns"]) for name in sections) for snapshot in snapshots) >= _FEW_PATTERNS:
        return
    if any(snapshot[name]["truncated"] for snapshot in snapshots for name in sections):
        return
    support, count = settings["min_support"], settings["min_count"]
    floor = count / max(1, *(snapshot["window"]["sessions"] for snapshot in snapshots))
    if support > floor:
        tell(f"Few patterns qualify. Try a lower --min-support, such as {max(support / 5, floor):.1g}.")
    elif count > 1:
        tell(f"Few patterns qualify. With so few sessions, lower --min-count ({count}) and --min-support.")


def present_count(miner: Miner, latest: Snapshot, as_json: bool) -> None:
    snapshot = latest.to_dict()
    examples = miner.watch.examples(_EXAMPLES)
    for pattern in snapshot["watched"]["patterns"]:
        if as_json:
            print_json(
                msgspec.json.encode({"key": miner.key, "window": snapshot["window"]} | pattern | {"examples": examples})
            )
            continue
        out.print(coverage(snapshot), style="bold")
        out.print(printable(sentence(pattern, snapshot)) + "\n\nThe newest that contain it:" * bool(examples))
        for session in examples:
            more = f" … ({len(session):,} clicks)" * (len(session) > _EXAMPLE_CLICKS)
            out.print("  " + printable(spell([(item, False) for item in session[:_EXAMPLE_CLICKS]])) + more)
