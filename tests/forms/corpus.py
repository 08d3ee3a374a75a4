"""Scores on the Formasaurus collection of real forms, for the tests and the benchmark."""

import gzip
import json
import re
from collections import Counter

from tests.forms.pages import forms_in

UNSAFE = {
    "login",
    "registration",
    "password/login recovery",
    "contact/comment",
    "join mailing list",
    "order/add to cart",
}
_FOR = re.compile(r"""(<label\b[^>]*?\s)for\s*=\s*(?:"[^"]*"|'[^']*'|[^\s>]*)""", re.IGNORECASE)
_LABEL_TAG = re.compile(r"(</?)label\b", re.IGNORECASE)


def load(folder, *, odd):
    """The records on the odd or the even lines, counting from one."""
    with gzip.open(folder / "forms" / "forms.jsonl.gz", "rt", encoding="utf-8") as lines:
        return [json.loads(line) for number, line in enumerate(lines, 1) if number % 2 == odd]


def without_for(html):
    return _FOR.sub(r"\1", html)


def without_label_tags(html):
    return _LABEL_TAG.sub(r"\1span", without_for(html))


def label_pairs(records, strip):
    """Each label that `for` gave, with the one found without it. A lost field's is empty."""
    for record in records:
        if record["label_for"]:
            # A form that is sent to a script has no model, but its labels count all the same.
            html = re.sub(r"(?i)<form\b", '<form action="/" ', strip(record["html"]), count=1)
            fields = [field for form in forms_in(html) for field in form.fields]
            found = {field.attributes.get("id"): field.label for field in reversed(fields)}
            for name, label in record["label_for"].items():
                yield label, found.get(name, "")


def same_label(one, other):
    """Equal but for case, spacing and punctuation."""
    return re.sub(r"\W", "", one.casefold()) == re.sub(r"\W", "", other.casefold())


def accepted(record):
    return any(form.is_search for form in forms_in(record["html"]))


def acceptance(records):
    """How many forms of each type are taken for searches, and how many there are."""
    taken = Counter(record["type"] for record in records if accepted(record))
    return taken, Counter(record["type"] for record in records)
