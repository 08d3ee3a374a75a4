"""Where each element of a page lies, and how much text it holds, found in one pass.

This is much less than a browser's tree. An end tag closes the nearest open element of its name,
and the commonest end tags that may be left out are implied. Nothing is moved.
"""

import re
from collections import defaultdict

from spiderkit._parse.markup import ATTRIBUTES, COMMENT, FLAGS, TAG_NAME

_TOKEN = re.compile(
    rf"""<(?: (/?+{TAG_NAME}) (?:>|({ATTRIBUTES})>?+) | {COMMENT} | ) [\0\t\n\r\x20]*+ ([^<]*+)""",
    FLAGS,
)
_IGNORED = """
    area base body br col embed head hr html img input link meta param path source track use wbr
"""
_BLOCKS = """
    address article aside blockquote dd details dialog div dl dt fieldset figure footer form h1 h2
    h3 h4 h5 h6 header li main menu nav ol p pre search section table tbody td tfoot th thead tr ul
"""
IGNORED, BLOCKS = frozenset(_IGNORED.split()), frozenset(_BLOCKS.split())
# The open elements that a start tag ends.
_ENDS = dict.fromkeys(BLOCKS, ("p",)) | {
    "a": ("a",),
    "li": ("p", "li"),
    "dd": ("p", "dd", "dt"),
    "dt": ("p", "dd", "dt"),
    "td": ("p", "td", "th"),
    "th": ("p", "td", "th"),
    "tr": ("p", "td", "th", "tr"),
    "option": ("option",),
}


class Element:
    """An element of a list in document order, in which its descendants follow it.

    Attributes:
        attributes: The source of its attributes.
        start, end: Its place in the markup, with its tags.
        after: The index of the first element that is not inside it.
        text: About how many characters of text it holds.
        linked: How many of those are in links.
    """

    __slots__ = ("after", "attributes", "end", "linked", "name", "start", "text")
    after: int
    end: int

    def __init__(self, name: str, attributes: str, start: int) -> None:
        self.name, self.attributes, self.start = name, attributes, start
        self.text = self.linked = 0


def find_elements(markup: str) -> list[Element]:
    """The elements of `Scan.markup`. The first stands for the whole page."""
    top = Element("", "", 0)
    top.text = len(markup.partition("<")[0].strip())
    elements, stack = [top], [top]
    open_count: defaultdict[str, int] = defaultdict(int)

    def close(end: int) -> Element:
        element = stack.pop()
        element.end, element.after = end, len(elements)
        open_count[element.name] -= 1
        if element.name == "a" and "href" in element.attributes.lower():
            element.linked = element.text
        parent = stack[-1]
        parent.text += element.text
        parent.linked += element.linked
        return parent

    for token in _TOKEN.finditer(markup):
        name, attributes, text = token.groups("")
        name = name.lower()
        if not name or name in IGNORED:
            pass
        elif name[0] != "/":
            while top.name in _ENDS.get(name, ()):
                top = close(token.start())
            if not (open_count["svg"] or name == "svg") or not attributes.endswith("/"):
                top = Element(name, attributes, token.start())
                elements.append(top)
                stack.append(top)
                open_count[name] += 1
        elif open_count[name := name[1:]]:
            # As in a browser, the end tag of an inline element does not end a block.
            while top.name != name and (name in BLOCKS or top.name not in BLOCKS):
                top = close(token.start())
            if top.name == name:
                top = close(token.start(3))
        if text:
            top.text += len(text.rstrip())
    while len(stack) > 1:
        top = close(len(markup))
    top.end, top.after = len(markup), len(elements)
    return elements
