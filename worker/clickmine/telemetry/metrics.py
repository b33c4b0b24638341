"""Every metric. docs/operations.md is checked against this list. Counters count only what was committed."""

import time

from prometheus_client import Counter, Gauge, Histogram, disable_created_metrics

disable_created_metrics()

STAGES = ("route", "mine")
_FAST = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30)
_SLOW = (0.05, 0.1, 0.2, 0.3, 0.5, 1, 2.5, 5, 10, 30, 60, 300, 1800, 7200, 86_400)

RECORDS = Counter("clickmine_records", "Input records read.")
CLICKS = Counter("clickmine_clicks", "Clicks that passed a stage.", ["stage"])
SESSIONS = Counter("clickmine_sessions", "Sessions handed to windows.")
CLOSED_EARLY = Counter("clickmine_sessions_closed_early", "Sessions closed by a limit.", ["limit"])
SNAPSHOTS = Counter("clickmine_snapshots", "Snapshots published.", ["trigger"])
TRUNCATED = Counter("clickmine_truncated_snapshots", "Snapshots with a section that was cut.")
CROWDED = Counter("clickmine_crowded_segments", "Segments that a snapshot left out, for too many values.")
DEAD_LETTERS = Counter("clickmine_dead_letters", "Records sent to the dead-letter topic.", ["cause"])
SKIPPED = Counter("clickmine_skipped", "What was readable but is not mined, such as a click with no id.", ["cause"])
MISSED = Counter("clickmine_missed_records", "Input offsets that retention removed before they were read.")
STRAYS = Counter("clickmine_stray_timestamps", "Records dated ahead of those after them, which moved no clock.")
ITEM_CLICKS = Counter("clickmine_item_clicks", "Clicks on a goal or a watched item, as they arrive.", ["item", "key"])
STATE_WRITTEN = Counter("clickmine_state_written_bytes", "Bytes written to the state topic.")
WATCHED = Counter("clickmine_watched_sessions", "Sessions that contain a watched pattern.", ["pattern", "key"])
WATCHED_BASE = Counter("clickmine_watched_base_sessions", "Sessions that contain its base.", ["pattern", "key"])
MATCHES = Counter("clickmine_matches", "Records sent to the matches topic.")
REBALANCES = Counter("clickmine_rebalances", "Assignments received from a stage's group.", ["stage"])
ABORTS = Counter("clickmine_aborts", "Transactions aborted.", ["stage"])

CLICK_LATENCY = Histogram(
    "clickmine_click_to_commit_seconds", "From the arrival of a batch's oldest click to its commit.", buckets=_SLOW
)
SNAPSHOT_LATENCY = Histogram(
    "clickmine_snapshot_latency_seconds", "From a step's sessions being ready to its commit.", buckets=_SLOW
)
MINING_TIME = Histogram("clickmine_mining_seconds", "Time to mine and write one snapshot.", buckets=_FAST)
COMMIT_TIME = Histogram("clickmine_commit_seconds", "Time for one transaction.", ["stage"], buckets=_FAST)

LAG = Gauge("clickmine_lag_records", "Offsets not yet read in this worker's partitions.", ["stage"])
MINING_LAG = Gauge("clickmine_mining_lag_clicks", "Clicks that wait to be mined, apart from those of open sessions.")
MISCONFIGURED = Gauge("clickmine_misconfigured", "1 while something that the log names spoils results.", ["cause"])
PARTITIONS = Gauge("clickmine_partitions", "Partitions that this worker owns.", ["stage"])
OPEN_SESSIONS = Gauge("clickmine_open_sessions", "Sessions that may still get clicks.")
WAITING_SESSIONS = Gauge("clickmine_waiting_sessions", "Closed sessions that have not entered a window yet.")
WATERMARK_DELAY = Gauge(
    "clickmine_watermark_delay_seconds", "Age of the clock that holds sessions open.", ["topic", "partition"]
)
KEYS = Gauge("clickmine_keys", "Keys that have a window.")
STATE_BYTES = Gauge("clickmine_state_bytes", "Size of the latest state records of this worker's partitions.")
SEARCH_BYTES = Gauge("clickmine_search_bytes", "Memory of the search trees and their indexes.")
RESTORE_REMAINING = Gauge("clickmine_restore_remaining_records", "State offsets still to be restored.")
FUNNEL = Gauge("clickmine_funnel_sessions", "Sessions of the window with a funnel's step.", ["key", "goal", "item"])
EPISODES = Gauge("clickmine_ongoing_episodes", "Episodes that are still going on.", ["key", "effect"])
GOALS_LOST = Gauge("clickmine_episode_lost_goals", "Goals that those episodes have cost in the window.", ["key"])

# A series that starts at zero lets rate() see its first increase.
for _stage in STAGES:
    for _metric in (CLICKS, REBALANCES, ABORTS, COMMIT_TIME, LAG, PARTITIONS):
        _metric.labels(_stage)


class Ledger:
    """Measurements that count only if their transaction commits."""

    def __init__(self) -> None:
        self._counts: list[tuple[Counter, float]] = []
        self._waits: list[tuple[Histogram, float]] = []

    def count(self, counter: Counter, amount: float = 1) -> None:
        self._counts.append((counter, amount))

    def total(self, counter: Counter) -> int:
        return round(sum(amount for own, amount in self._counts if own is counter))

    def wait(self, histogram: Histogram, since: float) -> None:
        self._waits.append((histogram, since))

    def post(self) -> None:
        now = time.time()
        for counter, amount in self._counts:
            counter.inc(amount)
        for histogram, since in self._waits:
            histogram.observe(max(0.0, now - since))
