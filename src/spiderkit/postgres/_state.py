"""The public face of the PostgreSQL back end."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from typing import Self

from spiderkit._errors import UsageError
from spiderkit._options import check_flag, check_seconds
from spiderkit._protocols import Frontier, SharedStore
from spiderkit._records import Changes, Leases, Page, Status
from spiderkit._store import Collection
from spiderkit.postgres._collection import PostgresCollection
from spiderkit.postgres._database import Database
from spiderkit.postgres._session import Session


class PostgresState(Frontier, SharedStore):
    """A frontier and a store in PostgreSQL, which any number of workers share as one crawl.

    `Crawler(state="postgresql://...")` makes one. Make your own to set an option, or to use it
    without a crawler, inside `async with`. Each event loop that enters it is one worker. Changes
    are exchanged with the database ten times a second, so while a lease is out, a new link can
    take that long to be lent.

    Args:
        url: A libpq connection URL. Its query may name the crawl: `?crawl=news`.
        crawl: The crawl's name, of ASCII letters, digits and `_.-`. By default the one in `url`,
            or else `"default"`.
        bodies: False keeps each page's headers, text and links, but not its body or HTML.
        lease_seconds: How long this worker may be silent before others take over its hosts. It is
            also how long a worker that is stopping waits for a database that is away.

    Raises:
        MissingExtra: The `postgres` extra is not installed.
        StateError: On entering, if the database cannot be reached, or holds the crawl in a newer
            format. From any later call, or on leaving, if it refuses a write.
    """

    def __init__(
        self,
        url: str,
        *,
        crawl: str | None = None,
        bodies: bool = True,
        lease_seconds: float = 30.0,
    ) -> None:
        check_flag("bodies", bodies)
        check_seconds("lease_seconds", lease_seconds)
        if not 1 <= lease_seconds <= 86_400:
            raise UsageError(f"lease_seconds must be from 1 to 86400, not {lease_seconds!r}")
        self._database = Database(url, crawl)
        self._bodies = bodies
        self._lease_seconds = lease_seconds
        self._sessions: dict[asyncio.AbstractEventLoop, Session] = {}

    def collection(self) -> Collection:
        """The stored pages, to read without an event loop. See `spiderkit.open`."""
        return PostgresCollection(self._database)

    async def __aenter__(self) -> Self:
        loop = asyncio.get_running_loop()
        if loop not in self._sessions:
            session = Session(self._database, self._lease_seconds, bodies=self._bodies)
            await session.open()
            if self._sessions.setdefault(loop, session) is not session:
                await session.close()  # another task entered meanwhile
        self._sessions[loop].depth += 1
        return self

    async def __aexit__(self, *exc_info: object) -> None:
        session = self._session()
        session.depth -= 1
        if not session.depth:
            del self._sessions[asyncio.get_running_loop()]
            await session.close()

    async def lease(self, limit: int, now: float, /) -> Leases:
        """Lend entries of the hosts that this worker owns."""
        return await self._session().lease(limit, now)

    async def commit(self, changes: Changes, now: float, /) -> None:
        """Apply a batch. The database has it after the next exchange."""
        await self._session().commit(changes, now)

    async def status(self) -> Status:
        """Count the whole crawl's entries. Other workers' leases count as waiting."""
        return await self._session().status()

    async def put(self, pages: Sequence[Page], /) -> None:
        """Keep pages, except those of a lease that this worker has lost."""
        await self._session().put(pages)

    async def get(self, key: str, /) -> Page | None:
        """The page with this key, whichever worker put it."""
        return await self._session().get(key)

    async def delete(self, keys: Sequence[str], /) -> None:
        """Forget these pages."""
        await self._session().delete(keys)

    def scan(self) -> AsyncIterator[Page]:
        """Every page. One that another worker puts meanwhile is left for `arrivals`."""
        return self._session().scan()

    def arrivals(self) -> AsyncIterator[Page]:
        """The pages that others have put since `scan` or this method was last called."""
        return self._session().arrivals()

    def __repr__(self) -> str:
        return f"PostgresState({self._database.shown!r}, crawl={self._database.crawl!r})"

    def _session(self) -> Session:
        session = self._sessions.get(asyncio.get_running_loop())
        if session is None:
            raise UsageError(f"{self!r} is not open: give it to a Crawler, or use `async with`")
        return session
