"""The first screen: what was looked at, how far it can be trusted, and what needs doing."""

from collections.abc import Iterator, Mapping, Sized
from itertools import chain

from spiderkit.audit._indexing.findings import KINDS
from spiderkit.audit._links import LinkAudit
from spiderkit.audit._report.charts import Bar, bar_chart
from spiderkit.audit._report.findings import Findings
from spiderkit.audit._report.indexing import TONES, by_code
from spiderkit.audit._report.markup import Content, Html, counted, size, tag
from spiderkit.audit._report.statistics import status_chart

_STOPS = {
    "max_pages": "It reached its limit of pages.",
    "max_seconds": "It reached its time limit.",
    "stopped": "It was stopped.",
}


def summary(findings: Findings) -> Html:
    links, site = findings.report.links, findings.report.statistics
    indexing = findings.report.indexing
    errors = sum(finding.severity == "error" for finding in indexing)
    # No errors is not yet good news, while there are lesser findings or checks not made.
    tone = "bad" if errors or not (indexing or indexing.unchecked) else None
    tiles = (
        _tile(len(links.broken), "broken link target", "bad"),
        _tile(len(links.broken_anchors), "broken anchor", "warn"),
        _tile(errors, "indexing error", tone),
        _tile(len(findings.report.metadata.meta), "HTML page"),
        _tile(links.total, "link"),
    )
    visited = counted(site.pages, "address", "addresses")
    content = size(sum(site.sizes.values()))
    extent = f"The crawl visited {visited} on {counted(len(site.hosts), 'host')} ({content})"
    if site.external:
        extent += f", and tried {counted(site.external, 'outside address', 'outside addresses')}"
    return tag(
        "section",
        tag("h2", "Summary"),
        (tag("p", notice, class_="notice", role="note") for notice in _notices(findings)),
        tag("p", extent + "."),
        tag("div", tiles, class_="tiles"),
        tag("table", tag("tbody", _check_rows(findings)), class_="checks"),
        tag("div", _link_chart(links), status_chart(site), class_="charts"),
        id="summary",
    )


def _notices(findings: Findings) -> Iterator[Content]:
    report = findings.report
    partial = "Findings cover only the part that was visited."
    missed = sum(reason.kind == "not_fetched" for reason in report.links.reasons.values())
    if findings.pending:
        waiting = counted(findings.pending, "known address was", "known addresses were")
        why = _STOPS.get(findings.stop_reason or "", "")
        yield tag("strong", "The crawl was cut short."), f" {why} {waiting} not visited. {partial}"
    elif missed:
        skipped = counted(missed, "linked address was", "linked addresses were")
        heading = tag("strong", "The crawl did not cover the whole site.")
        yield heading, f" {skipped} not visited. {partial}"
    if findings.not_stored:
        pages = counted(findings.not_stored, "page was", "pages were")
        yield tag("strong", f"{pages} not validated."), " The crawl did not store the markup."
    if not report.statistics.sizes:
        yield tag("strong", "No page could be fetched."), " There was nothing to examine."


def _link_chart(links: LinkAudit) -> Html:
    others = [
        Bar("Broken", _total(links.broken), "bad"),
        Bar("Broken anchor", _total(links.broken_anchors), "warn"),
        Bar("Not checked", _total(links.unchecked)),
    ]
    good = Bar("Good", links.total - sum(bar.value for bar in others), "good")
    return bar_chart("Links", [good, *others])


def _tile(number: int, noun: str, tone: str | None = None) -> Html:
    label = tag("span", noun if number == 1 else noun + "s")
    return tag("div", tag("b", f"{number:,}"), label, class_=tone and (tone if number else "good"))


def _check_rows(findings: Findings) -> Iterator[Html]:
    links, metadata = findings.report.links, findings.report.metadata
    lead = counted(_total(links.broken), "link leads", "links lead")
    meaning = f"{lead} to a page or file that gives an error"
    yield _row("Broken link targets", "broken", "bad", len(links.broken), meaning)
    lead = counted(_total(links.broken_anchors), "link leads", "links lead")
    meaning = f"{lead} to a section that is not there"
    yield _row("Broken anchors", "anchors", "warn", len(links.broken_anchors), meaning)
    faulty_links = chain(*links.broken.values(), *links.broken_anchors.values())
    sources = {link.source for link in faulty_links} - {None}
    yield _row("Pages to mend", "sources", "warn", len(sources), "Where those links stand")
    yield _row("Malformed links", "invalid", "warn", len(links.invalid), "Not valid addresses")
    yield _row("Redirects", "redirects", "info", len(links.redirects), "Links take a detour")

    indexing = findings.report.indexing
    for code, found in by_code(indexing).items():
        severity, heading = KINDS[code]
        meaning = "Not known to be good or bad" if code == "not_checked" else f"Indexing {severity}"
        yield _row(heading, code, TONES[severity], len(found), meaning)
    if not indexing and not indexing.unchecked:
        yield _row("Indexing faults", "indexing", "warn", 0, "")

    html = findings.html
    errors = f"{counted(findings.report.html.total(), 'error')} in all"
    faulty = None if html is None else len(html)
    yield _row("Pages with HTML errors", "html-errors", "warn", faulty, errors if html else "")

    for noun, missing, duplicates in (
        ("title", metadata.missing_titles, metadata.duplicate_titles),
        ("description", metadata.missing_descriptions, metadata.duplicate_descriptions),
    ):
        tone = "warn" if noun == "title" else "info"
        meaning = "Search engines must make up their own"
        yield _row(f"Missing {noun}s", f"missing-{noun}s", tone, len(missing), meaning)
        meaning = f"Shared by {counted(_total(duplicates), 'page')}"
        yield _row(f"Duplicate {noun}s", f"duplicate-{noun}s", tone, len(duplicates), meaning)

    if findings.has_sitemap:
        meaning = "In the sitemap, but no page links to them"
        yield _row("Orphaned pages", "orphans", "warn", len(metadata.orphans), meaning)
    else:
        yield _row("Orphaned pages", "orphans", "warn", None, "No sitemap was read")
    meaning = "Not known to be good or broken"
    yield _row("Link targets not checked", "unchecked", "info", len(links.unchecked), meaning)


def _total(groups: Mapping[str, Sized]) -> int:
    return sum(map(len, groups.values()))


def _row(name: str, table_id: str, tone: str, found: int | None, meaning: str) -> Html:
    """One check. `found` is None if it was not made."""
    if found is None:
        result = tag("span", "Not checked", class_="pill")
    elif found == 0:
        result, meaning = tag("span", "None", class_="pill good"), ""
    else:
        name = tag("a", name, href="#" + table_id)
        result = tag("span", f"{found:,}", class_=f"pill {tone}")
    cells = tag("td", result, class_="number"), tag("td", meaning, class_="muted")
    return tag("tr", tag("th", name, scope="row"), cells)
