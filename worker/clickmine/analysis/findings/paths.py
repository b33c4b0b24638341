"""Next clicks that are far more or less common after an item than elsewhere at the same stage."""

from typing import NamedTuple

import numpy as np

from clickmine.analysis.findings import words
from clickmine.analysis.findings.ground import Ground
from clickmine.analysis.findings.lead import Lead
from clickmine.analysis.surprise import Tested, least_surprise, p_value
from clickmine.mining.behaviour import walks
from clickmine.mining.behaviour.groups import group_of, words_of
from clickmine.model.pattern import present
from clickmine.model.text import short_name
from clickmine.native.jit import Array

_MORE, _SOMEWHAT_MORE, _LESS = 2, 1.5, 3
_LEAST_SHARE = 0.05
_FEW, _FAR_MORE = 0.1, 5  # a share of sessions, under which a path needs this factor
_AUTOMATIC = 0.95  # of an item's sessions: the next click is no choice
_MOST_TESTED, _LEAST_ALIKE = 16, 4


class Path(NamedTuple):
    source: str
    target: str
    tested: Tested
    surprise: float
    one_way: bool
    goes_back: bool  # mostly to where the session had been, which is seldom news
    came: int  # moves the other way, on any visit

    @property
    def ends(self) -> set[str]:
        return {self.source, self.target}


def _expectations(ground: Ground, sources: Array, targets: Array) -> tuple[Array, Array]:
    """For two lists of slots: by the next clicks at the same stage, and by all clicks. No item follows itself."""
    tables = ground.tallies.tables
    left = tables.left.take(sources, axis=1)

    def by(table: Array) -> Array:
        others = np.maximum(table.sum(axis=1, keepdims=True) - table.take(sources, axis=1), 1)
        return (left * (table.take(targets, axis=1) / others)).sum(axis=0)

    return by(tables.arrived), by(ground.clicks.sum(axis=0)[None])


def _tested(ground: Ground, sources: Array, targets: Array, factor: float) -> list[Path]:
    """For two lists of the scene's items: those that are more common by a factor, or, under 1, less."""
    scene, onward = ground.scene, ground.tallies.tables.onward
    one, other = scene.slots.take(sources), scene.slots.take(targets)
    if not len(one):
        return []
    counts, (by_stage, by_clicks) = onward[one, other], _expectations(ground, one, other)
    moves = ground.tallies.tables.left.sum(axis=0).take(one)
    expected = np.maximum(by_stage, by_clicks) if factor > 1 else np.minimum(by_stage, by_clicks)
    # A next click that is common anyway can't double, but all the others can halve.
    enough = np.minimum(factor * expected, np.maximum(_SOMEWHAT_MORE * expected, (moves + expected) / 2))
    beyond = np.flatnonzero(counts >= enough if factor > 1 else counts <= factor * expected)
    rough = np.abs(np.sqrt(counts[beyond]) - np.sqrt(expected[beyond]))
    least, paths = least_surprise(len(scene.items) ** 2), []
    beyond, rough = beyond[2 * rough > least - 1], rough[2 * rough > least - 1]
    best = beyond[np.argsort(-rough, kind="stable")[:_MOST_TESTED]]
    one, other, together = one[best], other[best], ground.tallies.tables.together
    columns = sources[best], targets[best], counts[best], moves[best], expected[best]
    reverse = onward[other, one], scene.marks.moves[other, one], together[one, other]
    for source, target, count, trials, usual, back, came, first_times in zip(
        *(column.tolist() for column in (*columns, *reverse)), strict=True
    ):
        if (surprise := abs(Tested(count, trials, usual).surprise)) >= least:
            tested, goes_back = Tested(count, int(scene.reach[source]), usual), factor > 1 and count > 2 * first_times
            ends = scene.items[source], scene.items[target]
            paths.append(Path(*ends, tested, surprise, count >= 3 * back, goes_back, max(came, back)))
    return sorted(paths, key=lambda path: (path.goes_back, -path.surprise))


def _common(ground: Ground, sources: Array, targets: Array) -> list[Path]:
    scene, onward = ground.scene, ground.tallies.tables.onward
    moves = onward.take(scene.slots[sources], axis=0).take(scene.slots[targets], axis=1)
    rows, columns = np.nonzero(moves >= np.maximum(ground.least_count, _LEAST_SHARE * scene.reach[sources])[:, None])
    return _tested(ground, sources[rows], targets[columns], _MORE)


def _is_after_many(ground: Ground, path: Path) -> bool:
    """Whether its target follows a quarter of all items nearly as often, as a back button or a tracker's event does."""
    scene, eligible = ground.scene, np.flatnonzero(ground.eligible)
    moves = ground.tallies.tables.onward[scene.slots[eligible], scene.slots[scene.index[path.target]]]
    alike = np.count_nonzero(_SOMEWHAT_MORE * moves * path.tested.trials > path.tested.count * scene.reach[eligible])
    return bool(alike >= max(_LEAST_ALIKE, len(eligible) / 4))


def _is_a_choice(ground: Ground, path: Path) -> bool:
    """Neither a redirect, nor the back button, nor what most sessions do, nor a slight leaning of a few."""
    count, trials, *_ = path.tested
    if 2 * count > ground.scene.size or (count < _FEW * trials and path.tested.ratio < _FAR_MORE):
        return False
    is_the_way_back = path.goes_back and path.came >= count
    return count < _AUTOMATIC * trials and not is_the_way_back and not _is_after_many(ground, path)


def detours(ground: Ground) -> list[Path]:
    """From a step of the funnel to a click that is no part of it."""
    scene, steps = ground.scene, ground.route.steps[:-1] if ground.route else ()
    sources = [scene.index[step] for step in steps if step in scene.index]
    found = _common(ground, np.array(sources), np.flatnonzero(ground.eligible)) if sources else []
    return [path for path in found if _is_a_choice(ground, path)]


def find_paths(ground: Ground) -> list[Path]:
    scene, eligible = ground.scene, np.flatnonzero(ground.eligible)
    common = _common(ground, eligible, eligible)
    chosen = [path for path in common if _is_a_choice(ground, path)]
    if len(common) > len(eligible) / 4 or len(common) == _MOST_TESTED:
        return chosen  # the links decide where visitors go, so a rare move is just a missing link
    # A favourite next click makes all others rare.
    free = np.flatnonzero(ground.eligible & scene.without({item for path in common for item in path.ends}))
    free = free[scene.reach[free] >= _LEAST_SHARE * scene.size]
    sources, targets = np.nonzero(~np.eye(len(free), dtype=bool))
    rare = _tested(ground, free[sources], free[targets], 1 / _LESS)
    return chosen + (rare if len(rare) <= 2 else [])


def lead_of_path(ground: Ground, path: Path) -> Lead:
    scene, tested, source, target = ground.scene, path.tested, short_name(path.source), short_name(path.target)
    both = words_of(scene.having(path.source) & scene.having(path.target), scene.size)
    ends = scene.id_of(path.source), scene.id_of(path.target)
    walks.keep_followed(scene.window.held, ground.tallies.roles, scene.span.first, *ends, both)
    text = (
        f"{source} leads straight {'back ' * path.goes_back}to {target} unusually "
        f"{'often' if tested.ratio > 1 else 'seldom'}{ground.aside()}: "
        f"{words.beside_expected(tested, ' sessions')} by chance."
    )
    hits, chance = group_of(both), len(scene.items) ** 2
    steps, base = present(path.source, path.target), scene.having(path.source)
    return Lead(
        "path", steps, tested, p_value(path.surprise, chance), path.surprise * (not path.goes_back), text, base, hits
    )
