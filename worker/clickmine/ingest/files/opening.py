"""From a file's bytes, which may be packed, to the reader for its kind."""

import gzip
import io
import shutil
import tempfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any, NamedTuple

from clickmine.ingest.files.kinds import text_reader
from clickmine.ingest.files.reader import Reader
from clickmine.ingest.files.text import Lines
from clickmine.ingest.settings import InputSettings
from clickmine.model.errors import ClickmineError

_OTHER_KINDS = {b"PK\x03\x04": "a zip archive or a workbook", b"\x28\xb5\x2f\xfd": "a zstd archive"}


class Opened(NamedTuple):
    reader: Reader
    share_read: Callable[[], float]


@contextmanager
def spooled(stream: IO[bytes]) -> Iterator[Path]:
    with tempfile.NamedTemporaryFile(prefix="clickmine-") as copy:
        shutil.copyfileobj(stream, copy)
        copy.flush()
        yield Path(copy.name)


@contextmanager
def opened(path: Path, name: str, kind: str | None, settings: InputSettings, sets_only: bool) -> Iterator[Opened]:
    """Whatever goes wrong in reading becomes a ClickmineError."""
    try:
        with ExitStack() as stack:
            raw, size = stack.enter_context(path.open("rb")), max(1, path.stat().st_size)
            binary: Any = gzip.GzipFile(fileobj=raw) if raw.peek(2)[:2] == b"\x1f\x8b" else raw
            if (magic := binary.peek(4)[:4]) in _OTHER_KINDS:
                raise ClickmineError(f"{name} is {_OTHER_KINDS[magic]}; unpack it, or save it as CSV")
            if magic == b"PAR1" or kind == "parquet":
                # DuckDB is slow to import, and files of sessions never need it.
                from clickmine.ingest.files.database import database
                from clickmine.ingest.files.parquet import Parquet

                unpacked = path if binary is raw else stack.enter_context(spooled(binary))
                parquet = Parquet(stack.enter_context(database(f"reading {name}")), unpacked, name)
                yield Opened(parquet, parquet.share_read)
            else:
                lines = Lines(stack.enter_context(io.TextIOWrapper(binary, "utf-8-sig")), name)
                yield Opened(text_reader(lines, kind, settings, sets_only), lambda: raw.tell() / size)
    except UnicodeDecodeError:
        raise ClickmineError(f"{name} is not UTF-8 text; save it as UTF-8") from None
    except (OSError, EOFError, zlib.error) as error:
        raise ClickmineError(f"{name} can't be read: {error}") from None
