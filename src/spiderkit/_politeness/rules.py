"""Matches a URL's path and query against Allow and Disallow rules (RFC 9309 2.2.2, 2.2.3).

The longest rule that matches decides, and Allow wins a tie. Rules and targets are first brought to
one spelling. Matching never backtracks: a rule costs at most one pass over the target.
"""

import re
import string
from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import quote

_UNRESERVED = frozenset(string.ascii_letters + string.digits + "-._~")
# An escape, or characters that have no fixed meaning when they are written plainly.
_RESPELT = re.compile(r"%([0-9A-Fa-f]{2})|%|[^A-Za-z0-9\-._~/?:@&=+,;%]+")

_FEW_RULES = 64  # Up to here, trying every rule is quicker than the index.
_GRAM = 4
_BYTES_PER_RULE = 400


def _respell(match: re.Match[str]) -> str:
    if match[1] is None:
        return quote(match[0], safe="", errors="replace")
    char = chr(int(match[1], 16))
    return char if char in _UNRESERVED else match[0].upper()


def _canonical(text: str) -> str:
    return _RESPELT.sub(_respell, text)


def _fold_query(text: str) -> str:
    """In a query, `https://a` and `https%3A%2F%2Fa` are the same (the table in 2.2.2)."""
    path, mark, query = text.partition("?")
    return path + mark + query.replace("%3A", ":").replace("%2F", "/")


class _Rule(NamedTuple):
    """A pattern cut at its wildcards. `end` is what follows the last one, if `$` anchors it."""

    rank: int
    allow: bool
    start: str
    middle: tuple[str, ...]
    end: str | None
    exact: bool
    has_query: bool

    def matches(self, target: str) -> bool:
        if self.exact:
            return target == self.start
        if not target.startswith(self.start):
            return False
        position = len(self.start)
        for piece in self.middle:
            position = target.find(piece, position)
            if position < 0:
                return False
            position += len(piece)
        return self.end is None or target.endswith(self.end, position)

    def pieces(self) -> tuple[str, ...]:
        return (self.start, *self.middle, self.end or "")


def _compile(allow: bool, pattern: str) -> _Rule:
    anchored = pattern.endswith("$")
    spelt = _fold_query("*".join(map(_canonical, pattern.removesuffix("$").split("*"))))
    start, *rest = spelt.split("*")
    exact = anchored and not rest
    end = rest.pop() if anchored and rest else None
    rank = 2 * (len(spelt) + anchored) + allow
    return _Rule(rank, allow, start, tuple(filter(None, rest)), end, exact, "?" in spelt)


class Rules:
    """The rules for one crawler, given as pairs of "is it an Allow" and the pattern.

    Among many rules, each is filed under four characters that a target must contain to match it,
    so that a look-up costs by the length of the target and not by the number of rules.

    Attributes:
        size: Roughly how many bytes of memory they take.
    """

    __slots__ = ("_by_gram", "_unfiled", "size")

    def __init__(self, patterns: Iterable[tuple[bool, str]]) -> None:
        rules = {_compile(allow, pattern) for allow, pattern in set(patterns)}
        self.size = sum(_BYTES_PER_RULE + rule.rank + 60 * len(rule.middle) for rule in rules)
        self._by_gram: dict[str, list[_Rule]] = {}
        self._unfiled: list[tuple[str, _Rule]] = []
        for rule in rules:
            if len(rules) <= _FEW_RULES or not self._file(rule):
                self._unfiled.append((max(rule.pieces(), key=len), rule))

    def _file(self, rule: _Rule) -> bool:
        """File a rule under its least crowded gram. False if it is too short to have one."""
        best: list[_Rule] | None = None
        for piece in reversed(rule.pieces()):
            # From the end, because rules tend to share their beginnings.
            for at in range(len(piece) - _GRAM, -1, -1):
                filed = self._by_gram.setdefault(piece[at : at + _GRAM], [])
                if not filed:
                    filed.append(rule)
                    return True
                if best is None or len(filed) < len(best):
                    best = filed
        if best is not None:
            best.append(rule)
        return best is not None

    def allow(self, target: str) -> bool:
        """Whether this path and query may be fetched."""
        if not (self._unfiled or self._by_gram) or target == "/robots.txt":
            return True
        plain = _canonical(target)
        folded = _fold_query(plain) if "%" in plain else plain
        # A rule's piece can be in either spelling, so look for it in both.
        text = plain if folded == plain else f"{plain} {folded}"
        candidates = [rule for piece, rule in self._unfiled if piece in text]
        if self._by_gram:
            grams = {text[at : at + _GRAM] for at in range(len(text) - _GRAM + 1)}
            for gram in self._by_gram.keys() & grams:
                candidates += self._by_gram[gram]
        rank, allowed = -1, True
        for rule in candidates:
            if rule.rank > rank and rule.matches(folded if rule.has_query else plain):
                rank, allowed = rule.rank, rule.allow
        return allowed
