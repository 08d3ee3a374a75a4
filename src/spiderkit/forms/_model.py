"""A form, and the request that a browser makes of it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TypeAlias

from attrs import frozen

from spiderkit import Request, UsageError, normalize_url
from spiderkit.forms import _encoding
from spiderkit.forms._encoding import Entry
from spiderkit.forms._fields import BUTTON_TYPES, SUBMIT_TYPES, TICKED_TYPES, Field, FormElement
from spiderkit.forms._matching import plain, similarity
from spiderkit.forms._safety import is_search

Value: TypeAlias = str | int | bool | Sequence[str | int]

MATCHING_LABEL = 0.78


@frozen(kw_only=True)
class Form(FormElement):
    """A form of a page, as `find_forms` reads it.

    Attributes:
        action: The absolute URL that it is sent to.
        method: `"GET"` or `"POST"`.
        fields: Its controls, in the page's order, with any that stand outside its element.
        source: The URL of its page.
        encoding: The character encoding that it is sent in.
        text: The text in it, without that of options.
        attributes: The attributes of its tag.
    """

    @property
    def is_search(self) -> bool:
        """It looks like a search, and shows no sign of changing anything or asking who you are."""
        return is_search(self)

    def request(
        self, values: Mapping[str, Value] | None = None, *, button: str | Field | None = None
    ) -> Request:
        """The request that a browser would send, to give to a crawl as a seed.

        Args:
            values: What to fill in, by each field's name or else its label. An option, radio
                button or checkbox is chosen by its value or else its label; a list chooses
                several, and True or False sets a checkbox. Other fields keep the page's values.
            button: The submit button to press, or its label, value or name. By default the first.

        Raises:
            UsageError: The form has no such field, choice or button.
            InvalidURL: The button sends the form to something other than an http or https URL.
        """
        if values is not None and not isinstance(values, Mapping):
            raise UsageError("values must map the names or labels of fields to their values")
        filled: dict[int, list[str]] = {}
        for key, value in (values or {}).items():
            filled.update(self._fill(key, value))
        pressed = self._button(button)
        entries = list(self._entries(filled, pressed))
        own = pressed.attributes if pressed else {}
        action = self.action
        if "formaction" in own:
            action = resolve_action(own["formaction"], self.source, self._base, self.encoding)
        if own.get("formmethod", self.method).upper() != "POST":
            return _encoding.get_request(action, entries, self.encoding)
        enctype = own.get("formenctype", self.attributes.get("enctype", "")).lower()
        return _encoding.post_request(action, entries, self.encoding, enctype, self.source)

    def _fill(self, key: str, value: Value) -> dict[int, list[str]]:
        """The values to send for each field that `key` names, by the field's position."""
        group = self._fields_called(key)
        ticked = {at: each for at, each in group.items() if each.type in TICKED_TYPES}
        if isinstance(value, bool):
            if not ticked:
                raise UsageError(f"values[{key!r}] is {value}, but the field is not a checkbox")
            wanted = [next(iter(ticked.values())).value] if value else []
        else:
            wanted = texts(value, f"values[{key!r}]")
        if ticked:
            offered = [(each.value, each.label) for each in ticked.values()]
            chosen = {_choose(text, offered, key) for text in wanted}
            if len(chosen) > 1 and all(each.type == "radio" for each in ticked.values()):
                raise UsageError(
                    f"values[{key!r}] has {len(chosen)} values, but only one can be set"
                )
            radios = {(each.name, "radio") for each in ticked.values()}
            rivals = [at for at, each in enumerate(self.fields) if (each.name, each.type) in radios]
            ticks = {at: [each.value] * (each.value in chosen) for at, each in ticked.items()}
            return {at: [] for at in rivals} | ticks
        at, first = next(iter(group.items()))
        if first.type == "select" and ("multiple" in first.attributes or len(wanted) == 1):
            offered = [(option.value, option.label) for option in first.options]
            chosen = {_choose(text, offered, key) for text in wanted}
            return {at: list(dict.fromkeys(value for value, _ in offered if value in chosen))}
        if len(wanted) > len(group):
            raise UsageError(f"values[{key!r}] has {len(wanted)} values, more than the form takes")
        return {at: [text] for at, text in zip(group, wanted, strict=False)}

    def _fields_called(self, key: str) -> dict[int, Field]:
        fillable = {
            at: each
            for at, each in enumerate(self.fields)
            if each.name and not each.disabled and each.type not in BUTTON_TYPES | {"file"}
        }
        if named := {at: each for at, each in fillable.items() if each.name == key}:
            return {at: each for at, each in named.items() if each.type != "hidden"} or named
        visible = {at: each for at, each in fillable.items() if each.type != "hidden"}
        scores = {at: similarity(str(key), each.label) for at, each in visible.items()}
        top = max([MATCHING_LABEL, *scores.values()])
        best = {at: visible[at] for at, score in scores.items() if score == top}
        if len(best) == 1:
            return best
        known = ", ".join(f"{each.name!r} ({each.label})" for each in (best or visible).values())
        problem = "several fields" if best else "no field"
        raise UsageError(f"the form has {problem} called {key!r}; it has {known or 'none to fill'}")

    def _button(self, wanted: str | Field | None) -> Field | None:
        buttons = [each for each in self.fields if each.type in SUBMIT_TYPES and not each.disabled]
        if wanted is None:
            return buttons[0] if buttons else None
        for each in buttons:
            if each is wanted or wanted in (each.label, each.value, each.name):
                return each
        for each in buttons:
            if isinstance(wanted, str) and plain(wanted) == plain(each.label):
                return each
        known = ", ".join(repr(each.label) for each in buttons)
        raise UsageError(f"the form has no button {wanted!r}; it has {known or 'none'}")

    def _entries(self, filled: Mapping[int, list[str]], pressed: Field | None) -> Iterator[Entry]:
        for at, each in enumerate(self.fields):
            if each.disabled or (each.type in BUTTON_TYPES and each is not pressed):
                continue
            if each.type == "image":
                prefix = each.name and each.name + "."
                yield from (Entry(prefix + axis, "0") for axis in "xy")
            elif each.name:
                for value in filled[at] if at in filled else self._unfilled(each):
                    yield Entry(each.name, value, is_file=each.type == "file")
                if each.attributes.get("dirname") and each.type in ("text", "search", "textarea"):
                    rtl = each.attributes.get("dir", "").lower() == "rtl"
                    yield Entry(each.attributes["dirname"], "rtl" if rtl else "ltr")

    def _unfilled(self, each: Field) -> list[str]:
        if each.type == "select":
            return [one.value for one in each.options if one.selected and not one.disabled]
        if each.type == "hidden" and each.name.lower() == "_charset_":
            return [_encoding.charset_name(self.encoding)]
        return [] if each.type in TICKED_TYPES and not each.checked else [each.value]


def resolve_action(written: str, source: str, base: str | None, encoding: str) -> str:
    """An empty action means the page itself, whatever its `<base>`."""
    if not written.strip():
        return source
    return normalize_url(written, base or source, encoding=encoding)


def texts(value: object, name: str) -> list[str]:
    """One value or several, as text."""
    several = value if isinstance(value, list | tuple | range) else [value]
    if any(isinstance(each, bool) or not isinstance(each, str | int) for each in several):
        raise UsageError(f"{name} must be text, a whole number or a list of those")
    return [str(each) for each in several]


def _choose(wanted: str, offered: Sequence[tuple[str, str]], key: str) -> str:
    if any(value == wanted for value, _ in offered):
        return wanted
    for value, label in offered:
        if label == wanted or plain(label) == (plain(wanted) or None):
            return value
    known = ", ".join(repr(label) for _, label in offered[:20])
    raise UsageError(f"the field {key!r} has no choice {wanted!r}; it has {known}")
