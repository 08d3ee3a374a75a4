import pytest

import spiderkit
from spiderkit.testing import Reply, Site

FEEDS = [
    "<rss><channel><image><url>i</url></image><lastBuildDate>{at}</lastBuildDate>"
    "<pubDate><![CDATA[{at}]]></pubDate><item><pubDate>{item}</pubDate></item></channel></rss>",
    "<?xml version='1.0'?><!-- {at} --><feed><entry><updated>{item}</updated></entry>"
    "<updated>{at}</updated></feed>",
    "<rdf:RDF xmlns='http://purl.org/rss/1.0/'><channel><dc:date>{at}</dc:date></channel>"
    "<item><dc:date>{item}</dc:date></item></rdf:RDF>",
    "<rss><channel><title>{item}</title><lastBuildDate>{at}</lastBuildDate></channel></rss>",
    "<urlset><url><lastmod>{item}</lastmod></url></urlset><!-- cached at {at} -->",
]


@pytest.mark.parametrize("bodies", [True, False])
@pytest.mark.parametrize("feed", FEEDS)
def test_a_build_date_alone_is_no_change(tmp_path, feed, bodies):
    changes = []
    for at, item in enumerate([1, 1, 2, 2]):
        site = Site({"/": Reply(feed.format(at=at, item=item), content_type="text/xml")})
        state = spiderkit.SQLiteState(tmp_path / "c.db", bodies=bodies)
        [page] = spiderkit.crawl(site.url(), fetcher=site, delay=0, state=state, refresh=True)
        changes.append(page.change)
    assert changes == ["new", "same", "modified", "same"]
