"""The cost of one step through the library, beside batch miners that re-mine the same windows."""

import gc
import json
import time
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import geometric_mean
from typing import Any

from benchmarks import peers
from benchmarks.data import Data, fill
from benchmarks.report import BLUE, GREY, figure, table
from clickmine import Miner

Sessions = list[list[str]]
Case = tuple[str, int, int, float]  # data set, window, step and min_support

ITEMSET_CASES: list[Case] = [
    ("msnbc", 10_000, 1000, 0.01),
    ("msnbc", 100_000, 1000, 0.001),
    ("bms1", 10_000, 500, 0.002),
    ("bms2", 10_000, 500, 0.005),
    ("retail", 50_000, 500, 0.002),
    ("t10i4d100k", 50_000, 1000, 0.002),
]
UNTUNED_CASES: list[Case] = [
    ("msnbc", 30_000, 1000, 0.003),
    ("fifa", 5000, 250, 0.36),
    ("t10i4d100k", 20_000, 500, 0.005),
    ("retail", 50_000, 500, 0.001),
    ("yoochoose", 5000, 250, 0.002),
    ("yoochoose", 10_000, 1000, 0.0005),
    ("ga4-pages", 20_000, 1000, 0.005),
    ("ga4-pages", 5000, 500, 0.02),
    ("msnbc-31790", 10_000, 500, 0.05),
    ("bms1", 30_000, 1000, 0.002),
    ("bms2", 30_000, 2000, 0.002),
    ("retail", 10_000, 1000, 0.005),
    ("t10i4d100k", 10_000, 1000, 0.01),
]
# Too many frequent items for a bitmap each.
WIDE_CASES: list[Case] = [
    ("retail", 50_000, 500, 0.0005),
    ("retail", 50_000, 2000, 0.0001),
]
SEQUENCE_CASES: list[Case] = [
    ("msnbc", 10_000, 1000, 0.01),
    ("msnbc", 100_000, 1000, 0.01),
    ("bms2", 10_000, 500, 0.003),
    ("fifa", 5000, 250, 0.2),
]
# The peers look for no findings and no changes.
EVERY_PATTERN = {"max_patterns": None, "min_items": 1, "decay": "none", "findings": False, "changes": False}
ITEMSETS = EVERY_PATTERN | {"sequences": False}
POSITIVE = EVERY_PATTERN | {"itemsets": False, "negation": "none"}
_WARM_STEPS = 2


def run_steps(sessions: Sessions, most: int = 10**9, keep: int = 0, **settings: Any) -> tuple[float, dict[int, bytes]]:
    """CPU milliseconds a step, over every step after the window has filled; and some snapshots, by total."""
    miner = Miner(**settings)
    step = miner.settings.step
    start = miner.settings.window + _WARM_STEPS * step
    fill(miner, sessions[: start - _WARM_STEPS * step])
    miner.extend(sessions[miner.window.end : start])[-1].to_json()
    totals = range(start + step, len(sessions) + 1, step)[:most]
    kept = dict.fromkeys((totals[(2 * number + 1) * len(totals) // (2 * keep)] for number in range(keep)), b"")
    seconds = 0.0
    for total in totals:
        batch = sessions[total - step : total]
        began = time.process_time()
        text = miner.extend(batch)[0].to_json()
        seconds += time.process_time() - began
        if total in kept:
            kept[total] = text
    return 1000 * seconds / len(totals), kept


def _against(data: Data, case: Case, settings: dict[str, Any], section: str, samples: int, peer: Callable) -> list[Any]:
    name, window, step, support = case
    sessions = data.sessions(name)
    gc.freeze()
    ours, kept = run_steps(sessions, keep=samples, window=window, step=step, min_support=support, **settings)
    seconds: Counter[str] = Counter()
    patterns = 0
    for total, text in kept.items():
        taken, theirs = peer(sessions[total - window : total], support)
        seconds.update(taken)
        listed = {tuple(one["items"]): one["count"] for one in json.loads(text)[section]["patterns"]}
        if section == "itemsets":  # pyfim leaves out the set that every session has
            listed = {items: count for items, count in listed.items() if count < window}
        assert listed == theirs, f"{name}: the results differ at {total}"
        patterns += len(listed)
    best = 1000 * min(seconds.values()) / len(kept)
    return [f"{data.label(name)} {window:,} / {step:,} / {support}", patterns // len(kept), ours, best, best / ours]


def _contest(data: Data, title: str, peer: str, cases: list[Case], how: tuple[Any, ...]) -> list[Any]:
    columns = ["window / step / min_support", "patterns", "clickmine, ms", f"{peer}, ms", "times faster"]
    rows = table(title, columns, (_against(data, case, *how) for case in cases))
    print(f"\nGeometric mean: {geometric_mean(row[-1] for row in rows):.1f} times.")
    return rows


def against_peers(data: Data, charts: Path) -> None:
    def spmf(window: Sessions, support: float) -> Any:
        return peers.spmf_prefixspan(window, support, 5)

    contests = [
        ("Closed itemsets", "pyfim", ITEMSET_CASES, (ITEMSETS, "itemsets", 24, peers.pyfim)),
        ("Positive sequences", "SPMF", SEQUENCE_CASES, (POSITIVE, "sequences", 4, spmf)),
    ]
    results = [_contest(data, *contest) for contest in contests]
    for title, cases in (("never tuned for", UNTUNED_CASES), ("past 3,072 frequent items", WIDE_CASES)):
        _contest(data, f"Closed itemsets, {title}", "pyfim", cases, contests[0][3])
    with figure(charts / "speed.png", 1, 2, height=3.4) as axes:
        for plot, (title, peer, *_), rows in zip(axes, contests, results, strict=True):
            places = range(len(rows))
            plot.barh([at - 0.2 for at in places], [row[3] for row in rows], 0.4, color=GREY, label=peer)
            bars = plot.barh([at + 0.2 for at in places], [row[2] for row in rows], 0.4, color=BLUE, label="clickmine")
            plot.bar_label(bars, [f"{row[4]:.0f}x" for row in rows], padding=3)
            plot.set_yticks(places, [str(row[0]).split(" /")[0] for row in rows])
            plot.set(xscale="log", xlim=(0.1, None), xlabel="CPU ms a snapshot", title=title)
            plot.invert_yaxis()
            plot.legend(frameon=False, loc="upper center", bbox_to_anchor=(0.5, -0.2), ncols=2)


def _pairs(data: Data) -> Iterator[list[Any]]:
    def pair(title: str, name: str, base: dict[str, Any], changed: dict[str, Any], most: int = 300) -> list[Any]:
        sessions = data.sessions(name)
        sessions = sessions * (1 + changed.get("window", 0) // len(sessions))
        gc.freeze()
        times = [run_steps(sessions, most, **settings)[0] for settings in (base, base | changed) * 3]
        without, within = min(times[::2]), min(times[1::2])
        return [f"{title}, {data.label(name)}", without, within, within / without]

    wide = {"step": 1000, "window": 10_000}
    yield pair("window 100,000 against 10,000", "msnbc", wide, {"window": 100_000})
    yield pair("window 50,000 against 5,000", "retail", {"step": 500, "window": 5000}, {"window": 50_000})
    yield pair("window 1,000,000 against 10,000", "msnbc", wide, {"window": 1_000_000})
    for name in ("msnbc", "bms2", "retail"):
        yield pair("default decay against none", name, {"decay": "none"}, {"decay": "half-window"})
    for kind, cases, listing in (("itemset", ITEMSET_CASES, ITEMSETS), ("sequence", SEQUENCE_CASES, POSITIVE)):
        for name, window, step, support in cases:
            base = listing | {"window": window, "step": step, "min_support": support}
            yield pair(f"the same, every {kind}, window {window:,}", name, base, {"decay": "half-window"})
    for name in ("msnbc", "bms2", "fifa"):
        yield pair(
            "with negative sequences", name, {"itemsets": False, "negation": "none"}, {"negation": "informative"}
        )
    yield pair("step 1 against 1,000", "msnbc", {}, {"step": 1}, 900)


def _cold(title: str, sessions: Sessions) -> list[Any]:
    began = time.process_time()
    snapshot = Miner(step=10_000).extend(sessions[:10_000])[0]
    first = 1000 * (time.process_time() - began)
    assert snapshot.truncated
    return [title, first, run_steps(sessions, 10)[0]]


def scaling(data: Data, _: Path) -> None:
    table("What a setting costs", ["change from the defaults", "before, ms", "after, ms", "ratio"], _pairs(data))
    repeated = [[f"page{number}" for number in range(200)]] * 20_000
    inputs = {data.label("fifa"): data.sessions("fifa"), "one session of 200 items, repeated": repeated}
    columns = ["default settings", "a whole window, ms", "a step, ms"]
    table("Truncated snapshots", columns, (_cold(*one) for one in inputs.items()))
