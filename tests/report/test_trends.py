"""A pattern's chart in a report of one snapshot, against a recount."""

import random
from itertools import pairwise

import pytest

import clickmine
from clickmine import Miner
from clickmine.analysis.mined import FrequentItems, Itemsets, NegativeSequences, Sequences
from clickmine.report import page as page_module
from clickmine.report.trends import MOST_EFFORT, Trends
from tests.report.site import as_table

SECTIONS = (FrequentItems, Itemsets, Sequences, NegativeSequences)


@pytest.mark.parametrize("negation", ["informative", "nsp-ds"])
@pytest.mark.parametrize("seed", range(3))
def test_each_stretch_has_the_counts_of_its_own_sessions(seed, negation):
    chance = random.Random(seed)
    sessions = [
        chance.choices(["a", "b c", "!", "d'"], k=chance.randint(1, 6)) for _ in range(chance.randint(150, 200))
    ]
    settings = {"negation": negation, "max_patterns": 25, "findings": False, "decay": "none", "step": 1000}
    (miner := Miner(window=117, **settings)).extend(sessions)
    snapshot, trends = miner.snapshot(), Trends(miner, MOST_EFFORT)
    rows = [row for kind in SECTIONS for row in snapshot.section(kind).patterns]
    edges = [place["session"] - 1 for place in trends.places()] + [len(sessions)]
    assert edges[0] == len(sessions) - 117 and len(edges) > 3
    for row in rows:
        trend = trends.of(row)
        assert (sum(trend.counts), sum(trend.base_counts)) == (row.count, getattr(row, "base_count", 117))
    for row in snapshot.section(Itemsets).patterns:
        stretches = (sessions[first:end] for first, end in pairwise(edges))
        assert trends.of(row).counts == [sum(set(row.items) <= set(one) for one in own) for own in stretches]


def test_a_report_of_a_whole_file_charts_a_pattern_over_dated_time(visit, tmp_path):
    analysis = clickmine.mine(as_table(), goals="checkout")
    analysis.to_html(tmp_path / "page.html")
    page = visit((tmp_path / "page.html").as_uri() + "#tab=negative_sequences&filter=cart !checkout")
    page.locator(".patterns .row").first.click()
    tips = {tip.split(" · ")[1][:17]: tip.split()[:4] for tip in page.locator(".tip").all_text_contents()}
    assert sum(int(tip[1]) for tip in tips.values()) == analysis.count("cart !checkout")
    assert sum(int(tip[3]) for tip in tips.values()) == analysis.count("cart")
    assert max(tips, key=lambda start: int(tips[start][0][:-1])).startswith("3 May 2024")


def test_past_the_effort_watched_patterns_come_first_and_the_others_say_why(visit, tmp_path, monkeypatch):
    monkeypatch.setattr(page_module, "MOST_EFFORT", 1_000_000)
    clickmine.mine(as_table(), watch="blog !cart").to_html(tmp_path / "page.html")
    page = visit((tmp_path / "page.html").as_uri())
    assert page.locator(".pinned .spark").count() == 1
    page.get_by_role("tab", name="Not done").click()
    assert page.locator(".patterns .row").first.locator(".spark").count() == 1
    page.locator(".patterns .row").last.click()
    assert "name it with watch=PATTERN" in page.inner_text(".open .detail")
