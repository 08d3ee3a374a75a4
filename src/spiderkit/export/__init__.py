"""Pages as files: a sitemap, an offline mirror, a WARC archive, tables and the link graph.

Each function reads any iterable of pages once, holds one page at a time, and returns a `Summary`.
`RowWriter` takes the rows that your own loop makes of them.
"""

from spiderkit.export._mirror import mirror
from spiderkit.export._rows import RowWriter
from spiderkit.export._sitemap import sitemap
from spiderkit.export._summary import Summary
from spiderkit.export._tables import csv, edges, jsonl
from spiderkit.export._warc import warc

__all__ = ["RowWriter", "Summary", "csv", "edges", "jsonl", "mirror", "sitemap", "warc"]
