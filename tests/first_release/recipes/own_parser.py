"""Crawl a JSON API with a parser of your own.

Usage: python own_parser.py [URL]
"""

import json
import sys

import spiderkit
from spiderkit import Document, Failure, Link, Response
from spiderkit.testing import Reply, Site


class ApiParser(spiderkit.Parser):
    """Reads objects like {"name": "...", "related": ["/url", ...]}."""

    async def parse(self, response: Response, link: Link, /) -> Document:
        try:
            record = json.loads(response.body)
            links = [Link(url=str(url), kind="api") for url in record["related"]]
            return Document(title=str(record["name"]), links=links)
        except (ValueError, KeyError, TypeError, RecursionError) as error:
            # An exception would stop the crawl. A bad body should cost only its own page.
            return Document(error=Failure(kind="bad_record", message=str(error)))


def main(url: str, delay: float = 1.0) -> None:
    # parser=ApiParser() would replace the default altogether. This keeps it for other types.
    parser = spiderkit.MimeParser({"application/json": ApiParser()})
    for page in spiderkit.crawl(url, parser=parser, delay=delay, max_pages=100):
        print(page.url, page.error or page.title)


def demo_site() -> Site:
    records = {
        "/api/tea": '{"name": "Tea", "related": ["milk", "sugar"]}',
        "/api/milk": '{"name": "Milk", "related": ["tea"]}',
        "/api/sugar": '{"name": "Sug',
    }
    replies = {path: Reply(body, content_type="application/json") for path, body in records.items()}
    return Site({"/": '<title>Shop</title><a href="/api/tea">API</a>', **replies})


if __name__ == "__main__":
    if len(sys.argv) > 1:
        main(sys.argv[1])
    else:
        site = demo_site()
        with site.serve():
            main(site.url("/"), delay=0)
