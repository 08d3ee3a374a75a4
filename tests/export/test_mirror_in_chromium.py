import shutil
import subprocess

import pytest
from playwright.sync_api import sync_playwright

import spiderkit
from spiderkit import export
from spiderkit.testing import Reply, Site
from tests.export.pages import crawl, css, png


@pytest.fixture
def tab(chromium_program):
    """A tab that can reach nothing but files. `tab.failed` lists what it could not load."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium_program)
        page = browser.new_page(offline=True)
        page.set_default_timeout(90_000)
        page.route(lambda url: not url.startswith("file:"), lambda route: route.abort())
        page.failed = []
        page.on("requestfailed", lambda request: page.failed.append(request.url))
        yield page
        browser.close()


@pytest.fixture(scope="module")
def tutorial(debian_site, tmp_path_factory):
    """Python's tutorial, still being served, and its mirror."""
    with Site.from_folder(debian_site("python3.11-doc")).serve() as site:
        url = site.url("/tutorial/index.html")
        pages = spiderkit.crawl(
            url,
            delay=0,
            scope=spiderkit.Scope(assets=True, include=["/tutorial/", "/_static/", "/_images/"]),
        )
        yield url, export.mirror(pages, tmp_path_factory.mktemp("mirror")).path


def test_a_real_site_opens_styled_and_can_be_browsed(tutorial, tab):
    tab.goto(tutorial[1].as_uri())
    assert "Lucida Grande" in tab.evaluate("getComputedStyle(document.body).fontFamily")
    tab.click(".toctree-wrapper >> text=Whetting Your Appetite")
    tab.wait_for_url("file:**/tutorial/appetite.html")
    assert tab.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    assert tab.failed == []


def test_it_lacks_no_file_that_wget_saves(tutorial, tmp_path, unavailable):
    url, start = tutorial
    wget = shutil.which("wget") or unavailable("wget is not installed")
    options = ["-q", "-r", "-p", "-k", "-E", "--no-parent", "--no-proxy", "--no-host-directories"]
    subprocess.run([wget, *options, url], cwd=tmp_path, check=True)
    saved = [path.relative_to(tmp_path) for path in tmp_path.rglob("*") if path.is_file()]
    assert len(saved) > 30
    for path in saved:
        name, _, query = path.name.partition("?")
        if query:  # wget's "a.css?1.css" is "a@1.css" here
            stem, _, extension = name.rpartition(".")
            name = f"{stem}@{query.removesuffix('.' + extension)}.{extension}"
        assert (start.parents[1] / path.parent / name).is_file()


def test_awkward_links_load(tab, tmp_path):
    svg = '<svg xmlns="http://www.w3.org/2000/svg" width="3" height="3"/>'
    routes = {
        "/": '<base href="/v2/"><link rel=stylesheet href="style?v=1"><h1>Café</h1>'
        '<img src="/thumb?src=a%2Fb.png"><img srcset="/w_1,h_1/50%25%23.png 1x"><img src="/logo">',
        "/v2/style": css('@import "http://example.test/css/type";'),
        "/css/type": css("h1{color:rgb(1, 2, 3);background:url('/a (1).png')}"),
        "/logo": Reply(svg, content_type="image/svg+xml"),
    }
    tab.goto(export.mirror(crawl(Site(routes, default=png())), tmp_path).path.as_uri())
    assert tab.inner_text("h1") == "Café"
    assert tab.evaluate("getComputedStyle(document.querySelector('h1')).color") == "rgb(1, 2, 3)"
    assert tab.evaluate("[...document.images].map(image => image.naturalWidth)") == [1, 1, 3]
    assert tab.failed == []
