import csv

import pytest

from spiderkit import audit
from tests.audit.sites import HOSTILE, crawl, every_fault, hostile_pages


@pytest.fixture(scope="module")
def chromium(chromium_program):
    playwright = pytest.importorskip("playwright.sync_api")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium_program)
        yield browser
        browser.close()


@pytest.fixture
def show(chromium, tmp_path):
    """Opens a report, and fails the test if it asks for anything or the browser complains."""
    file, trouble = tmp_path / "report.html", []

    def open_report(pages, *, java_script_enabled=True, **options):
        audit.report(pages, file, **options)
        context = chromium.new_context(offline=True, java_script_enabled=java_script_enabled)
        tab = context.new_page()
        tab.on("request", lambda request: request.url == file.as_uri() or trouble.append(request))
        for event in ("console", "pageerror"):
            tab.on(event, lambda what: trouble.append(what))
        tab.goto(file.as_uri())
        return tab

    yield open_report
    for context in chromium.contexts:
        context.close()
    assert not trouble


def column(tab, number):
    return tab.locator(f"#broken tbody tr:visible td:nth-child({number})").all_inner_texts()


def test_tables_unfold_and_sort(show):
    tab = show(crawl(every_fault()))
    assert column(tab, 3) == [str(count) for count in range(14, 4, -1)]
    tab.locator("#broken").get_by_text("4 more rows").click()
    by_links = tab.locator("#broken").get_by_role("button", name="Links")
    by_links.click()
    by_links.press("Enter")
    assert column(tab, 3) == [str(count) for count in range(1, 15)]
    tab.locator("#broken").get_by_role("button", name="Target").click()
    assert column(tab, 1) == [f"/lost{number}" for number in range(14)]


def test_without_scripts_every_row_shows(show):
    assert len(column(show(crawl(every_fault()), java_script_enabled=False), 1)) == 14


def test_text_from_the_web_stays_text(show):
    tab = show(hostile_pages(), title=HOSTILE)
    assert tab.title() == tab.inner_text("h1") == HOSTILE
    assert tab.inner_text("#pages td:nth-child(2)") == HOSTILE + "\ufffd" * 3
    assert (tab.locator("img").count(), tab.locator("script").count()) == (0, 1)
    assert set(tab.evaluate("Array.from(document.links, a => a.protocol)")) == {"file:", "http:"}


@pytest.mark.parametrize("make", [hostile_pages, lambda: crawl(every_fault(), sitemaps=True)])
def test_it_fits_a_phone_and_paper(show, make):
    tab = show(make())
    for media, width in ("screen", 375), ("print", 690):
        tab.emulate_media(media=media)
        tab.set_viewport_size({"width": width, "height": 800})
        assert tab.evaluate("document.documentElement.scrollWidth") <= width
    assert tab.locator("#summary svg rect").last.bounding_box()["width"] > 0


def test_indexing_findings_filter_and_download(show):
    routes = every_fault()
    routes["/alone"] = "<title>é;=1+1 &lt;img src=x>" + " long" * 20 + "</title><h1>A</h1>"
    tab = show(crawl(routes, sitemaps=True), max_rows=14)
    rows = tab.locator("#indexing tbody tr:visible")
    tab.get_by_label("Filter").fill("H1 /p1")
    assert rows.locator("a").all_inner_texts() == ["/p1", *(f"/p1{each}" for each in range(5))]
    tab.get_by_label("Filter").fill("notice <img")
    assert (rows.count(), tab.locator("img").count()) == (1, 0)
    with tab.expect_download() as download:
        tab.get_by_text("Download CSV").click()
    with download.value.path().open(encoding="utf-8-sig", newline="") as file:
        table = list(csv.DictReader(file))
    assert sum(row["code"] == "missing_h1" for row in table) == 15
    assert "é;'=1+1 <img" in next(row["message"] for row in table if row["code"] == "long_title")
