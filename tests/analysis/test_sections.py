"""Everything that shows a snapshot takes its sections from one table."""

import csv
import io
import json

import jsonschema
import pytest

from clickmine import Miner
from clickmine.analysis.sections import SECTIONS, read_snapshot
from clickmine.ingest.shop import Shop
from clickmine.model.snapshot.rows import Counted
from clickmine.model.snapshot.section import Section
from clickmine.report.gallery import Gallery
from clickmine.report.page import standalone
from clickmine.report.schema import snapshot_schema
from clickmine.report.spreadsheet import write_csv
from tests.docs import ROOT
from tests.report.browser import browser_page, rows


def outage(**settings):
    shop, miner = Shop(0), Miner(window=1000, step=250, watch=["cart !checkout"], **settings)
    miner.extend(shop.session() for _ in range(750))
    shop.checkout_works = False
    return miner.extend(shop.session() for _ in range(250))[-1]


def test_the_published_schema_is_that_of_the_types():
    published = json.loads((ROOT / "schemas" / "snapshot.schema.json").read_text())
    assert published == snapshot_schema(), "run make schema"


@pytest.mark.parametrize("settings", [{}, {"threshold": "tdmcs", "min_support": 0.1}, {"max_patterns": 3}])
def test_the_types_hold_every_field_of_the_json_in_its_order(settings):
    text = outage(**settings).to_json()
    assert all(section.patterns for section in read_snapshot(text).sections)
    in_order = [json.loads(one, object_pairs_hook=list) for one in (read_snapshot(text).to_json(), text)]
    assert in_order[0] == in_order[1]
    jsonschema.validate(json.loads(text), snapshot_schema())


def test_a_snapshot_of_another_release_is_shown_with_the_sections_that_both_know():
    fields = outage().to_dict() | {"later": {}}
    fields["settings"]["later"] = fields.pop("changes")
    assert repr(read_snapshot(json.dumps(fields).encode())) == repr(outage(changes=False))


class Opening(Counted, frozen=True, kw_only=True):
    mood: str


class Openings(Section[Opening], frozen=True):
    """The item of the newest session's first click."""

    name, title = "openings", "Opened with"


def find_opening(counts):
    item = counts.window.items_of(counts.window.total - 1)[0]
    row = Opening(items=[item], count=1, support=0.5, decayed_support=0.5, score=0.5, mood="=new")
    return Openings(truncated=False, patterns=[row])


def test_a_line_in_the_table_puts_a_section_everywhere(monkeypatch, tmp_path):
    monkeypatch.setitem(SECTIONS, Openings, find_opening)
    (snapshot,), sheet, gallery = Miner(step=2).extend([["a"], ["door", "b"]]), io.StringIO(), Gallery()
    assert snapshot.to_dict()["openings"]["patterns"][0]["mood"] == "=new"
    assert "mood" in snapshot_schema()["$defs"]["Opening"]["required"]
    assert "Opened with: 1 of 1" in repr(snapshot)
    assert snapshot.to_pandas("openings")["pattern"].tolist() == ["door"]
    write_csv([snapshot], sheet)
    assert [row["mood"] for row in csv.DictReader(sheet.getvalue().splitlines())] == ["'=new'"]
    gallery.add("all", (0,), snapshot.to_json())
    (tmp_path / "page.html").write_bytes(standalone(gallery, ["all"]))
    with browser_page((tmp_path / "page.html").as_uri()) as page:
        page.get_by_role("tab", name="Opened with").click()
        assert "1 of 2 sessions, 50%, had door." in rows(page)[0]
