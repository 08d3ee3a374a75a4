"""The options that each page is rendered under."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

from attrs import frozen

from spiderkit import Fetcher

if TYPE_CHECKING:
    from playwright.async_api import Page


@frozen(kw_only=True)
class Settings:
    """The checked options of a `BrowserFetcher`."""

    fetcher: Fetcher
    interact: Callable[[Page], Awaitable[object]] | None
    screenshot: bool
    capture: bool
    max_scrolls: int
    third_party: bool
    timeout: float
    max_requests: int
