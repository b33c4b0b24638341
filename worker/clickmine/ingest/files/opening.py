"""From a user's names to files, and from a file's bytes, which may be packed, to the reader for its kind."""

import bz2
import glob
import gzip
import io
import lzma
import re
import shutil
import sys
import tempfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any, NamedTuple

from clickmine.ingest.files.kinds import text_reader
from clickmine.ingest.files.reader import Reader
from clickmine.ingest.files.settings import FileSettings
from clickmine.ingest.files.text import Lines
from clickmine.ingest.settings import InputSettings
from clickmine.model.errors import ClickmineError

_PACKED: dict[bytes, Callable[[Any], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d(?:1AY&SY|\x17rE8P)": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}
_NO_DATA = re.compile(r"[._].*|readme.*|.*\.(?:md|html|toml|pdf)", re.IGNORECASE | re.DOTALL)  # as _SUCCESS
_OTHER_KINDS = {b"PK\x03\x04": "a zip archive or a workbook", b"\x28\xb5\x2f\xfd": "a zstd archive"}


class Source(NamedTuple):
    path: Path
    name: str
    in_memory: Reader | None = None  # in place of the path


class Opened(NamedTuple):
    reader: Reader | None  # None if the file is empty
    share_read: Callable[[], float]


@contextmanager
def _spooled(stream: IO[bytes]) -> Iterator[Path]:
    with tempfile.NamedTemporaryFile(prefix="clickmine-") as copy:
        shutil.copyfileobj(stream, copy)
        copy.flush()
        yield Path(copy.name)


def _in_order_of_numbers(path: Path) -> list[Any]:
    """So that part-2 comes before part-10."""
    return [int(piece) if at % 2 else piece for at, piece in enumerate(re.split(r"([0-9]{1,18})", str(path)))]


def _paths_of(name: str) -> list[Path]:
    """Of a file, a glob, or a folder's data files."""
    matches = [Path(name)] if Path(name).exists() else list(map(Path, glob.glob(name, recursive=True)))  # noqa: PTH207
    paths = [path for path in matches if not path.is_dir()]
    for folder in (path for path in matches if path.is_dir()):
        within = (path for path in folder.rglob("*") if path.is_file())
        paths += [path for path in within if not any(map(_NO_DATA.fullmatch, path.relative_to(folder).parts))]
    if not paths:
        raise ClickmineError(f"the folder {name} holds no files" if matches else f"there is no file {name}")
    return sorted(paths, key=_in_order_of_numbers)


@contextmanager
def sources_of(names: Sequence[str]) -> Iterator[list[Source]]:
    """Of files, folders and globs, each file once; `-` is standard input. A pipe is copied, so it can be read again."""
    with ExitStack() as stack:
        sources: dict[Path, Source] = {}
        for name in dict.fromkeys(names):
            if name == "-":
                sources[Path(name)] = Source(stack.enter_context(_spooled(sys.stdin.buffer)), "standard input")
            for path in _paths_of(name) if name != "-" else ():
                readable = (
                    path if path.is_file() else stack.enter_context(_spooled(stack.enter_context(path.open("rb"))))
                )
                sources.setdefault(path.resolve(), Source(readable, str(path)))
        yield list(sources.values())


@contextmanager
def opened(source: Source, options: FileSettings, settings: InputSettings, sets_only: bool) -> Iterator[Opened]:
    """Whatever goes wrong in reading becomes a ClickmineError."""
    path, name, in_memory = source
    if in_memory:
        yield Opened(in_memory, lambda: 0.0)
        return
    try:
        with ExitStack() as stack:
            raw, size = stack.enter_context(path.open("rb")), max(1, path.stat().st_size)
            binary = next((unpack(raw) for magic, unpack in _PACKED.items() if re.match(magic, raw.peek(10))), raw)
            if (magic := binary.peek(4)[:4]) in _OTHER_KINDS:
                raise ClickmineError(f"{name} is {_OTHER_KINDS[magic]}; unpack it, or save it as CSV")
            if binary.peek(262)[257:262] == b"ustar":
                raise ClickmineError(f"{name} is a tar archive; unpack it, and name the folder")
            if magic == b"PAR1" or options.file_format == "parquet":
                from clickmine.ingest.files.parquet import Parquet  # Arrow is slow to import

                parquet = Parquet(path if binary is raw else stack.enter_context(_spooled(binary)), name)
                yield Opened(parquet, parquet.share_read)
            else:
                lines = Lines(stack.enter_context(io.TextIOWrapper(binary, "utf-8-sig")), name)
                is_empty = len(lines.sample) < 100 and not "".join(lines.sample).strip()
                yield Opened(
                    None if is_empty else text_reader(lines, options, settings, sets_only), lambda: raw.tell() / size
                )
    except UnicodeDecodeError:
        raise ClickmineError(f"{name} is not UTF-8 text; save it as UTF-8") from None
    except BrokenPipeError:  # of the caller's output
        raise
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise ClickmineError(f"{name} can't be read: {error}") from None
