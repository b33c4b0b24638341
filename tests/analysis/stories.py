"""What the generated shop has to tell, and mining a month of it."""

from functools import cache

from clickmine import Miner
from clickmine.ingest.shop import StoriedShop

START, DAY = 1_714_521_600_000, 86_400_000
ONLY_FINDINGS = {"itemsets": False, "sequences": False, "decay": "none"}
STORIES = [
    ("episode", ["checkout", "paid"], {"browser": "Safari"}),
    ("episode", ["winter-sale"], {}),
    ("driver", ["reviews"], {}),
    ("driver", ["coupon-error"], {}),
    ("driver", ["out-of-stock"], {}),
    ("driver", ["returns", "size-guide"], {}),
    ("driver", ["cart", "checkout"], {"device": "mobile"}),
    ("path", ["help", "contact"], {}),
    ("bundle", ["lanterns", "stoves", "tents"], {}),
]


@cache
def month(seed, sessions=60_000, stories=True):
    days, visits = zip(*StoriedShop(seed, stories).month(sessions), strict=True)
    return [one.items for one in visits], [START + int(day * DAY) for day in days], [one.segments for one in visits]


def whole(sessions, times=None, segments=None, **settings):
    miner = Miner(window=len(sessions), step=len(sessions), **ONLY_FINDINGS | {"goals": ["paid"]} | settings)
    return miner.extend(sessions, times, segments)[-1]


def rows(snapshot):
    return snapshot.to_dict()["findings"]["patterns"]


def told(snapshot):
    return [(row["kind"], row["items"], row["segment"]) for row in rows(snapshot)]


def funnel(snapshot):
    return tuple(step["item"] for step in snapshot.to_dict()["funnels"][0]["steps"])


def dealt_at_random(sessions, rng):
    """The same clicks, in sessions of the same lengths."""
    clicks = [item for session in sessions for item in session]
    dealt = iter(rng.sample(clicks, len(clicks)))
    return [[next(dealt) for _ in session] for session in sessions]
