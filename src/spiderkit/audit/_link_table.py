"""Every link of every page, as five numbers each.

Sites repeat their targets and anchor texts on page after page, so each is kept once, and a `Link`
is made again only when it is looked at.
"""

from array import array
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Generic, NamedTuple, TypeVar, overload

from spiderkit import Link, Page
from spiderkit.audit._pages import exists

T = TypeVar("T", bound=Hashable)


class Manner(NamedTuple):
    """How a link is made, which few links differ in."""

    kind: str
    rel: tuple[str, ...]
    nofollow: bool
    asset: bool
    depth: int


class Source(NamedTuple):
    """A page that holds links. A seed's has no URL."""

    url: str | None
    is_feed: bool
    numbers: "array[int]"


class _Numbered(Generic[T]):
    def __init__(self) -> None:
        self.values: list[T] = []
        self._numbers: dict[T, int] = {}

    def number(self, value: T) -> int:
        number = self._numbers.setdefault(value, len(self.values))
        if number == len(self.values):
            self.values.append(value)
        return number


_WIDTH = 5  # URL, fragment, manner, text, line
_OFFSET_BITS = 32


class LinkTable:
    """A link's place is one number: that of its source, and its offset there.

    Attributes:
        invalid: For the key of each page that has any, its URL and the targets that are not URLs.
    """

    def __init__(self) -> None:
        self.invalid: dict[str, tuple[str, tuple[str, ...]]] = {}
        self._strings: _Numbered[str] = _Numbered()
        self._manners: _Numbered[Manner] = _Numbered()
        self._names: _Numbered[tuple[str, bool]] = _Numbered()
        self._sources: list[Source] = []

    def add(self, page: Page) -> None:
        """Take a page's links, in place of those of an earlier visit to it."""
        if _comes_from_no_page(page.link):
            self._put((page.key, True), page.link.source, False, [page.link])
        self.invalid.pop(page.key, None)
        links: Iterable[Link] = ()
        if exists(page) and not page.external:
            links = page.links
            if page.links.invalid:
                self.invalid[page.key] = page.url, tuple(page.links.invalid)
        # A feed's entries have the kind "sitemap" too, but only a feed has a title.
        self._put((page.key, False), page.url, page.title is not None, links, page.nofollow)

    def _put(
        self,
        name: tuple[str, bool],
        url: str | None,
        is_feed: bool,
        links: Iterable[Link],
        nofollow: bool = False,
    ) -> None:
        string, manner = self._strings.number, self._manners.number
        numbers: list[int] = []
        for link in links:
            if link.request is None or link.request.method == "GET":
                how = Manner(link.kind, link.rel, link.nofollow or nofollow, link.asset, link.depth)
                numbers += (
                    string(link.url),
                    string(link.fragment),
                    manner(how),
                    string(link.text),
                    link.line or 0,
                )
        at = self._names.number(name)
        self._sources[at : at + 1] = [Source(url, is_feed, array("I", numbers))]

    def __len__(self) -> int:
        return sum(len(source.numbers) for source in self._sources) // _WIDTH

    def scan(self) -> Iterator[tuple[int, Source, str, str, Manner]]:
        """The place, source, URL, fragment and manner of each link."""
        strings, manners = self._strings.values, self._manners.values
        for number, source in enumerate(self._sources):
            row = source.numbers
            for at in range(0, len(row), _WIDTH):
                place = number << _OFFSET_BITS | at
                yield place, source, strings[row[at]], strings[row[at + 1]], manners[row[at + 2]]

    def link_at(self, place: int) -> Link:
        number, at = divmod(place, 1 << _OFFSET_BITS)
        source, strings = self._sources[number], self._strings.values
        url, fragment, manner, text, line = source.numbers[at : at + _WIDTH]
        return Link(
            url=strings[url],
            fragment=strings[fragment],
            text=strings[text],
            source=source.url,
            line=line or None,
            **self._manners.values[manner]._asdict(),
        )


def _comes_from_no_page(link: Link) -> bool:
    """It is a seed, or robots.txt names it as a sitemap."""
    named_by_robots = link.kind == "sitemap" and (link.source or "").endswith("/robots.txt")
    return link.kind == "seed" or named_by_robots


class LinkList(Sequence[Link]):
    """Some of a table's links."""

    __slots__ = ("_table", "places")

    def __init__(self, table: LinkTable) -> None:
        self._table = table
        self.places = array("Q")

    def __len__(self) -> int:
        return len(self.places)

    @overload
    def __getitem__(self, index: int) -> Link: ...
    @overload
    def __getitem__(self, index: slice) -> list[Link]: ...
    def __getitem__(self, index: int | slice) -> Link | list[Link]:
        if isinstance(index, slice):
            return list(map(self._table.link_at, self.places[index]))
        return self._table.link_at(self.places[index])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, LinkList | list | tuple) and list(self) == list(other)

    def __repr__(self) -> str:
        return repr(list(self))
