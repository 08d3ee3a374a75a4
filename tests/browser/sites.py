"""What the browser's tests share."""

from urllib.parse import urlsplit

import spiderkit
from spiderkit.testing import Reply


def script(source, **headers):
    return Reply(source, content_type="text/javascript", headers=headers)


def redirect(url, status=302):
    return Reply(status=status, headers={"Location": url})


def showing(expression):
    """A page whose text becomes the value of an asynchronous expression, or "refused"."""
    return f"""<body>...<script>
        const get = async (url, options) => (await fetch(url, options)).text();
        (async () => {expression})().catch(() => "refused")
            .then(text => document.body.textContent = text);
        </script>"""


async def crawl(site, fetcher, paths=("/",), **options):
    """The pages by path."""
    seeds = [site.url(path) for path in paths]
    run = spiderkit.crawl(seeds, fetcher=fetcher, **{"delay": 0, **options})
    return {urlsplit(page.url).path: page async for page in run}
