"""Replace politeness: keep the default rules, and give each host a quota of requests for each run.

Run it with a URL, or with none to crawl a demo site.
`pytest own_politeness.py` checks the contract.
"""

import sys
from collections import Counter
from typing import Self

import spiderkit
from spiderkit import Failure, Request, Verdict
from spiderkit.testing import PolitenessContract, Site


class Quota(spiderkit.Wrapper):
    def __init__(self, wrapped: spiderkit.Politeness, quota: int) -> None:
        super().__init__(wrapped)
        self.quota = quota
        self.sent: Counter[str] = Counter()

    async def __aenter__(self) -> Self:
        self.sent.clear()  # Each run enters its parts.
        return await super().__aenter__()

    async def check(self, request: Request, now: float) -> Verdict:
        verdict: Verdict = await super().check(request, now)
        if verdict.refuse or verdict.first or verdict.wait:
            return verdict
        host = request.url.split("/")[2]
        if self.sent[host] >= self.quota:
            spent = Failure(kind="quota", message=f"{host} has had its {self.quota} requests")
            return Verdict(refuse=spent, temporary=True)  # Kept for the next run.
        self.sent[host] += 1
        return verdict


class TestQuota(PolitenessContract):
    def make_politeness(self) -> Quota:
        return Quota(spiderkit.Polite(), quota=3)


def main(url: str, delay: float) -> None:
    politeness = Quota(spiderkit.Polite(delay=delay), quota=3)
    for page in spiderkit.Crawler(politeness=politeness).crawl(url, max_pages=20):
        print(page.error.kind if page.error else page.status, page.url)


if __name__ == "__main__":
    if len(sys.argv) > 1:
        main(sys.argv[1], delay=1.0)
    else:
        home = "".join(f'<a href="/{name}">{name}</a>' for name in ("staff", "a", "b", "c"))
        pages = {"/": home, "/robots.txt": "User-agent: *\nDisallow: /staff"}
        site = Site(pages, default=lambda hit: "<p>A page")
        with site.serve():
            main(site.url("/"), delay=0.0)
