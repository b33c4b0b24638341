"""A shop with known stories, and reports of it."""

import random

import pyarrow

from clickmine import Miner
from clickmine.report.gallery import Gallery
from clickmine.report.page import Origin, standalone

START, MINUTE = 1_714_521_600_000, 60_000  # 1 May 2024, 00:00 UTC
OUTAGE = range(2880, 3600)  # the first half of 3 May, in Safari


def visits(count=6000, cart="cart", checkout="checkout"):
    """One a minute, as the arguments of `extend`."""
    chance, sessions, segments = random.Random(1), [], []
    for number in range(count):
        browser = chance.choice(["Safari", "Chrome"])
        items = ["home", *chance.sample(["search", "reviews", "help desk", "blog"], chance.randrange(3))]
        is_broken = browser == "Safari" and number in OUTAGE
        for item, share in (("product", 0.7), (cart, 0.6), (checkout, 0 if is_broken else 0.6)):
            if chance.random() >= share:
                break
            items += [item, *["reviews"] * (chance.random() < 0.1)]
        sessions.append(items), segments.append({"browser": browser})
    return sessions, [START + number * MINUTE for number in range(count)], segments


def as_table():
    sessions, times, _ = visits()
    return pyarrow.table({"items": sessions, "time": times})


def mined(count=6000, cart="cart", checkout="checkout", **settings):
    usual = {
        "window": 6000,
        "step": 1500,
        "goals": [checkout],
        "max_patterns": 120,
        "funnel": ["product", cart, checkout],
    }
    return Miner(**usual | settings).extend(*visits(count, cart, checkout))


def report(path, snapshots, *about):
    """Its address. Keys are in the order of their first snapshots."""
    gallery = Gallery()
    for snapshot in snapshots:
        gallery.add(snapshot.key, (snapshot.total,), snapshot.to_json())
    path.write_bytes(standalone(gallery, list(dict.fromkeys(one.key for one in snapshots)), Origin(*about)))
    return path.as_uri()
