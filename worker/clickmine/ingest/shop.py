"""A generated shop clickstream, in which most carts are abandoned."""

import random
import uuid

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


class Shop:
    """Visitors on random walks through the shop's pages."""

    def __init__(self, seed: int | None = None) -> None:
        self.checkout_works, self.visitors = True, 0
        self._rng, self._name = random.Random(seed), uuid.uuid4().hex[:6]
        self._visits: dict[str, list[str]] = {}

    def session(self) -> list[str]:
        page, session = _LEAVE, []
        while page := self._rng.choices(list(_NEXT_PAGE[page]), list(_NEXT_PAGE[page].values()))[0]:
            if page == "checkout" and not self.checkout_works:
                break
            session.append(page)
        return session

    def beat(self, visitors: int) -> list[tuple[str, str]]:
        """Let new visitors in, and give the session id and next click of each one who is there."""
        for _ in range(visitors):
            self.visitors += 1
            self._visits[f"{self._name}-{self.visitors}"] = self.session()
        clicks = [(visit, pages.pop(0)) for visit, pages in self._visits.items()]
        self._visits = {visit: pages for visit, pages in self._visits.items() if pages}
        return clicks


def shop_sessions(count: int, seed: int = 0) -> list[list[str]]:
    shop = Shop(seed)
    return [shop.session() for _ in range(count)]
