"""Exact itemsets and positive and negative sequences over a sliding window of sessions."""

from typing import TYPE_CHECKING, Any

from clickmine.miner import Miner
from clickmine.model.errors import ClickmineError
from clickmine.model.snapshot.snapshot import Snapshot

if TYPE_CHECKING:
    from clickmine.explore.analysis import Analysis, mine
    from clickmine.explore.example import write_example

__all__ = ["Analysis", "ClickmineError", "Miner", "Snapshot", "mine", "write_example"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from clickmine.explore import analysis, example  # Arrow is slow to import

    return getattr(analysis if hasattr(analysis, name) else example, name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
