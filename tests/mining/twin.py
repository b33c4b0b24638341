"""A slow and obvious reading of docs/patterns.md, to hold the miner against."""

import math
from itertools import combinations

import pytest

SECTIONS = ("frequent_items", "itemsets", "sequences", "negative_sequences")


def decay_factor(settings):
    window, support, error = settings["window"], settings["min_support"], settings["error"]
    decay = settings["decay"]
    if not isinstance(decay, str):
        return decay
    if decay in ("none", "half-window"):
        return 1 if decay == "none" else 0.5 ** (2 / window)
    recall = (1 - error) ** (2 / (2 * window - support * window - 1))
    precision = 1 - 1 / (support * (1 - error) * window)
    return {"recall": recall, "precision": precision, "average": (recall + precision) / 2}[decay]


def contains(session, pattern, gaps_need_a_click):
    """A pattern is a tuple of (item, absent)."""
    start, banned = 0, None
    for item, absent in pattern:
        if absent:
            banned = item
            continue
        earliest = start + (banned is not None and gaps_need_a_click)
        if item not in session[earliest:]:
            return False
        found = session.index(item, earliest)
        if banned in session[start:found]:
            return False
        start, banned = found + 1, None
    if banned is None:
        return True
    return banned not in session[start:] and (start < len(session) or not gaps_need_a_click)


class Twin:
    def __init__(self, sessions, settings):
        self.settings = settings
        most = settings["max_sessions" if isinstance(settings["window"], str) else "window"]
        self.sessions = [session for session in sessions if session][-most:]
        factor = decay_factor(settings)
        self.weights = [factor**age for age in reversed(range(len(self.sessions)))]
        self.items = sorted({item for session in self.sessions for item in session})
        self.least = settings["min_support"] * math.fsum(self.weights)
        if settings["threshold"] == "tdmcs":
            self.least = settings["error"] * settings["min_support"] * settings["window"]

    def weight(self, members):
        return math.fsum(self.weights[member] for member in members)

    def share(self, members):
        return self.weight(members) / math.fsum(self.weights)

    def frequent(self, members):
        return len(members) >= self.settings["min_count"] and self.weight(members) >= self.least * (1 - 1e-9)

    def matching(self, pattern):
        strict = self.settings["negation"] == "nsp-ds"
        return {number for number, session in enumerate(self.sessions) if contains(session, pattern, strict)}

    def having(self, items):
        return {number for number, session in enumerate(self.sessions) if set(items) <= set(session)}

    def support(self, item):
        return len(self.having([item])) / len(self.sessions)

    def figures(self, members, **more):
        count, share = len(members), self.share(members)
        found = {"count": count, "support": count / len(self.sessions), "decayed_support": share, "score": share}
        enough = self.settings["min_support"] * len(self.sessions) * (1 - 1e-9)
        if self.settings["threshold"] == "tdmcs" and count < enough:
            found["half_frequent"] = True
        return found | more

    def frequent_items(self):
        members = {item: self.having([item]) for item in self.items}
        return {((item, False),): self.figures(some) for item, some in members.items() if self.frequent(some)}

    def itemsets(self):
        found = {}
        for size in range(self.settings["min_items"], len(self.items) + 1) if self.settings["itemsets"] else ():
            for items in combinations(self.items, size):
                members = self.having(items)
                closed = all(self.having([*items, other]) != members for other in self.items if other not in items)
                if closed and self.frequent(members):
                    found[tuple((item, False) for item in items)] = self.figures(members)
        return found

    def frequent_patterns(self, absentable, prefix=()):
        if len(prefix) == self.settings["max_length"] or not self.settings["sequences"]:
            return
        steps = [(item, False) for item in self.items]
        if not (prefix and prefix[-1][1]):
            steps += [(item, True) for item in absentable]
        for step in steps:
            pattern = (*prefix, step)
            members = self.matching(pattern)
            if self.frequent(members) and len({item for item, _ in pattern}) >= self.settings["min_items"]:
                yield pattern, members
            if self.frequent(members) or step[1]:
                yield from self.frequent_patterns(absentable, pattern)

    def against_base(self, members, base, baseline):
        count = len(self.matching(base))
        return self.figures(members, base_count=count, confidence=count and len(members) / count, baseline=baseline)

    def watched(self, pattern):
        present = [step for step in pattern if not step[1]]
        baseline = math.prod(1 - self.support(item) for item, absent in pattern if absent)
        if len(present) == len(pattern):
            present, baseline = present[:-1], self.support(pattern[-1][0])
        found = self.against_base(self.matching(pattern), present, baseline)
        return {field: value for field, value in found.items() if field != "half_frequent"}

    def sequences(self):
        return {
            pattern: self.against_base(members, pattern[:-1], self.support(pattern[-1][0]))
            for pattern, members in self.frequent_patterns([])
        }

    def negative_sequences(self):
        negation, goals = self.settings["negation"], self.settings["goals"]
        absentable = sorted({*self.items, *goals}) if negation == "informative" else []
        if negation == "nsp-ds":
            absentable = [
                item
                for item in self.items
                if self.frequent(self.having([item])) and self.frequent(self.matching([(item, True)]))
            ]
        found = {}
        for pattern, members in self.frequent_patterns(absentable):
            places = [place for place, (_, absent) in enumerate(pattern) if absent]
            ruled_out = [
                self.matching(pattern[:place] + pattern[place + 1 :]) - members
                for place in places
                if negation == "informative" and not (place == len(pattern) - 1 and pattern[place][0] in goals)
            ]
            if places and all(map(self.frequent, ruled_out)):
                baseline = math.prod(1 - self.support(pattern[place][0]) for place in places)
                found[pattern] = self.against_base(members, [step for step in pattern if not step[1]], baseline)
                found[pattern]["score"] = min(map(self.share, [members, *ruled_out]))
        return found


def steps_of(pattern):
    return tuple((item, place in pattern.get("absent", ())) for place, item in enumerate(pattern["items"]))


def assert_agrees(snapshot, sessions, may_be_limited=False):
    """The snapshot lists the twin's best patterns, with the twin's figures."""
    twin = Twin(sessions, snapshot["settings"])
    assert snapshot["window"]["sessions"] == len(twin.sessions)
    for name in SECTIONS:
        expected, listed, wanted = getattr(twin, name)(), snapshot[name]["patterns"], twin.settings["containing"]
        expected = {steps: figures for steps, figures in expected.items() if wanted in (None, *dict(steps))}
        best = sorted((figures["score"] for figures in expected.values()), reverse=True)
        limited = may_be_limited and "search_limited" in snapshot[name]
        best = best[: len(listed) if limited else snapshot["settings"]["max_patterns"]]
        assert snapshot[name]["truncated"] == (limited or len(best) < len(expected)), name
        assert len(set(map(steps_of, listed))) == len(listed), name
        for pattern in listed:
            figures = {field: value for field, value in pattern.items() if field not in ("items", "absent")}
            assert figures == pytest.approx(expected.get(steps_of(pattern), {}), rel=1e-6), (name, pattern)
        assert [pattern["score"] for pattern in listed] == pytest.approx(best, rel=1e-6), name
    for pattern in snapshot["watched"]["patterns"]:
        figures = {field: value for field, value in pattern.items() if field not in ("items", "absent")}
        assert figures == pytest.approx(twin.watched(steps_of(pattern)), rel=1e-6, abs=1e-9), pattern
