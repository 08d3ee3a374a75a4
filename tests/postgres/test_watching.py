from tests.revisit.conftest import World
from tests.revisit.test_lastmod import DAY, publish


def test_differences_and_trusted_dates(url):
    world = World(url)
    world.clock.advance(20_000 * DAY)
    site, now = world.site, world.clock.now()
    site["/"], site["/quiet"], site["/edited"] = "home", "one", "<title>Tea</title>one"
    publish(world, {"/quiet": now - 9 * DAY, "/edited": now - 9 * DAY})
    world.refresh(sitemaps=True, trust_lastmod=True)
    site["/edited"] = "<title>Pills</title>two"
    publish(world, {"/quiet": now - 9 * DAY, "/edited": now + DAY})
    pages = world.refresh(sitemaps=True, trust_lastmod=True, after=2 * DAY)
    assert [path for path in sorted(pages) if ".xml" not in path] == ["/", "/edited"]
    for page in (pages["/edited"], world.stored()["/edited"]):
        assert (page.previous["title"], page.diff()) == ("Tea", "-one\n+two")
