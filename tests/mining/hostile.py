"""Windows that real sites have, and that are hard to mine. `pages` is the size of the site."""

import random
from collections.abc import Callable

from clickmine.ingest.shop import shop_sessions

Sessions = list[list[str]]
Shape = Callable[[random.Random, list[str]], Sessions]  # from the site's pages


def among_people(crawlers: Sessions, rng: random.Random, people: int = 300) -> Sessions:
    sessions = [*shop_sessions(people, 0), *crawlers]
    rng.shuffle(sessions)
    return sessions


def _some(rng: random.Random, pages: list[str], share: float) -> list[str]:
    return [page for page in pages if rng.random() < share]


def _shuffled(rng: random.Random, pages: list[str]) -> list[str]:
    return rng.sample(pages, len(pages))


def _crawlers(count: int, crawl: Callable[[random.Random, list[str]], list[str]], people: int = 300) -> Shape:
    return lambda rng, pages: among_people([crawl(rng, pages) for _ in range(count)], rng, people)


def _from_anywhere(rng: random.Random, pages: list[str]) -> list[str]:
    start = rng.randrange(len(pages))
    return pages[start:] + pages[:start]


def _by_way_of_hubs(rng: random.Random, pages: list[str]) -> list[str]:
    return [click for page in _some(rng, pages, 0.9) for click in (rng.choice(["home", "search", "product"]), page)]


def _mostly_popular(rng: random.Random, pages: list[str]) -> list[str]:
    return [pages[int(len(pages) ** rng.random()) - 1] for _ in range(len(pages) // 25)]


def _alone(per_page: float, session: Callable[[random.Random, list[str]], list[str]]) -> Shape:
    return lambda rng, pages: [session(rng, pages) for _ in range(max(12, int(per_page * len(pages))))]


SHAPES: dict[str, Shape] = {
    "ten crawlers in one order": _crawlers(10, lambda _, pages: pages),
    "ten crawlers, each in its own order": _crawlers(10, _shuffled),
    "ten crawlers that start anywhere": _crawlers(10, _from_anywhere),
    "ten crawlers that stop anywhere": _crawlers(10, lambda rng, pages: pages[: rng.randrange(len(pages)) + 1]),
    "ten crawlers that skip a tenth": _crawlers(10, lambda rng, pages: _some(rng, pages, 0.9)),
    "ten crawlers that repeat pages": _crawlers(10, lambda rng, pages: rng.choices(pages, k=3 * len(pages))),
    "ten crawlers that return to hubs": _crawlers(10, _by_way_of_hubs),
    "forty crawlers that skip a few": _crawlers(40, lambda rng, pages: _some(rng, pages, 0.99)),
    "150 crawlers in a full window": _crawlers(150, lambda rng, pages: _shuffled(rng, _some(rng, pages, 0.7)), 9850),
    "only crawlers": _alone(1 / 80, lambda rng, pages: _shuffled(rng, _some(rng, pages, 0.95))),
    "dense baskets": _alone(1.25, lambda rng, pages: _shuffled(rng, _some(rng, pages[:100], 0.9))),
    "wide baskets": _alone(1.25, lambda rng, pages: rng.sample(pages, len(pages) // 25)),
    "long sessions on popular pages": _alone(1.25, _mostly_popular),
    "long sessions, all alike": _alone(1.25, lambda _, pages: pages[: len(pages) // 16]),
    "long sessions, nearly alike": _alone(1.25, lambda rng, pages: _some(rng, pages[: len(pages) // 40], 0.98)),
    "monitors that poll three pages": _alone(1.25, lambda rng, pages: rng.choices(pages[:3], k=len(pages) // 16)),
    "one huge session": _crawlers(1, lambda rng, pages: rng.choices([*pages, "home", "cart"], k=125 * len(pages))),
}


def window_of(shape: str, pages: int = 8000, seed: int = 0) -> Sessions:
    return SHAPES[shape](random.Random(seed), [f"/catalogue/page-{number}" for number in range(pages)])
