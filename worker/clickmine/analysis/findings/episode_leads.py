"""An episode in figures and words."""

from clickmine.analysis.findings import words
from clickmine.analysis.findings.lead import Lead, Period, present
from clickmine.analysis.findings.probe import Episode, Sides
from clickmine.analysis.scene import Scene
from clickmine.analysis.surprise import Tested
from clickmine.model.pattern_syntax import spell
from clickmine.model.snapshot.sentences import rough_percent


def _period(scene: Scene, episode: Episode) -> Period:
    until_ts = scene.time_at(episode.end - 1 - scene.span.first)
    return Period(episode.first + 1, episode.end, episode.since_ts, until_ts, episode.end == scene.span.end)


def _text(scene: Scene, episode: Episode, period: Period, tested: Tested) -> str:
    probe, which = episode.probe, words.sessions(episode.probe.segment)
    target = words.name(probe.item or spell(probe.target))
    outcome = f"had {target}" if probe.source is None else f"with {words.name(probe.source)} reached {target}"
    counted = f"{tested.count:,} of {'the last ' * (episode.first < scene.span.first)}{tested.trials:,}"
    usual = f"{words.about(tested.expected).capitalize()} usually do"
    if tested.expected >= 0.5:
        usual += f" ({rough_percent(episode.usual)})"
    if episode.bypassed:
        still = "Sessions still" if episode.rate < episode.usual else "At other times sessions"
        usual += f". {still} reached {words.name(episode.bypassed)} without it, so check its tracking"
    share = f" ({rough_percent(tested.count / tested.trials)})" if tested.count else ""
    return f"{words.when(period)}, {counted} {which} {outcome}{share}. {usual}."


def _weight(scene: Scene, episode: Episode, excess: float) -> float:
    """In goals. One that wins or loses none counts for a share of the goals of the sessions that it touches."""
    if episode.goal:
        return abs(excess) * episode.worth
    if episode.bypassed:
        return (scene.having(episode.bypassed) & episode.run(scene) & scene.within(episode.probe.segment)).bit_count()
    goals = sum(scene.having(goal).bit_count() for goal in scene.counts.settings.all_goals) or 1
    change = 1 - min(episode.rate, episode.usual) / max(episode.rate, episode.usual)
    return abs(excess) * change * goals / scene.size


def lead_of_episode(scene: Scene, episode: Episode) -> Lead:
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
        text=_text(scene, episode, period, tested),
        base=base,
        hits=base & hits,
        segment=probe.segment,
        goal=episode.goal,
        goals=excess * episode.worth,
        period=period,
    )
