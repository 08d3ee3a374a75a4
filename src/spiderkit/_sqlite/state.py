"""The public face of the SQLite back end."""

import asyncio
import os
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Self

from attrs import define

from spiderkit._errors import UsageError
from spiderkit._options import check_flag
from spiderkit._protocols import Frontier, Store
from spiderkit._records import Changes, Leases, Page, Status
from spiderkit._sqlite.batch import Pending
from spiderkit._sqlite.collection import SQLiteCollection
from spiderkit._sqlite.database import open_for_reading
from spiderkit._sqlite.frontier import DiskSchedule
from spiderkit._sqlite.store import DiskStore
from spiderkit._sqlite.sweeps import Opening
from spiderkit._sqlite.writer import Writer
from spiderkit._store import Collection


@define
class _Session:
    frontier: DiskSchedule
    store: DiskStore
    cleanup: AsyncExitStack
    depth: int = 0


class SQLiteState(Frontier, Store):
    """A frontier and a store in one SQLite file, from which a crawl resumes after any stop.

    `Crawler(state=path)` makes one. Make your own to set an option, or to use it without a
    crawler, inside `async with`. Changes are committed twice a second, and on leaving.

    Args:
        path: The file. It is made when first entered.
        bodies: False keeps each page's headers, text and links, but not its body or HTML.

    Raises:
        StateError: On entering, if another crawl is writing to the file, or it is not spiderkit's,
            or is in a newer format. From any later call, or on leaving, if a write has failed.
    """

    def __init__(self, path: str | os.PathLike[str], *, bodies: bool = True) -> None:
        if not isinstance(path, str | os.PathLike) or os.fspath(path) in ("", ":memory:"):
            raise UsageError(f"path must name a file, not {path!r}")
        check_flag("bodies", bodies)
        self._path = Path(path).expanduser().resolve()
        self._bodies = bodies
        # A crawl on another event loop is a second writer, and has to wait for the file's lock.
        self._sessions: dict[asyncio.AbstractEventLoop, _Session] = {}

    def collection(self) -> Collection:
        """The stored pages, to read without an event loop. See `spiderkit.open`."""
        return SQLiteCollection(self._path)

    async def __aenter__(self) -> Self:
        loop = asyncio.get_running_loop()
        if loop not in self._sessions:
            self._sessions[loop] = await self._open()
        self._sessions[loop].depth += 1
        return self

    async def __aexit__(self, *exc_info: object) -> None:
        session = self._session()
        session.depth -= 1
        if not session.depth:
            del self._sessions[asyncio.get_running_loop()]
            await session.cleanup.aclose()

    async def lease(self, limit: int, now: float, /) -> Leases:
        return await self._session().frontier.lend(limit, now)

    async def commit(self, changes: Changes, now: float, /) -> None:
        await self._session().frontier.commit(changes, now)

    async def status(self) -> Status:
        return await self._session().frontier.count()

    async def put(self, pages: Sequence[Page], /) -> None:
        await self._session().store.put(pages)

    async def get(self, key: str, /) -> Page | None:
        return self._session().store.get(key)

    async def delete(self, keys: Sequence[str], /) -> None:
        await self._session().store.delete(keys)

    def scan(self) -> AsyncIterator[Page]:
        return self._session().store.scan()

    def __repr__(self) -> str:
        return f"SQLiteState({str(self._path)!r})"

    async def _open(self) -> _Session:
        path = self._path
        async with AsyncExitStack() as cleanup:
            writer = Writer(path, Pending)
            cleanup.push_async_callback(writer.close)
            opening = await writer.wait(writer.submit(Opening.read))
            reader = open_for_reading(path)
            cleanup.callback(reader.close)
            frontier = DiskSchedule(path, reader, writer, opening)
            store = DiskStore(path, reader, writer, bodies=self._bodies)
            return _Session(frontier, store, cleanup.pop_all())

    def _session(self) -> _Session:
        session = self._sessions.get(asyncio.get_running_loop())
        if session is None:
            raise UsageError(f"{self!r} is not open: give it to a Crawler, or use `async with`")
        return session
