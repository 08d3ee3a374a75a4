"""What an export reports."""

from collections.abc import Mapping
from pathlib import Path

from attrs import field, frozen


@frozen(kw_only=True)
class Summary:
    """What an export did.

    Attributes:
        path: The file to open. For a mirror it is the start page, or the folder if there is none.
        written: How many pages were written. For `edges`, how many edges.
        skipped: How many pages were left out, by reason.
        unchanged: How many of a mirror's files were left as they were. For a WARC, how many
            bodies were left to earlier archives.
        removed: How many of a mirror's files were removed.
    """

    path: Path
    written: int
    skipped: Mapping[str, int] = field(factory=dict, hash=False)
    unchanged: int = 0
    removed: int = 0
