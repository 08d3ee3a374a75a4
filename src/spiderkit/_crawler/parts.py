"""Everything that a run is made of, after the defaults have been filled in."""

from collections.abc import Callable
from typing import Literal

from attrs import frozen

from spiderkit._clock import Clock
from spiderkit._crawler.retry import Retry
from spiderkit._crawler.scope import Scope
from spiderkit._protocols import (
    Fetcher,
    Frontier,
    Parser,
    Politeness,
    Prioritizer,
    RevisitPolicy,
    Store,
)
from spiderkit._records import Link, Page, Response
from spiderkit._urls import Traps


@frozen(kw_only=True)
class Parts:
    frontier: Frontier
    politeness: Politeness
    fetcher: Fetcher
    parser: Parser
    prioritizer: Prioritizer
    store: Store | None
    revisit: RevisitPolicy | None
    clock: Clock
    scope: Scope | None
    link_filter: Callable[[Link], bool] | None
    user_agent: str
    allow_private: bool | None
    concurrency: int
    retry: Retry
    url_key: Callable[[str], str]
    wants_body: Callable[[Response], bool] | None
    traps: Traps | None
    duplicates: Literal["exact", "near"] | None
    fingerprint: Callable[[Page], str | bytes] | None

    def replaceable(self) -> list[object]:
        """Each part once, though one object may play two roles."""
        parts = (self.store, self.frontier, self.politeness, self.fetcher, self.parser)
        return list({id(part): part for part in (*parts, self.prioritizer, self.revisit)}.values())


@frozen(kw_only=True)
class RunOptions:
    max_pages: int | None
    max_depth: int | None
    max_seconds: float | None
    sitemaps: bool
    refresh: bool
