"""One page's tree, and the choice of engine for each query.

turbohtml parses and answers queries, and elements are built only for the results. html5lib parses
where turbohtml is missing or the page is past a limit. cssselect2 answers the queries for elements
on which it and Scrapy's translator could disagree, since programs rely on its answers.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any
from xml.etree import ElementTree

from spiderkit._errors import MissingExtra, UsageError
from spiderkit._select.results import Element, SelectedText, SelectorList
from spiderkit._select.xml import Prefixes, decode_xml, parse_xml, with_document_names
from spiderkit._tree import build_tree

if TYPE_CHECKING:
    from spiderkit._records import Page
    from spiderkit._select.dom import Mirror, Node

# Names, classes, ids and attributes, with the descendant and child combinators.
_BASIC_SELECTOR = re.compile(
    r"""(?:[\w\s.#*,>-]|\[[\w-]+(?:[~|^$*]?=(?:[\w-]+|"[^"\\]+"|'[^'\\]+'))?\])+"""
)


class PageTree:
    def __init__(self, source: str, xml: bool = False, root: Element | None = None) -> None:
        self.xml = xml
        self._source = source
        self._root = root
        self._mirror: Mirror | None = None
        self._edited = root is not None
        self._prefixes: Prefixes = {}

    @classmethod
    def of(cls, page: Page) -> PageTree:
        if page.html is None and (
            page.mime.endswith(("/xml", "+xml")) or page.body.startswith(b"<?xml")
        ):
            return cls(decode_xml(page.body, page.headers.get("content-type", "")), xml=True)
        return cls(page.html or "")

    def __getstate__(self) -> dict[str, Any]:
        # Nodes are left out, and made again from the elements if there are any.
        root = self.root if self._edited else self._root
        return vars(PageTree(self._source, self.xml, root)) | {"_prefixes": self._prefixes}

    @property
    def root(self) -> Element:
        if self._root is None:
            if self._parsed:
                self._root = self._parsed.element(self._parsed.root)
            elif self.xml:
                plain, self._prefixes = parse_xml(self._source)
                self._root = self._adopt(plain)
            else:
                self._root = self._adopt(build_tree(self._source))
        return self._root

    def note_edit(self) -> None:
        self._edited, self._mirror = True, None

    def page_css(self, selector: str, within: ElementTree.Element | None) -> SelectorList:
        if not isinstance(selector, str):
            raise UsageError(f"selector must be a string, not {selector!r}")
        if within is not None and not hasattr(within, "tag"):
            raise UsageError(f"within must be an element of the page's tree, not {within!r}")
        if within is None:
            found = self._css(selector, None, prefer_cssselect2=True)
        else:
            found = getattr(within, "_tree", self)._css(selector, within, prefer_cssselect2=True)
            found = SelectorList(each for each in found if each is not within)
        return found

    def css(self, selector: str, element: Element) -> SelectorList:
        if not isinstance(selector, str):
            raise UsageError(f"selector must be a string, not {selector!r}")
        return self._css(selector, element, prefer_cssselect2=False)

    def xpath(
        self,
        query: str,
        element: ElementTree.Element | None,
        namespaces: Mapping[str, str] | None,
        variables: Mapping[str, Any],
    ) -> SelectorList:
        if not isinstance(query, str):
            raise UsageError(f"query must be a string, not {query!r}")
        mirror, node = self._locate(element, alone=False)
        return self._evaluate(mirror, node, query, namespaces, variables)

    def markup(self, element: Element) -> str:
        return self._locate(element, alone=True)[1].html

    def _css(
        self, selector: str, element: ElementTree.Element | None, prefer_cssselect2: bool
    ) -> SelectorList:
        wanted = not _has_engine() or (
            prefer_cssselect2 and not self.xml and not _BASIC_SELECTOR.fullmatch(selector)
        )
        if wanted and (compiled := _compile_for_elements(selector)):
            wrapper = MissingExtra.load("cssselect2", "css").ElementWrapper
            # Matching from the element itself keeps a loop over a page's many cards linear.
            top = wrapper.from_html_root(self.root if element is None else element)
            return SelectorList(each.etree_element for each in top.query_all(*compiled))
        engine = _engine()
        query = engine.translate.css_to_xpath(selector, self.xml)
        mirror, node = self._locate(element, alone="sibling::" not in query)
        return self._evaluate(mirror, node, query, None, {})

    def _evaluate(
        self,
        mirror: Mirror,
        node: Node,
        query: str,
        namespaces: Mapping[str, str] | None,
        variables: Mapping[str, Any],
    ) -> SelectorList:
        if self.xml:
            query, namespaces = with_document_names(query, self._prefixes, namespaces or {}), None
        return _results(mirror, _engine().dom.evaluate(node, query, namespaces, variables))

    @cached_property
    def _parsed(self) -> Mirror | None:
        if self.xml or not _has_engine():
            return None
        dom = _engine().dom
        root = dom.parse_html(self._source)
        return None if root is None else dom.Mirror(root, self)

    def _locate(self, element: ElementTree.Element | None, alone: bool) -> tuple[Mirror, Node]:
        """The node for an element or the root. `alone` says that nothing around it matters."""
        of_elements = _engine().dom.Mirror.of_elements
        mirror = self._mirror if self._edited else self._mirror or self._parsed
        # After an edit, copying only the element keeps a loop that edits and queries linear.
        if mirror is None and (element is None or not alone):
            mirror = self._mirror = of_elements(self.root, self)
        if mirror is None or (element is not None and element not in mirror.nodes):
            mirror, element = of_elements(element, self), None
        return mirror, mirror.root if element is None else mirror.nodes[element]

    def _adopt(self, plain: ElementTree.Element) -> Element:
        """A copy of a tree, made of elements that can be queried."""
        copies: dict[ElementTree.Element, Any] = {}
        for each in reversed(list(plain.iter())):
            copy = each
            if isinstance(each.tag, str):
                copy = Element(each.tag, each.attrib)
                copy.text, copy.tail = each.text, each.tail
                copy.extend([copies[child] for child in each])
                copy._tree = self
            copies[each] = copy
        root: Element = copies[plain]
        return root


def _results(mirror: Mirror, found: list[Any]) -> SelectorList:
    results = SelectorList()
    for each in found:
        if isinstance(each, str):
            results.append(SelectedText(each))
        elif hasattr(each, "tag"):
            results.append(mirror.element(each))
        elif hasattr(each, "root"):
            results.append(mirror.element(mirror.root))
        else:
            results.append(SelectedText(each.html))
    return results


@lru_cache(maxsize=1)
def _engine() -> Any:
    """This package, with the two modules loaded that need more than cssselect2."""
    MissingExtra.load("turbohtml", "css")
    MissingExtra.load("cssselect", "css")
    import spiderkit._select.dom
    import spiderkit._select.translate

    return spiderkit._select


@lru_cache(maxsize=1)
def _has_engine() -> bool:
    try:
        return bool(_engine())
    except MissingExtra:
        return False


@lru_cache(maxsize=1024)
def _compile_for_elements(selector: str) -> list[Any] | None:
    """The selector compiled by cssselect2, or None if it is for the other engine."""
    if "::text" in selector and '"' not in selector and "'" not in selector:
        return None
    cssselect2 = MissingExtra.load("cssselect2", "css")
    try:
        compiled: list[Any] = cssselect2.compile_selector_list(selector)
    except cssselect2.SelectorError as error:
        if _has_engine() or "::" in selector:
            return None
        raise UsageError(f"{selector!r} is not a valid CSS selector: {error.args[-1]}") from error
    return None if any(each.pseudo_element for each in compiled) else compiled
