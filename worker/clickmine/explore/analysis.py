"""`clickmine.mine`, and what it returns."""

import html
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from clickmine.explore.around import Around, around
from clickmine.explore.asking import matching
from clickmine.explore.click_frame import click_frame
from clickmine.explore.comparison import Comparison, compare
from clickmine.explore.keywords import Keywords, as_keywords
from clickmine.explore.listing import listing
from clickmine.explore.roster import Roster
from clickmine.explore.run import NO_GOAL, Run, limit_warnings
from clickmine.ingest.files.click_file import ClickFile, open_file
from clickmine.ingest.files.frames import Frame
from clickmine.ingest.files.opening import Source
from clickmine.miner import Miner
from clickmine.model.errors import ClickmineError, SettingsError, did_you_mean
from clickmine.model.snapshot.snapshot import Snapshot
from clickmine.model.text import printable

_MOST_NOTES, _KEYS_NAMED = 100, 5
_WARNING = "warning: "


@contextmanager
def _in_python_words() -> Iterator[list[str]]:
    """Errors name keywords, not flags. Lines put in the list that are warnings reach the caller as Python's."""
    lines: list[str] = []
    try:
        yield lines
    except ClickmineError as error:
        error.args = (as_keywords(str(error)),)
        raise
    finally:
        for line in (line for line in lines if line.startswith(_WARNING)):
            warnings.warn(printable(as_keywords(line.removeprefix(_WARNING))), stacklevel=4)


class Analysis:
    """A mined source. Each method's `key` chooses among several; `to_html` and a notebook show them all.

    Its answers are about the window, which is the whole source unless `window` was given. Use it from one thread.
    """

    def __init__(self, run: Run, roster: Roster, notes: list[str], frame: Frame | None) -> None:
        self._run, self._roster = run, roster
        self._library, self._dtypes, self._index = (
            (frame.library, frame.dtypes, frame.index) if frame else ("", {}, None)
        )
        self.keys = run.keys_by_size()
        self.notes = notes  # how the source was read, what was skipped or guessed, and the warnings

    def _miner(self, key: object) -> Miner:
        if key is None and len(self.keys) > 1:
            some = ", ".join(map(repr, self.keys[:_KEYS_NAMED]))
            raise SettingsError(
                f"there are {len(self.keys):,} keys, such as {some}; pass key=, or mine with key='=all'"
            )
        if (name := self.keys[0] if key is None else str(key)) not in self._run.miners:
            raise SettingsError(f"there is no key {name!r}{did_you_mean(name, self.keys)}")
        return self._run.miners[name]

    def snapshot(self, key: str | None = None) -> Snapshot:
        """The funnel, the findings and the patterns."""
        snapshot = self._run.snapshot(self._miner(key).key)
        with _in_python_words() as lines:
            lines += limit_warnings([snapshot])
        return snapshot

    def count(self, pattern: str, *, key: str | None = None) -> int:
        """How many sessions contain a pattern, as "cart !purchase"."""
        with _in_python_words() as lines:
            return int(matching(self._miner(key), pattern, lines.append).sum())

    def sessions(self, pattern: str, *, key: str | None = None) -> Any:
        """The clicks of those sessions, in order: a Polars frame if the source was one, or else a pandas frame.

        Its columns are `session`, the source's own id; `number`, which tells apart the sessions that a silence made of
        one id; `item`; `ts`, in UTC; and the segments. Without pandas it is an Arrow table.
        """
        with _in_python_words() as lines:
            found = listing(self._miner(key), pattern, lines.append, self._roster, self._index)
        return click_frame(found, self._library, self._dtypes)

    def around(self, item: str | int, *, key: str | None = None) -> Around:
        """What comes just before and just after an item."""
        with _in_python_words():
            return around(self._miner(key), str(item))

    def compare(self, first: Any, second: Any = None, *, key: str | None = None) -> Comparison:
        """The findings between two groups of sessions, or between one and the rest.

        A group is a segment, as "device=mobile" or {"device": "mobile", "country": ["DE", "AT"]}; a period, as
        ("2024-05-01", "2024-05-08"), "2024-05-01..2024-05-08" or "2024-05"; or a pattern, as "cart !purchase".
        """
        with _in_python_words() as lines:
            return compare(self._miner(key), first, second, lines.append)

    def to_html(self, path: str | os.PathLike[str] | None = None) -> str | None:
        """Write the report as one self-contained file. Without a path, return its text."""
        if path is None:
            return self._run.report(self.notes, in_python=True).decode()
        self._run.write_report(Path(path).expanduser(), self.notes, in_python=True)
        return None

    def __repr__(self) -> str:
        more = [f"And {len(self.keys) - 1:,} more keys."] * (len(self.keys) > 1)
        return "\n\n".join(["\n".join(map(printable, self.notes)), repr(self.snapshot(self.keys[0])), *more])

    def _repr_html_(self) -> str:
        """The frame keeps the report's script away from the notebook, and the notebook's styles from the report."""
        page = html.escape(str(self.to_html()))
        style = "width:100%;height:48rem;border:0;resize:vertical"
        return f'<iframe title="clickmine report" sandbox="allow-scripts" style="{style}" srcdoc="{page}"></iframe>'


def _names_of(source: Any) -> list[str]:
    """Of files; none if it is something else."""
    sources = source if isinstance(source, list | tuple) else [source]
    are_paths = all(isinstance(one, str | os.PathLike) for one in sources)
    return [str(Path(one).expanduser()) for one in sources] if are_paths else []


def mine(source: Any, **settings: Any) -> Analysis:
    """Mine a path, a glob, a list of those, or a pandas, Polars or Arrow table, as the command `mine` does.

    Its flags are the keywords, as in `mine("clicks.csv", item="page", goals=["purchase"], segments=["device"])`.
    Raises ClickmineError for a source that can't be read, and ValueError for a wrong setting.
    """
    with _in_python_words() as notes:

        def note(line: str) -> None:
            if len(notes) < _MOST_NOTES or line.startswith((_WARNING, "Skipped ", "Took ")):
                notes.append(line)

        frame = None if (names := _names_of(source)) else Frame(source)
        named = [settings[name] for name in ("item", "items") if settings.get(name)]
        if frame and len(named) < 2 and frame.take_lists_for_sessions(named):
            settings = {name: value for name, value in settings.items() if name not in ("item", "items")}
        given, roster = Keywords.of(settings), Roster(note)
        run = Run(given.mining, given.period, given.where, note)
        run.on_step += [run.keep_for_report] * ("step" in given.mining)
        if frame:
            run.read(ClickFile([Source(Path(), frame.name, frame)], given.reading, given.options), roster)
            if frame.empty_entries:
                note(f"warning: left out {frame.empty_entries:,} of the lists' entries, which are empty")
            if frame.has_unsorted_lists:
                note("warning: the times in some lists fall, yet items keep their order; sort by time before grouping")
        else:
            with open_file(names, given.reading, given.options) as file:
                run.read(file, roster)
    chosen = next(iter(run.miners.values())).settings
    notes += [NO_GOAL] * (chosen.findings and not chosen.all_goals)
    return Analysis(run, roster, list(map(as_keywords, notes)), frame)
