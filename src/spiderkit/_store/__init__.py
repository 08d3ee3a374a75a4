"""The store in memory, and what the durable stores share."""

from spiderkit._store.memory import MemoryStore

__all__ = ["MemoryStore"]
