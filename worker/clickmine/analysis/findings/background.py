"""Clicks that come with any other, such as a scroll. They say nothing of where a visitor chose to go."""

import re

import numpy as np

from clickmine.analysis.scene import Scene
from clickmine.mining.behaviour.groups import group_of, overlaps
from clickmine.native.jit import Array

# What trackers send by themselves. The second kind tells something of the visitor.
AUTOMATIC = {"page_view", "scroll", "session_start", "user_engagement", "page_ping"}
AUTOMATIC |= {"$pageview", "$pageleave", "$autocapture", "$web_vitals", "$feature_flag_called"}
AUTOMATIC |= {"view_promotion", "Promotion Viewed"}  # a banner was on the page
NEWCOMERS = {"first_visit", "first_open"}
_MARKERS = {*NEWCOMERS, "$identify"}
# Names that say that the visitor left. GA4 sends `click` for a link to another site.
FAREWELL = re.compile(
    r"click|(.*\W)?((log|sign)(ed)?.?(out|off)|session.?end(ed)?|app(lication)?.?background(ed)?)/?", re.IGNORECASE
)
_WIDE_REACH, _LONG_SHARE, _IN_LONG_SESSIONS = 1 / 3, 0.03, 0.95
_UNEVEN, _LEAST_EXPECTED = 2, 20


def _is_even(moves: Array, visits: Array) -> bool:
    """Whether no item has many more of its visits beside this one than the rest have."""
    return bool((moves <= _UNEVEN * np.maximum(visits * moves.sum() / max(visits.sum(), 1), _LEAST_EXPECTED)).all())


def _has_no_place(scene: Scene, at: int) -> bool:
    """A hub is in most long sessions too, but some pages lead to it and others follow it."""
    moves, slot, others = scene.marks.moves, scene.slots[at], np.delete(scene.slots, at)
    visits = moves.take(others, axis=0).sum(axis=1)
    return _is_even(moves[others, slot], visits) and _is_even(moves[slot, others], visits)


def background_of(scene: Scene) -> set[str]:
    named = {item for item in AUTOMATIC | _MARKERS if item in scene.index}
    wide = np.flatnonzero(scene.reach >= _WIDE_REACH * scene.size)
    if not len(wide):
        return named
    longest_first = scene.by_length(scene.everyone)[::-1].cumsum()
    classes = int(np.searchsorted(longest_first, _LONG_SHARE * scene.size)) + 1
    long = group_of(np.bitwise_or.reduce(scene.marks.lengths[-classes:]))
    among_long = overlaps(scene.bitmaps.take(wide, axis=0), long)
    everywhere = wide[among_long >= _IN_LONG_SESSIONS * long.bit_count()].tolist()
    return named | {scene.items[at] for at in everywhere if _has_no_place(scene, at)}
