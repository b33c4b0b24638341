"""A user's file, of any supported kind, as batches of clicks and sessions."""

import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from clickmine.ingest.files.opening import Opened, opened, spooled
from clickmine.ingest.files.settings import FileSettings
from clickmine.ingest.files.timing import Timing
from clickmine.ingest.mapper import Mapped
from clickmine.ingest.records.decoder import explain
from clickmine.ingest.settings import InputSettings
from clickmine.model.errors import ClickmineError


@dataclass
class ClickFile:
    """It can be read more than once. Its methods raise ClickmineError for what can't be read."""

    path: Path
    name: str
    settings: InputSettings
    options: FileSettings
    sets_only: bool = False  # whether the order within a session may be unknown
    on_progress: Callable[[float], None] = lambda share: None
    on_bad_row: Callable[[str], None] = lambda message: None

    def _opened(self) -> AbstractContextManager[Opened]:
        return opened(self.path, self.name, self.options.file_format, self.settings, self.sets_only)

    def sample(self) -> list[Any]:
        """Some records as plain objects, or a table's header as one. Empty for a file of sessions."""
        with self._opened() as file:
            return file.reader.sample()

    def batches(self) -> Iterator[Mapped]:
        with self._opened() as file:
            fitted = file.reader.fit(self.settings)
            timing = Timing(self.name, fitted.time)
            for mapped, place in file.reader.batches(fitted):
                self.on_progress(file.share_read())
                mapped = timing.checked(mapped)
                for row, fault in sorted(mapped.faults.items()):
                    self._report(f"{place(row)}: {explain(fault)}")
                yield mapped

    def _report(self, bad_row: str) -> None:
        if not self.options.skip_bad_rows:
            raise ClickmineError(f"{bad_row} (--skip-bad-rows goes on past such rows)")
        self.on_bad_row(bad_row)


@contextmanager
def open_file(name: str, settings: InputSettings, options: FileSettings) -> Iterator[ClickFile]:
    """`-` is standard input."""
    path = Path(name)
    if name != "-" and (not path.exists() or path.is_dir()):
        raise ClickmineError(f"{name} is a folder; name a file" if path.is_dir() else f"there is no file {name}")
    with ExitStack() as stack:
        if name == "-" or not path.is_file():
            stream = sys.stdin.buffer if name == "-" else stack.enter_context(path.open("rb"))
            path = stack.enter_context(spooled(stream))
        yield ClickFile(path, "standard input" if name == "-" else name, settings, options)
