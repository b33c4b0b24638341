"""Results as Markdown, and charts."""

import os
import platform
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

BLUE, GREY = "#2563eb", "#6b7280"


def machine() -> str:
    described = Path("/proc/cpuinfo")
    names = re.findall(r"model name\s*: (.*)", described.read_text()) if described.exists() else []
    return f"{os.cpu_count()} cores of {names[0] if names else platform.machine()}, Python {platform.python_version()}"


def table(title: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> list[Sequence[object]]:
    """Prints each row as it is measured."""
    print(f"\n### {title}\n\n| {' | '.join(columns)} |\n|---{'|--:' * (len(columns) - 1)}|", flush=True)
    printed = []
    for row in rows:
        print(f"| {' | '.join(map(_cell, row))} |", flush=True)
        printed.append(row)
    return printed


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
    return f"{value:,}" if isinstance(value, int) else str(value)


@contextmanager
def figure(path: Path, rows: int, columns: int, width: float = 10, height: float = 3) -> Iterator[list[Any]]:
    import matplotlib

    matplotlib.use("agg")
    from matplotlib import pyplot

    pyplot.rcParams.update({"axes.spines.top": False, "axes.spines.right": False, "font.size": 9})
    whole, axes = pyplot.subplots(rows, columns, figsize=(width, height * rows), squeeze=False, layout="constrained")
    yield list(axes.flat)
    path.parent.mkdir(parents=True, exist_ok=True)
    whole.savefig(path, dpi=100)
    pyplot.close(whole)
