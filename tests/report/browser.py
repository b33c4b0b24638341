from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from tests.needs import program


@contextmanager
def chromium():
    path = program("chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=["--disable-background-networking"])
        yield browser
        browser.close()


@contextmanager
def page_in(browser, url, **options):
    """Fails if the page raises, or asks for anything from elsewhere."""
    page, problems, home = browser.new_page(**options), [], url.partition("#")[0]

    def note_error(message):
        if message.type == "error" and "net::ERR_" not in message.text:  # which a stopped server brings
            problems.append(message.text)

    page.on("pageerror", problems.append)
    page.on("dialog", problems.append)
    page.on("console", note_error)
    page.on("request", lambda request: request.url.startswith((home, "data:")) or problems.append(request.url))
    page.goto(url)
    yield page
    page.close()
    assert not problems


@contextmanager
def browser_page(url, **options):
    with chromium() as browser, page_in(browser, url, **options) as page:
        yield page


def rows(page, place=".patterns"):
    return page.locator(f"{place} .row").all_inner_texts()


def choose_key(page, text):
    page.get_by_role("combobox", name="Key").fill(text)
    page.get_by_role("option", name=text).first.click()
