"""Every audit at once, in one pass."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from attrs import frozen

from spiderkit import Collection, Crawl, Page
from spiderkit.audit._html import HtmlDigest, PageErrors
from spiderkit.audit._links import LinkAudit, LinkChecker
from spiderkit.audit._metadata import MetadataAudit, MetadataCollector
from spiderkit.audit._pages import each_page
from spiderkit.audit._statistics import SiteStatistics, statistics


@frozen(kw_only=True)
class Report:
    """What `report` found, for a program to act on.

    Attributes:
        links: As from `links`.
        metadata: As from `metadata`.
        statistics: As from `statistics`.
        html: The number of HTML errors with each code. Empty without `validate`.
        cut_short: The crawl left known URLs unvisited. Only a `Crawl` or a `Collection`
            can tell: for any other pages it is None.
    """

    links: LinkAudit
    metadata: MetadataAudit
    statistics: SiteStatistics
    html: Counter[str]
    cut_short: bool | None


@frozen(kw_only=True)
class Findings:
    """A `Report`, and what else goes into its file.

    Attributes:
        html: None if the pages were not validated.
        not_stored: How many pages could not be validated, for lack of their bodies.
        period: The Unix times of the first and last fetch.
    """

    report: Report
    html: Mapping[str, PageErrors] | None
    not_stored: int
    has_sitemap: bool
    period: tuple[float, float] | None
    stop_reason: str | None
    pending: int


def examine(pages: Iterable[Page], *, validate: bool) -> Findings:
    checker, collector, digest = LinkChecker(), MetadataCollector(), HtmlDigest()
    period: tuple[float, float] | None = None

    def examined() -> Iterator[Page]:
        nonlocal period
        for page in each_page(pages):
            checker.add(page)
            collector.add(page)
            if validate:
                digest.add(page)
            if at := page.fetched_at:
                period = (min(period[0], at), max(period[1], at)) if period else (at, at)
            yield page

    figures = statistics(examined())

    stop_reason, pending = None, None
    if isinstance(pages, Crawl):
        stop_reason, pending = pages.stats.stop_reason, pages.stats.pending
    elif isinstance(pages, Collection):
        pending = pages.pending

    codes: Counter[str] = Counter()
    for errors in digest.pages.values():
        codes.update(errors.counts)
    orphans = checker.orphans()
    report = Report(
        links=checker.result(),
        metadata=collector.result(orphans or []),
        statistics=figures,
        html=codes,
        cut_short=None if pending is None else pending > 0,
    )
    return Findings(
        report=report,
        html=digest.pages if validate and (digest.pages or not digest.not_stored) else None,
        not_stored=len(digest.not_stored),
        has_sitemap=orphans is not None,
        period=period,
        stop_reason=stop_reason,
        pending=pending or 0,
    )
