"""Labels and names as words, so that case, accents and word order do not count."""

import re
import unicodedata
from difflib import SequenceMatcher

_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_WORD = re.compile(r"[^\W\d_]+|\d+")
_ACCENT = re.compile("[\u0300-\u036f]")
_LONGEST_LABEL = 200


def fold(text: str) -> str:
    """The words of a text or identifier, in lower case and without accents."""
    bare = _ACCENT.sub("", unicodedata.normalize("NFKD", _CAMEL_HUMP.sub(" ", text)))
    return " ".join(_WORD.findall(unicodedata.normalize("NFC", bare).casefold()))


def collapse(text: str) -> str:
    return " ".join(text.split())


def any_of(words: str) -> re.Pattern[str]:
    """Finds one of these patterns, separated by white space, in folded text.

    `_` stands for an optional space, and `<` and `>` for the edges of a word.
    """
    bare = unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", words)))
    pattern = "|".join(bare.split()).replace("_", " ?")
    return re.compile(re.sub(r"<(?!!)|>", r"\\b", pattern))


def similarity(one: str, other: str) -> float:
    """How alike two labels are, from 0 to 1. One that the other only adds words to scores 0.8."""
    ours, theirs = (sorted(set(fold(label[:_LONGEST_LABEL]).split())) for label in (one, other))
    if not ours or not theirs:
        return 0.0
    if "".join(ours) == "".join(theirs) or fold(one).replace(" ", "") == "".join(theirs):
        return 1.0
    short, long = sorted((ours, theirs), key=len)
    if len(long) > len(short) + 3:
        return 0.0
    # Every word needs its match, or "first name" would pass for "last name".
    closest = [max(_spelled_alike(word, each) for each in long) for word in short]
    return min(closest) * (1.0 if len(short) == len(long) else 0.8)


def _spelled_alike(one: str, other: str) -> float:
    if one == other:
        return 1.0
    if min(len(one), len(other)) < 5 or one[:2] != other[:2]:
        return 0.0
    return SequenceMatcher(None, one, other).ratio()
