"""Telling a goal by its name."""

import re

import numpy as np

from clickmine.model.columns import Texts

# The likeliest first, in letters only.
_NAMES = """
    purchase ordercompleted purchasecompleted purchasecomplete purchased ecommercepurchase inapppurchase transaction
    orderplaced placedorder completedorder ordercomplete checkoutcompleted completedcheckout checkoutcomplete
    checkoutsuccess ordersuccess orderconfirmation orderconfirmed orderreceived paymentcompleted paymentsucceeded
    paymentsuccess paid buy bought bookingconfirmed bookingcompleted booked thankyou conversion converted order
    subscriptionstarted subscriptioncreated subscribed subscribe signupcompleted signedup usersignedup signup
    generatelead checkout
"""
_RANKS = {name: rank for rank, name in enumerate(_NAMES.split())}
_MOST_ITEMS, _LONGEST_ITEM = 5000, 200


def _rank(item: str) -> int:
    """Of an event's name, or of the last one or two parts of a page's path."""
    parts = re.sub(r"\.(html?|php|aspx?|jsp)$", "", item.casefold().rstrip("/")).split("/")
    names = (re.sub(r"[\W_]+", "", "".join(parts[-count:])) for count in (1, 2))
    return min(_RANKS.get(name, len(_RANKS)) for name in names)


def guess_goal(clicks: Texts) -> str | None:
    """Among the items of some clicks."""
    counts = np.bincount(clicks.codes, minlength=len(clicks.names))
    items = (clicks.names[code] for code in np.argsort(-counts, kind="stable")[:_MOST_ITEMS].tolist() if counts[code])
    goal = min((item for item in items if len(item) <= _LONGEST_ITEM), key=_rank, default="")
    return goal if _rank(goal) < len(_RANKS) else None
