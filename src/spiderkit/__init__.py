"""An embeddable web crawler, built from six replaceable parts."""

import importlib
from typing import TYPE_CHECKING

from spiderkit._version import __version__ as __version__

if TYPE_CHECKING:
    from spiderkit._clock import Clock
    from spiderkit._crawler import Crawl, Crawler, Retry, Scope, Stats, crawl, open
    from spiderkit._dedupe import BloomFilter
    from spiderkit._errors import InvalidURL, MissingExtra, SpiderkitError, StateError, UsageError
    from spiderkit._fetch import HttpxFetcher
    from spiderkit._frontier import MemoryFrontier
    from spiderkit._parse import DocumentParser, MimeParser, parse, rewrite_links
    from spiderkit._politeness import Polite, Robots
    from spiderkit._protocols import (
        FetchContext,
        Fetcher,
        Frontier,
        Observer,
        Parser,
        Politeness,
        Prioritizer,
        SharedStore,
        Store,
        Subfetch,
    )
    from spiderkit._records import (
        Changes,
        Document,
        Done,
        Entry,
        Failure,
        Headers,
        Heading,
        Leases,
        Link,
        Links,
        Observation,
        Pace,
        Page,
        Release,
        Request,
        Response,
        Status,
        Verdict,
        Visit,
    )
    from spiderkit._sqlite import SQLiteState
    from spiderkit._store import Collection, SearchHit, MemoryStore
    from spiderkit._tree import HtmlError, html_errors
    from spiderkit._urls import Traps, normalize_url, url_key
else:
    _MODULES = {
        "HtmlError": "_tree",
        "html_errors": "_tree",
        "Clock": "_clock",
        "InvalidURL": "_errors",
        "MissingExtra": "_errors",
        "SpiderkitError": "_errors",
        "StateError": "_errors",
        "UsageError": "_errors",
        "FetchContext": "_protocols",
        "Fetcher": "_protocols",
        "Frontier": "_protocols",
        "Observer": "_protocols",
        "Parser": "_protocols",
        "Politeness": "_protocols",
        "Prioritizer": "_protocols",
        "SharedStore": "_protocols",
        "Store": "_protocols",
        "Subfetch": "_protocols",
        "Changes": "_records",
        "Document": "_records",
        "Done": "_records",
        "Entry": "_records",
        "Failure": "_records",
        "Headers": "_records",
        "Heading": "_records",
        "Leases": "_records",
        "Link": "_records",
        "Links": "_records",
        "Observation": "_records",
        "Pace": "_records",
        "Page": "_records",
        "Release": "_records",
        "Request": "_records",
        "Response": "_records",
        "Status": "_records",
        "Verdict": "_records",
        "Visit": "_records",
        "normalize_url": "_urls",
        "url_key": "_urls",
        "Traps": "_urls",
        "BloomFilter": "_dedupe",
        "MemoryFrontier": "_frontier",
        "MemoryStore": "_store",
        "Collection": "_store",
        "SearchHit": "_store",
        "Polite": "_politeness",
        "Robots": "_politeness",
        "HttpxFetcher": "_fetch",
        "MimeParser": "_parse",
        "parse": "_parse",
        "rewrite_links": "_parse",
        "DocumentParser": "_parse",
        "SQLiteState": "_sqlite",
        "Crawl": "_crawler",
        "Crawler": "_crawler",
        "Retry": "_crawler",
        "Scope": "_crawler",
        "Stats": "_crawler",
        "crawl": "_crawler",
        "open": "_crawler",
    }

    def __getattr__(name):
        if name not in _MODULES:
            raise AttributeError(name)
        value = globals()[name] = getattr(
            importlib.import_module(f"spiderkit.{_MODULES[name]}"), name
        )
        return value


__all__ = [
    "BloomFilter",
    "Changes",
    "Clock",
    "Collection",
    "Crawl",
    "Crawler",
    "Document",
    "DocumentParser",
    "Done",
    "Entry",
    "Failure",
    "FetchContext",
    "Fetcher",
    "Frontier",
    "Headers",
    "Heading",
    "SearchHit",
    "HtmlError",
    "HttpxFetcher",
    "InvalidURL",
    "Leases",
    "Link",
    "Links",
    "MemoryFrontier",
    "MemoryStore",
    "MimeParser",
    "MissingExtra",
    "Observation",
    "Observer",
    "Pace",
    "Page",
    "Parser",
    "Polite",
    "Politeness",
    "Prioritizer",
    "Release",
    "Request",
    "Response",
    "Retry",
    "Robots",
    "SQLiteState",
    "Scope",
    "SharedStore",
    "SpiderkitError",
    "StateError",
    "Stats",
    "Status",
    "Store",
    "Subfetch",
    "Traps",
    "UsageError",
    "Verdict",
    "Visit",
    "crawl",
    "html_errors",
    "normalize_url",
    "open",
    "parse",
    "rewrite_links",
    "url_key",
]
