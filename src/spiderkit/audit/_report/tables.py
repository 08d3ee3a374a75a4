"""Sortable tables of bounded length."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from itertools import groupby, islice
from typing import NamedTuple, TypeVar

from spiderkit import Link
from spiderkit.audit._report.markup import Content, Html, clipped, counted, join, muted, tag

T = TypeVar("T")

ITEMS_IN_VIEW = 3
MAX_ITEMS = 20
MAX_HREF = 2048


class Number(NamedTuple):
    """A cell that sorts by `value` and shows `text`."""

    value: float
    text: str


Cell = int | Number | str
Row = Mapping[str, Cell]  # by the column's heading


class Tables:
    """Makes the tables of one report, and owns its limit on rows.

    Args:
        origin: The site's scheme and host, which its URLs are shown without.
    """

    def __init__(self, origin: str, max_rows: int) -> None:
        self._origin = origin
        self._max_rows = max_rows

    def table(
        self,
        heading: str,
        note: str,
        items: Collection[T],
        row: Callable[[T], Row],
        *,
        id: str,
        top: int | None = None,
        badge: Html | None = None,
    ) -> Html:
        """A table under its heading, or nothing without items. `top` makes it a ranking."""
        if not items:
            return Html()
        most = min(top or self._max_rows, self._max_rows)
        rows = [row(item) for item in islice(items, most)]
        body = (tag("tr", map(_cell, each.values())) for each in rows)
        table = tag("table", tag("thead", tag("tr", _headings(rows[0]))), tag("tbody", body))
        left_out = 0 if top else len(items) - len(rows)
        more = tag("p", f"Left out of this report: {left_out:,} more.", class_="more")
        count = None if top else tag("span", f"{len(items):,}", class_="count")
        return tag(
            "div",
            tag("h3", badge, heading, count),
            tag("p", note, class_="note") if note else None,
            tag("div", table, class_="scroll"),
            more if left_out else None,
            id=id,
            class_="listing",
        )

    def url(self, url: str) -> Html:
        own = url.startswith(self._origin + "/")
        label = clipped(url[len(self._origin) :] if own else url)
        is_safe = url.startswith(("http://", "https://")) and len(url) <= MAX_HREF
        return tag("a", label, href=url) if is_safe else join(label)

    def shortened(self, text: str) -> str:
        """A sentence with the site's own URLs shown as paths."""
        return f" {text}".replace(f" {self._origin}/", " /")[1:]

    def sources(self, links: Sequence[Link]) -> Html:
        """A line for each page that holds some of these links."""
        lines, shown = [], 0
        for source, on_page in islice(groupby(links, lambda link: link.source), MAX_ITEMS):
            first, others = next(on_page), sum(1 for _ in on_page)
            shown += 1 + others
            again = f" and {counted(others, 'more time')}" if others else ""
            page = "Start of the crawl" if source is None else self.url(source)
            lines.append((page, " ", muted(describe(first), again)))
        rest = len(links) - shown
        return _folded(lines, f"and {counted(rest, 'more link')}" if rest else None, "More pages")


def describe(link: Link) -> str:
    """The line and text by which to find a link in its page."""
    details = [f"line {link.line}"] if link.line else []
    if link.text:
        details.append(f"“{clipped(link.text, 60)}”")
    elif link.kind not in ("a", "seed", "sitemap"):
        details.append(link.kind)
    return ", ".join(details)


def listing(items: Sequence[T], show: Callable[[T], Content], total: int | None = None) -> Html:
    """A few items in view, some more on request, and the number of the rest.

    Args:
        total: How many there are, if `items` holds only the first.
    """
    total = total or len(items)
    rest = f"and {total - MAX_ITEMS:,} more" if total > MAX_ITEMS else None
    lines = [show(item) for item in items[:MAX_ITEMS]]
    return _folded(lines, rest, f"{total - ITEMS_IN_VIEW:,} more")


def _folded(lines: Sequence[Content], rest: str | None, summary: str) -> Html:
    items = [tag("li", line) for line in lines]
    if rest:
        items.append(tag("li", muted(rest)))
    if len(items) <= ITEMS_IN_VIEW + 1:
        return tag("ul", items)
    more = tag("details", tag("summary", summary), tag("ul", items[ITEMS_IN_VIEW:]))
    return join((tag("ul", items[:ITEMS_IN_VIEW]), more))


def _headings(row: Row) -> Iterator[Html]:
    styles = {"Reason": "narrow", list(row)[-1]: "wide"}
    for name, cell in row.items():
        style = styles.get(name) if isinstance(cell, str) else "number"
        yield tag("th", tag("button", name), scope="col", class_=style)


def _cell(cell: Cell) -> Html:
    if isinstance(cell, int):
        cell = Number(cell, f"{cell:,}")
    if isinstance(cell, Number):
        return tag("td", cell.text, class_="number", data_value=cell.value)
    return tag("td", cell if isinstance(cell, Html) else clipped(cell))
