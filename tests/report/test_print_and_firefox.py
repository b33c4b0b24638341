import base64
import subprocess

from clickmine.analysis.findings.section import Findings
from clickmine.analysis.mined import Searched
from tests.broker.app import eventually
from tests.needs import program
from tests.report.firefox import firefox

HEADINGS = (
    "Funnel to checkout, by browser",
    "Watched",
    "JUST BEFORE",
    "How items lead to each other",
    "Settings",
    "Not done",
    "Done together",
)


def check_whole(pdf, snapshot):
    done = subprocess.run([program("pdftotext"), "-layout", "-", "-"], input=pdf, capture_output=True, check=True)
    text = " ".join(done.stdout.decode().split())
    for words in (*HEADINGS, "clicks.csv", "count as different items", "1 May 2024"):
        assert words in text
    assert text.count("Expected:") == len(snapshot.section(Findings).patterns)
    for section in (one for one in snapshot.sections if isinstance(one, Searched)):
        for row in section.patterns:
            steps = ("no " * step.absent + step.item for step in row.steps)
            assert f"{(' + ' if row.in_any_order else ' → ').join(steps)} {row.count:,}" in text


def test_chromium_prints_the_whole_report_from_any_tab(visit, url, snapshots):
    page = visit(url + "#tab=itemsets&filter=blog", color_scheme="dark")
    check_whole(page.pdf(), snapshots[-1])
    assert page.get_by_role("tab", selected=True).is_visible()


def test_firefox_shows_it_and_prints_it(url, snapshots, tmp_path):
    with firefox(tmp_path / "profile") as browser:
        browser.send("Navigate", url=url)
        assert "Safari" in browser.text(".findings .open") and "3 May" in browser.text(".findings .plot")
        assert browser.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(15, 18, 24)"
        browser.click(".findings .link")
        assert browser.text(".around h2") == "Around cart"
        browser.click("[role=tab]:nth-child(4)")
        browser.type(".filter", "cart !checkout")
        browser.click(".patterns .opener")
        assert browser.text(".open .steps") == "cart → no checkout" and "3 May" in browser.text(".open .plot")
        browser.send("Back")
        eventually(lambda: not browser.text(".open .plot"), "the chart to close")
        check_whole(base64.b64decode(browser.send("Print", background=True)), snapshots[-1])
