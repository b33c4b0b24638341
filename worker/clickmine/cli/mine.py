"""clickmine mine"""

import sys
import unicodedata
from pathlib import Path
from typing import Annotated

import typer

from clickmine.cli import present as how
from clickmine.cli.options import Given
from clickmine.cli.terminal import progress, tell
from clickmine.ingest.files.click_file import open_file
from clickmine.ingest.files.settings import FileSettings
from clickmine.ingest.settings import InputSettings
from clickmine.ingest.times import TimeReader
from clickmine.model.errors import ClickmineError, SettingsError
from clickmine.model.mining_settings import MAX_WINDOW, MiningSettings
from clickmine.pipeline.offline import between, sessions_of
from clickmine.pipeline.windows import SearchBudget, Windows, never_seen
from clickmine.report.gallery import Gallery
from clickmine.report.page import standalone

File = Annotated[str, typer.Argument(help="CSV, TSV, JSON Lines, Parquet, SPMF or a session a line; - for stdin.")]

_KEYS_ON_A_PAGE = 100
_MOST_WARNINGS = 3
_AT_A_STEP, _AT_THE_END = range(2)  # which of two snapshots with one total is the newer


def _moment(flag: str, text: str | None) -> int | None:
    try:
        return TimeReader().one(text) if text else None
    except ValueError:
        raise SettingsError(f"{flag}: write {text!r} as 2024-05-31 or 2024-05-31T14:00+02:00") from None


def _spelt_two_ways(windows: Windows) -> list[tuple[str, str]]:
    """Ids may differ by case alone, so such items are never joined unasked."""
    first: dict[str, str] = {}
    items = sorted({item for miner in windows.miners.values() for item in miner.window.vocabulary})
    pairs = (
        (first.setdefault(unicodedata.normalize("NFKC", item).casefold().rstrip("."), item), item) for item in items
    )
    return [(one, other) for one, other in pairs if one != other]


def _write_page(path: Path, gallery: Gallery, windows: Windows) -> None:
    keys = sorted(windows.miners, key=lambda key: -windows.miners[key].window.total)
    try:
        path.write_bytes(standalone(gallery, keys[:_KEYS_ON_A_PAGE]))
    except OSError as error:
        raise ClickmineError(f"can't write {path}: {error.strerror}") from None
    tell(
        f"Wrote {path}" + f", with the {_KEYS_ON_A_PAGE} largest of {len(keys):,} keys" * (len(keys) > _KEYS_ON_A_PAGE)
    )


def mine(
    file: File,
    mining: Annotated[Given, MiningSettings],
    reading: InputSettings,
    options: FileSettings,
    as_json: how.AsJson = False,
    as_csv: how.AsCsv = False,
    html: Annotated[Path | None, typer.Option(help="Also write a self-contained page to this file.")] = None,
    top: how.Top = 10,
    sort: how.Sort = how.Order.score,
    pattern: how.OnePattern = None,
    since: Annotated[str | None, typer.Option(help="Only sessions that end at or after this time.")] = None,
    until: Annotated[str | None, typer.Option(help="Only sessions that end before this time.")] = None,
) -> None:
    """Mine a file, without Kafka. --window all takes the whole file, without decay."""
    if as_csv and (as_json or pattern):
        raise SettingsError("--csv goes with neither --json nor --pattern")
    if html and html.exists() and Path(file).exists() and html.samefile(file):
        raise SettingsError(f"--html would overwrite {file}; name another file")
    whole, mining = str(mining.get("window")).lower() == "all", mining | how.counting(pattern)
    settings = MiningSettings.of(**({"decay": "none"} | mining | {"window": MAX_WINDOW} if whole else mining))
    period = _moment("--since", since), _moment("--until", until)
    windows, gallery = Windows(settings, SearchBudget()), Gallery()
    each_step = (as_json or html) and not whole and pattern is None
    with open_file(file, reading, options) as source, progress(source, "Mining", not (as_json and sys.stdout.isatty())):
        source.sets_only, source.on_bad_row = not settings.sequences and not settings.watch, tell
        for sessions in sessions_of(source):
            if sessions := between(sessions, *period):
                windows.queue(sessions)
            while each_step and windows.waiting_since:
                if (snapshot := windows.advance()) and as_json:
                    how.print_snapshot(snapshot, sort)
                if snapshot and html:
                    gallery.add(snapshot.key, (snapshot.total, _AT_A_STEP), snapshot.to_json())
            windows.skip_waiting()
    if not windows.miners:
        raise ClickmineError(f"{source.name} has no sessions" + " in that period" * (period != (None, None)))
    for miner in windows.miners.values() if whole else ():
        miner.settings = MiningSettings.of(**{"decay": "none"} | mining | {"window": miner.window.total})
    for warning in never_seen(list(windows.miners.values())).values():
        tell(f"warning: {warning}")
    for one, other in _spelt_two_ways(windows)[:_MOST_WARNINGS]:
        tell(f"warning: {one!r} and {other!r} count as different items; --rewrite 'OLD => NEW' joins them")
    finals = list(windows.final_snapshots())
    if html:
        for final in finals:
            gallery.add(final.key, (final.total, _AT_THE_END), final.to_json())
        _write_page(html, gallery, windows)
    if pattern is None:
        return how.present(finals, as_json, as_csv, top, sort)
    for final in finals:
        how.present_count(windows.miners[final.key], final, as_json)
