"""Loading or compiling every kernel before it is needed."""

import numpy as np

from clickmine.ingest.batches import Clicks, Ids, Texts
from clickmine.mining import tree
from clickmine.mining.settings import MiningSettings
from clickmine.pipeline.open_sessions import OpenSessions
from clickmine.pipeline.windows import SearchBudget, Windows


def warm_up(like: MiningSettings) -> None:
    sections = {"itemsets": like.itemsets, "sequences": like.sequences}
    settings = MiningSettings.of(window=4, step=1, min_count=1, watch=["a"] * bool(like.watch), **sections)
    windows = Windows(settings, SearchBudget())
    times = np.arange(4)
    waiting = OpenSessions(gap=10)
    waiting.add(Clicks(Texts.of("kkkk"), Ids.of("1122"), Texts.of("abab"), times, times, times))
    list(waiting.renumbered_clicks())
    closed = waiting.close_ended(100)
    assert closed
    windows.queue(closed.sessions)
    while windows.waiting_since:
        windows.advance()
    windows.snapshot("k", "request").to_json()
    tree.regrown(tree.empty_tree(), 0)
