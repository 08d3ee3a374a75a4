"""A crawl that stays on a topic."""

import math
from array import array
from collections import Counter

from spiderkit._errors import UsageError
from spiderkit._records import Link, Page
from spiderkit._words import words as words_in
from spiderkit._words import words_in_url
from spiderkit.prioritizers._known import FIRST, goes_first, target_of
from spiderkit.prioritizers._rescoring import LINKS_PER_SLICE, Rescoring

DECAY = 0.5  # the share of a page's relevance that survives each dull page after it
MATERIAL_GAIN = 1.05
MAX_TEXT = 50_000  # characters of a page that are read


class Similarity(Rescoring):
    """Fetches first the URLs that look most like a query.

    A link's score is the sum of two tf-idf cosines with the query: that of its text and URL, and
    that of the page that holds it. A dull page passes on half of what led to it instead, so the
    crawl can cross a few such pages. A URL keeps the score of the best link that it has had.

    Args:
        query: Words that describe the topic. Case is ignored; words are not stemmed.
    """

    def __init__(self, query: str) -> None:
        super().__init__()
        self._query = Counter(words_in(query)) if isinstance(query, str) else Counter()
        if not self._query:
            raise UsageError(f"query must be text with at least one word, not {query!r}")
        self._terms_of: dict[int, tuple[str, ...]] = {}
        self._pages_with: Counter[str] = Counter()
        self._term_weights = self._weigh_terms()
        self._best = array("d")
        self._inherited = array("d")

    def score(self, link: Link, /) -> float:
        """From 0 to 2. Seeds and sitemap files come before all else."""
        if goes_first(link):
            return FIRST
        node = self._node(target_of(link))
        return max(self._best[node], self._inherited[node] + self._promise(link))

    def weight(self, page: Page, /) -> float:
        """The cosine between the query and the page's title and text, from 0 to 1."""
        return self._cosine(_words_of(page))

    def _grow(self) -> None:
        super()._grow()
        self._best.append(0.0)
        self._inherited.append(0.0)

    def _learn(self, page: Page, source: int, targets: list[int]) -> None:
        if page.redirect_to is not None:
            for node in targets:
                self._offer(node, self._best[source], self._inherited[source])
            return
        words = _words_of(page) if page.complete else Counter()
        self._count_terms(source, words)
        relevance = max(self._cosine(words), DECAY * self._inherited[source])
        waiting = {node for node in targets if not self._fetched[node]}
        for node in sorted(waiting):
            self._offer(node, relevance, relevance)
        # Repeats too, since the first link to a URL is often a picture and the second has words.
        for link in page.links[:LINKS_PER_SLICE] if waiting else ():
            if not link.nofollow and (found := self._nodes.find(target_of(link))) in waiting:
                self._offer(found, relevance + self._promise(link), relevance)

    def _offer(self, node: int, score: float, relevance: float) -> None:
        self._inherited[node] = max(self._inherited[node], relevance)
        if score > MATERIAL_GAIN * self._best[node]:
            self._best[node] = score
            if node not in self._unscored:
                self._stale.add(node)

    def _promise(self, link: Link) -> float:
        words = words_in(link.text) + words_in_url(link.url)
        return 0.0 if self._query.keys().isdisjoint(words) else self._cosine(Counter(words))

    def _count_terms(self, node: int, words: Counter[str]) -> None:
        self._pages_with.subtract(self._terms_of.get(node, ()))
        self._terms_of[node] = tuple(term for term in self._query if term in words)
        self._pages_with.update(self._terms_of[node])
        self._term_weights = self._weigh_terms()

    def _weigh_terms(self) -> dict[str, float]:
        # Only the query carries idf (SMART's lnc.ltc), so no vocabulary has to be kept.
        pages = len(self._terms_of)
        weights = {
            term: _damped(count) * (1 + math.log((1 + pages) / (1 + self._pages_with[term])))
            for term, count in self._query.items()
        }
        length = math.hypot(*weights.values())
        return {term: weight / length for term, weight in weights.items()}

    def _cosine(self, words: Counter[str]) -> float:
        shared = self._term_weights.keys() & words.keys()
        product = math.fsum(self._term_weights[term] * _damped(words[term]) for term in shared)
        return product and product / math.hypot(*map(_damped, words.values()))


def _damped(count: int) -> float:
    return 1 + math.log(count)


def _words_of(page: Page) -> Counter[str]:
    return Counter(words_in(f"{page.title or ''} {page.text[:MAX_TEXT]}"))
