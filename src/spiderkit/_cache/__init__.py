"""The disk cache, public as `spiderkit.fetchers.Cached`."""

from spiderkit._cache.fetcher import Cached

__all__ = ["Cached"]
