"""Pages made of markup, with no crawl."""

import spiderkit
from spiderkit.forms import find_forms


def forms_in(html, url="http://example.test/page"):
    page = spiderkit.Page(
        key=url,
        link=spiderkit.Link(url=url),
        response=spiderkit.Response(request=spiderkit.Request(url), status=200),
        document=spiderkit.parse(html, url=url),
    )
    return find_forms(page)
