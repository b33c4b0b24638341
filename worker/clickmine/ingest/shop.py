"""A generated shop clickstream, in which most carts are abandoned."""

import random
from collections.abc import Iterator

_LEAVE = ""
_NEXT_PAGE = {
    _LEAVE: {"home": 45, "search": 30, "product": 25},
    "home": {"search": 40, "product": 30, "deals": 12, _LEAVE: 18},
    "deals": {"product": 70, "home": 10, _LEAVE: 20},
    "search": {"product": 62, "search": 20, _LEAVE: 18},
    "product": {"cart": 30, "reviews": 12, "product": 16, "search": 12, _LEAVE: 30},
    "reviews": {"cart": 40, "product": 25, _LEAVE: 35},
    "cart": {"checkout": 32, "product": 16, _LEAVE: 52},
    "checkout": {"paid": 72, _LEAVE: 28},
    "paid": {_LEAVE: 100},
}


def shop_sessions(count: int, seed: int = 0) -> Iterator[list[str]]:
    """Random walks through the shop's pages."""
    rng = random.Random(seed)
    for _ in range(count):
        page, session = _LEAVE, []
        while page := rng.choices(list(_NEXT_PAGE[page]), list(_NEXT_PAGE[page].values()))[0]:
            session.append(page)
        yield session
