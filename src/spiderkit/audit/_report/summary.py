"""The first screen: what was looked at, how far it can be trusted, and what needs doing."""

from collections.abc import Iterator, Mapping, Sized
from itertools import chain
from typing import NamedTuple

from spiderkit.audit._links import LinkAudit
from spiderkit.audit._report.charts import Bar, bar_chart
from spiderkit.audit._report.figures import status_chart
from spiderkit.audit._report.findings import Findings
from spiderkit.audit._report.markup import Content, Html, counted, size, tag

_STOPS = {
    "max_pages": "It reached its limit of pages.",
    "max_seconds": "It reached its time limit.",
    "stopped": "It was stopped.",
}


class _Check(NamedTuple):
    """`found` is None if the check was not made."""

    name: str
    listing: str
    tone: str
    found: int | None
    meaning: str


def summary(findings: Findings) -> Html:
    links, figures = findings.report.links, findings.report.statistics
    tiles = (
        _tile(len(links.broken), "broken link target", "bad"),
        _tile(len(links.broken_anchors), "broken anchor", "warn"),
        _tile(len(findings.report.metadata.meta), "HTML page"),
        _tile(links.total, "link"),
    )
    visited = counted(figures.pages, "address", "addresses")
    content = size(sum(figures.sizes.values()))
    extent = f"The crawl visited {visited} on {counted(len(figures.hosts), 'host')} ({content})"
    if figures.external:
        extent += f", and tried {counted(figures.external, 'outside address', 'outside addresses')}"
    return tag(
        "section",
        tag("h2", "Summary"),
        (tag("p", notice, class_="notice", role="note") for notice in _notices(findings)),
        tag("p", extent + "."),
        tag("div", tiles, class_="tiles"),
        tag("table", tag("tbody", map(_row, _checks(findings))), class_="checks"),
        tag("div", _link_chart(links), status_chart(figures), class_="charts"),
        id="summary",
    )


def _notices(findings: Findings) -> Iterator[Content]:
    report = findings.report
    partial = "Findings cover only the part that was visited."
    missed = sum(reason.kind == "not_fetched" for reason in report.links.reasons.values())
    if report.cut_short:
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


def _checks(findings: Findings) -> Iterator[_Check]:
    links, metadata = findings.report.links, findings.report.metadata
    for name, listing, tone, targets, meaning in (
        (
            "Broken link targets",
            "broken",
            "bad",
            links.broken,
            "a page or file that gives an error",
        ),
        ("Broken anchors", "anchors", "warn", links.broken_anchors, "a section that is not there"),
    ):
        meaning = f"{counted(_total(targets), 'link leads', 'links lead')} to {meaning}"
        yield _Check(name, listing, tone, len(targets), meaning)
    faulty_links = chain(*links.broken.values(), *links.broken_anchors.values())
    sources = {link.source for link in faulty_links} - {None}
    yield _Check("Pages to mend", "sources", "warn", len(sources), "Where those links stand")
    yield _Check("Malformed links", "invalid", "warn", len(links.invalid), "Not valid addresses")
    yield _Check("Redirects", "redirects", "info", len(links.redirects), "Links take a detour")

    html = findings.html
    errors = f"{counted(findings.report.html.total(), 'error')} in all"
    faulty = None if html is None else len(html)
    yield _Check("Pages with HTML errors", "html-errors", "warn", faulty, errors if html else "")

    for noun, missing, duplicates in (
        ("title", metadata.missing_titles, metadata.duplicate_titles),
        ("description", metadata.missing_descriptions, metadata.duplicate_descriptions),
    ):
        tone = "warn" if noun == "title" else "info"
        meaning = "Search engines must make up their own"
        yield _Check(f"Missing {noun}s", f"missing-{noun}s", tone, len(missing), meaning)
        meaning = f"Shared by {counted(_total(duplicates), 'page')}"
        yield _Check(f"Duplicate {noun}s", f"duplicate-{noun}s", tone, len(duplicates), meaning)

    if findings.has_sitemap:
        meaning = "In the sitemap, but no page links to them"
        yield _Check("Orphaned pages", "orphans", "warn", len(metadata.orphans), meaning)
    else:
        yield _Check("Orphaned pages", "orphans", "warn", None, "No sitemap was read")
    meaning = "Not known to be good or broken"
    yield _Check("Link targets not checked", "unchecked", "info", len(links.unchecked), meaning)


def _total(groups: Mapping[str, Sized]) -> int:
    return sum(map(len, groups.values()))


def _row(check: _Check) -> Html:
    name: Content = check.name
    if check.found is None:
        result, meaning = tag("span", "Not checked", class_="pill"), check.meaning
    elif check.found == 0:
        result, meaning = tag("span", "None", class_="pill good"), ""
    else:
        name = tag("a", check.name, href="#" + check.listing)
        result, meaning = (
            tag("span", f"{check.found:,}", class_=f"pill {check.tone}"),
            check.meaning,
        )
    return tag(
        "tr",
        tag("th", name, scope="row"),
        tag("td", result, class_="number"),
        tag("td", meaning, class_="muted"),
    )
