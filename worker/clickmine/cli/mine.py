"""clickmine mine"""

import sys
from typing import Annotated, Any

import typer

from clickmine.cli.options import Given
from clickmine.cli.terminal import out, print_json, progress, report, tell
from clickmine.errors import ClickmineError, SettingsError
from clickmine.ingest.files import FileSettings, open_file
from clickmine.ingest.settings import InputSettings
from clickmine.ingest.times import TimeReader
from clickmine.mining.settings import MAX_WINDOW, MiningSettings
from clickmine.pipeline.offline import between, sessions_of
from clickmine.pipeline.windows import SearchBudget, Windows

File = Annotated[str, typer.Argument(help="CSV, TSV, JSON Lines, Parquet, SPMF or a session a line; - for stdin.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, a line each.")]
Top = Annotated[int, typer.Option(min=1, help="Rows in each table.")]

_FEW_PATTERNS = 5


def _moment(flag: str, text: str | None) -> int | None:
    try:
        return TimeReader().one(text) if text else None
    except ValueError:
        raise SettingsError(f"{flag}: write {text!r} as 2024-05-31 or 2024-05-31T14:00+02:00") from None


def _advise(snapshots: list[dict[str, Any]], settings: MiningSettings) -> None:
    sections = ("itemsets", "sequences", "negative_sequences")
    if max(sum(len(snapshot[name]["patterns"]) for name in sections) for snapshot in snapshots) >= _FEW_PATTERNS:
        return
    floor = settings.min_count / max(snapshot["window"]["sessions"] for snapshot in snapshots)
    if settings.min_support > floor:
        tell(f"Few patterns qualify. Try a lower --min-support, such as {max(settings.min_support / 5, floor):.1g}.")
    elif settings.min_count > 1:
        tell(f"Few patterns qualify. With so few sessions, lower --min-count ({settings.min_count}) and --min-support.")


def mine(
    file: File,
    mining: Annotated[Given, MiningSettings],
    reading: InputSettings,
    options: FileSettings,
    as_json: AsJson = False,
    top: Top = 10,
    since: Annotated[str | None, typer.Option(help="Only sessions that end at or after this time.")] = None,
    until: Annotated[str | None, typer.Option(help="Only sessions that end before this time.")] = None,
) -> None:
    """Mine a file, without Kafka. --window all takes the whole file, without decay."""
    whole = str(mining.get("window")).lower() == "all"
    settings = MiningSettings.of(**({"decay": "none"} | mining | {"window": MAX_WINDOW} if whole else mining))
    period = _moment("--since", since), _moment("--until", until)
    windows = Windows(settings, SearchBudget())
    with open_file(file, reading, options) as source, progress(source, "Mining", not (as_json and sys.stdout.isatty())):
        source.sets_only, source.on_bad_row = not settings.sequences, tell
        for sessions in sessions_of(source):
            if sessions := between(sessions, *period):
                windows.queue(sessions)
            while as_json and not whole and windows.waiting_since:
                if snapshot := windows.advance()[1]:
                    print_json(snapshot.to_json())
            windows.skip_waiting()
    if not windows.miners:
        raise ClickmineError(f"{source.name} has no sessions" + " in that period" * (period != (None, None)))
    for miner in windows.miners.values() if whole else ():
        miner.settings = MiningSettings.of(**{"decay": "none"} | mining | {"window": miner.window.total})
    if as_json:
        for snapshot in windows.final_snapshots():
            print_json(snapshot.to_json())
        return
    snapshots = [snapshot.to_dict() for snapshot in windows.final_snapshots()]
    for found in snapshots:
        out.print(report(found, top))
    _advise(snapshots, settings)
