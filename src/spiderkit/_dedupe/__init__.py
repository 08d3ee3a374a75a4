"""Remembering what was seen: keys in a Bloom filter, and pages by their content."""

from spiderkit._dedupe.bloom import BloomFilter
from spiderkit._dedupe.duplicates import DuplicateIndex

__all__ = ["BloomFilter", "DuplicateIndex"]
