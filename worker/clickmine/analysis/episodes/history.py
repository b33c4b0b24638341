"""The episodes that a key remembers from its last step. Once one fills the window, only this says what was usual."""

import math

import msgspec

from clickmine.analysis.episodes.probe import Episode, Probe
from clickmine.analysis.scene import Scene, Segment
from clickmine.mining.behaviour.groups import words_of
from clickmine.model.pattern import Step
from clickmine.native.bits import trailing_zeros, without_lowest_bit
from clickmine.native.jit import Array, short_kernel

_WINDOWS_UNTIL_USUAL = 5
_QUIET_WINDOW = 500  # in a larger one, an episode that no session bears on is over
_EVIDENCE = 3.5  # a log likelihood ratio: that it is there at all, or has ended


class _Stored(msgspec.Struct, array_like=True, forbid_unknown_fields=True):
    """Part of the state's format."""

    target: list[tuple[str, bool]]
    source: str | None
    segment: tuple[str, str] | None
    first: int
    since_ts: int | None
    rate: float
    usual: float
    p_value: float
    goal: str | None
    worth: float
    bypassed: str | None


_FIGURES = _Stored.__struct_fields__[3:]


def _is_old(scene: Scene, episode: Episode) -> bool:
    return episode.first < scene.span.first + scene.size // 2


def history_of(scene: Scene, episodes: list[Episode], known: list[Episode]) -> bytes:
    """If less than half a window came before one, it is doubtful what is usual. Then only a funnel's fall is kept."""
    stored = [
        _Stored(list(one.probe.target), one.probe.source, one.probe.segment, *(getattr(one, name) for name in _FIGURES))
        for one in episodes
        if one in known or not (_is_old(scene, one) or one.mix) or (not one.is_plain and one.rate < one.usual)
    ]
    return msgspec.msgpack.encode(stored) if stored else b""


def remembered(scene: Scene, history: bytes) -> list[Episode]:
    """Those that began in the window's older half or before it, with their ends as they are now."""
    history = history if scene.span.first else b""  # a window that holds the whole past knows better
    episodes: list[Episode] = []
    for stored in msgspec.msgpack.decode(history, type=list[_Stored]) if history else ():
        probe = Probe(
            tuple(Step(*step) for step in stored.target), stored.source, stored.segment and Segment(*stored.segment)
        )
        episode = Episode(probe, end=scene.span.end, **{name: getattr(stored, name) for name in _FIGURES})
        if _is_old(scene, episode) and _is_wanted(scene, episode):
            episodes += filter(None, [_followed(scene, episode)])
    return episodes


def _is_wanted(scene: Scene, episode: Episode) -> bool:
    """A lasting change becomes the usual in the end, but a broken funnel never does."""
    if episode.probe.item is None and all(one.steps != episode.probe.target for one in scene.counts.watch.patterns):
        return False
    broken = episode.goal in scene.counts.settings.all_goals and 2 * episode.rate < episode.usual
    return broken or scene.span.first - episode.first < _WINDOWS_UNTIL_USUAL * scene.size


@short_kernel
def _weigh(base: Array, hits: Array, for_a_hit: float, for_a_miss: float) -> tuple[float, float, int]:
    """Sum the evidence of sessions, oldest first. Returns the total, the peak on the way, and the peak's place."""
    total, peak, place = 0.0, -math.inf, 0
    for at in range(len(base)):
        left = base[at]
        while left:
            bit, left = trailing_zeros(left), without_lowest_bit(left)
            total += for_a_hit if hits[at] >> bit & 1 else for_a_miss
            if total > peak:
                peak, place = total, 64 * at + bit
    return total, peak, place


def _followed(scene: Scene, episode: Episode) -> Episode | None:
    """It ends where its own rate stops fitting the sessions better than the usual one."""
    if not (base := episode.probe.base(scene) & episode.run(scene)):
        return episode if episode.first < scene.span.first and scene.size < _QUIET_WINDOW else None
    least = max(episode.rate, episode.usual) / 50
    rate, usual = (min(max(one, least), 0.999) for one in (episode.rate, episode.usual))
    groups = words_of(base, scene.size), words_of(episode.probe.hits(scene), scene.size)
    total, peak, place = _weigh(*groups, math.log(rate / usual), math.log((1 - rate) / (1 - usual)))
    if peak - total < _EVIDENCE and total > 0:
        return episode
    return episode._replace(end=scene.span.first + place + 1) if peak >= _EVIDENCE else None
