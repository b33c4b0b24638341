"""Fisher's exact test."""

import math

from clickmine.native.jit import device, short_kernel


@device
def _log_choose(whole: int, part: int) -> float:
    return math.lgamma(whole + 1) - math.lgamma(part + 1) - math.lgamma(whole - part + 1)


@short_kernel
def chance_of(recent: int, count: int, newest: int, sessions: int) -> float:
    """How likely it is that `newest` random sessions hold so many of `count`, or so few. 1 if plainly likely."""
    mean = count * (newest / sessions)
    if (recent - mean) ** 2 <= 4 * mean * (1 - count / sessions) * (1 - newest / sessions):
        return 1.0
    if recent < mean:
        recent, count = newest - recent, sessions - count
    ways = _log_choose(count, recent) + _log_choose(sessions - count, newest - recent) - _log_choose(sessions, newest)
    term = tail = 1.0
    while term > 1e-9 * tail:
        term *= (count - recent) / (recent + 1) * (newest - recent) / (sessions - count - newest + recent + 1)
        recent, tail = recent + 1, tail + term
    return min(1.0, 2 * math.exp(ways) * tail)
