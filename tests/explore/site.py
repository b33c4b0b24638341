"""Generated sessions for the tests of `clickmine.mine`."""

import random

import pandas

from clickmine.model.pattern_syntax import parse_pattern
from tests.mining.twin import contains

START = pandas.Timestamp("2024-05-01", tz="UTC")
PAGES = [f"page{number}" for number in range(12)]
FUNNEL = ("product", "cart", "checkout", "purchase")


def noise(rng, length):
    return rng.choices([*PAGES, "purchase"], [1 / (rank + 1) for rank in range(len(PAGES) + 1)], k=length)


def visit(rng, chances=(0.7, 0.5, 0.6, 0.7)):
    """Pages at random, between the steps of a funnel."""
    session = rng.choices(PAGES, k=rng.randint(1, 4))
    for step, chance in zip(FUNNEL, chances, strict=True):
        if rng.random() > chance:
            break
        session += [step, *rng.choices(PAGES, k=rng.randint(0, 2))]
    return session


def visits(count, seed=0):
    rng = random.Random(seed)
    return [visit(rng) for _ in range(count)]


def clicks_of(sessions, **segments):
    """A row a click, and a session every ten minutes, whose id is its place."""
    rows = [(place, item, 600 * place + at) for place, items in enumerate(sessions) for at, item in enumerate(items)]
    frame = pandas.DataFrame(rows, columns=["session", "item", "ts"])
    frame["ts"] = START + pandas.to_timedelta(frame["ts"], unit="s")
    return frame.assign(**{name: frame["session"].map(dict(enumerate(own))) for name, own in segments.items()})


def places_with(pattern, sessions):
    return [place for place, items in enumerate(sessions) if contains(items, parse_pattern(pattern), False)]
