"""The words of a text or a URL, as prioritizers compare them."""

import re
import unicodedata
from urllib.parse import unquote

# Chinese and Japanese put no spaces between words, so each of their characters counts as one.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[^\W_{_UNSPACED}]+|[{_UNSPACED}]")


def words_in(text: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFKC", text).casefold())


def words_in_url(url: str) -> list[str]:
    """The words of the path and the query."""
    return words_in(unquote(url.partition("://")[2].partition("/")[2]))
