"""Finding in a window what a question names."""

from collections.abc import Callable
from numbers import Integral

from clickmine.miner import Miner
from clickmine.mining.watch import Watch
from clickmine.model.errors import NoSessions, SettingsError
from clickmine.model.pattern import Steps, items_of
from clickmine.model.pattern_syntax import parse_pattern, spell
from clickmine.native.jit import Array
from clickmine.pipeline.windows import never_seen

OnNote = Callable[[str], None]


def id_of(miner: Miner, item: str) -> int:
    for warning in never_seen([miner], {item}).values():
        raise NoSessions(warning)
    return miner.window.vocabulary[item]


def steps_of(pattern: object) -> Steps:
    if not isinstance(pattern, str | Integral):
        raise TypeError(f"a pattern is text, as 'cart !purchase', and not {pattern!r:.80}")
    try:
        return parse_pattern(str(pattern))
    except ValueError as error:
        raise SettingsError(str(error)) from None


def matching(miner: Miner, pattern: str, on_note: OnNote) -> Array:
    """A flag for each of the window's sessions. An item that none of them has gets a warning."""
    steps, window = steps_of(pattern), miner.window
    unseen = never_seen([miner], set(items_of(steps)))
    if unseen and len(steps) > 1 and pattern in window.vocabulary:
        raise SettingsError(f"an item with a space needs quotes within the pattern, as \"'{pattern}'\"")
    for warning in unseen.values():
        on_note(f"warning: {warning}")
    watch = Watch(window, [spell(steps)], miner.settings.gaps_need_a_click)
    return watch.matches(watch.patterns[0].path, window.span)
