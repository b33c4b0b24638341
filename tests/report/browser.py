from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from tests.needs import program


@contextmanager
def browser_page(url, **options):
    """Fails if the page raises, or asks for anything from elsewhere."""
    path, problems = program("chromium"), []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=["--disable-background-networking"])
        page = browser.new_page(**options)
        page.on("pageerror", problems.append)
        page.on("dialog", problems.append)
        page.on("console", lambda message: message.type == "error" and problems.append(message.text))
        page.on("request", lambda request: request.url.startswith((url, "data:")) or problems.append(request.url))
        page.goto(url)
        yield page
        browser.close()
    assert not problems


def rows(page, place="#patterns"):
    return page.locator(f"{place} .row").all_inner_texts()
