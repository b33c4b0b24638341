"""Reading a user's file, of any supported kind, in batches."""

import csv
import gzip
import io
import re
import shutil
import sys
import tempfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain, islice
from pathlib import Path as FilePath
from typing import IO, Any, Literal

import msgspec
from pydantic import Field

from clickmine.errors import ClickmineError, did_you_mean
from clickmine.ingest.batches import NO_TIME, Clicks
from clickmine.ingest.columns import fitted, folded, header_score
from clickmine.ingest.decoder import MAX_RECORD_BYTES, Decoder, explain
from clickmine.ingest.fields import RECORD_KEY, Path, is_field, spelt
from clickmine.ingest.mapper import Mapped, Mapper
from clickmine.ingest.session_files import SessionLines, is_comment, is_spmf, read_header
from clickmine.ingest.settings import InputSettings
from clickmine.ingest.values import BAD_VALUE, MISSING_FIELD, Fault, Rows
from clickmine.settings import Settings

_BATCH_ROWS, _BATCH_BYTES = 4096, 1 << 20
_SAMPLE_LINES = 200
_SERIAL_DATES = (32_874_000, 73_051_000)  # the years 1990 to 2099, as such numbers are read
_SEPARATORS = "\t,;|"
_OTHER_KINDS = {b"PK\x03\x04": "a zip archive or a workbook", b"\x28\xb5\x2f\xfd": "a zstd archive"}

Place = Callable[[int], str]
Batch = tuple[Mapped, Place]


class FileSettings(Settings):
    file_format: Literal["jsonl", "csv", "parquet", "spmf", "sessions"] | None = Field(
        None, description="jsonl, csv, parquet, spmf or sessions; found from the content unless set."
    )
    skip_bad_rows: bool = Field(False, description="Report each row that can't be read and go on, not stop.")


class _Sampled(Exception):
    pass


class ClickFile:
    """A file that can be read more than once. Its batches raise ClickmineError for what can't be read."""

    def __init__(self, path: FilePath, name: str, settings: InputSettings, options: FileSettings) -> None:
        self.path, self.name, self.settings, self._options = path, name, settings, options
        self._fitted, self._sampling = settings, False
        self.sets_only = False  # whether the order within a session may be unknown
        self.on_progress: Callable[[float], None] = lambda share: None
        self.on_bad_row: Callable[[str], None] = lambda message: None

    def sample(self) -> list[Any]:
        """Some records as plain objects, or a table's header as one. Empty for a file of sessions."""
        self._sampling = True
        try:
            next(self.batches(), None)
        except _Sampled as sampled:
            return sampled.args[0]
        finally:
            self._sampling = False
        return []

    def _fit(self, settings: InputSettings, sample: list[Any], *, flat: bool) -> list[str]:
        if self._sampling:
            raise _Sampled(sample)
        columns = list(dict.fromkeys(name for value in sample if isinstance(value, dict) for name in value))
        self._fitted = fitted(settings, columns, self.name, flat=flat)
        return columns

    def batches(self) -> Iterator[Mapped]:
        try:
            timed: bool | None = None
            for mapped, place in self._read():
                if mapped.clicks:
                    timed = self._has_times(mapped.clicks) if timed is None else timed
                    mapped = self._alike_in_timing(mapped, mapped.clicks, timed)
                for row, fault in sorted(mapped.faults.items()):
                    message = f"{place(row)}: {explain(fault)}"
                    if not self._options.skip_bad_rows:
                        raise ClickmineError(f"{message} (--skip-bad-rows goes on past such rows)")
                    self.on_bad_row(message)
                yield mapped
        except UnicodeDecodeError:
            raise ClickmineError(f"{self.name} is not UTF-8 text; save it as UTF-8") from None
        except (OSError, EOFError, zlib.error) as error:
            raise ClickmineError(f"{self.name} can't be read: {error}") from None

    def _has_times(self, first: Clicks) -> bool:
        times = first.times[first.times != NO_TIME]
        if len(times) and _SERIAL_DATES[0] <= times.min() <= times.max() <= _SERIAL_DATES[1]:
            raise ClickmineError(
                f'{self.name}: "{self._fitted.time}" holds what look like a spreadsheet\'s day numbers; '
                "format the column as dates with times, and save it again"
            )
        return bool(len(times))

    def _alike_in_timing(self, mapped: Mapped, clicks: Clicks, timed: bool) -> Mapped:
        """Clicks with and without times can't be put in one order."""
        alike = (clicks.times != NO_TIME) == timed
        if alike.all():
            return mapped
        detail = f'no field "{self._fitted.time}"' if timed else "a time, where earlier clicks have none"
        mapped.faults.update(dict.fromkeys(mapped.click_rows[~alike].tolist(), Fault(MISSING_FIELD, detail)))
        return mapped._replace(clicks=clicks.take(alike.nonzero()[0]), click_rows=mapped.click_rows[alike])

    def _read(self) -> Iterator[Batch]:
        with self.path.open("rb") as raw:
            size = max(1, self.path.stat().st_size)
            binary: Any = gzip.GzipFile(fileobj=raw) if raw.peek(2)[:2] == b"\x1f\x8b" else raw
            magic = binary.peek(4)[:4]
            if magic in _OTHER_KINDS:
                raise ClickmineError(f"{self.name} is {_OTHER_KINDS[magic]}; unpack it, or save it as CSV")
            if magic == b"PAR1" or self._options.file_format == "parquet":
                yield from self._parquet(None if binary is raw else binary)
                return
            text = io.TextIOWrapper(binary, "utf-8-sig")  # closes the file when it goes
            for batch in self._text(text):
                self.on_progress(raw.tell() / size)
                yield batch

    def _text(self, text: IO[str]) -> Iterator[Batch]:
        def chunks() -> Iterator[list[str]]:
            while block := text.read(_BATCH_BYTES):
                rest = text.readline(MAX_RECORD_BYTES)
                if len(rest) == MAX_RECORD_BYTES or "\0" in block:
                    raise ClickmineError(f"{self.name} is not UTF-8 text with lines under {MAX_RECORD_BYTES >> 20} MiB")
                yield (block + rest).removesuffix("\n").split("\n")

        rest = chunks()
        first = next(rest, [])
        lines, sample = chain([first], rest), first[:_SAMPLE_LINES]
        skipped, names = read_header(sample)
        filled = [line.strip() for line in sample[skipped:] if line.strip() and not is_comment(line)]
        kind = self._options.file_format
        if kind == "jsonl" or (
            not kind and any(line.startswith(("{", '["', "[{")) or line == "[" for line in filled[:5])
        ):
            return self._json_lines(lines, filled)
        spmf = kind == "spmf" or (not kind and any(map(is_spmf, filled[:5])))
        separator = None if spmf else _commonest_separator(filled)
        if kind == "csv" or (
            not kind and not spmf and (separator or re.search(r"\.[ct]sv(\.gz)?$", self.name.lower()))
        ):
            return self._table(lines, sample) if filled else iter(())
        if not kind and filled and header_score(filled[0].split(), self.settings) == 3:
            raise ClickmineError(f"{self.name} has a header, but no commas, semicolons or tabs between its columns")
        return self._session_lines(lines, skipped, SessionLines(spmf, separator, names, self.sets_only))

    def _place(self, numbers: Any, unit: str = "line") -> Place:
        return lambda row: f"{self.name}, {unit} {numbers[row]:,}"

    def _session_lines(self, chunks: Iterator[list[str]], skipped: int, parser: SessionLines) -> Iterator[Batch]:
        key = self.settings.key if self.settings.key.startswith("=") else RECORD_KEY
        if self.settings.key != key:
            raise ClickmineError(f"{self.name} has a session on each line, and no field {self.settings.key!r}")
        mapper, before = Mapper(self.settings.model_copy(update={"key": key})), skipped
        for lines in chunks:
            lines, skipped = lines[skipped:], 0
            place = self._place(range(before + 1, before + 1 + len(lines)))
            before += len(lines)
            yield mapper.map_lists(parser.split(lines, place), parser.named), place

    def _objects(self, settings: InputSettings, sample: list[Any]) -> Decoder:
        columns = self._fit(settings, sample, flat=False)
        for setting in {"key", "time"} & settings.model_fields_set if not settings.format else ():
            wanted = [path[0].name for path in Mapper(self._fitted).fields([setting])]
            if wanted and columns and not set(wanted) & set(columns):
                raise self._no_column(setting, wanted[0], columns)
        return Decoder(self._fitted)

    def _no_column(self, setting: str, name: str, columns: list[str]) -> ClickmineError:
        listed = f"(columns: {', '.join(columns)}){did_you_mean(name, columns)}"
        return ClickmineError(f"{self.name} has no column {name!r} for --{setting} {listed}")

    def _json_lines(self, chunks: Iterator[list[str]], sample: list[str]) -> Iterator[Batch]:
        if sample and (sample[0] in ("[", "{") or sample[0].startswith("[{")):
            raise ClickmineError(f"{self.name} is one JSON document, not JSON Lines; put each record on a line")
        parsed = []
        for line in sample:
            try:
                parsed.append(msgspec.json.decode(line))
            except (ValueError, RecursionError):
                continue  # reported below, with its place
        decoder, before = self._objects(self.settings, parsed), 0
        for lines in chunks:
            numbers = [number for number, line in enumerate(lines, before + 1) if line and not line.isspace()]
            values = [lines[number - before - 1] for number in numbers]
            values = [f'{{"items":{line}}}' if line[0] == "[" else line for line in values]
            before += len(lines)
            yield decoder.decode(values, [None] * len(values)), self._place(numbers)

    def _parquet(self, packed: IO[bytes] | None) -> Iterator[Batch]:
        from clickmine.ingest.database import parquet_rows

        with ExitStack() as stack:
            path = stack.enter_context(_spooled(packed)) if packed else self.path
            columns, total, fetch = stack.enter_context(parquet_rows(path, self.name))
            decoder, before = self._objects(self.settings, [dict.fromkeys(columns)]), 0
            wanted = {path[0].name for path in Mapper(self._fitted).fields()}
            for rows in fetch([name for name in columns if name in wanted] or columns[:1], _BATCH_ROWS):
                place = self._place(range(before + 1, before + 1 + len(rows)), "row")
                before += len(rows)
                self.on_progress(before / total)
                yield decoder.decode(rows, [None] * len(rows)), place

    def _find_header(self, sample: list[str]) -> tuple[int, str]:
        """The line and the separator that name most of what is needed; a title may stand above."""
        choices = [
            (
                header_score(cells, self.settings) if len(cells) > 1 else 0,
                len(cells) > 1,
                -number,
                len(cells),
                separator,
            )
            for number, line in enumerate(sample[:30])
            for separator in _SEPARATORS
            if line.strip(_SEPARATORS + " ")
            for cells in [[cell.strip('" ') for cell in line.split(separator)]]
        ]
        score, _, number, _, separator = max(choices, default=(0, False, 0, 0, ","))
        if not score:
            raise ClickmineError(
                f"{self.name} has no header that names a session and an item (first line: {sample[-number][:200]!r}); "
                "name the columns with --session and --item, or pass --file-format sessions if each line is a session"
            )
        return -number, separator

    def _table(self, chunks: Iterator[list[str]], sample: list[str]) -> Iterator[Batch]:
        skipped, separator = self._find_header(sample)
        csv.field_size_limit(MAX_RECORD_BYTES)
        lines = (line + "\n" for line in islice(chain.from_iterable(chunks), skipped, None))
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
        try:
            header = [cell.strip() for cell in next(reader)]
            self._fit(self.settings, [dict.fromkeys(header)], flat=True)
            mapper = Mapper(self._fitted)
            places = self._column_places(mapper, header)
            while chunk := [(cells, skipped + reader.line_num) for cells in islice(reader, _BATCH_ROWS)]:
                filled = [(cells, number) for cells, number in chunk if "".join(cells).strip() and cells != header]
                rows = _table_rows([cells for cells, _ in filled], header, places)
                yield mapper.map(rows), self._place([number for _, number in filled])
        except csv.Error as error:
            raise ClickmineError(f"{self.name}, line {skipped + reader.line_num:,}: bad quoting: {error}") from None

    def _column_places(self, mapper: Mapper, header: list[str]) -> dict[Path, int]:
        places = {}
        for setting in ("key", "session", "item", "time", *["page"] * bool(self.settings.page)):
            paths = mapper.fields([setting])
            for path in paths:
                name = spelt(path)
                found = [at for at, cell in enumerate(header) if cell == name]
                found = found or [at for at, cell in enumerate(header) if folded(cell) == folded(name)]
                if len(found) > 1:
                    raise ClickmineError(f"{self.name} has {len(found)} columns named {name!r}; rename one")
                if found:
                    places[path] = found[0]
                elif not self.settings.format and (setting, name) != ("time", "ts"):
                    raise self._no_column(setting, name, header)
        return places


def _commonest_separator(lines: list[str]) -> str | None:
    count, separator = max((sum(separator in line for line in lines), separator) for separator in _SEPARATORS)
    return separator if 3 * count > len(lines) else None


def _table_rows(table: list[list[str]], header: list[str], places: dict[Path, int]) -> Rows:
    faults, width = {}, len(header)
    needed = max(places.values(), default=0) + 1
    for row, cells in enumerate(table) if set(map(len, table)) != {width} else ():
        if len(cells) < needed or "".join(cells[width:]).strip():
            faults[row] = Fault(BAD_VALUE, f"{len(cells)} cells where the header has {width}")
            table[row] = [""] * width

    def column(path: Path) -> list[Any]:
        if path in places:
            at = places[path]
            return [cells[at].strip() or None for cells in table]
        return [None if is_field(path) or path[0].name[0] != "=" else path[0].name[1:]] * len(table)

    return Rows(len(table), column, faults)


@contextmanager
def _spooled(stream: IO[bytes]) -> Iterator[FilePath]:
    with tempfile.NamedTemporaryFile(prefix="clickmine-") as copy:
        shutil.copyfileobj(stream, copy)
        copy.flush()
        yield FilePath(copy.name)


@contextmanager
def open_file(name: str, settings: InputSettings, options: FileSettings) -> Iterator[ClickFile]:
    """`-` is standard input."""
    path = FilePath(name)
    if name != "-" and (not path.exists() or path.is_dir()):
        raise ClickmineError(f"{name} is a folder; name a file" if path.is_dir() else f"there is no file {name}")
    with ExitStack() as stack:
        if name == "-" or not path.is_file():
            stream = sys.stdin.buffer if name == "-" else stack.enter_context(path.open("rb"))
            path = stack.enter_context(_spooled(stream))
        yield ClickFile(path, "standard input" if name == "-" else name, settings, options)
