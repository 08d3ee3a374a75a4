"""One page in one tab: load it, let it settle, run the user's hook, and read what it became."""

import asyncio
from html import escape
from urllib.parse import unquote, urlsplit

from attrs import evolve
from playwright import async_api as playwright

from spiderkit import Document, Failure, FetchContext, Response
from spiderkit.browser import _scripts
from spiderkit.browser._cache import Cache
from spiderkit.browser._chromium import VIEWPORT, BrowserDied, first_line
from spiderkit.browser._deadline import Deadline
from spiderkit.browser._loader import Loader
from spiderkit.browser._settings import Settings
from spiderkit.browser._traffic import Traffic

_MAX_MARKUP = 16 * 2**20  # characters
_MAX_SCREENSHOT_HEIGHT = 10_000  # pixels
_READ_SECONDS = 10.0  # what a page gets on top of its deadline to show its markup


class Rendering:
    """Owns one page's tab, deadline and warnings while it is rendered."""

    def __init__(
        self,
        settings: Settings,
        cache: Cache,
        profile: playwright.BrowserContext,
        response: Response,
        document: Document,
        context: FetchContext,
    ) -> None:
        self._settings = settings
        self._profile = profile
        self._tab = profile.pages[0]
        self._response = response
        self._plain_markup = document.html or ""
        self._deadline = Deadline(settings.timeout)
        self._limit = f"timeout={settings.timeout:g}"
        self._warnings: list[str] = []
        self._events: set[str] = set()  # of the tab
        self._interacted = False
        # Left to itself, Chromium would guess an encoding that the crawler's parser does not.
        content_type = f"{response.mime or 'text/html'}; charset={document.encoding}"
        self._loader = Loader(settings, cache, self._deadline, response, context, profile)
        self._traffic = Traffic(
            self._tab,
            evolve(response, headers=response.headers.updated({"Content-Type": content_type})),
            self._loader,
            visible=settings.screenshot or settings.capture,
            on_error=self._deadline.expire,
        )

    async def run(self) -> Response:
        """Raises `BrowserDied`, or whatever the user's hook or parts raised."""
        try:
            await self._load_until_deadline()
            response = self._response if self._traffic.error else await self._read()
        except TimeoutError:
            self._warnings.clear()
            response = self._failed("render_timeout", f"it was still busy after {self._limit}")
        except Exception as error:
            if await self._is_dead() or self._tab.is_closed():
                raise BrowserDied(first_line(error)) from error
            if not isinstance(error, playwright.Error):
                raise
            response = self._as_served(f"the browser could not read it: {first_line(error)}")
        finally:
            await self._traffic.stop()
        if self._traffic.error:
            raise self._traffic.error
        warnings = (*response.warnings, *self._traffic.warnings, *self._warnings)
        return evolve(response, warnings=warnings, subresponses=self._loader.subresponses)

    async def _load_until_deadline(self) -> None:
        try:
            async with self._deadline.timeout:
                await self._load()
        except TimeoutError:
            self._warnings.append(f"the page was not finished within {self._limit}")

    async def _load(self) -> None:
        tab = self._tab
        tab.set_default_timeout(0)  # Playwright's own limits know nothing of politeness
        tab.on("crash", lambda _: self._events.add("crashed"))
        tab.on("domcontentloaded", lambda _: self._events.add("parsed"))
        tab.on("framenavigated", lambda _: self._traffic.note_destination(tab.url))
        await self._profile.route("**/*", self._traffic.answer)
        await tab.goto(self._response.url, wait_until="commit")
        await self._settle()
        if self._settings.interact and "parsed" in self._events and not self._has_left():
            self._interacted = True
            try:
                await self._settings.interact(tab)
            except Exception as error:
                if await self._is_dead():
                    raise BrowserDied(first_line(error)) from error
                self._traffic.error = self._traffic.error or error
            else:
                await self._settle()

    async def _settle(self) -> None:
        while True:
            await self._traffic.idle()
            activity = self._traffic.activity
            try:
                loaded = await self._tab.evaluate(_scripts.WAIT_UNTIL_STILL)
            except playwright.Error:
                if await self._is_dead() or self._tab.is_closed():
                    raise
                # A navigation has cut the script short, or the page has broken what it calls.
                await asyncio.sleep(0.5)
                loaded = True
            if loaded and activity == self._traffic.activity:
                return

    async def _read(self) -> Response:
        tab = self._tab
        async with asyncio.timeout(_READ_SECONDS):
            markup = await tab.evaluate(_scripts.MARKUP, [_MAX_MARKUP, self._response.url])
        if self._has_left():
            if not (self._interacted and tab.url.startswith("http")):
                return self._as_served(f"a script went on to {tab.url[:200]}")
            self._warnings.append(f"after interact, the page's URL was {tab.url[:200]}")
        if "parsed" not in self._events:
            return self._as_served("the browser stopped before the end of its markup")
        if not isinstance(markup, str):
            return self._failed("too_large", f"it renders to over {_MAX_MARKUP:,} characters")
        markup = markup.encode(errors="replace").decode()  # scripts can write lone surrogates
        screenshot = await self._screenshot() if self._settings.screenshot else None
        return evolve(self._response, rendered=self._with_links(markup), screenshot=screenshot)

    async def _screenshot(self) -> bytes:
        await self._traffic.stop()  # or it would wait for fonts that are still to come
        async with asyncio.timeout(_READ_SECONDS + self._settings.timeout):
            return await self._tab.screenshot(
                full_page=True,
                clip={"x": 0, "y": 0, "width": VIEWPORT["width"], "height": _MAX_SCREENSHOT_HEIGHT},
            )

    def _has_left(self) -> bool:
        """Whether the tab shows another page. A new query or fragment does not count."""
        return _scheme_and_path(self._tab.url) != _scheme_and_path(self._response.url)

    def _as_served(self, reason: str) -> Response:
        self._warnings.append(f"the page is as it was served: {reason}")
        return evolve(self._response, rendered=self._with_links(self._plain_markup))

    def _with_links(self, markup: str) -> str:
        links = "".join(
            f'<a href="{escape(url)}" data-spiderkit="navigation"></a>'
            for url in self._traffic.destinations
            if url != self._response.url
        )
        before, end, after = markup.rpartition("</body>")
        return before + links + end + after if end else markup + links

    def _failed(self, kind: str, message: str) -> Response:
        return evolve(self._response, error=Failure(kind=kind, message=message))

    async def _is_dead(self) -> bool:
        try:
            # `is_connected` stays true when it is Playwright's driver that has died.
            await asyncio.wait_for(self._profile.cookies(), _READ_SECONDS)
        except Exception:
            return True
        return "crashed" in self._events


def _scheme_and_path(url: str) -> tuple[str, str]:
    parts = urlsplit(url)
    return parts.scheme, unquote(parts.path).rstrip("/")
