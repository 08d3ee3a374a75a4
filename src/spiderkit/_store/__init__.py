"""The store in memory, and what the durable stores share."""

from spiderkit._store.codec import decode_entry, encode_entry
from spiderkit._store.collection import Collection, alias_of
from spiderkit._store.lazy import PackedPage
from spiderkit._store.memory import MemoryStore
from spiderkit._store.packing import pack_page, unpack_page
from spiderkit._store.search import SearchHit, SearchResults

__all__ = [
    "Collection",
    "MemoryStore",
    "PackedPage",
    "SearchHit",
    "SearchResults",
    "alias_of",
    "decode_entry",
    "encode_entry",
    "pack_page",
    "unpack_page",
]
