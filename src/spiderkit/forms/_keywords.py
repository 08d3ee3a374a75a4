"""Chooses words for a search box from the text that it has led to (Ntoulas, Zerfos and Cho 2005).

How common a word is in that text predicts how many records it matches, but not how many are new:
a common word fills a capped list with the same records as the last one did. So words are banded
by how common they are, and the next comes from the band whose latest words brought the most.
"""

import re
from collections import Counter
from typing import Any

from spiderkit.forms._log import FIRST_PAGE, Submission, SubmissionLog, Values
from spiderkit.forms._matching import checksum
from spiderkit.forms._templates import Plan, ask

MAX_WORDS = 100_000
MAX_LINES = 500_000
MAX_CHARACTERS = 200_000  # of one page
PATIENCE = 25
_AT_ONCE = 4
_MEMORY = 5  # how many of a band's latest words predict its next

_IDEOGRAPHS = "\u3040-\u30ff\u3400-\u9fff"
# Chinese and Japanese put no spaces between words, most of which have two characters.
_WORD = re.compile(rf"[{_IDEOGRAPHS}]{{2}}|(?<!\w)[^\W\d_{_IDEOGRAPHS}]{{3,24}}(?!\w)")


class Vocabulary:
    """In how many different lines each word has been seen. A menu on every page counts once."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._lines: set[int] = set()
        self._bands: dict[int, dict[str, None]] = {}
        self._used: set[str] = set()

    def __len__(self) -> int:
        return len(self._counts)

    def read(self, text: str) -> None:
        for line in text[:MAX_CHARACTERS].splitlines():
            if (seen := checksum(line)) not in self._lines and len(self._lines) < MAX_LINES:
                self._lines.add(seen)
                for word in dict.fromkeys(_WORD.findall(line.lower())):
                    if word in self._counts or len(self._counts) < MAX_WORDS:
                        self._count(word)

    def _count(self, word: str) -> None:
        count = self._counts[word] = self._counts[word] + 1
        if count.bit_count() == 1 and word not in self._used:
            self._bands.get(count.bit_length() - 1, {}).pop(word, None)
            self._bands.setdefault(count.bit_length(), {})[word] = None

    def bands(self) -> list[int]:
        """Those that have unused words, the most common first."""
        return sorted((band for band, words in self._bands.items() if words), reverse=True)

    def take(self, band: int) -> str:
        word = self._bands[band].popitem()[0]
        self._used.add(word)
        return word

    def save(self) -> dict[str, Any]:
        bands = [(band, list(words)) for band, words in self._bands.items()]
        return {"counts": self._counts, "lines": self._lines, "bands": bands, "used": self._used}

    def restore(self, saved: dict[str, Any]) -> None:
        self._counts = Counter(saved["counts"])
        self._lines = set(saved["lines"])
        self._bands = {band: dict.fromkeys(words) for band, words in saved["bands"]}
        self._used = set(saved["used"])


def keywords(name: str, others: Values, vocabulary: Vocabulary, log: SubmissionLog) -> Plan[None]:
    """Ask until words add nothing, and again if the records' own pages bring many more words."""
    by_band: dict[int, list[Submission]] = {}
    asked = [each for each in log.submissions.values() if name in each.values]

    def promise(band: int) -> float:
        latest = by_band.get(band, [])[-_MEMORY:]
        answered = [each.gained for each in latest if FIRST_PAGE not in each.awaited]
        if not answered:
            return 0.0 if latest else float("inf")
        # Bands that have had few turns get the next ones once all yield nothing.
        return sum(answered) / len(answered) + 1 / len(by_band[band])

    while True:
        while log.unanswered >= _AT_ONCE + 4 * log.losses and len(asked) >= 2 * _AT_ONCE:
            yield None
        size = len(vocabulary)
        while _is_barren(asked):
            yield None
            if len(vocabulary) > 2 * size:
                asked = []
        if not (bands := vocabulary.bands()):
            yield None
            continue
        band = max(bands, key=promise)
        values = {**others, name: vocabulary.take(band)}
        if log.get(values) is None:
            asked.append((yield from ask(log, values)))
            by_band.setdefault(band, []).append(asked[-1])


def _is_barren(asked: list[Submission]) -> bool:
    return len(asked) >= PATIENCE and not any(each.gained for each in asked[-PATIENCE:])
