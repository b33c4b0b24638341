"""Showing things to a person. Users' text is never read as markup or as control codes."""

import sys
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

from rich import box
from rich.console import Console, Group, RenderableType
from rich.table import Table as RichTable
from rich.text import Text
lazy from rich.progress import Progress

from clickmine.ingest.faults import skip_notes
from clickmine.ingest.files.click_file import ClickFile
from clickmine.model.snapshot.snapshot import Snapshot
from clickmine.model.snapshot.tables import Table
from clickmine.model.text import printable

out = Console(markup=False, highlight=False, emoji=False)
_notes = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
told = deque[str](maxlen=100)  # the latest lines, for a report to repeat


def show_note(message: str) -> None:
    """One line on standard error."""
    _notes.print(printable(message))


def tell(message: str) -> None:
    """A note that a report repeats."""
    told.append(message)
    show_note(message)


def tell_skipped(skipped: Counter[str]) -> None:
    for line in skip_notes(skipped):
        tell(line)


def print_json(line: bytes) -> None:
    sys.stdout.buffer.write(line)
    sys.stdout.buffer.write(b"\n")


def drawn(table: Table) -> RenderableType:
    if not table.rows:
        return Group(Text(), Text(table.title, "bold cyan"))
    grid = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    wrapping = len(table.columns) - 1 if table.prose else 0
    for number, column in enumerate(table.columns):
        side: Literal["left", "right"] = "left" if number in (0, wrapping) else "right"
        grid.add_column(Text(column), justify=side, overflow="fold", no_wrap=number != wrapping)
    for row in table.rows:
        grid.add_row(*map(Text, row))
    return Group(Text(), Text(table.title, "bold cyan"), grid)


def report(snapshot: Snapshot, top: int) -> Group:
    return Group(Text(snapshot.caption(), "bold"), *map(drawn, snapshot.tables(top)), Text())


@contextmanager
def progress(file: ClickFile, verb: str, visible: bool = True) -> Iterator[None]:
    """A bar while a file is read, on a terminal only."""
    with Progress(
        console=_notes, transient=True, redirect_stdout=False, disable=not (visible and _notes.is_terminal)
    ) as bar:
        task = bar.add_task(verb, total=1)
        file.on_progress = lambda share: bar.update(task, completed=share)
        yield
