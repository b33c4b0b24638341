"""The cost of one snapshot of a window that is hard to mine, under default settings."""

import json
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

from benchmarks.data import Data, fill
from benchmarks.report import table
from clickmine import Miner
from clickmine.pipeline.warm_up import warm_up
from tests.mining.hostile import SHAPES, window_of


def _measure(shape: str) -> list[Any]:
    miner = Miner()
    warm_up(miner.settings)
    fill(miner, window_of(shape))
    began = time.process_time()
    text = miner.snapshot().to_json()
    seconds, peak = time.process_time() - began, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
    limited = sum("search_limited" in part for part in json.loads(text).values() if isinstance(part, dict))
    return [shape, miner.window.total, miner.window.click_count(miner.window.span), seconds, peak, limited]


def whole_windows(_: Data, __: Path) -> None:
    columns = ["window", "sessions", "clicks", "CPU seconds", "peak MB", "searches limited"]
    with ProcessPoolExecutor(1, get_context("forkserver"), max_tasks_per_child=1) as pool:
        table("Crawlers and other hard windows", columns, pool.map(_measure, SHAPES))
