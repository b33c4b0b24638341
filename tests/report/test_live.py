"""The live page, over a feed that the test fills. tests/broker/test_view.py has it on Kafka."""

import pytest
from playwright.sync_api import expect

from clickmine.report.server import Feed, Status, page_server
from clickmine.telemetry.server import serving
from tests.report.browser import choose_key

LIVE = Status("live", "Live", "Nothing has come yet.")


@pytest.fixture
def feed():
    return Feed("shop-patterns", LIVE)


@pytest.fixture
def address(feed):
    with serving(page_server(feed, 0)) as port:
        yield f"http://127.0.0.1:{port}/"


def publish(feed, snapshot, key="shop"):
    feed.gallery.add(key, (snapshot.total,), snapshot.to_json().replace(b"all", key.encode(), 1))


def await_polls(page):
    """By the second, the page has acted on what was published before the first."""
    for _ in range(2):
        page.wait_for_event("response", lambda response: "/state" in response.url)


def test_a_redraw_loses_no_focus_typing_or_choice(visit, address, feed, snapshots):
    page = visit(address + "#tab=sequences")
    expect(page.locator(".empty")).to_have_text(LIVE.detail)
    publish(feed, snapshots[0])
    expect(page.locator(".coverage")).to_contain_text("still filling, up to 6,000")
    page.get_by_label("Filter by item or pattern").press_sequentially("hme")
    page.keyboard.press("ArrowLeft"), page.keyboard.press("ArrowLeft")
    publish(feed, snapshots[1])
    expect(page.locator(".coverage")).to_contain_text("3,000 sessions")
    page.keyboard.type("o")
    expect(page.get_by_label("Filter by item or pattern")).to_have_value("home")
    page.locator(".patterns .opener").nth(20).click()
    chosen = page.inner_text(":focus")
    publish(feed, snapshots[2])
    expect(page.locator(".open .dot")).to_have_count(3)
    assert page.inner_text(":focus") == page.inner_text(".open .opener") == chosen


def test_new_figures_wait_for_a_click_and_a_selection(visit, address, feed, snapshots):
    publish(feed, snapshots[0])
    page = visit(address + "#tab=sequences")
    row = page.locator(".patterns .opener").nth(3)
    pressed = row.inner_text()
    row.hover(), page.mouse.down()
    publish(feed, snapshots[1]), await_polls(page)
    page.mouse.up()
    expect(page.locator(".coverage")).to_contain_text("3,000 sessions")
    assert page.inner_text(".open .opener") == pressed
    page.locator(".sentence").first.select_text()
    selected = page.evaluate("String(getSelection())")
    publish(feed, snapshots[2]), await_polls(page)
    assert page.evaluate("String(getSelection())") == selected and "Paused" in page.inner_text("#status")
    page.evaluate("getSelection().removeAllRanges()")
    expect(page.locator(".coverage")).to_contain_text("4,500 sessions")


def test_while_a_key_loads_no_other_keys_figures_show(visit, address, feed, snapshots):
    publish(feed, snapshots[0], "small"), publish(feed, snapshots[1], "large")
    page, held = visit(address), []
    expect(page.locator(".coverage")).to_contain_text("3,000 sessions")
    page.route("**/page?key=small", lambda route: held.append(route))
    with page.expect_request("**/page?key=small"):
        choose_key(page, "small")
    assert page.inner_text("main").split() == ["small", "Loading…"]
    page.go_back()
    expect(page.locator("h1")).to_have_text("large")
    with page.expect_response("**/page?key=small"):
        held[0].continue_()
    assert "3,000 sessions" in page.inner_text(".coverage")


def test_it_is_live_only_while_its_server_vouches_for_that(visit, feed, snapshots):
    publish(feed, snapshots[0])
    with serving(page_server(feed, 0)) as port:
        page = visit(f"http://127.0.0.1:{port}/")
        expect(page.locator("#status")).to_have_text("Live")
        feed.vouch(LIVE, 0, Status("down", "Kafka is away", "It doesn't answer."))
        expect(page.locator(".banner")).to_have_text("It doesn't answer. These figures are from the last snapshot.")
        assert "filling" not in page.inner_text(".coverage")
    expect(page.locator("#status")).to_have_text("Disconnected")
