"""The sections on links, HTML, and titles and meta tags."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence, Sized
from itertools import chain, groupby

from spiderkit import Failure, HtmlError, Link
from spiderkit.audit._html import PageErrors
from spiderkit.audit._links import LinkAudit, Redirect
from spiderkit.audit._metadata import MetadataAudit
from spiderkit.audit._report.charts import Bar, bar_chart, commonest
from spiderkit.audit._report.markup import Content, Html, clipped, muted, tag
from spiderkit.audit._report.tables import MAX_ITEMS, Cell, Column, Tables, describe, listing

_LINKS = Column("Links", "number")
_PAGES = Column("Pages", "number")
_FOUND_ON = Column("Found on", "wide")

_REASONS = {
    "anchors_unread": "Anchor not checked",
    "asset": "Asset, not fetched",
    "connect": "No connection",
    "denied": "Access denied",
    "dns": "Unknown host",
    "network": "Connection lost",
    "nofollow": "Marked nofollow",
    "not_fetched": "Not visited",
    "outside": "On another site",
    "protocol": "Invalid response",
    "robots": "Barred by robots.txt",
    "robots_unreachable": "robots.txt unavailable",
    "script_route": "Anchor read by a script",
    "timeout": "Timed out",
    "tls": "Certificate or TLS error",
}


def link_tables(tables: Tables, links: LinkAudit) -> Iterator[Content]:
    def with_reason(url: str) -> Sequence[Cell]:
        reason = links.reasons[url]
        label = tag("span", _label(reason), title=clipped(reason.message))
        places = links.broken.get(url) or links.unchecked[url]
        return tables.url(url), label, len(places), tables.places(places)

    columns = Column("Target"), Column("Reason", "narrow"), _LINKS, _FOUND_ON
    yield tables.table(
        "Broken link targets",
        "Following a link to one of these ends in an error. The most linked come first.",
        columns,
        _largest_first(links.broken),
        with_reason,
        id="broken",
    )
    anchors = links.broken_anchors
    yield tables.table(
        "Broken anchors",
        "The page opens, but has nothing with the name after the #, so visitors land at its top.",
        (Column("Target"), _LINKS, _FOUND_ON),
        _largest_first(anchors),
        lambda url: (tables.url(url), len(anchors[url]), tables.places(anchors[url])),
        id="anchors",
    )
    yield _pages_to_mend(tables, links)
    yield tables.table(
        "Malformed links",
        "A browser cannot read these as addresses.",
        (Column("Written as"), _PAGES, _FOUND_ON),
        _largest_first(links.invalid),
        lambda text: (text, len(links.invalid[text]), tables.urls(links.invalid[text])),
        id="invalid",
    )
    yield tables.table(
        "Redirects",
        "Linking straight to the last address saves visitors a request for each hop.",
        (Column("Chain"), Column("Hops", "number"), _LINKS, _FOUND_ON),
        sorted(links.redirects.values(), key=lambda each: (-len(each.chain), -len(each.links))),
        lambda each: _redirect_row(tables, each),
        id="redirects",
    )
    yield tables.table(
        "Link targets not checked",
        "These may be good or broken. The crawl did not ask for them, or was turned away.",
        columns,
        _largest_first(links.unchecked),
        with_reason,
        id="unchecked",
    )
    charts = [
        _reason_chart(
            "Why targets are broken", [links.reasons[url] for url in links.broken], "bad"
        ),
        _reason_chart("Why targets were not checked", [links.reasons[u] for u in links.unchecked]),
    ]
    if any(charts):
        yield tag("div", charts, class_="charts")


def _pages_to_mend(tables: Tables, links: LinkAudit) -> Html:
    counts: Counter[str] = Counter()
    examples: dict[str, list[tuple[str, Link]]] = {}
    targets: Counter[str] = Counter()
    for target, found in chain(links.broken.items(), links.broken_anchors.items()):
        for source, on_page in groupby(found, lambda link: link.source):
            if source is not None:
                first = next(on_page)
                counts[source] += 1 + sum(1 for _ in on_page)
                targets[source] += 1
                if targets[source] <= MAX_ITEMS:
                    examples.setdefault(source, []).append((target, first))

    def row(url: str) -> Sequence[Cell]:
        broken = listing(
            examples[url],
            lambda each: (tables.url(each[0]), " ", muted(describe(each[1]))),
            total=targets[url],
        )
        return tables.url(url), counts[url], broken

    return tables.table(
        "Pages to mend",
        "The same broken links and anchors, by the page that holds them.",
        (Column("Page"), _LINKS, Column("Broken targets", "wide")),
        sorted(counts, key=lambda url: (-counts[url], url)),
        row,
        id="sources",
    )


def _largest_first(groups: Mapping[str, Sized]) -> list[str]:
    return sorted(groups, key=lambda name: -len(groups[name]))


def _label(reason: Failure) -> str:
    if reason.kind == "status":
        return reason.message
    return name_of(reason.kind)


def name_of(kind: str) -> str:
    """A kind of failure, as a reader would call it."""
    return _REASONS.get(kind) or kind.replace("_", " ").capitalize()


def _reason_chart(title: str, reasons: Sequence[Failure], tone: str | None = None) -> Html:
    counts = Counter(map(_label, reasons))
    bars = commonest(Bar(label, count, tone) for label, count in counts.items())
    return bar_chart(title, bars) if len(bars) > 1 else Html()


def _redirect_row(tables: Tables, redirect: Redirect) -> Sequence[Cell]:
    hops = (
        tag("li", "→ " if at else None, tables.url(url), " ", muted(str(status or "")))
        for at, (url, status) in enumerate(zip(redirect.chain, redirect.statuses, strict=True))
    )
    count = len(redirect.links)
    return tag("ul", hops), len(redirect.chain) - 1, count, tables.places(redirect.links)


def html_tables(tables: Tables, pages: Mapping[str, PageErrors]) -> Iterator[Content]:
    by_code: dict[str, list[tuple[str, HtmlError]]] = {}
    for url in sorted(pages):
        for error in pages[url].firsts:
            by_code.setdefault(error.code, []).append((url, error))

    def code_row(code: str) -> Sequence[Cell]:
        found = by_code[code]
        example = tag("span", clipped(found[0][1].message), title=code)
        times = sum(pages[url].counts[code] for url, _ in found)
        places = listing(found, lambda each: (tables.url(each[0]), " ", _position(each[1])))
        return example, len(found), times, places

    def page_row(url: str) -> Sequence[Cell]:
        errors = listing(pages[url].firsts, lambda each: (each.message, " ", _position(each)))
        return tables.url(url), pages[url].counts.total(), errors

    yield tables.table(
        "Kinds of error",
        "Browsers mend most errors, but not always as the author meant. "
        "One that is on many pages usually comes from a template.",
        (Column("Example"), _PAGES, Column("Errors", "number"), _FOUND_ON),
        _largest_first(by_code),
        code_row,
        id="html-kinds",
    )
    yield tables.table(
        "Pages with HTML errors",
        "",
        (Column("Page"), Column("Errors", "number"), Column("The first of each kind", "wide")),
        sorted(pages, key=lambda url: (-pages[url].counts.total(), url)),
        page_row,
        id="html-errors",
    )


def _position(error: HtmlError) -> Html:
    if (error.line, error.column) == (1, 0):  # it is about the page as a whole
        return Html()
    return tag("span", f"line {error.line}, column {error.column}", class_="muted position")


def metadata_tables(tables: Tables, metadata: MetadataAudit) -> Iterator[Content]:
    def pages(heading: str, note: str, urls: Sequence[str], id: str) -> Html:
        columns = Column("Page"), Column("Title", "wide")
        return tables.table(
            heading,
            note,
            columns,
            urls,
            lambda url: (tables.url(url), metadata.titles.get(url) or muted("None")),
            id=id,
        )

    def duplicates(noun: str, groups: Mapping[str, Sequence[str]]) -> Html:
        return tables.table(
            f"Duplicate {noun}s",
            "These pages are hard to tell apart in search results.",
            (Column(noun.capitalize()), _PAGES, _FOUND_ON),
            groups,
            lambda text: (text, len(groups[text]), tables.urls(groups[text])),
            id=f"duplicate-{noun}s",
        )

    def page_row(url: str) -> Sequence[Cell]:
        tags = listing(
            list(metadata.meta[url].items()),
            lambda each: (muted(clipped(each[0], 40)), " ", clipped(each[1])),
        )
        return tables.url(url), metadata.titles.get(url) or muted("None"), tags

    note = "The title names a page in tabs, bookmarks and search results."
    yield pages("Missing titles", note, metadata.missing_titles, "missing-titles")
    yield duplicates("title", metadata.duplicate_titles)
    note = "Search engines often show the description under the title."
    yield pages("Missing descriptions", note, metadata.missing_descriptions, "missing-descriptions")
    yield duplicates("description", metadata.duplicate_descriptions)
    note = "The sitemap lists these, but no page that was visited links to them."
    yield pages("Orphaned pages", note, metadata.orphans, "orphans")
    columns = Column("Page"), Column("Title"), Column("Meta tags", "wide")
    yield tables.table("All pages", "", columns, metadata.meta, page_row, id="pages")
