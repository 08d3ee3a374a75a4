"""What only the source can tell about forms, and what it tells without building a tree."""

import re
from collections.abc import Iterator
from html import unescape
from typing import NamedTuple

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

_FORM_START = re.compile(rf"<form(?=[\s/>])({_ATTRIBUTES})", re.IGNORECASE)
_FORM_END = re.compile(r"</form[\s>]", re.IGNORECASE)
_ATTRIBUTE = re.compile(
    r"""[\s"'/](action|method|name)\s*+=\s*+(?:"([^"]*+)|'([^']*+)|([^\s>]*+))""", re.IGNORECASE
)
_TAG = re.compile(r"<[^>]*+>?")


def mark_owners(html: str) -> str:
    """Number each form, and each control that is parsed while that form is open.

    In `<table><form><tr>` the fields end up outside the form element. A browser remembers the
    form all the same (the HTML Standard's "form element pointer"), but a tree cannot show it.
    """
    pieces, copied, at = [], 0, 0
    forms, is_open, templates = 0, False, 0
    while token := _TOKEN.search(html, at):
        at, tag = token.end(), (token["tag"] or "").lower()
        if tag == "template":
            templates = max(0, templates + (-1 if token["end"] else 1))
        elif token["end"]:
            is_open = is_open and (tag != "form" or templates > 0)
        elif not templates and (tag in CONTROLS if is_open else tag == "form"):
            forms, is_open = forms + (not is_open), True
            pieces += [html[copied : token.end("tag")], f' {OWNER}="{forms}" ']
            copied = token.end("tag")
        if tag in _END_OF_RAW_TEXT and not token["end"]:
            end = _END_OF_RAW_TEXT[tag].search(html, at)
            at = end.start() if end else len(html)
    return "".join([*pieces, html[copied:]])


class Sketch(NamedTuple):
    """Enough of a form to tell that it has been met before. Values, which vary, are left out."""

    action: str
    method: str
    names: frozenset[str]
    text: str
    has_select: bool


def sketches(html: str) -> Iterator[Sketch]:
    at = 0
    while start := _FORM_START.search(html, at):
        end = _FORM_END.search(html, start.end())
        at = end.end() if end else len(html)
        own = dict(reversed(list(_attributes(start[1]))))
        inside = html[start.end() : at]
        yield Sketch(
            action=unescape(own.get("action", "")).strip(),
            method=own.get("method", "").lower(),
            names=frozenset(value for name, value in _attributes(inside) if name == "name"),
            text=_TAG.sub("", inside),
            has_select="<select" in inside.lower(),
        )


def _attributes(markup: str) -> Iterator[tuple[str, str]]:
    for name, *spellings in _ATTRIBUTE.findall(markup):
        yield name.lower(), "".join(spellings)
