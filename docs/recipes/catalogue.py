"""Collect a catalogue that can be reached only through its search form.

python catalogue.py [URL]
"""

import sys
from html import escape
from urllib.parse import urlencode

import spiderkit
from spiderkit.forms import FormParser
from spiderkit.testing import Hit, Site

CITIES = ["Lyon", "Nantes", "Orléans"]


def collect(url: str, delay: float) -> None:
    parser = FormParser(values={"city": CITIES})
    for page in spiderkit.crawl(url, parser=parser, delay=delay):
        # Result lists carry a hint. What they link to are the records.
        if page.ok and page.depth > 0 and "form" not in page.link.hints:
            print(page.url, page.title)
    for stats in parser.stats:
        print(
            f"{stats.form.action}: {stats.results} results from {stats.submissions} submissions, "
            f"{stats.efficiency:.0%} of which found something"
        )


def demo_site() -> Site:
    """Sixty hotels, listed ten at a time for whoever names a city."""
    form = """<title>Hotels</title><form action="/search"><table>
        <tr><td>City<td><input name="f1">
        <tr><td>Sort by<td><select name="f2"><option>Name<option>Price</select>
        </table><button>Search</button></form>"""

    def search(hit: Hit) -> str:
        city, start = hit.query.get("f1", ""), int(hit.query.get("start", 0))
        found = [n for n in range(60) if CITIES[n % 3] == city]
        if not found:
            return f"{form}<p>No results for {escape(city)}."
        rows = "".join(f'<li><a href="/hotel?id={n}">Hotel {n}</a>' for n in found[start:][:10])
        query = escape(urlencode({**hit.query, "start": start + 10}))
        more = f'<a href="?{query}">Next</a>' if found[start + 10 :] else ""
        return f"{form}<ul>{rows}</ul>{more}"

    def hotel(hit: Hit) -> str:
        return f"<title>Hotel {int(hit.query['id'])}</title>"

    return Site({"/": form, "/search": search, "/hotel": hotel})


if len(sys.argv) > 1:
    collect(sys.argv[1], delay=1.0)
else:
    with demo_site().serve() as site:
        collect(site.url("/"), delay=0)
