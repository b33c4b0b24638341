"""Whether findings tell planted stories and stay silent on noise, and what they cost."""

import random
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.data import SETS, TABLES, Data
from benchmarks.report import table
from benchmarks.snapshots import run_steps
from clickmine import Miner
from clickmine.analysis.changes import Changes
from clickmine.ingest.shop import FUNNEL, OUTAGE_DAYS
from tests.analysis import stories

_SEEDS, _WINDOWS, _WINDOW = 20, 100, 10_000
_OFF = {"findings": False, "changes": False}


def _planted(sessions: int) -> list[Any]:
    counts = Counter[str]()
    for seed in range(_SEEDS):
        snapshot, plain = (stories.whole(*stories.month.__wrapped__(seed, sessions, on)) for on in (True, False))
        told = stories.told(snapshot)
        counts["funnel"] += stories.funnel(snapshot) == stories.funnel(plain) == FUNNEL
        counts["found"] += sum(story in told[:12] for story in stories.STORIES)
        counts["other"] += sum(one not in stories.STORIES for one in told if one[0] in ("episode", "driver"))
        counts["off"] += sum(one[0] in ("episode", "driver") for one in stories.told(plain))
        if stories.STORIES[0] in told:
            outage = stories.rows(snapshot)[told.index(stories.STORIES[0])]
            days = ((outage[end] - stories.START) / stories.DAY for end in ("since_ts", "until_ts"))
            counts["dated"] += all(abs(day - true) <= 1 for day, true in zip(days, OUTAGE_DAYS, strict=True))
    found = f"{counts['found']} of {_SEEDS * len(stories.STORIES)}"
    return [sessions, counts["funnel"], found, counts["dated"], counts["other"], counts["off"]]


def _goal_of(sessions: list[list[str]], rank: int) -> str:
    return Counter(item for session in sessions for item in session).most_common(rank + 1)[-1][0]


def _noise(data: Data) -> Iterator[list[Any]]:
    rng = random.Random(0)
    for name in SETS | TABLES:
        sessions, alarms = data.sessions(name), 0
        for _ in range(_WINDOWS):
            window = sessions[(first := rng.randrange(len(sessions) - _WINDOW)) : first + _WINDOW]
            dealt = stories.dealt_at_random(window, rng)
            alarms += bool(stories.rows(stories.whole(dealt, goals=[_goal_of(window, rng.randrange(30))])))
        yield [data.label(name), alarms]


def _costs(data: Data) -> Iterator[list[Any]]:
    for name in ("msnbc", "bms2", "retail", "fifa"):
        sessions = data.sessions(name)
        wide = {"window": 100_000, "step": 1000}
        for goals in ([], [_goal_of(sessions, 8)]):
            times = [run_steps(sessions, 100, goals=goals, **settings)[0] for settings in (_OFF, {}) * 3]
            without, within = min(times[::2]), min(times[1::2])
            tenfold = run_steps(sessions * (1 + 130_000 // len(sessions)), 25, goals=goals, **wide)[0]
            yield [data.label(name) + ", with a goal" * len(goals), without, within, within / without, tenfold / within]


def stories_noise_and_cost(data: Data, _: Path) -> None:
    columns = ["sessions", "funnel right", "stories in the first 12 rows", "outage dated to a day"]
    columns += ["other drivers and episodes", "the same without stories"]
    table(f"The generated shop, {_SEEDS} seeds", columns, map(_planted, (60_000, 3000)))
    table("Clicks dealt at random", ["data", f"windows with a finding, of {_WINDOWS}"], _noise(data))
    columns = ["default settings", "without findings, ms", "with, ms", "ratio", "a tenfold window, against that"]
    table("A step", columns, _costs(data))
    snapshots = Miner(itemsets=False, sequences=False).extend(data.sessions("msnbc")[:400_000])
    alarms = sum(bool(snapshot.section(Changes).patterns) for snapshot in snapshots)
    print(f"\nOn {data.label('msnbc')} in its own order, {alarms} of {len(snapshots)} snapshots report a change.")
