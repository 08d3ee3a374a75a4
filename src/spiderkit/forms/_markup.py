"""What only the source can tell about forms, and what it tells without building a tree."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from html import unescape
from itertools import pairwise

from spiderkit import InvalidURL, normalize_url
from spiderkit.forms._encoding import origin_of

MAX_FORMS = 50  # of one site
_MAX_REMEMBERED = 100_000
OWNER = "data-spiderkit-form"

_ATTRIBUTES = r"""(?:[^>=]++|=\s*+(?:"[^"]*+"?|'[^']*+'?)?)*+"""
_TOKEN = re.compile(
    rf"<!--(?:-?>|.*?(?:--!?>|\Z))|<(?P<end>/?)(?P<tag>[a-z][^\s/>]*+){_ATTRIBUTES}",
    re.IGNORECASE | re.DOTALL | re.ASCII,
)
_END_OF_RAW_TEXT = {
    tag: re.compile(rf"</{tag}[\s/>]", re.IGNORECASE)
    for tag in ("script", "style", "textarea", "title", "xmp", "iframe", "noembed", "noframes")
}
CONTROLS = frozenset({"input", "select", "textarea", "button"})
_OF_FORMS = CONTROLS | {"form", "fieldset", "legend", "label", "option", "template", "base"}
_LARGE_PAGE = 1_000_000  # characters
_NEAR = 20_000  # characters

_FORM = re.compile(
    rf"<form(?=[\s/>])({_ATTRIBUTES})(.*?)(?:</form[\s>]|\Z)", re.IGNORECASE | re.DOTALL
)
_ATTRIBUTE = re.compile(
    r"""[\s"'/](action|method|name)\s*+=\s*+(?:"([^"]*+)|'([^']*+)|([^\s>]*+))""", re.IGNORECASE
)
_TAG = re.compile(r"<[^>]*+>?")


def mark_owners(html: str) -> str:
    """Number each form, and each control that is parsed while that form is open.

    In `<table><form><tr>` the fields end up outside the form element. A browser remembers the
    form all the same (the HTML Standard's "form element pointer"), but a tree cannot show it.
    """
    pieces, copied = [], 0
    forms, is_open, templates = 0, False, 0
    for token, tag in _tags(html):
        if tag == "template":
            templates = max(0, templates + (-1 if token["end"] else 1))
        elif token["end"]:
            is_open = is_open and (tag != "form" or templates > 0)
        elif not templates and (tag in CONTROLS if is_open else tag == "form"):
            forms, is_open = forms + (not is_open), True
            pieces += [html[copied : token.end("tag")], f' {OWNER}="{forms}" ']
            copied = token.end("tag")
    return "".join([*pieces, html[copied:]])


def near_forms(html: str) -> str:
    """A large page without what lies far from any part of a form, so that its tree is small."""
    if len(html) < _LARGE_PAGE:
        return html
    start_tags, parts = [], []
    for token, tag in _tags(html):
        if not token["end"]:
            start_tags.append(token.start())
        if tag in _OF_FORMS:
            parts.append(token.start())
    start_tags.append(len(html))
    pieces, copied = [], 0
    for before, after in pairwise([0, *parts, len(html)]):
        first, last = (bisect_left(start_tags, at) for at in (before + _NEAR, after - _NEAR))
        if first < last and start_tags[last] <= after:
            pieces.append(html[copied : start_tags[first]])
            copied = start_tags[last]
    return "".join([*pieces, html[copied:]])


def _tags(html: str) -> Iterator[tuple[re.Match[str], str]]:
    """Each tag with its name, and each comment with an empty one."""
    at = 0
    while token := _TOKEN.search(html, at):
        at, tag = token.end(), (token["tag"] or "").lower()
        yield token, tag
        if tag in _END_OF_RAW_TEXT and not token["end"]:
            end = _END_OF_RAW_TEXT[tag].search(html, at)
            at = end.start() if end else len(html)


class NewFormFilter:
    """Remembers forms by their markup, to tell whether a page has one that is worth a tree.

    A tree costs many times what the rest of parsing does. Values, which vary, are left out.
    """

    def __init__(self, *, post: bool) -> None:
        self._post = post
        self._met: set[int] = set()
        self._shapes: Counter[int] = Counter()

    def digests(self, html: str, url: str) -> list[tuple[int, int]]:
        """For each form that matters, one of its fields and one of all of it. Changes nothing."""
        found = (self._digests(form[1], form[2], url) for form in _FORM.finditer(html))
        return list(filter(None, found))

    def has_new(self, digests: list[tuple[int, int]]) -> bool:
        return sum(self._is_new(shape, digest) for shape, digest in digests) > 0

    def _digests(self, tag: str, inside: str, url: str) -> tuple[int, int] | None:
        own = dict(reversed(list(_attributes(tag))))
        method = own.get("method", "").lower()
        names = frozenset(value for name, value in _attributes(inside) if name == "name")
        shape = digest = hash((origin_of(url), method, names))
        if self._post or method != "post":
            target = ""
            with suppress(InvalidURL):
                target = normalize_url(unescape(own.get("action", "")), url).partition("?")[0]
            is_own = target == url.partition("?")[0]
            digest = hash((shape, _TAG.sub("", inside)) if is_own else (target, method, names))
        elif "<select" not in inside.lower():  # It will not be sent, and teaches no values.
            return None
        return shape, digest

    def _is_new(self, shape: int, digest: int) -> bool:
        if digest in self._met or self._shapes[shape] >= MAX_FORMS:
            return False
        if len(self._met) >= _MAX_REMEMBERED:
            self.clear()
        self._met.add(digest)
        self._shapes[shape] += 1
        return True

    def clear(self) -> None:
        self._met.clear()
        self._shapes.clear()


def _attributes(markup: str) -> Iterator[tuple[str, str]]:
    for name, *spellings in _ATTRIBUTE.findall(markup):
        yield name.lower(), "".join(spellings)
