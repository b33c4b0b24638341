"""Guarding a task against more keys than it can hold."""

import msgspec
import numpy as np

from clickmine.ingest.faults import TOO_MANY_KEYS, Fault
from clickmine.miner import Miner
from clickmine.model.sessions import Sessions
from clickmine.pipeline.outbox import ANY_PARTITION, Outbox, Outgoing
from clickmine.pipeline.settings import Plan
from clickmine.telemetry.logs import warn_rarely

_ADVICE = "the keys look like user or session ids; set --key to a field such as a site, or to =all"
_WAY_OUT = "`clickmine forget --under 5` then makes room, and keeps the other keys"
_CHECKED_EVERY = 100  # keys


def admitted(sessions: Sessions, miners: dict[str, Miner], plan: Plan, outbox: Outbox) -> Sessions:
    """Those whose keys have a window, or room for one. The others become dead letters."""
    most = plan.task.max_keys
    if len(miners) + len(sessions.keys.names) <= most:
        return sessions
    keys = sessions.keys.values().tolist()
    new = [key for key in dict.fromkeys(keys) if key not in miners]
    refused = set(new[max(0, most - len(miners)) :])
    if not refused:
        return sessions
    fault = Fault(TOO_MANY_KEYS, f"over {most:,} keys in one shuffle partition")
    warn_rarely("limit of keys", f"{fault.detail}, so new keys' sessions are dead letters: {_ADVICE}; {_WAY_OUT}")
    is_refused = np.array([key in refused for key in keys])
    lost = sessions.take(np.flatnonzero(is_refused))
    for key, items, moment in zip(lost.keys.values(), lost.as_lists(), lost.times.tolist(), strict=True):
        value = msgspec.json.encode({"items": items, "ts": moment // 1000})
        record = Outgoing("dead-letters", ANY_PARTITION, key.encode(), value)
        outbox.dead_letter(record, fault, {}, plan.max_dead_letter_bytes)
    return sessions.take(np.flatnonzero(~is_refused))


def warn_of_visitor_keys(miners: dict[str, Miner], keys_before: int) -> None:
    grew = len(miners) // _CHECKED_EVERY > keys_before // _CHECKED_EVERY
    if grew and sum(miner.window.end <= 2 for miner in miners.values()) > 0.9 * len(miners):
        warn_rarely("keys", f"most keys have only a session or two: {_ADVICE}")
