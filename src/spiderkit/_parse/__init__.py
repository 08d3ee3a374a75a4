"""From a response to a document.

`mime` chooses a reader. For HTML, `markup` holds the lexical rules, `scanner` makes the one pass
that every page gets, and `links`, `text` and `css` do the rest when it is asked for.
"""

from spiderkit._parse.documents import DocumentParser
from spiderkit._parse.mime import MimeParser, parse, reparse
from spiderkit._parse.rewrite import rewrite_links

__all__ = ["DocumentParser", "MimeParser", "parse", "reparse", "rewrite_links"]
