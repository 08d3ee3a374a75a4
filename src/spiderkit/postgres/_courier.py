"""The thread that holds a worker's one connection. It runs the exchanges, and reads between them.

The driver's own async connections do not work on the default event loop of Windows. A thread also
keeps up the heartbeat whatever the event loop and the caller are doing.
"""

import asyncio
import itertools
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError
from contextlib import closing, suppress
from typing import Any, NamedTuple, TypeVar

from spiderkit._errors import SpiderkitError, StateError
from spiderkit.postgres import _schema
from spiderkit.postgres._database import Connection, Database, one_line, will_pass
from spiderkit.postgres._exchange import Exchange, logger
from spiderkit.postgres._local import Local
from spiderkit.postgres._membership import application_name

T = TypeVar("T")

EXCHANGE_SECONDS = 0.1
_FIRST_RETRY, _LAST_RETRY = 0.05, 1.0
_CHECK_SECONDS = 0.1


class _Task(NamedTuple):
    read: Callable[[Connection], Any]
    result: Future[Any]


class Courier:
    """Joins the crawl, exchanges until `close`, and leaves.

    Attributes:
        joined: Gives a snapshot of the moment at which it joined.
        outage: Why the database cannot be reached, if it cannot.
    """

    def __init__(
        self, database: Database, local: Local, worker: int, lease_seconds: float, *, bodies: bool
    ) -> None:
        self.joined: Future[str] = Future()
        self.outage: str | None = None
        self._database, self._local, self._lease_seconds = database, local, lease_seconds
        self._exchange = Exchange(local, worker, lease_seconds, bodies=bodies)
        timeout = f"{max(1, min(int(lease_seconds * 1000 / 3), 60_000))}ms"
        self._settings = {
            "application_name": application_name(worker),
            # Neither a paused worker's locks, nor waiting for them, may outlast a lease.
            "idle_in_transaction_session_timeout": timeout,
            "lock_timeout": timeout,
            # Tables grow faster than their statistics, and every query here has an index.
            **dict.fromkeys(["enable_seqscan", "enable_bitmapscan", "enable_hashjoin"], "off"),
            "enable_mergejoin": "off",
        }
        self._reads: deque[_Task] = deque()
        self._after_exchange: deque[_Task] = deque()
        self._wake = threading.Event()
        self._hurried = self._closing = self._abandoned = self._reported = False
        self._closed: Future[None] = Future()
        self._error: BaseException | None = None
        threading.Thread(target=self._run, name="spiderkit-postgres", daemon=True).start()

    def check(self) -> None:
        """Raise the error that stopped the thread, if one has."""
        if self._error is not None:
            self._reported = True
            raise self._error

    def hurry(self) -> None:
        """Have the next exchange at once."""
        self._hurried = True
        self._wake.set()

    def submit(self, read: Callable[[Connection], T], *, flush: bool = False) -> Future[T]:
        """Have `read` called, after a whole new exchange if `flush`. It may be called twice."""
        task = _Task(read, Future())
        (self._after_exchange if flush else self._reads).append(task)
        self._wake.set()
        return task.result

    async def wait(self, result: Future[T], give_up: Callable[[], bool]) -> T:
        """Raises `TimeoutError` once `give_up` says so."""
        waiter = asyncio.wrap_future(result)
        try:
            while not waiter.done():
                self.check()
                if give_up():
                    raise TimeoutError
                await asyncio.wait([waiter], timeout=_CHECK_SECONDS)
            return waiter.result()
        finally:
            waiter.cancel()

    async def wait_patiently(self, result: Future[T]) -> T:
        """Wait out an outage for as long as a lease lasts. After that, the worker has failed."""
        patience, checks = self._lease_seconds, itertools.count()

        def too_long() -> bool:
            # Counted, not timed, so that a pause of this process is not taken for an outage.
            return min(next(checks) * _CHECK_SECONDS, self._local.silence()) > patience

        try:
            return await self.wait(result, too_long)
        except TimeoutError:
            self._abandoned = self._reported = True
            self._error = StateError(
                f"{self._database} could not be reached for {patience:g} s, so this worker's last "
                f"pages will be fetched again: {self.outage or 'no answer'}"
            )
            raise self._error from None

    async def close(self) -> None:
        """Write what is left. If the caller is cancelled, the thread still has one try."""
        self._closing = True
        self.hurry()
        try:
            if not self._reported:
                await self.wait_patiently(self._closed)
                self.check()
        finally:
            self._abandoned = True

    def _run(self) -> None:
        try:
            with self._database.translated("open"):
                connection = self._open()
            with self._database.translated("write to"):
                self._outlast_outages(connection)
        except SpiderkitError as error:
            self._error = error
        except BaseException as error:
            self._error = StateError(f"cannot write to {self._database}: {error!r}")
            self._error.__cause__ = error
        _settle(self._closed, None)

    def _open(self) -> Connection:
        connection = self._database.connect(self._settings)
        try:
            _schema.create(connection, self._database)
            _settle(self.joined, self._exchange.join(connection))
        except BaseException:
            connection.close()
            raise
        return connection

    def _outlast_outages(self, connection: "Connection | None") -> None:
        pause = _FIRST_RETRY
        while connection or not self._abandoned:
            try:
                with closing(connection or self._database.connect(self._settings)) as connection:
                    return self._serve(connection)
            except Exception as error:
                if not will_pass(error):
                    raise
                if self.outage is None:
                    logger.warning("waiting for %s: %s", self._database, one_line(error))
                    pause = _FIRST_RETRY
                connection, self.outage = None, one_line(error)
            time.sleep(pause)
            pause = min(2 * pause, _LAST_RETRY, self._lease_seconds / 10)
        return None

    def _serve(self, connection: Connection) -> None:
        due = 0.0
        while not self._closing:
            self._wake.clear()
            if self._hurried or self._after_exchange or time.monotonic() >= due:
                self._hurried, waiting = False, len(self._after_exchange)
                self._exchange.run(connection)
                self.outage, due = None, time.monotonic() + EXCHANGE_SECONDS
                _run_tasks(connection, self._after_exchange, waiting)
            _run_tasks(connection, self._reads, len(self._reads))
            if not self._closing:
                self._wake.wait(due - time.monotonic())
        self._exchange.run(connection, last=True)


def _run_tasks(connection: Connection, tasks: deque[_Task], count: int) -> None:
    for _ in range(count):
        read, result = tasks[0]  # It stays in the queue if the connection fails.
        if not result.cancelled():
            _settle(result, read(connection))
        tasks.popleft()


def _settle(result: Future[T], value: T) -> None:
    with suppress(InvalidStateError):  # nobody waits any more
        result.set_result(value)
