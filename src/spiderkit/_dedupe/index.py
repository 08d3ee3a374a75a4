"""What is remembered of each page in order to find its duplicates, and an index of that."""

from collections.abc import Iterable
from typing import NamedTuple


class ContentRecord(NamedTuple):
    """One page in the duplicate index. This is part of the stored format.

    Attributes:
        key: The page's key.
        url: Its URL.
        checksum: Its `Visit.checksum`, which outlasts a body that is not stored. May be empty.
        digest: A digest of its body, or of its text if the body was not stored.
        duplicate_of: The URL of the page that it repeats.
        signature: The `signature_of` its text. None if not computed, empty if the text has none.
        buckets: The 64-bit signed numbers by which it is found. Only originals have any.
    """

    key: str
    url: str
    checksum: str
    digest: bytes
    duplicate_of: str | None = None
    signature: bytes | None = None
    buckets: tuple[int, ...] = ()


class MemoryIndex:
    """Records by key, by bucket and by the URL that they repeat.

    Attributes:
        records: By key. None stands for one that was removed.
        buckets: The keys in each bucket, oldest first.
        duplicates: The keys of each URL's duplicates.
    """

    def __init__(self) -> None:
        self.records: dict[str, ContentRecord | None] = {}
        self.buckets: dict[int, tuple[str, ...]] = {}
        self.duplicates: dict[str, set[str]] = {}

    def put(self, key: str, record: ContentRecord | None) -> None:
        """Replace the record of a key, or with None remove it."""
        buckets = self.buckets
        if old := self.records.pop(key, None):
            for bucket in old.buckets:
                if rest := tuple(other for other in buckets.pop(bucket) if other != key):
                    buckets[bucket] = rest
            if old.duplicate_of:
                self.duplicates[old.duplicate_of].remove(key)
        self.records[key] = record
        if record:
            for bucket in record.buckets:
                buckets[bucket] = (*buckets.get(bucket, ()), key)
            if record.duplicate_of:
                self.duplicates.setdefault(record.duplicate_of, set()).add(key)

    def in_buckets(self, buckets: Iterable[int]) -> list[ContentRecord]:
        """The records that are in any of these buckets, each once."""
        keys = {key: None for bucket in buckets for key in self.buckets.get(bucket, ())}
        return [record for key in keys if (record := self.records[key])]

    def find(
        self, keys: Iterable[str], urls: Iterable[str], buckets: Iterable[int]
    ) -> list[ContentRecord]:
        """The records in these buckets, those of these keys, and the duplicates of these URLs."""
        wanted = [*keys, *(key for url in urls for key in self.duplicates.get(url, ()))]
        return self.in_buckets(buckets) + list(filter(None, map(self.records.get, wanted)))
