"""An episode in figures and words."""

from itertools import permutations

from clickmine.analysis.episodes.fairness import by_mix
from clickmine.analysis.episodes.mix import Shifts
from clickmine.analysis.episodes.probe import COME_OR_GONE, Episode, Sides
from clickmine.analysis.findings import words
from clickmine.analysis.findings.lead import Lead, Period
from clickmine.analysis.scene import Scene
from clickmine.analysis.surprise import STILL_THERE, Tested, contrast
from clickmine.mining.behaviour.groups import group_between
from clickmine.model.pattern import present
from clickmine.model.pattern_syntax import spell
from clickmine.model.snapshot.sentences import rough_percent
from clickmine.model.text import short_name

_FEW = 0.01


def _period(scene: Scene, episode: Episode) -> Period:
    until_ts = scene.time_at(episode.end - 1 - scene.span.first)
    return Period(episode.first + 1, episode.end, episode.since_ts, until_ts, episode.end == scene.span.end)


def _usually(episode: Episode, tested: Tested) -> str:
    text = f"{words.about(tested.expected).capitalize()} usually do"
    text += f" ({rough_percent(episode.usual)})" * (tested.expected >= 0.5)
    goals = round(round((tested.count - tested.expected) * episode.worth, 1))  # as tables round the row's figure
    if episode.bypassed:
        still = "at other times sessions" if episode.rate > episode.usual else "sessions still"
        return f"{text}; {still} reached {short_name(episode.bypassed)} without it, so check its tracking."
    if episode.goal and episode.goal != episode.probe.item and goals:
        return f"{text}, so about {abs(goals):,} {'more' if goals > 0 else 'fewer'} reached {short_name(episode.goal)}."
    return f"{text}."


def _why(episode: Episode) -> str:
    if not episode.mix:
        return ""
    segment, share, usual, _ = episode.mix
    return (
        f" The mix of sessions explains it: {words.sessions(segment) if segment else 'sessions of one click'} were "
        f"{rough_percent(share)} of them, against {rough_percent(usual)} at other times."
    )


def _yield(scene: Scene, episode: Episode) -> str:
    """What came of an item's rise, though it is no step."""
    goals = scene.counts.settings.all_goals
    if not goals or not episode.is_plain or episode.rate < episode.usual or not episode.probe.item:
        return ""
    own = episode.probe.hits(scene) & episode.probe.base(scene) & episode.run(scene)
    return f" Of the {own.bit_count():,}, {(own & scene.having(goals[0])).bit_count():,} had {short_name(goals[0])}."


def _course(scene: Scene, shifts: Shifts, episode: Episode) -> str:
    """For a step's rate that goes on moving away from the usual."""
    if not episode.goal or episode.end < scene.span.end:
        return ""
    probe, first, rose = episode.probe, max(episode.first - scene.span.first, 0), episode.rate > episode.usual
    third = (scene.size - first) // 3
    oldest, newest = group_between(first, first + third), group_between(scene.size - third, scene.size)
    sides = by_mix(probe.hits(scene), probe.base(scene) & (oldest | newest), newest, shifts.bending(probe))
    goes_on = contrast(*sides) * (1 if rose else -1) >= STILL_THERE
    return f" It has kept {'rising' if rose else 'falling'}, to {rough_percent(sides.rate)} of late." * goes_on


def _has_come_or_gone(episode: Episode, period: Period | None) -> bool:
    is_an_item = episode.probe.source is None and episode.probe.item is not None
    return is_an_item and bool(period and period.ongoing) and episode.is_beyond(COME_OR_GONE)


def _text(scene: Scene, episode: Episode, period: Period, tested: Tested) -> str:
    probe, when, rose = episode.probe, words.when(period), episode.rate > episode.usual
    target, which = short_name(probe.item or spell(probe.target)), words.sessions(probe.segment)
    counted = f"{tested.count:,} of {'the last ' * (episode.first < scene.span.first)}{tested.trials:,}"
    share = f" ({rough_percent(tested.count / tested.trials)})" if tested.count else ""
    if _has_come_or_gone(episode, period):
        first = f"{target} {'is new' if rose else 'has stopped'}: s{when[1:]}, {counted} {which} had it{share}."
        had_any = episode.usual or probe.hits(scene) & ~episode.run(scene)
        before = f"Before then, {'hardly any' if had_any else 'none'} did."
        return f"{first} {before if rose else _usually(episode, tested)}"
    outcome = f"had {target}" if probe.source is None else f"with {short_name(probe.source)} reached {target}"
    how = f"{'more' if rose else 'less'} often: {counted} did{share}"
    return f"{when}, {which} {outcome} {how}. {_usually(episode, tested)}"


def _weight(scene: Scene, episode: Episode, excess: float) -> float:
    """In goals. Broken tracking counts for the goals that it hides, and what touches no goal for less than one."""
    if episode.goal:
        return abs(excess) * episode.worth
    if episode.bypassed:
        return (scene.having(episode.bypassed) & episode.run(scene) & scene.within(episode.probe.segment)).bit_count()
    change = 1 - min(episode.rate, episode.usual) / max(episode.rate, episode.usual)
    return abs(excess) * change / scene.size


def with_renames_joined(scene: Scene, episodes: list[tuple[Episode, Lead]]) -> list[tuple[Episode, Lead]]:
    """A step that stops just as another begins."""
    untracked = [one for one, _ in episodes if one.bypassed and one.rate < one.usual and one.is_beyond(COME_OR_GONE)]
    successors = {
        old: new
        for old, new in permutations(untracked, 2)
        if old.end == scene.span.end and new.first <= scene.span.first and abs(new.end - old.first) < _FEW * scene.size
    }

    def joined(lead: Lead, name: str) -> Lead:
        text = f"{lead.text} {short_name(name)} began just then; if that is its new name, rewrite one as the other."
        return lead._replace(text=text, also=(name,))

    return [
        (one, joined(lead, successors[one].probe.target[0].item) if one in successors else lead)
        for one, lead in episodes
        if one not in successors.values()
    ]


def with_additions_joined(episodes: list[tuple[Episode, Lead]]) -> list[Lead]:
    """A catalogue grows all the time, so new items that few sessions have share a row."""
    plain = ((one, lead) for one, lead in episodes if one.is_plain and not one.probe.segment)
    small = [lead for one, lead in plain if _has_come_or_gone(one, lead.period) and one.usual < one.rate < _FEW]
    if len(small) < 2:
        return [lead for _, lead in episodes]
    first, *others = small
    also = tuple(item for lead in others for item in lead.items)
    joined = first._replace(text=f"{first.text} Also new: {words.listed(also)}.", also=also)
    return [joined if lead is first else lead for _, lead in episodes if lead not in others]


def lead_of_episode(scene: Scene, shifts: Shifts, episode: Episode) -> Lead:
    probe, period = episode.probe, _period(scene, episode)
    base, hits = probe.base(scene), probe.hits(scene)
    sides = Sides.of(hits, base, episode.run(scene))
    tested = Tested(sides.count, sides.trials, sides.trials * episode.usual)
    excess, steps = tested.count - tested.expected, present(probe.source) + probe.target
    return Lead(
        kind="episode",
        steps=steps,
        tested=tested,
        p_value=episode.p_value,
        weight=_weight(scene, episode, excess),
        text=_text(scene, episode, period, tested)
        + (_why(episode) or _yield(scene, episode) or _course(scene, shifts, episode)),
        base=base,
        hits=base & hits,
        segment=probe.segment,
        goal=episode.goal,
        goals=excess * episode.worth,
        period=period,
    )
