"""The self-contained page, in a real browser."""

import json

import pytest

from clickmine.ingest.shop import Shop
from tests.cli.running import clickmine
from tests.report.browser import browser_page, rows

HOSTILE = "</script><script>alert(1)</script><img src=x onerror=alert(2)>$data"


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    folder, shop = tmp_path_factory.mktemp("page"), Shop(1)
    records = []
    for number in range(5000):
        shop.checkout_works = number < 4500
        records.append({"key": "shop", "items": shop.session()})
    records += [{"key": HOSTILE, "items": [HOSTILE, "cart"]}] * 10
    flags = ["--window", 3000, "--step", 500, "--goals", "checkout", "--watch", "cart !checkout", "--max-patterns", 200]
    clickmine("mine", "-", *flags, "--html", folder / "page.html", input="\n".join(map(json.dumps, records)))
    return (folder / "page.html").as_uri()


def test_it_shows_the_outage_and_filters_by_item(url):
    with browser_page(url) as page:
        assert "sessions with cart reached checkout" in rows(page, "#findings")[0]
        assert "sessions with cart" in rows(page, "#watched")[0]
        assert "This list was cut" in page.inner_text("#patterns-note")
        page.get_by_label("Item").fill("REVIEWS")
        assert rows(page) and all("reviews" in row for row in rows(page))


def test_it_shows_a_change_with_an_absent_step_that_is_no_goal(tmp_path):
    lines = ["cart pay"] * 900 + ["cart", "pay"] * 50
    clickmine(
        "mine", "-", "--window", 1000, "--watch", "cart !pay", "--html", tmp_path / "p.html", input="\n".join(lines)
    )
    with browser_page((tmp_path / "p.html").as_uri()) as page:
        assert any("had cart !pay" in row for row in rows(page, "#findings"))


def test_it_works_by_keyboard(url):
    with browser_page(url) as page:
        for _ in range(12):
            page.keyboard.press("Tab")
            if page.evaluate("document.activeElement.role") == "tab":
                break
        for key in ("ArrowRight", "Tab", "Tab", "Enter"):
            page.keyboard.press(key)
        assert page.get_by_role("tab", selected=True).inner_text().startswith("Done together")
        assert page.inner_text("#detail .steps") == page.locator("#patterns .steps").nth(1).inner_text()
        assert page.evaluate("document.activeElement.ariaPressed") == "true"
        assert page.locator("#detail circle").count() >= 10


def test_users_text_stays_text(url):
    with browser_page(url) as page:
        page.select_option("#key", HOSTILE)
        page.get_by_role("tab", name="Done in order").click()
        assert page.locator("#patterns .chip").first.inner_text() == HOSTILE
        assert page.locator("img").count() == 0


@pytest.mark.parametrize(("scheme", "colour"), [("light", "rgb(246, 247, 249)"), ("dark", "rgb(17, 21, 28)")])
def test_light_and_dark_on_a_narrow_screen(url, scheme, colour):
    with browser_page(url, color_scheme=scheme, viewport={"width": 400, "height": 800}) as page:
        assert page.evaluate("getComputedStyle(document.body).backgroundColor") == colour
        assert page.evaluate("document.documentElement.scrollWidth") <= 400
