"""The main content of a page: what is left without its menus, sidebars and other boilerplate."""

import re

from spiderkit._parse.elements import BLOCKS, Element, find_elements
from spiderkit._parse.markup import parse_attributes
from spiderkit._parse.text import visible_text

_TAGS = {"aside", "button", "dialog", "footer", "nav", "noscript", "select", "svg", "template"}
_ROLES = {"banner", "complementary", "contentinfo", "dialog", "menu", "navigation", "search"}
_NAMES = re.compile(r"\b(?:nav|navbar|navigation|menu|sidebar|footer|breadcrumbs?|share|related)\b")


def main_text(markup: str) -> str:
    """The visible text of the main content of `Scan.markup`."""
    return visible_text(main_html(markup, markup)) or visible_text(markup)


def main_html(markup: str, source: str) -> str:
    """The main content, found in `Scan.markup` and cut from `source`, at the same offsets."""
    elements = find_elements(markup)
    mains = [i for i, each in enumerate(elements) if each.name == "main" and each.text]
    index = max(mains, key=lambda i: elements[i].text, default=0)
    root = elements[index]
    pieces, position = [], root.start
    index += 1
    while index < root.after:
        element = elements[index]
        if element.text < root.text / 2 and _is_boilerplate(element):
            pieces += source[position : element.start], "<p></p>" * (element.name in BLOCKS)
            position, index = element.end, element.after
        else:
            index += 1
    return "".join([*pieces, source[position : root.end]])


def _is_boilerplate(element: Element) -> bool:
    if element.name in _TAGS or not element.attributes:
        return element.name in _TAGS
    found = parse_attributes(element.attributes)
    names = f"{found.get('class', '')} {found.get('id', '')}".lower()
    return "hidden" in found or found.get("role") in _ROLES or bool(_NAMES.search(names))
