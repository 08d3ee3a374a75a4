"""Fetchers that wrap a fetcher."""

__all__: list[str] = []
