"""A capped search that meets too many patterns which it can't list stops, and says so."""

import random

import pytest

from clickmine import Miner

DOZEN = list("abcdefghijkl")


def mostly_plain_but_some_nearly_alike(plain):
    """The best patterns are those of the plain sessions. The long ones lead the search astray below them."""
    rng = random.Random(0)
    return [
        plain[number % 2] if number % 3 else [f"p{item:02}" for item in range(60) if rng.random() > 0.02]
        for number in range(900)
    ]


@pytest.mark.parametrize(
    ("section", "settings", "plain", "best"),
    [
        ("negative_sequences", {"itemsets": False}, [["a", "b"], ["a"]], {"items": ["a", "b"], "count": 200}),
        ("itemsets", {"sequences": False, "min_items": 12}, [DOZEN, DOZEN], {"items": DOZEN, "count": 400}),
    ],
)
def test_a_limited_search_says_so_lists_the_best_and_does_not_depend_on_its_cache(section, settings, plain, best):
    sessions, settings = mostly_plain_but_some_nearly_alike(plain), settings | {"window": 600, "max_patterns": 20}
    followed, afresh = (Miner(step=step, **settings).extend(sessions)[-1].to_dict() for step in (225, 900))
    found = followed[section]
    assert found == afresh[section]
    assert found["search_limited"] is found["truncated"] is True
    assert len(found["patterns"]) < 20
    assert found["patterns"][0].items() >= best.items()
    assert "search_limited" not in followed["sequences"]
