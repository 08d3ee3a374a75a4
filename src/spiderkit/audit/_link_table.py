"""Every link of every page, as five numbers each.

Sites repeat their targets and anchor texts on page after page, so each is kept once, and a `Link`
is made again only when it is looked at.
"""

from array import array
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar, overload

from spiderkit import Link, Links, Page
from spiderkit.audit._pages import exists

T = TypeVar("T", bound=Hashable)


class LinkTraits(NamedTuple):
    """The fields of a link that have few distinct values, and so are kept as one number."""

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


class Numbering(dict[T, int]):
    """Gives each new key the next number."""

    def __init__(self) -> None:
        self.by_number: list[T] = []

    def __missing__(self, key: T) -> int:
        self.by_number.append(key)
        return self.setdefault(key, len(self))


_NUMBERS_PER_LINK = 5  # URL, fragment, traits, text, line
_OFFSET_BITS = 32


class LinkTable:
    """Owns all links. A link's position is its source's number and its offset there, in one int.

    Attributes:
        invalid: For the key of each page that has any, its URL and the targets that are not URLs.
    """

    def __init__(self) -> None:
        self.invalid: dict[str, tuple[str, tuple[str, ...]]] = {}
        self._strings: Numbering[str] = Numbering()
        self._traits: Numbering[LinkTraits] = Numbering()
        self._names: Numbering[tuple[str, bool]] = Numbering()
        self._sources: list[Source] = []

    def add(self, page: Page, loaded: Sequence[Page] = ()) -> None:
        """Take a page's links and subrequests, instead of those of an earlier visit to it."""
        link = page.link
        named_by_robots = link.kind == "sitemap" and (link.source or "").endswith("/robots.txt")
        if link.kind == "seed" or named_by_robots:  # no page holds this link
            self._put((page.key, True), Source(link.source, False, self._pack([link])))
        self.invalid.pop(page.key, None)
        links = page.links if exists(page) and not page.external else Links()
        if links.invalid:
            self.invalid[page.key] = page.url, tuple(links.invalid)
        if loaded:
            known = {*links.targets(assets=True, nofollow=True), *(p.redirect_to for p in loaded)}
            links = Links([*links, *(each.link for each in loaded if each.url not in known)])
        # A feed's entries have the kind "sitemap" too, but only a feed has a title.
        is_feed = page.title is not None
        self._put((page.key, False), Source(page.url, is_feed, self._pack(links, page.nofollow)))

    def _put(self, name: tuple[str, bool], source: Source) -> None:
        at = self._names[name]
        self._sources[at : at + 1] = [source]

    def _pack(self, links: Iterable[Link], nofollow: bool = False) -> "array[int]":
        strings, numbers = self._strings, array("I")
        for link in links:
            if link.request is None or link.request.method == "GET":
                flags = link.nofollow or nofollow, link.asset
                traits = self._traits[LinkTraits(link.kind, link.rel, *flags, link.depth)]
                url, fragment, text = strings[link.url], strings[link.fragment], strings[link.text]
                numbers.extend((url, fragment, traits, text, link.line or 0))
        return numbers

    def __len__(self) -> int:
        return sum(len(source.numbers) for source in self._sources) // _NUMBERS_PER_LINK

    def scan(self) -> Iterator[tuple[int, Source, str, str, LinkTraits]]:
        """The position, source, URL, fragment and traits of each link."""
        strings, traits = self._strings.by_number, self._traits.by_number
        for number, source in enumerate(self._sources):
            row = source.numbers
            for at in range(0, len(row), _NUMBERS_PER_LINK):
                position = number << _OFFSET_BITS | at
                yield position, source, strings[row[at]], strings[row[at + 1]], traits[row[at + 2]]

    def link_at(self, position: int) -> Link:
        number, at = divmod(position, 1 << _OFFSET_BITS)
        source, strings = self._sources[number], self._strings.by_number
        url, fragment, traits, text, line = source.numbers[at : at + _NUMBERS_PER_LINK]
        return Link(
            url=strings[url],
            fragment=strings[fragment],
            text=strings[text],
            source=source.url,
            line=line or None,
            **self._traits.by_number[traits]._asdict(),
        )


class LinkList(Sequence[Link]):
    """Some of a table's links, kept as their positions."""

    __slots__ = ("_table", "positions")

    def __init__(self, table: LinkTable) -> None:
        self._table = table
        self.positions = array("Q")

    def __len__(self) -> int:
        return len(self.positions)

    @overload
    def __getitem__(self, index: int) -> Link: ...
    @overload
    def __getitem__(self, index: slice) -> list[Link]: ...
    def __getitem__(self, index: int | slice) -> Link | list[Link]:
        if isinstance(index, slice):
            return list(map(self._table.link_at, self.positions[index]))
        return self._table.link_at(self.positions[index])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, LinkList | list | tuple) and list(self) == list(other)

    def __repr__(self) -> str:
        return repr(list(self))
