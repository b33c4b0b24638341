"""Loading or compiling every kernel before it is needed. As a program, it fills the cache of an image."""

from typing import Any

import numpy as np

from clickmine.ingest.records.decoder import Decoder
from clickmine.ingest.settings import InputSettings
from clickmine.miner import Miner
from clickmine.mining.behaviour import walks
from clickmine.mining.behaviour.tallies import ROLE
from clickmine.mining.counting import Counting
from clickmine.mining.itemsets.index import MOST_BITMAPS
from clickmine.mining.itemsets.twins import Twins
from clickmine.mining.sequences.tree import Tree
from clickmine.model.columns import Ids, Texts
from clickmine.model.mining_settings import MiningSettings
from clickmine.model.sessions import STRAY, UNSETTLED, USER_LABEL, Clicks
from clickmine.pipeline.outbox import Outbox
from clickmine.pipeline.route import Router
from clickmine.pipeline.routing.announcer import Inputs
from clickmine.pipeline.routing.arrivals import EARLIEST
from clickmine.pipeline.routing.records import Records
from clickmine.pipeline.sessions.open_sessions import OpenSessions

_NO_ANALYSIS: dict[str, Any] = {"findings": False, "changes": False}


def warm_up(like: MiningSettings) -> None:
    _warm_up_sessions()
    _warm_up_mining(like)
    if like.findings or like.changes:
        _warm_up_findings()


def _warm_up_sessions() -> None:
    router, waiting, outbox = Router(Decoder(InputSettings.of()), 1, gap=10), OpenSessions(gap=10), Outbox()
    router.clocks["", 0], zeros = 0, np.zeros(2, np.int64)
    records = Records([{"session": "s", "item": "a", "ts": 1}] * 2, [None] * 2, zeros + EARLIEST, [("", 0)], zeros)
    router.route(records, 0, outbox)
    router.flush(Inputs({}, 0), 0, outbox)
    labels = {USER_LABEL: Texts.of("uu"), STRAY: Texts.of(["", UNSETTLED])}
    waiting.add(Clicks(Texts.of("kk"), Ids.of(["1", "2"]), Texts.of("ab"), zeros, zeros, zeros, zeros, labels))
    waiting.close_oldest(1)
    list(waiting.renumbered_clicks())


def _warm_up_mining(like: MiningSettings) -> None:
    wanted = {"itemsets": like.itemsets, "sequences": like.sequences, "watch": ["a"] * bool(like.watch)}
    wanted |= _NO_ANALYSIS
    small = MiningSettings.of(window=8, step=1, min_count=1, min_support=0.9, max_patterns=1, max_length=2, **wanted)
    miner = Miner.with_settings("k", small)
    # Too few items for a table of pairs, and then enough.
    for snapshot in miner.extend([["0", "1"]] * 3 + [list(map(str, range(40)))] * 8):
        snapshot.to_json()
    Tree.with_room().regrown(0)
    if like.itemsets:
        Twins.of(Counting(small, miner.window, miner.watch).count(b"").query, miner.window)
        too_many_for_bitmaps = list(map(str, range(MOST_BITMAPS + 1)))
        Miner(sequences=False, window=1, min_count=1, **_NO_ANALYSIS).extend([too_many_for_bitmaps])


def _warm_up_findings() -> None:
    miner = Miner(window=64, step=64, itemsets=False, sequences=False, goals=["b"])
    miner.extend([["a", "b"], ["c"]] * 32, segments=[{"side": "left"}, {"side": "right"}] * 32)
    held, roles, nobody = miner.window.held, np.zeros(0, ROLE), np.zeros(0, np.int64)
    walks.strata_at(held, roles, nobody, 0, 0, nobody)
    walks.next_items(held, roles, nobody, 0, nobody)
    walks.last_items(held, roles, 0, nobody)


if __name__ == "__main__":
    warm_up(MiningSettings.of(watch=["a"]))
