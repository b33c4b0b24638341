"""Which open sessions a worker closes: those that have ended, and those past a limit."""

from collections.abc import Iterator

from clickmine.model.sessions import MAX_SESSION_CLICKS
from clickmine.pipeline.sessions.open_sessions import Closed, OpenSessions
from clickmine.pipeline.settings import TaskSettings
from clickmine.telemetry import metrics
from clickmine.telemetry.logs import warn_rarely

_TOO_LONG, _TOO_MANY = metrics.CLOSED_EARLY.labels("session_clicks"), metrics.CLOSED_EARLY.labels("open_sessions")


def close_due(waiting: OpenSessions, watermark: int, limits: TaskSettings, ledger: metrics.Ledger) -> Iterator[Closed]:
    for closed in _batches(waiting, watermark, limits, ledger):
        if closed.too_long:
            ledger.count(_TOO_LONG, closed.too_long)
            warn_rarely("long", f"a session was closed early at {MAX_SESSION_CLICKS:,} clicks; check --session")
        yield closed


def _batches(waiting: OpenSessions, watermark: int, limits: TaskSettings, ledger: metrics.Ledger) -> Iterator[Closed]:
    if closed := waiting.close_ended(watermark):
        yield closed
    while len(waiting) > limits.max_open_sessions or waiting.click_count > limits.max_open_clicks:
        advice = "raise --max-open-sessions or --max-open-clicks, or lower --session-gap"
        warn_rarely("open", f"too many open sessions, so the oldest close early; {advice}")
        if closed := waiting.close_oldest(max(len(waiting) - limits.max_open_sessions, len(waiting) // 100, 1)):
            ledger.count(_TOO_MANY, len(closed.sessions))
            yield closed
