"""Large pages share one memory budget, and are read in pieces without losing anything."""

import asyncio

import spiderkit
from spiderkit.forms import FormParser
from spiderkit.testing import Site
from tests.crawler.sites import links, start


def test_pages_that_fill_the_budget_are_parsed_one_at_a_time():
    class Counting(spiderkit.Wrapper):
        async def parse(self, response, link):
            held.append(link.url)
            return await super().parse(response, link)

    async def main():
        urls = [site.url(f"/{number}") for number in range(4)]
        options = {"concurrency": 4, "per_host": 4, "parser": Counting(spiderkit.MimeParser())}
        async for page in spiderkit.crawl(urls, fetcher=site, delay=0, **options):
            await asyncio.sleep(0.05)
            at_once.append(len(held))
            held.remove(page.url)

    held, at_once = [], []
    site = Site({}, default="<p>\N{GRINNING FACE}" + "word " * 400_000)
    asyncio.run(main())
    assert at_once == [1] * 4


def test_every_link_of_a_long_list_is_queued(tmp_path):
    site = Site({"/": links(*(f"/page/number/{number}" for number in range(11_000)))})
    assert start(site, state=tmp_path / "crawl.db", max_pages=1).run().pending == 11_000


def test_the_text_of_a_page_with_very_many_tags_is_whole():
    markup = "<b>a</b>" * 49_999 + "<p>&amp;<p>b<img alt=c>d"
    assert spiderkit.parse(markup, url="http://example.com/").text == "a" * 49_999 + "\n&\nb c d"


def test_forms_at_both_ends_of_a_large_page_are_submitted():
    form = "<form action=/{}><label>Search <input name=q></label><button>Search</button></form>"
    hidden = f"<script>{form.format('script')}</script><!--{form.format('comment')}-->"
    filler = f"<p title='{'x' * 1000}'>y</p>" * 600
    site = Site({"/": form.format("first") + filler + hidden + filler + form.format("last")})
    [page] = start(site, parser=FormParser({"q": "word"}), max_pages=1)
    assert {link.url.partition("?")[0] for link in page.links} == {
        site.url("/first"),
        site.url("/last"),
    }
