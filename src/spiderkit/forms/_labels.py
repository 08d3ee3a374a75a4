"""Finds what a page calls each control, from its markup or else from its layout.

The page is flattened into a row of controls and runs of text. A control that nothing is tied to
takes one of the runs between it and its neighbours: the one that shares its smallest container.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice, takewhile
from xml.etree.ElementTree import Element

from spiderkit.forms._fields import BUTTON_TYPES, TICKED_TYPES, type_of
from spiderkit.forms._markup import CONTROLS
from spiderkit.forms._matching import collapse

_UNSEEN = frozenset({"script", "style", "template", "head", "datalist", "iframe"})
_INLINE = frozenset(
    {"a", "abbr", "b", "big", "code", "em", "font", "i", "img", "small", "span", "strong"}
    | {"acronym", "nobr", "sub", "sup", "tt", "u"}
)
_HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6", "legend", "caption"})
_CELLS = ("td", "th")
_REACH = 6  # runs of text on each side of a control
_LONGEST_TEXT = 1000
_LONGEST_PLAIN_LABEL = 80


@dataclass(eq=False)
class _Run:
    """A control, a whole `<label>`, or the text up to the next of these or the end of a line."""

    element: Element
    text: str = ""


def text_of(element: Element) -> str:
    """The start of the text that an element shows, without that of its controls."""
    pieces = (
        ("" if each.tag in _INLINE else " ") if text is None else text
        for each, text in _walk(element, closed=CONTROLS)
        if text is not None or each.tag not in CONTROLS
    )
    return collapse("".join(islice(pieces, 2 * _LONGEST_TEXT)))[:_LONGEST_TEXT]


def _walk(root: Element, closed: frozenset[str]) -> Iterator[tuple[Element, str | None]]:
    """Each visible text with the element that holds it, and None at each element's start and end.

    A `closed` element within the root is named once, and not entered.
    """
    stack: list[Element | tuple[Element, str | None]] = [root]
    while stack:
        top = stack.pop()
        if isinstance(top, tuple):
            yield top
        elif top is root or (isinstance(top.tag, str) and top.tag not in _UNSEEN):
            yield top, None
            if top is root or top.tag not in closed:
                stack.append((top, None))
                for child in reversed(top):
                    stack += [(top, child.tail or ""), child]
                stack.append((top, top.text or ""))


def _is_visible_control(element: Element) -> bool:
    return element.tag in CONTROLS and type_of(element) != "hidden"


def _has_words(text: str) -> bool:
    return any(map(str.isalnum, text))


class Labels:
    """The labels of one page's controls."""

    def __init__(self, root: Element, ids: Mapping[str, Element]) -> None:
        self._parents = {child: parent for parent in root.iter() for child in parent}
        self._ids = ids
        self._tied: dict[Element, str] = {}
        self._taken: set[Element | _Run] = set()
        for label in root.iter("label"):
            self._tie(label)
        self._row = list(_flatten(root))
        self._places = {run.element: at for at, run in enumerate(self._row) if not run.text}
        self._above = dict(pair for table in root.iter("table") for pair in _cells_above(table))

    def of(self, control: Element) -> str:
        """Ask in the page's order, since a text that one control takes is lost to the next."""
        kind = type_of(control)
        if kind == "hidden":
            return control.get("name", "")
        named = (self._ids.get(each) for each in control.get("aria-labelledby", "").split()[:9])
        label = (
            " ".join(text_of(each) for each in named if each is not None).strip()
            or self._tied.get(control)
            or control.get("aria-label")
            or (_caption(control) if kind in BUTTON_TYPES else self._from_layout(control))
            or control.get("placeholder")
            or control.get("title")
            or control.get("name", "")
        )
        return collapse(label)

    def _tie(self, label: Element) -> None:
        control = self._ids.get(label.get("for", ""))
        if control is None or control.tag not in CONTROLS:
            control = next(filter(_is_visible_control, islice(label.iter(), 100)), None)
        if control is not None and _has_words(text := text_of(label)):
            self._tied.setdefault(control, text)
            self._taken.add(label)

    def _from_layout(self, control: Element) -> str:
        at = self._places.get(control)
        if at is None:
            return ""
        before = self._row[max(0, at - _REACH) : at][::-1]
        after = self._row[at + 1 : at + 1 + _REACH]
        ancestors = {each: up for up, each in enumerate(self._ancestors(control))}

        def distance(run: _Run) -> int:
            return next(ancestors[e] for e in self._ancestors(run.element) if e in ancestors)

        if type_of(control) in TICKED_TYPES:
            candidates = [*self._free(after), *self._free(before)]
        else:
            # What follows a text box is a hint, a unit or the next control's label, unless it is
            # marked as a label and shares a container with this control alone.
            rival = next((run for run in after if not run.text), None)
            if rival and type_of(rival.element) in BUTTON_TYPES:
                rival = None
            candidates = self._free(before) + [
                run
                for run in self._free(after)
                if run.element.tag == "label" and (not rival or distance(run) < distance(rival))
            ]
        labels = [run for run in candidates if run.element.tag == "label"]
        best = min(labels or candidates, key=distance, default=None)
        cell = next((each for each in ancestors if each.tag in _CELLS), None)
        in_row = best and cell is not None and distance(best) <= ancestors[cell] + 1
        if cell is not None and not in_row and (above := self._cell_above(cell)):
            return above
        if best is None or not (labels or self._is_likely(best, control, ancestors)):
            return ""
        self._taken.add(best)
        return best.text

    def _is_likely(self, run: _Run, control: Element, ancestors: Mapping[Element, int]) -> bool:
        """Whether plain text is a better label than what the control says of itself."""
        form = next((each for each in ancestors if each.tag == "form"), None)
        outside = form is not None and form not in self._ancestors(run.element)
        unlikely = outside or run.element.tag in _HEADINGS or len(run.text) > _LONGEST_PLAIN_LABEL
        if type_of(control) in TICKED_TYPES:
            return not outside
        return not unlikely or (
            len(run.text) <= _LONGEST_PLAIN_LABEL
            and not (control.get("placeholder") or control.get("title"))
            and (not outside or run.text.endswith(":"))
        )

    def _free(self, runs: list[_Run]) -> list[_Run]:
        texts = takewhile(lambda run: run.text, runs)
        return [run for run in texts if run not in self._taken and run.element not in self._taken]

    def _ancestors(self, element: Element | None) -> Iterator[Element]:
        while element is not None:
            yield element
            element = self._parents.get(element)

    def _cell_above(self, cell: Element) -> str:
        above = self._above.get(cell)
        if above is None or any(map(_is_visible_control, above.iter())):
            return ""
        text = text_of(above)
        return text if _has_words(text) and len(text) <= _LONGEST_PLAIN_LABEL else ""


def _cells_above(table: Element) -> Iterator[tuple[Element, Element | None]]:
    previous: dict[int, Element] = {}
    for row in table.iterfind("*/tr"):
        column, current = 0, {}
        for cell in (each for each in row if each.tag in _CELLS):
            yield cell, previous.get(column)
            current[column] = cell
            span = cell.get("colspan", "").strip()
            column += int(span) if span.isdecimal() and len(span) < 5 else 1
        previous = current


def _caption(button: Element) -> str:
    image = button.find(".//img")
    return (
        text_of(button)
        or button.get("alt")
        or button.get("value", "").strip()
        or ("" if image is None else image.get("alt", ""))
    )


def _flatten(root: Element) -> Iterator[_Run]:
    line: list[str] = []
    holder = root
    for element, piece in _walk(root, closed=CONTROLS | {"label"}):
        if piece is not None:
            holder = holder if line else element
            if line or piece.strip():
                line.append(piece)
        elif element.tag not in _INLINE and type_of(element) != "hidden":
            if _has_words(text := collapse("".join(line))):
                yield _Run(holder, text[:_LONGEST_TEXT])
            line.clear()
            if element.tag == "label" and _has_words(text := text_of(element)):
                yield _Run(element, text)
            if element.tag == "label":
                yield from map(_Run, filter(_is_visible_control, element.iter()))
            elif element.tag in CONTROLS:
                yield _Run(element)
