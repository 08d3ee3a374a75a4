"""Spend a small budget of pages on one topic, and list the best pages found.

Run it with a URL and some words, or with nothing to crawl a demo site.
"""

import sys

import spiderkit
from spiderkit.prioritizers import PageRank, Similarity, Weighted
from spiderkit.testing import Hit, Site


def main(url: str, query: str, budget: int, delay: float) -> None:
    topic = Similarity(query)
    prioritizer = Weighted((topic, 4), (PageRank(), 1))
    pages = spiderkit.crawl(url, prioritizer=prioritizer, max_pages=budget, delay=delay)
    found = [(topic.weight(page), page.url) for page in pages if page.ok]
    for relevance, address in sorted(found, reverse=True)[:10]:
        print(f"{relevance:.2f} {address}")


def demo_page(hit: Hit) -> str | None:
    """Twenty sections of ten articles each. One section is about solar power."""
    match hit.path.split("/")[1:]:
        case [""]:
            return "".join(
                f'<a href="/{n}/">{"Solar" if n == 17 else "News"}</a> ' for n in range(20)
            )
        case [section, article]:
            text = "Solar panels make power." if section == "17" else "Nothing happened today."
            links = "" if article else " ".join(f'<a href="{n}">More</a>' for n in range(10))
            return f"<p>{text}</p>{links}"
    return None


if __name__ == "__main__":
    if len(sys.argv) > 2:
        main(sys.argv[1], " ".join(sys.argv[2:]), budget=100, delay=1.0)
    elif len(sys.argv) == 2:
        sys.exit("Give the topic's words after the URL.")
    else:
        with Site(default=demo_page).serve() as site:
            main(site.url("/"), "solar panels", budget=15, delay=0.02)
