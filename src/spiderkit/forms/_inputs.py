"""The fields of a search form that are worth varying, each with the values that it can take."""

from collections import Counter
from collections.abc import Iterator, Sequence

from attrs import frozen

from spiderkit.forms._fields import BUTTON_TYPES, TEXT_TYPES, TICKED_TYPES, Field, Option
from spiderkit.forms._matching import any_of, plain
from spiderkit.forms._model import Form
from spiderkit.forms._safety import is_keyword_box
from spiderkit.forms._table import ValueTable

MAX_INPUTS = 12
_MOST_TYPED = 50

_ANY = any_of("""
    ^(?:all|any|select|choose|please|alle|beliebig|bitte|tous|toutes|choisi\\w+|todos|todas)>
    ^(?:cualquier\\w*|seleccion\\w+|tutti|tutte|wszystkie|все|люб(?:ой|ая)|выберите)>
    ^(?:全部|不限|请选择|すべて|전체)
""")
_PRESENTATION = any_of("""
    <sort(?:ing|ed|ierung|ieren|by)?> order_by <trier> ordenar ordina сортир
    per_page page_size par_page pro_seite por_página <limit> <layout> ^(?:view|display|dir)$
""")
_DIRECTION = any_of("<(?:asc|desc)(?:ending)?> <relevance> <newest>")


@frozen(eq=False)
class VariableField:
    """A select, a group of radio buttons or checkboxes, or a field to type in.

    Attributes:
        values: What to try, in order, without the value that it starts with.
        given: Those of them that are the caller's.
        default: The choice that it starts with, if that narrows the search as any other does.
    """

    field: Field
    values: tuple[str, ...]
    given: frozenset[str]
    typed: bool
    default: str | None = None

    @property
    def name(self) -> str:
        return self.field.name

    @property
    def required(self) -> bool:
        filled = self.field.value if self.typed else self.default
        return "required" in self.field.attributes and not filled


def inputs_of(form: Form, table: ValueTable) -> list[VariableField]:
    found = [_chosen(field, options, table) for field, options in choices_of(form)]
    for field in _typed_fields(form):
        given = table.given_for(field)
        learned = [] if is_keyword_box(field) else table.learned_for(field)
        # Of two spellings of one value, the caller's is kept.
        spellings: dict[str, str] = {}
        for value in (*given, *learned):
            spellings.setdefault(plain(value) or value, value)
        found.append(VariableField(field, tuple(spellings.values()), frozenset(given), typed=True))
    distinct = {each.name: each for each in reversed(found) if each.values}
    usable = [each for each in found if distinct.get(each.name) is each]
    return sorted(usable, key=lambda each: not (each.given or each.required))[:MAX_INPUTS]


def keyword_box(form: Form) -> Field | None:
    """The field for any words: one that says so, or else the only one to type in."""
    boxes = [each for each in _typed_fields(form) if each.type in {*TEXT_TYPES, "textarea"}]
    return next(filter(is_keyword_box, boxes), boxes[0] if len(boxes) == 1 else None)


def choices_of(form: Form) -> Iterator[tuple[Field, Sequence[Option]]]:
    """Each field that offers a choice of what to find, rather than of how to show it."""
    groups: dict[str, tuple[Field, list[Option]]] = {}
    for field in _usable(form):
        if field.type == "select":
            groups.setdefault(field.name, (field, [o for o in field.options if not o.disabled]))
        elif field.type in TICKED_TYPES:
            whole = Field(
                name=field.name, type=field.type, label=field.name, attributes=field.attributes
            )
            option = Option(value=field.value, label=field.label, selected=field.checked)
            groups.setdefault(field.name, (whole, []))[1].append(option)
    for field, options in groups.values():
        about = (plain(field.name), plain(field.label))
        sample = options[:100]
        ordering = sum(bool(_DIRECTION.search(plain(f"{o.value} {o.label}"))) for o in sample)
        presents = 2 * ordering >= len(sample) or any(map(_PRESENTATION.search, about))
        if len(options) > 1 and not presents:
            yield field, options


def means_any(option: Option) -> bool:
    return not option.value.strip() or bool(_ANY.search(plain(option.label)))


def _usable(form: Form) -> list[Field]:
    """A name that fields of different types share, as in "Other: ...", is left as it is."""
    fields = [each for each in form.fields if each.name and not each.disabled]
    fields = [each for each in fields if each.type not in {"hidden", *BUTTON_TYPES}]
    types = Counter(name for name, _ in {(each.name, each.type) for each in fields})
    return [each for each in fields if types[each.name] == 1]


def _typed_fields(form: Form) -> list[Field]:
    typed = (each for each in _usable(form) if each.type not in {"select", *TICKED_TYPES})
    return [each for each in typed if "readonly" not in each.attributes][:_MOST_TYPED]


def _chosen(field: Field, options: Sequence[Option], table: ValueTable) -> VariableField:
    selected = [each for each in options if each.selected]
    default = selected[0].value if len(selected) == 1 and not means_any(selected[0]) else None
    others = [each for each in options if each.value.strip() and [each] != selected]
    wanted = set(map(plain, table.given_for(field)))
    given = [o.value for o in others if wanted and {plain(o.label), plain(o.value)} & wanted]
    values = [each.value for each in others]
    # The first values tried stand for the rest, and a list's ends are seldom typical of it.
    typical = [values[len(values) * third // 3] for third in (1, 2)] if values else []
    ordered = tuple(dict.fromkeys([*given, *typical, *values]))
    return VariableField(field, ordered, frozenset(given), typed=False, default=default)
