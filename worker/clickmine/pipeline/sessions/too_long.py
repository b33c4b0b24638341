"""Leaving out the sessions that have more than `max_session_clicks`."""

from collections import Counter

import numpy as np

from clickmine.ingest.faults import LONG_SESSION
from clickmine.model.sessions import Sessions


def short_enough(sessions: Sessions, most: int | None, skipped: Counter[str], *, collapse: bool = False) -> Sessions:
    """Counts the others. With `collapse`, a run of one item is one click, though it stays as it is."""
    if most is None or not sessions or sessions.lengths.max() <= most:
        return sessions
    kept = np.flatnonzero((sessions.without_repeats() if collapse else sessions).lengths <= most)
    if len(kept) < len(sessions):
        skipped[LONG_SESSION] += len(sessions) - len(kept)
    return sessions.take(kept)
