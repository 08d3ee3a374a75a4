import spiderkit
from spiderkit import Document, Failure, Link, Page, Request, Response
from spiderkit.testing import Reply, Site

HOSTILE = "\"'></title></script></svg><img src=/x onerror=alert(1)><script>alert(2)</script>"


def redirect(to, status=301):
    return Reply(status=status, headers={"Location": to})


def anchors(*targets):
    return "\n".join(f'<a href="{target}">to {target}</a>' for target in targets)


def crawl(site, **options):
    """A crawl in process, of a `Site` or its routes."""
    site = site if isinstance(site, Site) else Site(site)
    options.setdefault("retry", spiderkit.Retry(attempts=1))
    return spiderkit.crawl(site.url("/"), fetcher=site, delay=0, **options)


def paths(urls):
    return [url.removeprefix("http://example.test") for url in urls]


def sitemap(*paths):
    entries = "".join(f"<url><loc>http://example.test{path}</loc></url>" for path in paths)
    return Reply(f"<urlset>{entries}</urlset>", content_type="application/xml")


def every_fault():
    """Page n links to the first n of 14 missing pages."""
    routes = {
        f"/p{number}": "<title>Same</title><meta name=description content=Same>"
        + anchors(*(f"/lost{each}" for each in range(number)))
        for number in range(1, 15)
    }
    routes["/"] = anchors(*routes, "/old", "#x", "http://[", "http://other.test/")
    return {**routes, "/old": redirect("/p1"), "/sitemap.xml": sitemap("/alone"), "/alone": "</p>"}


def hostile_pages():
    url = "http://example.test/" + HOSTILE
    bad_urls = [url + "1", url + "2", "javascript:alert(3)"]
    links = [Link(url=each, text=HOSTILE, kind=HOSTILE) for each in bad_urls]
    links.append(Link(url=url, fragment=HOSTILE))
    document = Document(
        links=spiderkit.Links(links, invalid=[HOSTILE]),
        title=HOSTILE + "\ud800\u202e\0",
        meta={HOSTILE: HOSTILE * 1000},
        html="<img src='<script>alert(4)</script>'>",
    )
    headers = {"Server": HOSTILE, "Content-Type": HOSTILE}
    for each, status, error in [
        (url, 200, None),
        (bad_urls[0], None, Failure(kind=HOSTILE, message=HOSTILE)),
        (bad_urls[1], 404, None),
    ]:
        response = Response(request=Request(each), status=status, headers=headers, error=error)
        yield Page(key=each, link=Link(url=each), response=response, document=document)
