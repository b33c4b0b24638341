"""Loading or compiling every kernel before it is needed. As a program, it fills the cache of an image."""

import atexit
import os
import subprocess
import sys
from contextlib import suppress
from functools import cache, partial
from subprocess import DEVNULL
from typing import Any

import numpy as np

from clickmine.ingest.records.decoder import Decoder
from clickmine.ingest.settings import InputSettings
from clickmine.miner import Miner
from clickmine.mining.behaviour import walks
from clickmine.mining.behaviour.tallies import ROLE
from clickmine.mining.counting import Counting
from clickmine.mining.itemsets.batch import every_closed_itemset
from clickmine.mining.itemsets.twins import Twins
from clickmine.mining.sequences.tree import Tree
from clickmine.model.columns import Ids, Texts
from clickmine.model.mining_settings import MiningSettings
from clickmine.model.sessions import STRAY, UNSETTLED, USER_LABEL, Clicks
from clickmine.native.compiling import while_compiling
from clickmine.pipeline.outbox import Outbox
from clickmine.pipeline.route import Router
from clickmine.pipeline.routing.announcer import Inputs
from clickmine.pipeline.routing.arrivals import EARLIEST
from clickmine.pipeline.routing.records import Records
from clickmine.pipeline.sessions.open_sessions import OpenSessions

_NOTHING: dict[str, Any] = {"itemsets": False, "sequences": False, "findings": False, "changes": False}


def warm_up(like: MiningSettings) -> None:
    later = {"sequences": like.sequences, "findings": like.findings or like.changes}
    compile_aside(**later)
    _warm_up_sessions()
    _mine_a_little(watch=["a"] * bool(like.watch))
    if like.itemsets:
        _warm_up_itemsets(uncapped=like.max_patterns is None)
    warm_up_later_parts(**later)


def warm_up_later_parts(*, sequences: bool, findings: bool) -> None:
    """About half of the work, which a snapshot needs last."""
    if sequences:
        _mine_a_little(sequences=True)
        Tree.with_room().regrown(0)
    if findings:
        _warm_up_findings()


@cache
def compile_aside(*, sequences: bool, findings: bool) -> None:
    """Should anything need compiling, a second process takes those parts."""
    if (sequences or findings) and (os.process_cpu_count() or 1) > 1:
        program = f"import {__spec__.name} as own; own.warm_up_later_parts({sequences=}, {findings=})"
        while_compiling(partial(_start_once, program))


@cache
def _start_once(program: str) -> None:
    """If it fails, this process compiles those kernels too."""
    command = [sys.executable, "-P", "-c", program]  # -P keeps the user's folder off its path
    with suppress(OSError):
        other = subprocess.Popen(command, stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL)
        atexit.register(other.wait)
        atexit.register(other.kill)  # the last runs first


def _warm_up_sessions() -> None:
    router, waiting, outbox = (
        Router(Decoder(InputSettings.of(item="a[0].b")), 1, gap=10),
        OpenSessions(gap=10),
        Outbox(),
    )
    router.clocks["", 0], zeros = 0, np.zeros(2, np.int64)
    records = Records([b'{"session":"s","a":[{"b":1}],"ts":1}'] * 2, [None] * 2, zeros + EARLIEST, [("", 0)], zeros)
    router.route(records, 0, outbox)
    router.flush(Inputs({}, 0), 0, outbox)
    labels = {USER_LABEL: Texts.of("uu"), STRAY: Texts.of(["", UNSETTLED])}
    waiting.add(Clicks(Texts.of("kk"), Ids.of(["1", "2"]), Texts.of("ab"), zeros, zeros, zeros, zeros, labels))
    waiting.close_oldest(1)
    list(waiting.renumbered_clicks())


def _mine_a_little(**wanted: Any) -> Miner:
    small = {"window": 8, "step": 1, "min_count": 1, "min_support": 0.9, "max_patterns": 1, "max_length": 2}
    miner = Miner.with_settings("k", MiningSettings.of(**small | _NOTHING | wanted))
    # Too few items for a table of pairs, and then enough.
    for snapshot in miner.extend([["0", "1"]] * 3 + [list(map(str, range(40)))] * 8):
        snapshot.to_json()
    return miner


def _warm_up_itemsets(*, uncapped: bool) -> None:
    miner = _mine_a_little(itemsets=True)
    counts = Counting(miner.settings, miner.window, miner.watch).count(b"")
    Twins.of(counts.query, miner.window)
    if uncapped:
        every_closed_itemset(counts.query, miner.window, counts.weights)


def _warm_up_findings() -> None:
    miner = Miner(window=256, step=128, itemsets=False, sequences=False, goals=["b"])
    for buying in (["a", "b"], ["a"]):  # an outage, which is then remembered
        miner.extend([buying, ["c"]] * 128, segments=[{"side": "left"}, {"side": "right"}] * 128)
    held, roles, nobody = miner.window.held, np.zeros(0, ROLE), np.zeros(0, np.int64)
    walks.strata_at(held, roles, nobody, 0, 0, nobody)
    walks.keep_followed(held, roles, 0, 0, 0, nobody)
    walks.count_landings(held, roles, nobody, 0)
    walks.last_items(held, roles, 0, nobody)


if __name__ == "__main__":
    warm_up(MiningSettings.of(watch=["a"], max_patterns=None))
