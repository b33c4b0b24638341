import pytest

from clickmine import Miner
from clickmine.analysis.watched import Watched
from clickmine.model.snapshot.sentences import rough_percent

SESSIONS = [["search", "cart", "checkout"], ["cart"], ["cart", "home", "cart"], ["home"]]


def watched(pattern):
    return Miner(step=4, watch=[pattern]).extend(SESSIONS)[0]


@pytest.mark.parametrize(
    ("pattern", "words"),
    [
        ("cart", "3 of 4 sessions, 75%, had cart."),
        (
            "cart checkout",
            "1 of 3 sessions with cart, 33%, had checkout after it.",
        ),
        (
            "cart !checkout",
            "2 of 3 sessions with cart, 67%, had no checkout after it.",
        ),
        ("!search cart", "2 of 3 sessions with cart, 67%, had no search before the first cart."),
        (
            "cart !home checkout",
            "1 of 1 sessions with cart, then checkout, 100%, had no home between cart and checkout.",
        ),
        ("cart !home cart", "had no home between step 1 (cart) and step 2 (cart)."),
        ("!search cart !home", "had no search before the first cart and no home after it."),
        ("'no such' !cart", "There were no sessions with no such."),
    ],
)
def test_each_kind_of_step_has_its_own_words(pattern, words):
    section = (snapshot := watched(pattern)).section(Watched)
    assert words in section.sentence(section.patterns[0], snapshot)


def test_shares_that_differ_by_a_tenth_never_read_alike():
    for share in (0.45 * 0.97**power for power in range(400)):
        assert rough_percent(share) != rough_percent(1.1 * share)
        assert rough_percent(1 - share) != rough_percent(1 - 1.1 * share)
