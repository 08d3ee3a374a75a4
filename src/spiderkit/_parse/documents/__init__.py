"""PDF, Office and OpenDocument files, read in worker processes.

`parser` and `pool` run in the caller's process. `worker` and the readers that it calls run in the
workers, and only they import the libraries of the `documents` extra.
"""

from spiderkit._parse.documents.parser import (
    DOCUMENT_TYPES,
    DocumentParser,
    documents_available,
    parse_document,
)

__all__ = ["DOCUMENT_TYPES", "DocumentParser", "documents_available", "parse_document"]
