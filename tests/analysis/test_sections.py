"""Everything that shows a snapshot takes its sections from one table."""

import csv
import io
import json

import jsonschema
import pytest

from clickmine import Miner
from clickmine.analysis.sections import SECTIONS, read_snapshot
from clickmine.ingest.shop import Shop
from clickmine.report.gallery import Gallery
from clickmine.report.page import Origin, standalone
from clickmine.report.schema import snapshot_schema
from clickmine.report.spreadsheet import write_csv
from tests.docs import ROOT, page
from tests.report.browser import browser_page, rows


def outage(**settings):
    shop, miner = Shop(0), Miner(window=1000, step=250, goals=["paid"], watch=["cart !checkout"], **settings)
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
    fields["settings"]["later"] = fields.pop("watched")
    assert repr(read_snapshot(json.dumps(fields).encode())) == repr(outage(watch_keys=["other"]))


def test_the_documented_section_appears_everywhere_after_one_line_in_the_table(monkeypatch, tmp_path):
    exec(page("architecture").split("```python")[2].split("```")[0], example := {})
    monkeypatch.setitem(SECTIONS, example["Openings"], example["find"])
    (snapshot,), sheet, gallery = Miner(step=2, min_count=1).extend([["a"], ["b", "a"]]), io.StringIO(), Gallery()
    assert [(row["bounces"], round(row["score"], 2)) for row in snapshot.to_dict()["openings"]["patterns"]] == [
        (1, 0.5),
        (0, 0.5),
    ]
    assert "bounces" in snapshot_schema()["$defs"]["Opening"]["required"]
    assert "Opened with: 2 of 2\npattern  sessions  support  bounces" in repr(snapshot)
    assert snapshot.to_pandas("openings")["pattern"].tolist() == ["a", "b"]
    write_csv([snapshot], sheet)
    assert [row["bounces"] for row in csv.DictReader(sheet.getvalue().splitlines())][-2:] == ["1", "0"]
    gallery.add("all", (0,), snapshot.to_json())
    (tmp_path / "page.html").write_bytes(standalone(gallery, ["all"], Origin()))
    with browser_page((tmp_path / "page.html").as_uri()) as shown:
        shown.get_by_role("tab", name="Opened with").click()
        assert "1 began with a, and 1 of them ended there." in rows(shown)[0]
