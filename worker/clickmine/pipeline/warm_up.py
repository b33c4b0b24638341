"""Loading or compiling every kernel before it is needed. As a program, it fills the cache of an image."""

import numpy as np

from clickmine.ingest.batches import Clicks, Ids, Texts
from clickmine.mining import tree
from clickmine.mining.miner import Miner
from clickmine.mining.settings import MiningSettings
from clickmine.pipeline.open_sessions import OpenSessions


def warm_up(like: MiningSettings) -> None:
    times, waiting = np.arange(2), OpenSessions(gap=10)
    waiting.add(Clicks(Texts.of("kk"), Ids.of("11"), Texts.of("ab"), times, times, times))
    list(waiting.renumbered_clicks())
    waiting.close_ended(100)
    wanted = {"itemsets": like.itemsets, "sequences": like.sequences, "watch": ["a"] * bool(like.watch)}
    small = MiningSettings.of(window=8, step=1, min_count=2, max_patterns=1, max_length=2, **wanted)
    miner = Miner.with_settings("k", small)
    # Enough items for a table of pairs.
    for snapshot in miner.extend([list(map(str, range(40)))] * 3):
        snapshot.to_json()
    tree.regrown(tree.empty_tree(), 0)


if __name__ == "__main__":
    warm_up(MiningSettings.of(watch=["a"]))
