import pytest

import spiderkit
from spiderkit.testing import Reply, Site

ARTICLE = " ".join(f"word{number}" for number in range(300))


@pytest.mark.parametrize(
    ("duplicates", "expected"),
    [(None, {}), ("exact", {"/copy": "/a"}), ("near", {"/copy": "/a", "/print": "/a"})],
)
def test_a_duplicate_is_marked_with_its_original(duplicates, expected):
    paths = ["/a", "/copy", "/print", "/gone", "/lost"]
    site = Site(
        {
            "/": "".join(f'<a href="{path}">link</a>' for path in paths),
            "/a": f"<p>{ARTICLE}",
            "/copy": f"<p>{ARTICLE}",
            "/print": f"<main>{ARTICLE}</main><footer>Printed today</footer>",
            "/gone": Reply("No such page", status=404),
            "/lost": Reply("No such page", status=404),
        }
    )
    run = spiderkit.crawl(
        site.url("/"), fetcher=site, delay=0, concurrency=1, duplicates=duplicates
    )
    assert {page.url: page.duplicate_of for page in run} == {
        site.url(path): site.url(expected[path]) if path in expected else None
        for path in ["/", *paths]
    }


def test_near_duplicates_of_pages_stored_without_bodies_are_found(tmp_path):
    site = Site({"/a": f"<p>{ARTICLE}", "/copy": f"<p>{ARTICLE}"})
    state = spiderkit.SQLiteState(tmp_path / "crawl.db", bodies=False)
    options = {"fetcher": site, "delay": 0, "state": state, "duplicates": "near"}
    spiderkit.crawl(site.url("/a"), **options).run()
    [copy] = spiderkit.crawl(site.url("/copy"), **options)
    assert copy.duplicate_of == site.url("/a")


def test_real_pages_with_the_same_menus_are_not_duplicates(debian_site):
    """PostgreSQL's pages on the information schema are short and follow one pattern."""
    files = sorted(debian_site("postgresql-doc-15").glob("infoschema-*.html"))
    site = Site({f"/{file.name}": file.read_text("utf-8") for file in files})
    seeds = [site.url(f"/{file.name}") for file in files]
    run = spiderkit.crawl(seeds, fetcher=site, delay=0, max_depth=0, duplicates="near")
    assert len(files) > 50
    assert [page.duplicate_of for page in run if page.ok] == [None] * len(files)
