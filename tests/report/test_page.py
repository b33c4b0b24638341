"""What a report shows, in Chromium."""

from itertools import combinations, pairwise

import pytest
from playwright.sync_api import expect

from clickmine.analysis.findings.section import Findings
from clickmine.analysis.funnels import Funnels
from clickmine.analysis.mined import NegativeSequences
from tests.report.browser import rows
from tests.report.site import MINUTE, START, visits

PHONE = {"width": 360, "height": 700}
SESSIONS, _, SEGMENTS = visits()


def having(*items, browser=None):
    chosen = (one for one, its in zip(SESSIONS, SEGMENTS, strict=True) if browser in (None, its["browser"]))
    return sum(set(items) <= set(session) for session in chosen)


def patterns(page):
    return page.locator(".patterns .steps").all_inner_texts()


def test_it_opens_on_the_funnel_and_the_episode(visit, url):
    page = visit(url, timezone_id="Asia/Tokyo")
    steps = [row.split("\n")[1:3] for row in rows(page, ".funnel")]
    assert steps == [[item, f"{having(item):,}"] for item in ("product", "cart", "checkout")]
    assert f"{having('cart') - having('checkout'):,} drop off" in page.inner_text(".funnel")
    episode = page.locator(".findings .row").first
    facts = dict(zip(*(episode.locator(tag).all_inner_texts() for tag in ("dt", "dd")), strict=True))
    assert facts["For"] == "browser: Safari" and facts["Began"].startswith(("2 May 2024, 23:", "3 May 2024, 00:"))
    assert facts["Ended"].startswith(("3 May 2024, 11:", "3 May 2024, 12:"))
    assert episode.locator(".goals").inner_text().startswith("\N{MINUS SIGN}")
    for part in (page.locator(".funnel"), episode):
        expect(part).to_be_in_viewport()


def test_a_finding_is_charted_by_its_own_figure_with_its_expectation_and_episode(visit, url, snapshots):
    chart, finding = visit(url).locator(".findings .chart"), snapshots[-1].section(Findings).patterns[0]
    assert chart.locator("figcaption").inner_text().startswith("Share of sessions with cart that reached checkout")
    assert "3 May" in chart.locator(".tick").all_inner_texts()
    plot, top = chart.locator(".plot").bounding_box(), float(chart.locator(".rule").last.inner_text()[:-1]) / 100

    def places(selector):
        """The middle of each, as minutes from the start and a share."""
        boxes = (one.bounding_box() for one in chart.locator(selector).all())
        middles = ((box["x"] + box["width"] / 2 - plot["x"], box["y"] + box["height"] / 2 - plot["y"]) for box in boxes)
        return [(6000 * x / plot["width"], top * (1 - y / plot["height"])) for x, y in middles]

    own = [point.count / point.base_count for point in finding.series]
    assert [share for _, share in places(".dot")] == pytest.approx(own, abs=0.01)
    assert places("path.expected")[0][1] == pytest.approx(finding.expected / finding.base_count, abs=0.01)
    middle = ((finding.since_ts + finding.until_ts) / 2 - START) / MINUTE
    assert places("path.episode")[0][0] == pytest.approx(middle, abs=20)
    chart.locator(".column").first.hover()
    assert f"{finding.series[0].count} of {finding.series[0].base_count}" in chart.locator(".tip").first.inner_text()


def test_the_funnel_splits_by_segment_and_charts_a_step(visit, url, snapshots):
    page = visit(url)
    page.get_by_role("group", name="Split by").get_by_role("button", name="browser").click()
    last = page.locator(".stage").last
    for name in ("Safari", "Chrome"):
        reached, among = having("checkout", browser=name), having("cart", browser=name)
        assert last.locator(".split", has_text=name).locator("b").get_attribute("title") == f"{reached} of {among:,}"
    last.click()
    (funnel,) = snapshots[-1].section(Funnels).patterns
    assert sum(point.sessions for point in funnel.series) == 6000
    assert sum(point.from_previous[-1] for point in funnel.series) == having("cart", "checkout")
    tips = [tip.split()[1:4] for tip in last.locator(".tip").all_text_contents()]
    assert tips == [[str(point.from_previous[-1]), "of", str(point.counts[-2])] for point in funnel.series]


def test_the_flow_shows_what_comes_before_and_after_and_how_many_leave(visit, url):
    page = visit(url)
    page.get_by_role("tab", name="Flow").click()
    page.get_by_role("list", name="Just after").get_by_role("button", name="cart").click()
    assert page.inner_text(".around h2") == "Around cart"
    leaving = sum(session[-1] == "cart" for session in SESSIONS)
    arriving = sum(session[session.index("cart") - 1] == "product" for session in SESSIONS if "cart" in session)
    assert page.locator(".after .branch", has_text="Session ends").inner_text().endswith(f"\n{leaving:,}")
    assert page.locator(".before .branch", has_text="product").inner_text().endswith(f"\n{arriving:,}")
    page.get_by_label("Find an item").fill("HELP")
    page.keyboard.press("Enter")
    assert page.inner_text(".around h2") == "Around help desk"


def test_the_map_has_each_item_apart_and_leads_to_its_flow(visit, url):
    page = visit(url + "#tab=flow")
    assert set(page.locator(".node .label").all_inner_texts()) == {item for one in SESSIONS for item in one}
    boxes = [node.bounding_box() for node in page.locator(".node").all()]
    for one, other in combinations(boxes, 2):
        assert abs(one["x"] - other["x"]) > one["width"] or abs(one["y"] - other["y"]) > one["height"]
    cart = page.locator(".node.step", has_text="cart")
    cart.hover()
    onward = sum(("cart", "checkout") in pairwise(session) for session in SESSIONS)
    assert f"{onward / having('cart'):.0%}" in page.locator(".share").all_inner_texts()
    cart.click()
    expect(page.get_by_role("heading", name="Around cart")).to_be_in_viewport()


def test_a_list_is_filtered_by_item_or_by_pattern(visit, url):
    page = visit(url + "#tab=negative_sequences")
    field = page.get_by_label("Filter by item or pattern")
    field.fill("cart !checkout")
    assert patterns(page)[0] == "cart → no checkout" and len(patterns(page)) > 1
    assert all(0 <= one.find("cart") < one.find("no checkout") for one in patterns(page))
    for typed in ("HELP", "help desk", "'help desk'", "'help d"):
        field.fill(typed)
        assert patterns(page) and all("help desk" in one for one in patterns(page))
    field.fill("checkout home")
    assert not patterns(page)
    page.locator(".empty").get_by_role("button", name="Done together").click()
    assert "checkout" in patterns(page)[0] and "home" in patterns(page)[0]
    field.fill("nowhere")
    assert "--pattern" in page.inner_text(".empty")


def test_a_list_is_sorted_and_charts_a_rows_own_figure(visit, url, snapshots):
    page, listed = visit(url + "#tab=negative_sequences"), snapshots[-1].section(NegativeSequences).patterns
    counts = sorted(row.count for row in listed)
    for expected in (counts[::-1], counts, [row.count for row in listed]):
        page.get_by_role("button", name="Sessions").click()
        shown = [int(cell.split()[0].replace(",", "")) for cell in page.locator("td.sessions").all_inner_texts()]
        assert shown == expected[:50]
    page.get_by_role("button", name="Show more").click()
    assert len(patterns(page)) == 100 and "This list was cut" in page.inner_text(".list")
    page.get_by_label("Filter by item or pattern").fill("cart !checkout")
    page.locator(".patterns .row").first.click()
    assert page.locator(".tip b").all_text_contents()[-1] == f"{1 - having('checkout') / having('cart'):.0%}"
    assert page.locator(".dot").count() == len(snapshots) and "3 May" in page.locator(".tick").all_inner_texts()


def test_a_link_and_the_back_button_bring_back_what_was_chosen(visit, url):
    page = visit(url)
    page.get_by_role("tab", name="Not done").click()
    page.get_by_label("Filter by item or pattern").press_sequentially("cart")
    page.get_by_role("button", name="Confidence").click()
    page.locator(".patterns .row").nth(2).click()
    shown = page.inner_text("#panel")
    assert visit(page.url).inner_text("#panel") == shown
    page.go_back()
    expect(page.locator(".chart")).to_have_count(0)
    page.go_back(), page.go_back()
    expect(page.get_by_label("Filter by item or pattern")).to_have_value("")
    page.go_back()
    expect(page.get_by_role("tab", selected=True)).to_have_text("Overview")
    assert rows(visit(url + "#tab=constructor&sort=constructor&split=constructor&goal=x&row=findings:x"), ".findings")


def test_it_works_by_keyboard(visit, url):
    page = visit(url)
    for key in ("Tab", "ArrowRight", "ArrowRight", *["Tab"] * 6, "Enter"):
        page.keyboard.press(key)
    assert page.get_by_role("tab", selected=True).inner_text().startswith("Done in order")
    assert page.inner_text(".open .steps") == page.inner_text(":focus") == patterns(page)[1]


def test_it_works_in_a_notebooks_frame(visit, url, tmp_path):
    (tmp_path / "notebook.html").write_text('<iframe sandbox="allow-scripts" width="900" height="700"></iframe>')
    source, page = visit(url).content(), visit((tmp_path / "notebook.html").as_uri())
    page.locator("iframe").evaluate("(frame, source) => frame.srcdoc = source", source)
    page.frame_locator("iframe").get_by_role("tab", name="Flow").click()
    expect(page.frame_locator("iframe").locator(".around h2")).to_have_text("Around product")


@pytest.mark.parametrize(("scheme", "colour"), [("light", "rgb(245, 246, 248)"), ("dark", "rgb(15, 18, 24)")])
def test_on_a_phone_everything_fits_and_a_chart_opens_beside_its_row(visit, url, scheme, colour):
    page = visit(url + "#split=browser", color_scheme=scheme, viewport=PHONE)
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == colour
    for tab in page.get_by_role("tab").all():
        tab.click()
        for row in page.locator(".row").all()[-2:]:
            row.evaluate("row => row.scrollIntoView(false)")
            row.locator(".opener").click()
            for part in (".opener", ".plot"):
                expect(row.locator(part)).to_be_in_viewport(ratio=0.99)
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
