"""From a page to its forms."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from xml.etree.ElementTree import Element

from attrs import evolve

from spiderkit import Document, InvalidURL, Page, UsageError, normalize_url
from spiderkit.forms._encoding import pick_encoding
from spiderkit.forms._fields import Field, attributes_of, read_field
from spiderkit.forms._labels import Labels, text_of
from spiderkit.forms._markup import CONTROLS, OWNER, mark_owners, near_forms
from spiderkit.forms._model import Form, resolve_action


def find_forms(page: Page) -> list[Form]:
    """The forms of a page that are sent to an http or https URL, in order.

    A page that is not HTML has none.
    """
    if not isinstance(page, Page):
        raise UsageError(f"page must be a Page from a crawl, not {type(page).__name__}")
    marked = mark_owners(near_forms(page.html or ""))
    if OWNER not in marked:
        return []
    root = evolve(page, document=Document(html=marked)).tree
    for template in list(root.iter("template")):
        del template[:]
    ids = {each.attrib["id"]: each for each in reversed(list(root.iter())) if each.get("id")}
    labels = Labels(root, ids)

    fields: dict[Element, list[Field]] = {form: [] for form in root.iter("form")}
    numbered = {form.attrib[OWNER]: form for form in fields if OWNER in form.attrib}
    for control, around, disabled in _controls(root):
        if "form" in control.attrib:
            owner = ids.get(control.attrib["form"])
        else:
            owner = numbered.get(control.get(OWNER, ""), around)
        if owner in fields:
            fields[owner].append(read_field(control, labels.of(control), disabled=disabled))
    return list(_forms(page, _base(root, page.url), fields))


def _controls(root: Element) -> Iterator[tuple[Element, Element | None, bool]]:
    """Each control, the form that it stands in, and whether a fieldset disables it."""
    stack: list[tuple[Element, Element | None, bool]] = [(root, None, False)]
    while stack:
        element, form, disabled = stack.pop()
        if element.tag in CONTROLS:
            yield element, form, disabled
        disables = element.tag == "fieldset" and "disabled" in element.attrib
        legend = element.find("legend") if disables else None
        form = element if element.tag == "form" else form
        for child in reversed(element):
            stack.append((child, form, disabled or (disables and child is not legend)))


def _base(root: Element, url: str) -> str:
    base = root.find(".//base[@href]")
    if base is not None:
        with suppress(InvalidURL):
            return normalize_url(base.attrib["href"], url)
    return url


def _forms(page: Page, base: str, fields: Mapping[Element, list[Field]]) -> Iterator[Form]:
    encoding = page.document.encoding or "utf-8"
    for element, own in fields.items():
        method = element.get("method", "").upper()
        try:
            action = resolve_action(element.get("action", ""), page.url, base, encoding)
        except InvalidURL:
            continue
        if method != "DIALOG":
            accepted = element.get("accept-charset", "").replace(",", " ").split()
            yield Form(
                action=action,
                method="POST" if method == "POST" else "GET",
                fields=_one_radio_each(own),
                source=page.url,
                encoding=pick_encoding([*accepted, encoding]),
                text=text_of(element),
                attributes=attributes_of(element),
                base=base,
            )


def _one_radio_each(fields: list[Field]) -> tuple[Field, ...]:
    """Of a group's radio buttons that are marked `checked`, only the last is."""
    last = {each.name: each for each in fields if each.type == "radio" and each.checked}
    return tuple(
        evolve(each, checked=last.get(each.name) is each) if each.type == "radio" else each
        for each in fields
    )
