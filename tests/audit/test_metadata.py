from spiderkit import audit
from spiderkit.testing import Reply
from tests.audit.sites import anchors, crawl, paths, redirect, sitemap


def head(title, description, more=""):
    return f"<title>{title}</title><meta name=description content='{description}'>{more}"


def test_missing_and_duplicate_titles_and_descriptions():
    site = {
        "/": head("Tea", "All of it") + anchors("a", "b", "c", "print", "hidden", "lost", "lost2"),
        "/a": head(" TEA ", "Green"),
        "/b": head("", "all  of it"),
        "/c": head("Cups", " ", "<link rel=canonical href='/c?utm_source=x'>"),
        "/print": head("Tea", "Green", "<link rel=canonical href=/a>"),
        "/hidden": "<title>Tea</title><meta name=robots content=noindex>",
    }
    result = audit.metadata(crawl(site))
    assert result.titles["http://example.test/c"] == "Cups"
    assert result.meta["http://example.test/hidden"] == {"robots": "noindex"}
    assert paths(result.missing_titles) == ["/b"]
    assert paths(result.missing_descriptions) == ["/c"]
    assert {text: paths(urls) for text, urls in result.duplicate_titles.items()} == {
        "Tea": ["/", "/a"]
    }
    assert paths(result.duplicate_descriptions["All of it"]) == ["/", "/b"]
    assert len(result.duplicate_descriptions) == 1


def test_orphans_are_in_the_sitemap_and_linked_from_no_other_page():
    feed = "<rss><channel><title>News</title><item><link>/story</link></item></channel></rss>"
    site = {
        "/": anchors("/linked?utm_source=x", "/old", "/feed"),
        "/sitemap.xml": sitemap("/", "/linked", "/new", "/alone", "/vain", "/lost"),
        "/old": redirect("/new"),
        "/vain": anchors("/vain", "#top") + "<link rel=canonical href=/alone>",
        "/feed": Reply(feed, content_type="application/rss+xml"),
        **dict.fromkeys(["/linked", "/new", "/alone", "/story"], "here"),
    }
    assert paths(audit.metadata(crawl(site, sitemaps=True)).orphans) == ["/alone", "/vain"]
