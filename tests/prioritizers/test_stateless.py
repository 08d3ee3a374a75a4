import pytest

from spiderkit import Link, UsageError
from spiderkit.prioritizers import BreadthFirst, DepthFirst, Location, SitemapPriority
from spiderkit.testing import Reply
from tests.prioritizers.sites import order, page, url

TREE = {"home": "a b", "a": "a1 a2", "a1": "a11", "b": "b1"}


@pytest.mark.parametrize("prioritizer", [BreadthFirst(), None])
def test_breadth_first_is_the_default(prioritizer):
    assert order(TREE, prioritizer) == ["home", "a", "b", "a1", "a2", "b1", "a11"]


def test_depth_first():
    assert order(TREE, DepthFirst()) == ["home", "a", "a1", "a11", "a2", "b", "b1"]


def test_sitemap_priority():
    entries = "".join(
        f"<url><loc>{url(name)}</loc><priority>{priority}</priority></url>"
        for name, priority in [("low", 0.1), ("top", 1), ("high", 0.8)]
    )
    sitemap = Reply(f"<urlset>{entries}</urlset>", content_type="application/xml")
    fetched = order({"home": "unlisted", "sitemap.xml": sitemap}, SitemapPriority(), sitemaps=True)
    assert fetched[2:] == ["top", "high", "unlisted", "low"]


@pytest.mark.parametrize("priority", [None, "high", 7, -1, float("nan")])
def test_a_senseless_priority_is_the_default(priority):
    assert SitemapPriority().score(Link(url=url("a"), hints={"priority": priority})) == 0.5


@pytest.mark.parametrize(
    ("address", "score"),
    [
        ("http://example.test/", 1),
        ("http://www.example.test/about.php", 1),
        ("http://127.0.0.1:8000/", 1),
        ("http://[::1]/", 1),
        ("http://a.b.example.test/", 1 / 3),
        ("http://example.test/a/b/c", 1 / 3),
        ("http://example.test/?a=1&b=/x/y&", 1 / 3),
        ("http://example.test/photo.JPG", 0.25),
    ],
)
def test_location_prefers_plain_addresses(address, score):
    assert Location().score(Link(url=address)) == pytest.approx(score)


@pytest.mark.parametrize(
    ("address", "score"),
    [
        ("http://example.edu/", 2),
        ("http://example.xedu/", 1),
        ("http://ac.uk/", 3),
        ("http://co.uk/", 0.5),
        ("http://example.xn--p1ai/", 7),
        ("http://example.test/User_Guide.html", 4),
        ("http://example.test/user-guide-login", 0.4),
        ("http://example.test/blogin", 1),
        ("http://login.test/", 1),
        ("http://example.test/caf%C3%A9", 6),
        ("http://example.test/a.pdf", 5),
        ("http://example.test/a.png", 0),
    ],
)
def test_location_factors(address, score):
    location = Location(
        domains={".EDU": 2, "uk": 0.5, "ac.uk": 3, "рф": 7},
        keywords={"user guide": 4, "Login": 0.1, "café": 6},
        types={"application/PDF": 5, "image/*": 0},
    )
    assert location.score(Link(url=address)) == pytest.approx(score)


def test_location_weighs_the_real_type_and_length():
    def weight(mime, kib):
        return Location().weight(page("a", headers={"Content-Type": mime}, body=b"x" * 1024 * kib))

    assert weight("text/html", 30) == pytest.approx(1)
    assert weight("application/zip", 30) == pytest.approx(0.25)
    assert 0 < weight("text/html", 1) < 1 < weight("text/html", 1000) < 2.1


@pytest.mark.parametrize(
    "options",
    [
        {"keywords": ["docs"]},
        {"keywords": {"--": 1}},
        {"keywords": {"*": 1}},
        {"domains": {"edu": -1}},
        {"domains": {"edu": "2"}},
        {"domains": {"a..b": 2}},
        {"types": {"pdf": 2}},
    ],
)
def test_location_names_a_bad_option(options):
    with pytest.raises(UsageError, match=next(iter(options))):
        Location(**options)
