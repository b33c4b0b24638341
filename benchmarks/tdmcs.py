"""The experiments of TDMCS."""

import time
from collections.abc import Iterator
from pathlib import Path
from statistics import mean
from typing import Any

from benchmarks.data import Data
from benchmarks.report import figure, table
from clickmine import Miner
from clickmine.model.decay import decay_factor

Sessions = list[list[str]]
FACTORS = ("recall", "precision", "average")
EVERY_ITEMSET = {
    "sequences": False,
    "min_items": 1,
    "min_count": 1,
    "max_patterns": None,
    "changes": False,
    "findings": False,
}
RULES = {f"f_{name}": {"preset": "tdmcs", "decay": name} for name in FACTORS} | {"default": EVERY_ITEMSET}
SUPPORTS = (0.01, 0.02, 0.04, 0.06, 0.08, 0.1)
WINDOW = 10_000


def _closed(window: Sessions, **settings: Any) -> set[tuple[str, ...]]:
    found = Miner(window=len(window), step=len(window), **settings).extend(window)[0].to_dict()
    return {tuple(pattern["items"]) for pattern in found["itemsets"]["patterns"]}


def _accuracy(sessions: Sessions) -> Iterator[list[Any]]:
    """Means over eight windows spread across the file."""
    windows = [sessions[start : start + WINDOW] for start in range(0, len(sessions) - WINDOW, len(sessions) // 8)][:8]
    for support in SUPPORTS:
        truths = [_closed(window, min_support=support, decay="none", **EVERY_ITEMSET) for window in windows]
        row: list[Any] = [support]
        for rule in RULES.values():
            pairs = [
                (_closed(one, min_support=support, **rule), truth) for one, truth in zip(windows, truths, strict=True)
            ]
            recall = mean(len(found & truth) / len(truth) for found, truth in pairs)
            row.append((recall, mean(len(found & truth) / max(1, len(found)) for found, truth in pairs)))
        yield row


def _cost(sessions: Sessions, window: int, step: int) -> tuple[float, float]:
    """CPU seconds for the whole stream, and the most megabytes of window and search state."""
    miner = Miner(preset="tdmcs", window=window, step=step, min_support=0.06, changes=False)
    most, began = 0, time.process_time()
    for start in range(0, len(sessions), 10_000):
        for snapshot in miner.extend(sessions[start : start + 10_000]):
            snapshot.to_json()
        most = max(most, miner.window.nbytes + miner.search_bytes)
    return time.process_time() - began, most / 1e6


def _drift(sessions: Sessions, **settings: Any) -> tuple[list[float], int | None]:
    """Every fifth session gains a pair of new items. Their decayed support, and when they are first listed."""
    miner = Miner(window=WINDOW, step=10, min_support=0.06, watch=["new other"], **settings)
    miner.extend(sessions[:WINDOW])
    planted = [
        [*one, "new", "other"] if number % 5 == 0 else one for number, one in enumerate(sessions[WINDOW : 2 * WINDOW])
    ]
    found = [snapshot.to_dict() for snapshot in miner.extend(planted)]
    listed = (one for one in found if ["new", "other"] in [pattern["items"] for pattern in one["itemsets"]["patterns"]])
    first = next((one["window"]["total"] - WINDOW for one in listed), None)
    return [one["watched"]["patterns"][0]["decayed_support"] for one in found], first


def experiments(data: Data, charts: Path) -> None:
    sessions = data.sessions("msnbc")
    factors = (
        [support, f"{error} θ", *(f"{decay_factor(name, WINDOW, support, error):.6f}" for name in FACTORS)]
        for support in (0.05, 0.025)
        for error in (0.05, 0.1, 0.5)
    )
    table("Table 8: decay factors at N = 10,000", ["θ", "ε", *(f"f_{name}" for name in FACTORS)], factors)
    accuracy = list(_accuracy(sessions))
    shown = ([row[0], *("{:.0%} / {:.0%}".format(*pair) for pair in row[1:])] for row in accuracy)
    table(f"Recall / precision on {data.label('msnbc')}", ["θ", *RULES], shown)
    stream = (sessions * 3)[:2_500_000]
    sizes = [(window, 100_000) for window in range(100_000, 800_001, 100_000)]
    steps = [(window, step) for window in (500_000, 700_000, 800_000) for step in range(100_000, 500_001, 100_000)]
    costs = {case: _cost(stream, *case) for case in dict.fromkeys(sizes + steps)}
    ends = ([*case, *costs[case]] for case in (sizes[0], sizes[4], steps[4], sizes[-1], steps[-1]))
    table("2,500,000 sessions at θ = 0.06", ["window", "step", "CPU seconds", "MB"], ends)
    drifts = {
        name: _drift(sessions, **rule) for name, rule in (RULES | {"none": EVERY_ITEMSET | {"decay": "none"}}).items()
    }
    table(
        "A planted drift",
        ["decay", "sessions until it is listed"],
        ([name, first] for name, (_, first) in drifts.items()),
    )
    with figure(charts / "tdmcs-accuracy.png", 1, 3) as axes:
        for place, name in enumerate(("recall", "precision")):
            for number, rule in enumerate(RULES, 1):
                axes[place].plot(SUPPORTS, [row[number][place] for row in accuracy], marker="o", label=rule)
            axes[place].set(xlabel="θ", ylabel=name, ylim=(0, 1.05))
        for name, (supports, _) in drifts.items():
            axes[2].plot(range(10, WINDOW + 1, 10), supports, label=name)
        axes[2].set(xscale="log", xlabel="sessions since the drift", ylabel="decayed support of the new pair")
        axes[0].legend(frameon=False), axes[2].legend(frameon=False)
    with figure(charts / "tdmcs-cost.png", 1, 4) as axes:
        for place, name in enumerate(("CPU seconds", "MB")):
            axes[place].plot([window / 1e6 for window, _ in sizes], [costs[case][place] for case in sizes], marker="o")
            axes[place].set(xlabel="window, millions", ylabel=name, ylim=(0, None))
            for start in range(0, len(steps), 5):
                cases = steps[start : start + 5]
                points = [step / 1e6 for _, step in cases], [costs[case][place] for case in cases]
                axes[2 + place].plot(*points, marker="o", label=f"window {cases[0][0] / 1e6}")
            axes[2 + place].set(xlabel="prune step, millions", ylabel=name, ylim=(0, None))
        axes[2].legend(frameon=False)
