"""Generated shops: a plain one, in which most carts are abandoned, and one with stories to find."""

import math
import random
from typing import NamedTuple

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
        self.checkout_works, self._rng = True, random.Random(seed)

    def session(self) -> list[str]:
        page, session = _LEAVE, []
        while page := self._rng.choices(list(_NEXT_PAGE[page]), list(_NEXT_PAGE[page].values()))[0]:
            if page == "checkout" and not self.checkout_works:
                break
            session.append(page)
        return session


def shop_sessions(count: int, seed: int = 0) -> list[list[str]]:
    shop = Shop(seed)
    return [shop.session() for _ in range(count)]


FUNNEL = ("product", "cart", "checkout", "paid")
SEGMENTS = {
    "device": {"desktop": 50, "mobile": 42, "tablet": 8},
    "browser": {"Chrome": 55, "Safari": 25, "Firefox": 12, "Edge": 8},
    "source": {"search": 45, "direct": 25, "email": 15, "ads": 15},
}
OUTAGE_DAYS, SALE_DAY = (12, 16), 22
_ONWARD = (0.3, 0.11, 0.24, 0.42)  # the chance at each click, by the step that is next
_LEAVING = 0.16
_CAMPING = ("tents", "stoves", "lanterns")
_PAGES = {"home": 16, "search": 16, "deals": 8, "reviews": 6, "size-guide": 7, "returns": 7, "help": 4, "contact": 2}
_PAGES |= dict.fromkeys([*_CAMPING, "blog", "jackets", "boots", "gift-cards", "about", "out-of-stock"], 2)


class Visit(NamedTuple):
    items: list[str]
    segments: dict[str, str]


class StoriedShop:
    """Between its steps, visitors browse at random. With `stories`, the rules marked so below make exceptions.

    Three decoys are always there: `hover` comes with any click, `track-order` only follows the goal, and visitors
    from email browse for longer without buying any more.
    """

    def __init__(self, seed: int | None = None, stories: bool = True) -> None:
        self.checkout_works, self._rng, self._stories = True, random.Random(seed), stories

    def _pick(self, weights: dict[str, int]) -> str:
        return self._rng.choices(list(weights), list(weights.values()))[0]

    def _pull(self, step: str, visit: Visit, day: float) -> float:
        """Stories: how many times likelier than usual a visitor is to take a step."""
        seen, who = visit
        in_outage = OUTAGE_DAYS[0] <= day < OUTAGE_DAYS[1]
        factors = (
            (1.8, "reviews" in seen),
            (0.3, "coupon-error" in seen),
            (2.2, "size-guide" in seen and "returns" in seen),
            (0.55, step == "checkout" and who["device"] == "mobile"),
            (0.1, step == "paid" and who["browser"] == "Safari" and in_outage),
        )
        return math.prod(factor for factor, applies in factors if applies)

    def _side_page(self, seen: list[str], stage: int, day: float, camper: bool) -> str:
        stories = (
            ("contact", 0.5 * (seen[-1] == "help")),
            ("coupon-error", 0.25 * (stage == 2)),
            (self._rng.choice(_CAMPING), 0.6 * camper),
            ("winter-sale", 0.05 * (day >= SALE_DAY)),
        )
        chosen = (page for page, chance in stories if self._stories and self._rng.random() < chance)
        return next(chosen, None) or self._pick(_PAGES)

    def visit(self, day: float = 0) -> Visit:
        chance, stage = self._rng.random, 0
        visit = Visit([self._pick(_PAGES)], {name: self._pick(values) for name, values in SEGMENTS.items()})
        seen, camper, pace = visit.items, chance() < 0.08, 0.6 if visit.segments["source"] == "email" else 1
        while stage < len(FUNNEL):
            leaving = 0.7 if self._stories and seen[-1] == "out-of-stock" else _LEAVING * pace
            onward = _ONWARD[stage] * pace * (self._pull(FUNNEL[stage], visit, day) if self._stories else 1)
            if (draw := chance()) < leaving:
                break
            if draw > leaving + onward:
                seen.append(self._side_page(seen, stage, day, camper))
            elif FUNNEL[stage] != "checkout" or self.checkout_works:
                seen.append(FUNNEL[stage])
                stage += 1
        seen += ["track-order"] * (stage == len(FUNNEL) and chance() < 0.6)
        return Visit([one for item in seen for one in (item, "hover")[: 1 + (chance() < 0.4)]], visit.segments)

    def month(self, sessions: int) -> list[tuple[float, Visit]]:
        """By the day, from 0 to 30. Evenings are the busiest."""
        days = sorted(self._rng.randrange(30) + self._rng.triangular(0, 1, 0.8) for _ in range(sessions))
        return [(day, self.visit(day)) for day in days]
