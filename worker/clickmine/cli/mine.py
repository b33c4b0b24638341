"""clickmine mine"""

import sys
import unicodedata
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from clickmine.cli import present as how
from clickmine.cli.options import Given
from clickmine.cli.terminal import progress, tell, tell_skipped, told
from clickmine.ingest.files.click_file import open_file
from clickmine.ingest.files.settings import FileSettings
from clickmine.ingest.settings import InputSettings
from clickmine.model.errors import ClickmineError, SettingsError
from clickmine.model.goals import guess_goal
from clickmine.model.mining_settings import MAX_WINDOW, MiningSettings
from clickmine.model.sessions import NO_TIME
from clickmine.model.snapshot.snapshot import Snapshot
from clickmine.pipeline.offline import sessions_of
from clickmine.pipeline.period import Period
from clickmine.pipeline.where import Where
from clickmine.pipeline.windows import SearchBudget, Windows, never_seen
from clickmine.report.gallery import Gallery
from clickmine.report.page import MOST_KEYS, standalone

Files = Annotated[
    list[str],
    typer.Argument(
        metavar="FILE...",
        help="CSV, TSV, JSON Lines, Parquet, SPMF or a session a line; a folder or a glob; - for stdin.",
    ),
]

_MOST_WARNINGS = 3


def _spelt_two_ways(windows: Windows) -> list[tuple[str, str]]:
    """Ids may differ by case alone, so such items are never joined unasked."""
    first: dict[str, str] = {}
    items = sorted({item for miner in windows.miners.values() for item in miner.window.vocabulary})
    pairs = (
        (first.setdefault(unicodedata.normalize("NFKC", item).casefold().removesuffix(".0").rstrip("."), item), item)
        for item in items
    )
    return [(one, other) for one, other in pairs if one != other]


def _warn_of_items(windows: Windows) -> None:
    for warning in never_seen(list(windows.miners.values())).values():
        tell(f"warning: {warning}")
    for one, other in _spelt_two_ways(windows)[:_MOST_WARNINGS]:
        tell(f"warning: {one!r} and {other!r} count as different items; --rewrite 'OLD => NEW' joins them")


def _over_all(given: Given, sessions: int) -> MiningSettings:
    return MiningSettings.of(**{"decay": "none"} | given | {"window": sessions})


def _age_of(snapshot: Snapshot) -> tuple[int, ...]:
    """Sorts a key's snapshots, the oldest first."""
    return snapshot.total, snapshot.window.until_ts or 0, snapshot.trigger != "step"


def _end_together(windows: Windows, at_step: Callable[[Snapshot], None] | None) -> None:
    """Time passes for the keys that fell quiet before the file's end, too."""
    now = max(miner.window.until for miner in windows.miners.values())
    for key, miner in list(windows.miners.items()):
        while at_step and (snapshot := windows.advance(key, now - 1)):
            at_step(snapshot)
        if miner.window.newest_time < now - miner.settings.rules.max_age:
            windows.drop(key)
        else:
            miner.skip_to(miner.window.total, now)


def _write_page(path: Path, gallery: Gallery, windows: Windows, source: str) -> None:
    keys = sorted(windows.miners, key=lambda key: -windows.miners[key].window.total)
    try:
        path.write_bytes(standalone(gallery, keys, source, list(told)))
    except OSError as error:
        raise ClickmineError(f"can't write {path}: {error.strerror}") from None
    tell(f"Wrote {path}" + f", with the {MOST_KEYS} largest of {len(keys):,} keys" * (len(keys) > MOST_KEYS))


def mine(
    files: Files,
    mining: Annotated[Given, MiningSettings],
    reading: InputSettings,
    options: FileSettings,
    as_json: how.AsJson = False,
    as_csv: how.AsCsv = False,
    html: Annotated[Path | None, typer.Option(help="Also write a self-contained page to this file.")] = None,
    top: how.Top = 10,
    sort: how.Sort = how.Order.score,
    pattern: how.OnePattern = None,
    since: Annotated[
        str | None, typer.Option(help="Only sessions that end at or after this time, or since 24h ago.")
    ] = None,
    until: Annotated[str | None, typer.Option(help="Only sessions that end before this time.")] = None,
    where: how.Conditions = None,
) -> None:
    """Mine files, without Kafka: the whole of them and without decay, unless you set --window."""
    told.clear()
    how.check_one_form(as_json, as_csv)
    whole, mining = str(mining.get("window", "all")).lower() == "all", mining | how.counting(pattern)
    settings = _over_all(mining, MAX_WINDOW) if whole else MiningSettings.of(**mining)
    period, windows, gallery = Period(since, until), Windows(settings, SearchBudget()), Gallery()
    chosen = Where(where)
    each_step = (as_json or html) and (not whole or "step" in mining) and pattern is None

    def at_step(snapshot: Snapshot) -> None:
        if as_json:
            how.print_snapshot(snapshot, sort)
        if html:
            gallery.add(snapshot.key, _age_of(snapshot), snapshot.to_json())

    with (
        open_file(files, chosen.reading(reading), options) as source,
        progress(source, "Mining", not (as_json and sys.stdout.isatty())),
    ):
        if html and html.exists() and any(html.samefile(one.path) for one in source.sources):
            raise SettingsError(f"--html would overwrite {html}, which is an input; name another file")
        source.sets_only, source.on_note = not settings.sequences and not settings.watch, tell
        for sessions in sessions_of(source):
            if settings.rules.follow_time and (sessions.times == NO_TIME).any():
                raise ClickmineError(
                    f"{'--max-age' if settings.max_age else f'--window {settings.window}'} needs times, "
                    f"and {source.name} has sessions without; set --time"
                )
            if sessions := chosen.of(period.of(sessions)):
                if settings.findings and not settings.all_goals and (goal := guess_goal(sessions.items)):
                    tell(f"Took {goal!r} for the goal, by its name; --goals ITEM names another.")
                    mining |= {"funnel": [goal]}  # which, unlike goals, leaves the papers' sections as they are
                    windows.adopt(settings := _over_all(mining, MAX_WINDOW) if whole else MiningSettings.of(**mining))
                windows.queue(sessions)
            while each_step and windows.waiting_since:
                if snapshot := windows.advance(windows.next_in_turn()):
                    at_step(snapshot)
            windows.skip_waiting()
    tell_skipped(source.skipped)
    for line in chosen.outcome():
        tell(line)
    if not windows.miners:
        raise ClickmineError(f"{source.name} has no sessions{period.why_none()}")
    if settings.rules.follow_time:
        _end_together(windows, at_step if each_step else None)
    for miner in windows.miners.values() if whole else ():
        miner.drop_search()
        miner.settings = _over_all(mining, max(1, miner.window.span.sessions))
    _warn_of_items(windows)
    how.warn_of_segments(finals := list(windows.final_snapshots()))
    how.warn_of_recent(finals, mining)
    if html:
        for final in finals:
            gallery.add(final.key, _age_of(final), final.to_json())
        _write_page(html, gallery, windows, source.name)
    if pattern is None:
        return how.present(finals, as_json, as_csv, top, sort)
    how.present_counts({windows.miners[final.key]: final for final in finals}, as_json, as_csv)
