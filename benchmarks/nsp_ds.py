"""The experiments of nsp-DS."""

import time
from pathlib import Path
from typing import Any

from benchmarks.data import Data
from benchmarks.report import GREY, figure, table
from clickmine import Miner

# The paper's window and its two supports, then lower ones.
CASES = {
    "bms1": (5000, (0.12, 0.11, 0.06, 0.05, 0.04, 0.03)),
    "bms2": (5000, (0.05, 0.04, 0.035, 0.03, 0.025, 0.02)),
    "fifa": (1000, (0.41, 0.4, 0.38, 0.36, 0.345, 0.33)),
    "msnbc-31790": (10_000, (0.79, 0.78, 0.6, 0.5, 0.42, 0.35)),
}


def _stream(sessions: list[list[str]], window: int, support: float) -> tuple[list[float], list[int], bool]:
    """CPU seconds up to each window's worth of the stream; the last window's counts; whether any list was cut."""
    miner, seconds, cut, began = (
        Miner(preset="nsp-ds", window=window, min_support=support, changes=False),
        [],
        False,
        time.process_time(),
    )
    for start in range(0, min(5 * window, len(sessions) - window + 1), window):
        for snapshot in miner.extend(sessions[start : start + window]):
            snapshot.to_json()
            cut |= snapshot.truncated
        seconds.append(time.process_time() - began)
    found = snapshot.to_dict()
    return seconds, [len(found[name]["patterns"]) for name in ("sequences", "negative_sequences")], cut


def experiments(data: Data, charts: Path) -> None:
    rows: list[list[Any]] = []
    with figure(charts / "nsp-ds.png", 3, 4, height=2.4) as axes:
        for column, (name, (window, supports)) in enumerate(CASES.items()):
            runs = [_stream(data.sessions(name), window, support) for support in supports]
            counts, times, lengths = axes[column::4]
            for place, kind in enumerate(("positive", "negative")):
                counts.plot(supports, [run[1][place] for run in runs], marker="o", label=kind)
            counts.set(
                title=f"{data.label(name)}\nwindow {window:,}", yscale="symlog", xlabel="min_support", ylim=(0, None)
            )
            times.plot(supports, [run[0][-1] for run in runs], marker="o")
            times.set(xlabel="min_support", ylim=(0, None))
            for plot in (counts, times):
                plot.axvspan(*supports[:2], color=GREY, alpha=0.25)
            for place in (0, 1, -1):
                seconds, found, cut = runs[place]
                sizes = [window * (number + 1) for number in range(len(seconds))]
                lengths.plot(sizes, seconds, marker="o", label=supports[place])
                note = " (the paper's)" * (place >= 0) + " (some lists cut)" * cut
                rows.append([data.label(name), window, f"{supports[place]}{note}", *found, sizes[-1], seconds[-1]])
            lengths.set(xlabel="sessions in the stream", ylim=(0, None))
            lengths.legend(frameon=False, fontsize=8)
        for plot, label in zip(axes[::4], ("patterns", "CPU seconds", "CPU seconds"), strict=True):
            plot.set_ylabel(label)
        axes[0].legend(frameon=False)
    table("nsp-DS", ["data", "window", "min_support", "positive", "negative", "stream", "CPU seconds"], rows)
