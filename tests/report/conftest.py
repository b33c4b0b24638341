from contextlib import ExitStack

import pytest

from tests.report.browser import chromium, page_in
from tests.report.site import mined, report


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def visit(browser):
    with ExitStack() as stack:
        yield lambda url, **options: stack.enter_context(page_in(browser, url, **options))


@pytest.fixture(scope="session")
def snapshots():
    return mined(watch=["cart !checkout"])


@pytest.fixture(scope="session")
def url(snapshots, tmp_path_factory):
    notes = ["Reading clicks.csv as a table.", "warning: 'Cart' and 'cart' count as different items"]
    return report(tmp_path_factory.mktemp("page") / "page.html", snapshots, "clicks.csv", notes)
