"""Fetchers that wrap a fetcher."""

from spiderkit.fetchers._login import Login

__all__ = ["Login"]
