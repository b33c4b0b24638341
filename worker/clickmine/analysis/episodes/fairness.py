"""The ways in which a run that stands out may be no episode of its own."""

import math

import numpy as np

from clickmine.analysis.episodes.probe import Episode, Probe, Shifted, Sides
from clickmine.analysis.scene import Scene
from clickmine.analysis.surprise import STILL_THERE, Tested, contrast
from clickmine.mining.behaviour.depths import MIDDLES
from clickmine.mining.behaviour.groups import Group, word_count, words_of
from clickmine.mining.window import Span
from clickmine.native.bits import popcount
from clickmine.native.jit import Array, short_kernel

_LEAST_CHUNKS = 8
_MEDIAN_OF_NOISE, _DOUBT = 0.6745, 1.75  # of |z|; and 1.5 standard errors of that estimate, times the root of the count
_LEAST_OUTSIDE = 10
_FIRST_MINUTES, _SHORTER = 30, 0.8


def by_length(scene: Scene, item: str, base: Group, run: Group, sides: Sides) -> Sides:
    """With the rate outside as it would be, were those sessions as long as the run's."""
    moves = scene.marks.moves
    visits = moves[:, scene.slots[scene.index[item]]].sum() if item in scene.index else scene.having(item).bit_count()
    chances = 1 - (1 - visits / scene.visits) ** MIDDLES
    inside, outside = (float(scene.by_length(base & part) @ chances) for part in (run, ~run))
    scale = inside / sides.trials / (outside / sides.other_trials)
    return sides._replace(other_count=min(round(sides.other_count * scale), sides.other_trials))


@short_kernel
def _list_swings(base: Array, hits: Array, words: int, usual: float, out: Array) -> int:
    """The z-score of each chunk of so many words that has trials. Returns how many there are."""
    chunks = 0
    for first in range(0, len(base), words):
        count = trials = 0
        for at in range(first, min(first + words, len(base))):
            count, trials = count + popcount(hits[at]), trials + popcount(base[at])
        out[chunks] = (count - usual * trials) / math.sqrt(usual * (1 - usual) * trials + 0.25)
        chunks += trials > 0
    return chunks


def restlessness(scene: Scene, hits: Group, outside: Group, run: Group, with_bursts: bool) -> float:
    """How many times more than chance the rate swings anyway, over stretches of the run's length.

    Without bursts it goes by the median, so that one incident can't hide another.
    """
    length, room = run.bit_count() // 64, np.empty(word_count(scene.size))
    words, usual = max(1, min(length, (len(room) - length) // _LEAST_CHUNKS)), Sides.of(hits, outside, 0).usual
    chunks = _list_swings(words_of(outside, scene.size), words_of(outside & hits, scene.size), words, usual, room)
    if chunks < _LEAST_CHUNKS // 2 or not 0 < usual < 1:
        return 1
    swings = room[:chunks].tolist()
    typical = sorted(map(abs, swings))[chunks // 2] / _MEDIAN_OF_NOISE
    bursts = math.dist(swings[1:], swings[:-1]) / math.sqrt(2 * (chunks - 1))  # which a slow drift leaves small
    return max(1, max(typical, bursts * with_bursts) / (1 + _DOUBT / math.sqrt(chunks)))


def is_the_start(scene: Scene, change: int) -> bool:
    """Whether a change is just the end of a key's first minutes, in which only short sessions have had time to end."""
    (first, end), times = scene.span, scene.times
    if first >= scene.size or times is None or times[change] - times[0] > _FIRST_MINUTES * 60e6:
        return False
    early, late = (
        scene.window.click_count(one) / one.sessions for one in (Span(first, first + change), Span(first + change, end))
    )
    return early < _SHORTER * late


def by_mix(hits: Group, base: Group, run: Group, shifted: Shifted) -> Sides:
    """With the rate outside as it would be, had the shifted sessions the shares there that they have in the run."""
    sides, strata = Sides.of(hits, base, run), [base]
    if not shifted or not sides.trials:
        return sides
    for sessions in shifted:
        strata = [stratum & part for stratum in strata for part in (sessions, ~sessions)]
    parts = (Sides.of(hits, stratum, run) for stratum in strata if stratum)
    expected = sum(one.trials * one.usual if one.other_trials >= _LEAST_OUTSIDE else one.count for one in parts)
    return sides._replace(other_count=round(expected / sides.trials * sides.other_trials))


def is_for_others_too(scene: Scene, probe: Probe, run: Group, sides: Sides, shifted: Shifted) -> bool:
    others = by_mix(probe.hits(scene), probe._replace(segment=None).base(scene) & ~probe.base(scene), run, shifted)
    own, theirs = ((one.rate - one.usual) / max(one.rate, one.usual, 1e-9) for one in (sides, others))
    if sides.trials > 2 * others.trials:  # most sessions stand for all, unless the rest were clearly spared
        alike = others.trials * min(others.usual * sides.rate / max(sides.usual, 1e-9), 1)
        if abs(Tested(others.count, others.trials, alike).surprise) < STILL_THERE:
            return True
    return others.trials < _LEAST_OUTSIDE or (theirs / own > 0.5 and abs(contrast(*others)) >= 2)


def _is_mostly_gone(excess: float, whole: Sides) -> bool:
    return not whole.excess or excess / whole.excess < 0.5


def is_only_mix(scene: Scene, shifted: Shifted, episode: Episode) -> bool:
    groups = episode.probe.hits(scene), episode.probe.base(scene), episode.run(scene)
    return _is_mostly_gone(by_mix(*groups, shifted).excess, Sides.of(*groups))


def is_all_within(scene: Scene, narrow: Episode, wide: Episode) -> bool:
    hits, base, run = wide.probe.hits(scene), wide.probe.base(scene), wide.run(scene)
    rest = Sides.of(hits, base & ~(narrow.run(scene) & scene.within(narrow.probe.segment)), run)
    return _is_mostly_gone(rest.excess, Sides.of(hits, base, run)) or abs(contrast(*rest)) < STILL_THERE


def is_echo(scene: Scene, known: Episode, episode: Episode) -> bool:
    """Whether a watched pattern that names a known episode's items changed only within it."""
    named, own = {step.item for step in episode.probe.target}, {known.probe.source, known.probe.item, known.goal}
    return episode.probe.item is None and not named.isdisjoint(own) and is_all_within(scene, known, episode)


def explains(scene: Scene, known: Episode, episode: Episode) -> bool:
    """A broken step lowers all that follows it, but not among the sessions that passed it, nor among the rest."""
    hits, base, run = episode.probe.hits(scene), episode.probe.base(scene), episode.run(scene)
    whole = Sides.of(hits, base, run)
    having, lacking = (Sides.of(hits, base & part, run) for part in (known.probe.hits(scene), ~known.probe.hits(scene)))
    excess = 0.0
    for side, other in ((having, lacking), (lacking, having)):
        if side.other_trials >= _LEAST_OUTSIDE:
            excess += side.excess
        elif side.rate <= 2 * other.rate:  # otherwise it came with the known one
            excess += side.count - side.trials * whole.usual
    return _is_mostly_gone(excess, whole)
