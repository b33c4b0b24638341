"""Small made-up files, in shapes that analytics tools and their users really write."""

from pathlib import Path

import pytest

from clickmine.ingest.choosing import sample_of
from clickmine.ingest.guess import guess_fields
from clickmine.ingest.records.decoder import Decoder
from clickmine.ingest.settings import InputSettings
from clickmine.model.errors import ClickmineError
from tests.ingest.reading import decoded, read

CASES = Path(__file__).parent / "cases"
PAGES, NAMES = [["/home", "/cart", "/checkout"]] * 3, [["home", "cart", "checkout"]] * 3
BASKETS = {"file_format": "sessions"}
TEAS = ["green tea", "oat milk"]
RIGHT = {
    "time-unusual-name.csv": ({}, [["cart", "pay"]] * 2 + [["home"]] * 2),
    "time-two-columns.csv": ({"time": "date+time"}, [["cart", "pay"], ["help"], ["cart", "pay"]]),
    "float-ids.csv": ({}, [["home", "cart"]] * 2),
    "joined-parts.csv": ({}, [["cart", "pay"]]),
    "no-id-null.csv": ({}, [["cart"]]),
    "no-id-minus-one.jsonl": ({}, [["cart"]]),
    "no-id-posthog.jsonl": ({"format": "posthog"}, [["cart"]]),
    "url-spellings.csv": ({"paths_only": True}, [["/about", "/café"]] * 2),
    "clicks.csv.bz2": ({}, [["café", "pay"]] * 2),
    "nginx.jsonl": ({"session": "remote_addr", "item": "request", "paths_only": True}, [["/", "/cart", "/cart"]] * 2),
    "baskets-header.csv": (BASKETS, [["tea", "jam"], ["tea", "oat", "jam"], ["oat"]]),
    "baskets-quoted.csv": (BASKETS, [TEAS, ["oat milk", "nuts, salted"], [*TEAS, "nuts, salted"], ["oat milk"]]),
    "list-of-lists.json": ({}, [["tea", "jam"], ["tea", "oat"], ["oat"]]),
    "ga4-flat.csv": ({"format": "ga4"}, [["/cart", "/pay"]] * 2),
    "ga4-hash-routes.jsonl": ({"format": "ga4"}, [["/home", "/cart", "/pay"]] * 2),
    "ga4-batch-order.jsonl": ({"format": "ga4"}, [["view_item", "add_to_cart", "begin_checkout"]] * 3),
    "ga4-consent-denied.jsonl": ({"format": "ga4"}, PAGES),
    "posthog-export.csv": ({"format": "posthog"}, PAGES),
    "posthog-ingestion.jsonl": ({"format": "posthog"}, PAGES),
    "snowplow-enriched.tsv": ({"format": "snowplow"}, PAGES),
    "snowplow-mobile.jsonl": ({"format": "snowplow"}, NAMES),
    "segment-track-path.jsonl": ({"format": "segment"}, NAMES),
    "segment-server-side.jsonl": ({"format": "segment"}, [["/home", "/cart", "Order Completed"]] * 3),
    "connect-envelope.jsonl": ({}, NAMES),
    "connect-envelope-segment.jsonl": ({"format": "segment"}, PAGES),
    "debezium.jsonl": ({}, NAMES),
}
SKIPPED = {
    "no-id-null.csv": {"no_id": 4},
    "no-id-minus-one.jsonl": {"no_id": 3},
    "no-id-posthog.jsonl": {"no_id": 3},
    "ga4-consent-denied.jsonl": {"no_id": 1},
    "debezium.jsonl": {"no_insert": 1},
}
AS_TOPICS = [name for name in RIGHT if name.endswith((".jsonl", ".tsv")) and name != "nginx.jsonl"]


@pytest.mark.parametrize("name", RIGHT)
def test_a_file_is_read_right(name):
    settings, sessions = RIGHT[name]
    found = read(CASES / name, **settings)
    assert (found.sessions, found.skipped) == (sessions, SKIPPED.get(name, {}))


@pytest.mark.parametrize("name", AS_TOPICS)
def test_the_settings_guessed_for_a_topic_read_it_as_the_file_is_read(name):
    values = (CASES / name).read_bytes().split(b"\n")[:-1]
    given, doubts = guess_fields({}, sample_of(map(Decoder(InputSettings.of()).plain, values)))
    mapped = decoded(values, **given)
    assert (doubts, mapped.faults, mapped.skipped) == ([], {}, SKIPPED.get(name, {}))
    assert sorted(mapped.clicks.items.values()) == sorted(item for session in RIGHT[name][1] for item in session)


def test_a_basket_of_one_item_keeps_its_spaces():
    sessions = read(CASES / "baskets-mostly-single.csv", **BASKETS).sessions
    assert (len(sessions), sessions[:4]) == (9, [["green tea"], ["oat milk"], ["rye bread"], TEAS])


@pytest.mark.parametrize(
    ("name", "settings", "cause"),
    [
        ("access.log", {}, "web server's log.*convert"),
        ("access.log", BASKETS, "web server's log"),
        ("baskets-one-hot.csv", BASKETS, "a column for each item"),
        ("lists-as-text.csv", {}, "lists as text; write each as JSON"),
        ("snowplow-enriched.tsv", {}, "--format snowplow"),
        ("float-ids.csv", BASKETS, "a header, and a click on each line"),
        ("baskets-quoted.csv", BASKETS | {"item": "page"}, "no field for --item"),
    ],
)
def test_a_refusal_names_the_mend(name, settings, cause):
    with pytest.raises(ClickmineError, match=cause):
        read(CASES / name, **settings)


def test_a_wrapped_record_names_its_envelope():
    (fault,) = decoded((CASES / "debezium.jsonl").read_bytes().split(b"\n")[:1]).faults.values()
    assert fault.setting == "envelope debezium"
