"""A user's files, of any supported kind, as one run of batches of clicks and sessions."""

import filecmp
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from clickmine.ingest.faults import MISSING_FIELD, Fault, explain
from clickmine.ingest.files.fitting import Fit, fit
from clickmine.ingest.files.opening import Source, opened, sources_of
from clickmine.ingest.files.reader import Place, Reader
from clickmine.ingest.files.settings import FileSettings
from clickmine.ingest.files.timing import Timing
from clickmine.ingest.mapper import Mapped
from clickmine.ingest.settings import InputSettings
from clickmine.ingest.time_fields import Sample
from clickmine.model.errors import ClickmineError


@dataclass
class ClickFile:
    """It can be read more than once. Its methods raise ClickmineError for what can't be read."""

    sources: list[Source]
    settings: InputSettings
    options: FileSettings
    sets_only: bool = False  # whether the order within a session may be unknown
    on_progress: Callable[[float], None] = lambda share: None
    on_note: Callable[[str], None] = lambda message: None  # how it is read, doubts, and bad rows that are skipped
    on_batch: Callable[[Mapped, Reader, InputSettings], None] | None = None
    skipped: Counter[str] = field(default_factory=Counter)  # in the last pass

    @property
    def name(self) -> str:
        return self.sources[0].name + f" (with {len(self.sources) - 1:,} more)" * (len(self.sources) > 1)

    @property
    def paths(self) -> list[Path]:
        return [source.path.absolute() for source in self.sources if not source.in_memory]

    def sample(self) -> Sample | None:
        """Of the first file; None if it has no fields."""
        with opened(self.sources[0], self.options, self.settings, self.sets_only) as file:
            return file.reader.sample() if file.reader else None

    def batches(self) -> Iterator[Mapped]:
        self.skipped, pageless, timing, first = Counter(), Counter[str](), Timing(self.on_note), None
        valueless, gaps = self.settings.own_segments, Counter[str]()
        with_clicks = defaultdict[int, dict[Path, str]](dict)  # the names of files, by size
        for number, source in enumerate(self.sources):
            alike = {} if source.in_memory else with_clicks[source.path.stat().st_size]
            if original := next((path for path in alike if filecmp.cmp(path, source.path, shallow=False)), None):
                self.on_note(f"warning: left out {source.name}, which is a copy of {alike[original]}")
                continue
            with opened(source, self.options, self.settings, self.sets_only) as file:
                if not file.reader or not (own := fit(file.reader, source.name, self.settings)):
                    continue
                if first is None:
                    self.on_note(f"Reading {self.name} as {(first := own).words}.")
                _check_alike(first, own)
                for mapped, place in file.reader.batches(own.settings):
                    self.on_progress((number + file.share_read()) / len(self.sources))
                    mapped = timing.checked(mapped, source.name, own.settings.time)
                    gaps.update(_without_gaps(mapped.faults) if source.in_memory else ())
                    self._report_faults(mapped, place)
                    self.skipped += mapped.skipped
                    alike |= {source.path: source.name} if mapped.clicks else {}
                    pageless.update(_pageless(mapped, own.settings))
                    valueless -= {*(mapped.clicks.labels if mapped.clicks else ())}
                    valueless -= {*(mapped.sessions.segments if mapped.sessions else ())}
                    if self.on_batch:
                        self.on_batch(mapped, file.reader, own.settings)
                    yield mapped
        for gap, count in gaps.items():
            self.on_note(f"warning: left out {count:,} of the rows: {gap}")
        for name in sorted(valueless):
            self.on_note(f"warning: no row has a value for the segment {name!r}; check its field")
        for event, count in pageless.items():
            self.on_note(f"warning: {count:,} of the events {event!r} name no page, so they are one item; check --page")

    def _report_faults(self, mapped: Mapped, place: Place) -> None:
        for row, fault in sorted(mapped.faults.items()):
            # Where other rows have the field, the setting is right.
            is_only_this_row = fault.cause == MISSING_FIELD and (mapped.clicks or mapped.sessions)
            message = f"{place(row)}: {fault.detail if is_only_this_row else explain(fault)}"
            if not self.options.skip_bad_rows:
                raise ClickmineError(f"{message} (--skip-bad-rows goes on past such rows)")
            self.on_note(message)


def _without_gaps(faults: dict[int, Fault]) -> list[str]:
    """Take out those of missing values. In a file they may be damage, but in a data frame they are usual."""
    return [faults.pop(row).detail for row, fault in list(faults.items()) if fault.cause == MISSING_FIELD]


def _pageless(mapped: Mapped, settings: InputSettings) -> dict[str, int]:
    if not mapped.clicks:
        return {}
    items = mapped.clicks.items
    codes = {name: code for code, name in enumerate(items.names) if name in settings.page_events}
    return {name: count for name, code in codes.items() if (count := int((items.codes == code).sum()))}


def _check_alike(first: Fit, other: Fit) -> None:
    if first.meaning != other.meaning:
        raise ClickmineError(
            f"{first.name} is read as {first.words}, but {other.name} as {other.words}; "
            "name files of one kind, or set the fields that differ"
        )


@contextmanager
def open_file(names: str | Sequence[str], settings: InputSettings, options: FileSettings) -> Iterator[ClickFile]:
    with sources_of([names] if isinstance(names, str) else names) as sources:
        yield ClickFile(sources, settings, options)
