"""Public data sets from a folder, or generated ones of a like shape where a file is missing."""

from functools import cache
from pathlib import Path

import numpy as np

from clickmine import Miner
from clickmine.ingest.files.click_file import open_file
from clickmine.ingest.files.settings import FileSettings
from clickmine.ingest.settings import InputSettings
from clickmine.pipeline.offline import sessions_of

# The file, then the sessions, items and mean length of its stand-in.
SETS = {
    "msnbc": ("msnbc.seq.gz", 989_818, 17, 4.7),
    "msnbc-31790": ("msnbc-31790.spmf.gz", 31_790, 17, 13.3),
    "fifa": ("fifa-20450.spmf.gz", 20_450, 2990, 12),
    "bms1": ("bms1.spmf.gz", 59_601, 497, 2.5),
    "bms2": ("bms2.spmf.gz", 77_512, 3340, 4.6),
    "retail": ("retail.dat.gz", 88_162, 16_470, 10.3),
    "t10i4d100k": ("t10i4d100k.dat.gz", 100_000, 870, 10.1),
}
# The same for files with a click a row, and then their fields.
TABLES = {
    "yoochoose": ("yoochoose-clicks.tsv.gz", 18_286, 2933, 3.8),
    "ga4-pages": ("ga4-store.parquet", 114_014, 1382, 9.8),
}
_FIELDS = {
    "yoochoose": {"session": "SessionId", "item": "ItemId", "time": "Time"},
    "ga4-pages": {"session": "session_id", "item": "page", "time": "timestamp"},
}


class Data:
    def __init__(self, folder: Path | None) -> None:
        self._folder = folder
        self.sessions = cache(self._sessions)

    def path(self, name: str) -> Path | None:
        return self.file((SETS | TABLES)[name][0])

    def file(self, name: str) -> Path | None:
        path = self._folder and self._folder / name
        return path if path and path.exists() else None

    def label(self, name: str) -> str:
        return name if self.path(name) else f"generated like {name}"

    def _sessions(self, name: str) -> list[list[str]]:
        path = self.path(name)
        if not path:
            return generated(*(SETS | TABLES)[name][1:])
        with open_file(str(path), InputSettings.of(**_FIELDS.get(name, {})), FileSettings.of()) as file:
            return [session for batch in sessions_of(file) for session in batch.as_lists()]


def zipf(rng: np.random.Generator, choices: int, count: int) -> np.ndarray:
    odds = 1 / np.arange(1, choices + 1)
    return rng.choice(choices, count, p=odds / odds.sum())


def generated(count: int, items: int, mean_length: float) -> list[list[str]]:
    rng = np.random.default_rng(0)
    ends = rng.geometric(1 / mean_length, count).cumsum().tolist()
    clicks = np.array([f"item{number}" for number in range(items)], object)[zipf(rng, items, ends[-1])].tolist()
    return [clicks[start:end] for start, end in zip([0, *ends], ends, strict=False)]


def fill(miner: Miner, sessions: list[list[str]]) -> None:
    """Let sessions enter without snapshots."""
    miner.window.append(*miner.window.vocabulary.encode_lists(sessions))
    miner.skip_to(miner.window.end)
