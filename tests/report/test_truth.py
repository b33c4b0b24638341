"""What a report says of itself, and how it treats users' text."""

import pytest

from clickmine import Miner
from clickmine.analysis.sections import read_snapshot
from clickmine.report import page as page_module
from tests.cli.running import clickmine
from tests.report.browser import choose_key, rows
from tests.report.site import mined, report

HOSTILE = "</script><script>alert(1)</script><img src=x onerror=alert(2)>$data"
NOTHING_DIFFERS = "Nothing differs"


def small(sessions=(["a", "b"],) * 600, **settings):
    miner = Miner(**{"window": 1000, "step": 1000} | settings)
    miner.extend(sessions)
    return miner.snapshot()


def test_a_report_names_its_source_period_and_settings_and_repeats_the_warnings(visit, tmp_path):
    clicks = "".join(f"{n},{item},2024-05-0{1 + n // 20} 10:00:0{len(item)}\n" for n in range(40) for item in "aA")
    (tmp_path / "clicks.csv").write_text("session,item,time\n" + clicks)
    flags = ["--window", 500, "--min-support", 0.25, "--goals", "paid", "--html", tmp_path / "page.html"]
    told = clickmine("mine", tmp_path / "clicks.csv", *flags).stderr.splitlines()
    page = visit((tmp_path / "page.html").as_uri())
    warnings = [line.removeprefix("warning: ") for line in told if line.startswith("warning: ")]
    assert len(warnings) >= 2 and page.locator(".warnings li").all_inner_texts() == warnings
    assert "clicks.csv" in page.inner_text("header")
    assert page.inner_text(".coverage") == "40 sessions · 1 May 2024, 10:00 to 2 May 2024, 10:00 UTC"
    assert "No session has this goal" in page.inner_text(".funnel")
    assert "Live" not in page.inner_text("body") and "filling" not in page.inner_text("body")
    page.get_by_role("tab", name="About").click()
    assert "min_support\t0.25" in page.inner_text(".settings") and "Reading" in page.inner_text(".notes")


def test_a_report_of_some_sessions_says_which_and_how_they_were_read(visit, tmp_path):
    (tmp_path / "clicks.csv").write_text("session,item,device\n1,a,mobile\n1,b7,mobile\n2,a,desktop\n")
    flags = ["--where", "device=mobile", "--rewrite", "b[0-9] => b", "--html", tmp_path / "page.html"]
    clickmine("mine", tmp_path / "clicks.csv", *flags)
    page = visit((tmp_path / "page.html").as_uri() + "#tab=about")
    assert page.inner_text("h1") == "Sessions with device=mobile"
    assert "rewrite\tb[0-9] => b" in page.inner_text(".settings")


@pytest.mark.parametrize(
    ("settings", "tab", "words"),
    [
        ({"findings": False}, "Overview", "nothing was tested. Set --findings"),
        ({"sessions": []}, "Overview", "holds no session"),
        ({"sessions": [["a", "b"]] * 9}, "Overview", "so few sessions"),
        ({"sessions": [["a"], ["b"]]}, "Done in order", "Lower --min-support or --min-count"),
        ({"findings": False}, "Flow", "Set --findings"),
        ({"itemsets": False}, "Done together", "Set --itemsets"),
        ({"negation": "none"}, "Not done", "Set --negation"),
    ],
)
def test_an_empty_part_gives_the_reason_and_the_mend(visit, tmp_path, settings, tab, words):
    page = visit(report(tmp_path / "page.html", [small(**settings)]))
    page.get_by_role("tab", name=tab).click()
    assert words in page.inner_text("#panel") and NOTHING_DIFFERS not in page.inner_text("#panel")


def test_it_says_what_was_not_tested(visit, tmp_path):
    tested = visit(report(tmp_path / "tested.html", [small(goals=["b"])])).inner_text("#panel")
    assert NOTHING_DIFFERS in tested and "tested" not in tested
    partly = visit(report(tmp_path / "partly.html", [small(changes=False)])).inner_text("#panel")
    assert "set --changes" in partly and "as a driver" in partly and "--goals ITEM" in partly
    old = read_snapshot(small().to_json().replace(b'"findings":{', b'"unknown":{'))
    assert "An older worker" in visit(report(tmp_path / "old.html", [old])).inner_text(".findings")


def test_crawlers_itemsets_are_shortened_and_a_limited_search_is_told(visit, tmp_path):
    pages = [f"/catalogue/page-{number}" for number in range(2000)]
    crawls = [[one for at, one in enumerate(pages) if at % 8 != crawler] for crawler in range(8)]
    (tmp_path / "crawls.txt").write_text("".join(" ".join(one) + "\n" for one in crawls))
    done = clickmine("mine", tmp_path / "crawls.txt", "--no-sequences", "--top", 40, "--html", tmp_path / "page.html")
    assert len(done.stdout.splitlines()) < 300 and "where the search stopped" in done.stdout
    page = visit((tmp_path / "page.html").as_uri() + "#tab=itemsets")
    assert f"warning: {page.locator('.warnings li').last.inner_text()}" in done.stderr
    assert "stopped at its limit" in page.inner_text(".warnings") and "crawlers" in page.inner_text(".list .banner")
    assert max(map(len, rows(page))) < 400
    page.locator(".patterns .row").first.click()
    assert f"had all {page.locator('.whole .chip').count():,} items" in page.inner_text(".open .sentence")
    assert len(page.url) < 500 and visit(page.url).inner_text(".open") == page.inner_text(".open")


def test_without_findings_it_shows_the_changes(visit, tmp_path):
    sessions = [["cart", "pay"]] * 900 + [["cart"], ["pay"]] * 50
    page = visit(report(tmp_path / "page.html", [small(sessions, step=100, findings=False, watch=["cart !pay"])]))
    assert any("no pay" in row for row in rows(page, "[aria-label='Going on now']"))


def test_keys_are_searchable_and_those_left_out_are_counted(visit, tmp_path, monkeypatch):
    monkeypatch.setattr(page_module, "MOST_KEYS", 130)
    text = small([["a"]]).to_json()
    keys = ["all", *(f"site-{number}" for number in range(139))]
    page = visit(report(tmp_path / "p.html", [read_snapshot(text.replace(b"all", key.encode(), 1)) for key in keys]))
    assert page.inner_text("h1") == "(no key)" and "the 130 largest of 140 keys" in page.inner_text(".heading")
    page.get_by_role("combobox", name="Key").click()
    assert "And 80 more" in page.inner_text(".menu")
    page.keyboard.type("TE-12")
    for key in ("ArrowDown", "Enter"):
        page.keyboard.press(key)
    assert page.inner_text("h1") == visit(page.url).inner_text("h1") == "site-120"
    page.goto(page.url.replace("site-120", "site-138"))
    assert "There is no key site-138" in page.inner_text("main")


def test_users_text_stays_text(visit, tmp_path):
    snapshots = [small(), *mined(cart=HOSTILE, checkout="pay\u202e", key=HOSTILE, step=6000)]
    page = visit(report(tmp_path / "page.html", snapshots, HOSTILE, [f"warning: {HOSTILE}"]))
    choose_key(page, HOSTILE)
    assert page.inner_text("h1") == HOSTILE and HOSTILE in page.inner_text(".findings .sentence")
    for tab in page.get_by_role("tab").all():
        tab.click()
        assert "pay\\u202e" in page.inner_text("#panel") and "\u202e" not in page.inner_text("body")
        assert page.locator("img").count() == 0


def test_right_to_left_items_keep_a_sentences_order(visit, tmp_path):
    cart, checkout = "סל 2", "תשלום!"
    page = visit(report(tmp_path / "page.html", mined(cart=cart, checkout=checkout, step=6000)))
    assert {cart, checkout} <= set(page.locator(".findings .sentence").first.locator("bdi").all_inner_texts())
    page.goto(f"{page.url}#tab=itemsets&filter='{cart}' {checkout}")
    for part in (".sentence", ".steps"):
        names = page.locator(f".patterns {part}").first.locator("bdi").all()
        lefts = [name.bounding_box()["x"] for name in names]
        assert len(lefts) > 2 and lefts == sorted(lefts)
