"""What the parts hand each other: frozen and keyword-only, so that fields can be added."""

from spiderkit._records.document import Deferred, Document, Heading
from spiderkit._records.headers import Headers, HeadersLike
from spiderkit._records.http import Failure, Request, Response, SavedFile
from spiderkit._records.links import Link, Links
from spiderkit._records.page import Change, Observation, Page, Visit
from spiderkit._records.scheduling import (
    Changes,
    Done,
    Entry,
    Leases,
    Pace,
    Plan,
    Release,
    Status,
    Verdict,
)

__all__ = [
    "Change",
    "Changes",
    "Deferred",
    "Document",
    "Done",
    "Entry",
    "Failure",
    "Headers",
    "HeadersLike",
    "Heading",
    "Leases",
    "Link",
    "Links",
    "Observation",
    "Pace",
    "Page",
    "Plan",
    "Release",
    "Request",
    "Response",
    "SavedFile",
    "Status",
    "Verdict",
    "Visit",
]
