"""Loading or compiling every kernel before it is needed. As a program, it fills the cache of an image."""

import numpy as np

from clickmine.ingest.batches import Clicks, Ids, Texts
from clickmine.ingest.decoder import Decoder
from clickmine.ingest.settings import InputSettings
from clickmine.mining import tree
from clickmine.mining.miner import Miner
from clickmine.mining.scratch import MOST_ROWS
from clickmine.mining.settings import MiningSettings
from clickmine.pipeline.messages import Outbox
from clickmine.pipeline.open_sessions import OpenSessions
from clickmine.pipeline.route import Records, Router


def warm_up(like: MiningSettings) -> None:
    _warm_up_sessions()
    _warm_up_mining(like)


def _warm_up_sessions() -> None:
    router, waiting, outbox = Router(Decoder(InputSettings.of()), 1, gap=10), OpenSessions(gap=10), Outbox()
    router.clocks["", 0], zeros = 0, np.zeros(2, np.int64)
    for time in (1, 1.5):
        records = Records([{"session": "s", "item": "a", "ts": time}] * 2, [None] * 2, zeros, [("", 0)], zeros)
        router.route(records, 0, outbox)
    router.flush({}, 0, outbox)
    waiting.add(Clicks(Texts.of("kk"), Ids.of(["1", "2"]), Texts.of("ab"), zeros, zeros, zeros))
    waiting.close_oldest(1)
    list(waiting.renumbered_clicks())


def _warm_up_mining(like: MiningSettings) -> None:
    wanted = {"itemsets": like.itemsets, "sequences": like.sequences, "watch": ["a"] * bool(like.watch)}
    small = MiningSettings.of(window=8, step=1, min_count=1, min_support=0.9, max_patterns=1, max_length=2, **wanted)
    miner = Miner.with_settings("k", small)
    # Enough items for a table of pairs.
    for snapshot in miner.extend([list(map(str, range(40)))] * 3):
        snapshot.to_json()
    tree.regrown(tree.empty_tree(), 0)
    if like.itemsets:
        too_many_for_rows = list(map(str, range(MOST_ROWS + 1)))
        Miner(sequences=False, window=1, min_count=1).extend([too_many_for_rows])


if __name__ == "__main__":
    warm_up(MiningSettings.of(watch=["a"]))
