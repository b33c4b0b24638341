"""One pass over a source, from its rows to a window for each key. `mine` is this, as a command and as a function."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from clickmine.analysis.mined import Searched
from clickmine.ingest.faults import skip_notes
from clickmine.ingest.files.click_file import ClickFile
from clickmine.miner import Miner
from clickmine.model.errors import ClickmineError, SettingsError
from clickmine.model.goals import guess_goal
from clickmine.model.mining_settings import MAX_WINDOW, MiningSettings
from clickmine.model.sessions import NO_TIME, Sessions, crowding
from clickmine.model.settings import Settings
from clickmine.model.snapshot.snapshot import Snapshot
from clickmine.pipeline.offline import sessions_of
from clickmine.pipeline.period import Period
from clickmine.pipeline.sessions.too_long import short_enough
from clickmine.pipeline.where import Where
from clickmine.pipeline.windows import SearchBudget, Windows, never_seen
from clickmine.report.gallery import Gallery
from clickmine.report.page import MOST_KEYS, Origin, standalone

if TYPE_CHECKING:
    from clickmine.explore.roster import Roster

NO_GOAL = "No goal is set, so there is no funnel and no driver. Name one with --goals ITEM."
_MOST_SPELLINGS = 3


def _spelt_two_ways(miners: Iterable[Miner]) -> list[tuple[str, str]]:
    """Ids may differ by case alone, so such items are never joined unasked."""
    first: dict[str, str] = {}
    items = sorted({item for miner in miners for item in miner.window.vocabulary})
    pairs = (
        (first.setdefault(unicodedata.normalize("NFKC", item).casefold().removesuffix(".0").rstrip("."), item), item)
        for item in items
    )
    return [(one, other) for one, other in pairs if one != other]


def warnings_of(miners: list[Miner], given: dict[str, Any]) -> list[str]:
    """About windows that were mined under the settings that a user gave."""
    warnings = list(never_seen(miners).values())
    warnings += map(crowding, sorted({name for miner in miners for name in miner.window.crowded_segments()}))
    if "recent" in given and (cut := miners[0].settings.cut_of_recent(min(one.window.span.sessions for one in miners))):
        warnings.append(cut)
    return [f"warning: {warning}" for warning in warnings]


def limit_warnings(snapshots: Iterable[Snapshot]) -> list[str]:
    """One, if any search stopped at its limit of effort."""
    sections = (one for snapshot in snapshots for one in snapshot.sections if isinstance(one, Searched))
    names = sorted({one.name for one in sections if one.search_limited is True})
    return [
        f"warning: the search stopped at its limit in {', '.join(names)}. What is listed is exact, and the best. "
        "If crawlers are the cause, --max-session-clicks leaves them out."
    ] * bool(names)


def _age_of(snapshot: Snapshot) -> tuple[int, ...]:
    """Sorts a key's snapshots, the oldest first."""
    return snapshot.total, snapshot.window.until_ts or 0, snapshot.trigger != "step"


class Run:
    """Without a `window` among the settings, each key's holds all its sessions, and nothing decays."""

    def __init__(self, given: dict[str, Any], period: Period, where: Where, on_note: Callable[[str], None]) -> None:
        self._given, self._period, self._where, self._tell = given, period, where, on_note
        self._is_whole = str(given.get("window", "all")).lower() == "all"
        self._settings = self._settings_for(MAX_WINDOW)
        self._windows, self._gallery = Windows(self._settings, SearchBudget()), Gallery()
        self._finals: dict[str, Snapshot] = {}
        self._shown: set[str] = set()  # the keys whose final snapshots the gallery has
        self._inputs: list[Path] = []
        self._reading: Sequence[Settings] = ()
        self.source_name = ""
        self.on_step: list[Callable[[Snapshot], None]] = []  # with none, no step is mined

    @property
    def miners(self) -> dict[str, Miner]:
        return self._windows.miners

    @property
    def _takes_steps(self) -> bool:
        return bool(self.on_step) and (not self._is_whole or "step" in self._given)

    def _settings_for(self, sessions: int) -> MiningSettings:
        whole = {"decay": "none"} | self._given | {"window": sessions}
        return MiningSettings.of(**whole if self._is_whole else self._given)

    def read(self, source: ClickFile, roster: Roster | None = None) -> None:
        """Raises ClickmineError if it has no sessions. The roster learns whose each session is."""
        self.source_name, self._inputs, self._reading = source.name, source.paths, (source.settings, source.options)
        source.sets_only, source.on_note = not self._settings.sequences and not self._settings.watch, self._tell
        source.on_batch = roster.note_rows if roster else None
        too_long = Counter[str]()
        for sessions in sessions_of(source, traced=bool(roster)):
            self._check_times(sessions)
            chosen = self._where.of(self._period.of(sessions))
            if chosen := short_enough(chosen, self._settings.max_session_clicks, too_long):
                self._look_for_goal(chosen)
                self._windows.queue(chosen)
                if roster:
                    roster.note_sessions(chosen)
            while self._takes_steps and self._windows.waiting_since:
                self._step(self._windows.next_in_turn())
            self._windows.skip_waiting()
        for line in (*skip_notes(source.skipped + too_long), *self._where.outcome()):
            self._tell(line)
        if self.miners and self._settings.rules.follow_time:
            self._end_together()
        if not self.miners:
            why = " that are short enough; raise --max-session-clicks" if too_long else self._period.why_none()
            raise ClickmineError(f"{source.name} has no sessions{why}")
        for miner in self.miners.values() if self._is_whole else ():
            miner.drop_search()
            miner.settings = self._settings_for(max(1, miner.window.span.sessions))
        self._warn()

    def _check_times(self, sessions: Sessions) -> None:
        if self._settings.rules.follow_time and (sessions.times == NO_TIME).any():
            setting = "--max-age" if self._settings.max_age else f"--window {self._settings.window}"
            raise ClickmineError(f"{setting} needs times, and {self.source_name} has sessions without; set --time")

    def _look_for_goal(self, sessions: Sessions) -> None:
        if self._settings.findings and not self._settings.all_goals and (goal := guess_goal(sessions.items)):
            self._tell(f"Took {goal!r} for the goal, by its name; --goals ITEM names another.")
            self._given = self._given | {"funnel": [goal]}  # which, unlike goals, leaves the papers' sections alone
            self._settings = self._settings_for(MAX_WINDOW)
            self._windows.adopt(self._settings)

    def _step(self, key: str, now: int = NO_TIME) -> bool:
        """Whether the key reached one."""
        if snapshot := self._windows.advance(key, now):
            for take in self.on_step:
                take(snapshot)
        return bool(snapshot)

    def _end_together(self) -> None:
        """Time passes for the keys that fell quiet before the source's end, too."""
        now = max(miner.window.until for miner in self.miners.values())
        for key, miner in list(self.miners.items()):
            while self._takes_steps and self._step(key, now - 1):
                pass
            if miner.window.newest_time < now - miner.settings.rules.max_age:
                self._windows.drop(key)
            else:
                miner.skip_to(miner.window.total, now)

    def _warn(self) -> None:
        for warning in warnings_of(list(self.miners.values()), self._given):
            self._tell(warning)
        for one, other in _spelt_two_ways(self.miners.values())[:_MOST_SPELLINGS]:
            self._tell(f"warning: {one!r} and {other!r} count as different items; --rewrite 'OLD => NEW' joins them")

    def snapshot(self, key: str) -> Snapshot:
        """Of a key's final window. It is mined when it is first wanted."""
        if key not in self._finals:
            self._finals[key] = self._windows.snapshot(key, "request")
        return self._finals[key]

    def keep_for_report(self, snapshot: Snapshot) -> None:
        self._gallery.add(snapshot.key, _age_of(snapshot), snapshot.to_json())

    def keys_by_size(self) -> list[str]:
        return sorted(self.miners, key=lambda key: -self.miners[key].window.total)

    def report(self, notes: Iterable[str], in_python: bool = False) -> bytes:
        """The page, as one file. `in_python` has its advice name keywords, not flags."""
        keys = self.keys_by_size()
        for key in set(keys[:MOST_KEYS]) - self._shown:
            self.keep_for_report(self.snapshot(key))
            self._shown.add(key)
        notes = [*notes, *limit_warnings(map(self.snapshot, keys[:MOST_KEYS]))]
        origin = Origin(self.source_name, notes, str(self._where), self._reading, in_python)
        return standalone(self._gallery, keys, origin, self.miners)

    def write_report(self, path: Path, notes: Iterable[str], in_python: bool = False) -> None:
        refuse_to_overwrite(path, self._inputs)
        try:
            path.write_bytes(self.report(notes, in_python))
        except OSError as error:
            raise ClickmineError(f"can't write {path}: {error.strerror}") from None


def refuse_to_overwrite(report: Path, inputs: list[Path]) -> None:
    if report.exists() and any(one.exists() and report.samefile(one) for one in inputs):
        raise SettingsError(f"the report would overwrite {report}, which is an input; name another file")
