"""A file to try things on."""

import os
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

from clickmine.ingest.shop import SEGMENTS, StoriedShop
from clickmine.model.errors import ClickmineError

_START = datetime(2024, 5, 1, tzinfo=UTC)
_SESSIONS, _SECONDS_A_CLICK = 40_000, 20


def _rows() -> Iterator[list[str]]:
    yield ["session_id", "time", "page", *SEGMENTS]
    for session, (day, (pages, segments)) in enumerate(StoriedShop(seed=1).month(_SESSIONS), 100_000):
        for at, page in enumerate(pages):
            time = _START + timedelta(day, _SECONDS_A_CLICK * at)
            yield [str(session), time.isoformat(timespec="seconds"), page, *segments.values()]


def write_example(path: str | os.PathLike[str]) -> None:
    """Write a generated shop's month of clicks as CSV, the same each time. It overwrites no other file."""
    file, content = Path(path).expanduser(), "".join(",".join(row) + "\n" for row in _rows()).encode()
    if file.exists() and (file.stat().st_size != len(content) or file.read_bytes() != content):
        raise ClickmineError(f"{path} exists, and is not the example; name another file")
    file.write_bytes(content)
