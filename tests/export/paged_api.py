"""An API of five pages behind a token, and a scraper of it that can be interrupted in mid-page."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import spiderkit
from spiderkit.export import RowWriter
from spiderkit.testing import Reply, Site

TOKEN = {"Authorization": "Bearer s3cr3t"}
IDS = list(range(15))


def api():
    def items(hit):
        if hit.headers.get("Authorization") != TOKEN["Authorization"]:
            return Reply(status=401)
        start = int((json.loads(hit.body) if hit.body else hit.query).get("cursor", 0))
        after = start + 3 if start + 3 < len(IDS) else None
        body = json.dumps({"ids": IDS[start : start + 3], "next": after, "hit": len(site.hits)})
        headers = {"Link": f'<?cursor={after}>; rel="next"'} if after else {}
        return Reply(body, headers=headers, content_type="application/json")

    site = Site({"/items": items})
    return site


def scrape(url, state, path, paging, token_on, *, interrupt=None, refresh=False):
    """`interrupt` is called after the first row of the run's second page."""
    headers = TOKEN if token_on == "seed" else None
    if state.startswith("postgres"):
        from spiderkit.postgres import PostgresState

        state = PostgresState(state, lease_seconds=2)
    crawl = spiderkit.crawl(
        spiderkit.Request(url, headers=headers, json={} if paging == "post" else None),
        headers=None if headers else TOKEN,
        follow=paging == "link",
        state=state,
        refresh=refresh,
        delay=0,
    )
    with crawl, RowWriter(path) as rows:
        for number, page in enumerate(crawl):
            answer = page.json()
            for each in answer["ids"]:
                rows.write(page, {"id": each, "hit": answer["hit"]})
                if number == 1 and interrupt:
                    interrupt()
            if paging == "follow":
                crawl.follow(page, [link for link in page.links if "next" in link.rel])
            elif paging == "post" and answer["next"]:
                query = {"cursor": answer["next"]}
                crawl.follow(page, spiderkit.Request(url, json=query, headers=headers))


def scrape_until_killed(*arguments):
    command = [sys.executable, Path(__file__), *arguments]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode != 0 and not done.stderr, done.stderr


def ids_in(path):
    return sorted(json.loads(line)["id"] for line in path.read_text().splitlines())


if __name__ == "__main__":
    kill = getattr(signal, "SIGKILL", signal.SIGTERM)
    scrape(*sys.argv[1:], interrupt=lambda: os.kill(os.getpid(), kill))
