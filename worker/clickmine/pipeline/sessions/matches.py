"""A record for each closed session that has a watched pattern, for programs that act on it."""

from dataclasses import replace
from typing import Any

import msgspec
import numpy as np

from clickmine.ingest.values import readable_id
from clickmine.mining.watch import Watch
from clickmine.mining.window import Span, Window
from clickmine.model.pattern_syntax import spell
from clickmine.model.sessions import LOST_VALUE, OWN_LABEL, SESSION_LABEL, USER_LABEL, Sessions
from clickmine.pipeline.outbox import ANY_PARTITION, Outbox, Outgoing
from clickmine.pipeline.settings import Plan
from clickmine.telemetry import metrics

_VERSION = 1


def matched(sessions: Sessions, plan: Plan, outbox: Outbox) -> Sessions:
    """Write the matches among sessions that have just closed or come in whole. Returns them without their ids.

    The records commit with the state that has these sessions, so each appears once.
    """
    if plan.task.matches and sessions:
        _write_matches(sessions, plan, outbox)
    segments = {name: values for name, values in sessions.segments.items() if not name.startswith(OWN_LABEL)}
    return replace(sessions, segments=segments)


def _write_matches(sessions: Sessions, plan: Plan, outbox: Outbox) -> None:
    mining, window = plan.mining, Window(len(sessions))
    sessions = sessions.without_repeats() if plan.input.collapse_repeats else sessions
    watch = Watch(window, mining.watch, mining.gaps_need_a_click)
    window.append(window.vocabulary.encode(sessions.items.names).take(sessions.items.codes), sessions.lengths)
    found = np.array([watch.matches(pattern.path, Span(0, len(sessions))) for pattern in watch.patterns]).T
    is_watched = np.array([bool(mining.watched_for(key)) for key in sessions.keys.names]).take(sessions.keys.codes)
    rows = np.flatnonzero(found.any(axis=1) & is_watched)
    patterns, labels = [spell(one.steps) for one in watch.patterns], sessions.segments
    columns = {name: labels[name].values()[rows].tolist() for name in sorted(labels)}
    user_fields = plan.input.user_fields
    for at, (key, moment) in enumerate(zip(sessions.keys.values()[rows], sessions.times[rows].tolist(), strict=True)):
        own = {name: values[at] for name, values in columns.items() if values[at] not in ("", LOST_VALUE)}
        match = {"version": _VERSION, "key": key, **_ids(own, user_fields), "ts": moment // 1000}
        match["patterns"] = [text for text, has in zip(patterns, found[rows[at]].tolist(), strict=True) if has]
        match["segments"] = {name: value for name, value in own.items() if not name.startswith(OWN_LABEL)}
        outbox.records.append(Outgoing("matches", ANY_PARTITION, key.encode(), msgspec.json.encode(match)))
    outbox.ledger.count(metrics.MATCHES, len(rows))


def _ids(labels: dict[str, str], user_fields: list[str]) -> dict[str, Any]:
    users = [(labels.get(f"{USER_LABEL}{kind}"), field) for kind, field in enumerate(user_fields)]
    user, field = next(((readable_id(user), field) for user, field in users if user), (None, None))
    return {"session": readable_id(labels.get(SESSION_LABEL, "")) or None, "user": user, "user_field": field}
