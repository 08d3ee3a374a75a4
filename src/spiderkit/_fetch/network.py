"""The default sender: keep-alive HTTP/1.1, directly or through a proxy.

The guard judges the very address that is connected to, so a name that resolves differently a moment
later gains nothing. Requests that may reach private addresses share no connection with others.
"""

import asyncio

from spiderkit._fetch import guard
from spiderkit._fetch.connection import Connection
from spiderkit._fetch.download import Download
from spiderkit._fetch.failure import FetchError, describe
from spiderkit._fetch.message import Destination, Message
from spiderkit._fetch.pool import Pool
from spiderkit._fetch.proxies import Proxies, Proxy
from spiderkit._fetch.reader import ResponseReader
from spiderkit._fetch.resolver import Resolver
from spiderkit._fetch.tls import TLSLayer, Trust

SECONDS_PER_ADDRESS = 3.0  # the last address gets all the time that is left

_IDEMPOTENT = {"GET", "HEAD", "OPTIONS", "PUT", "DELETE"}


class NetworkSender:
    """Lives on one event loop, from a fetcher's first entry to its last exit."""

    def __init__(self, trust: Trust, proxies: Proxies) -> None:
        self._trust = trust
        self._proxies = proxies
        self._resolver = Resolver()
        self._pool = Pool()
        self._buffer = memoryview(bytearray(128 * 1024))

    async def open(self) -> None:
        pass

    async def close(self) -> None:
        self._resolver.close()
        self._pool.close()
        await asyncio.sleep(0)  # asyncio closes the sockets on the loop's next turn

    async def send(self, message: Message, download: Download, allow_private: bool) -> None:
        to = message.to
        proxy = self._proxies.choose(to)
        if proxy is not None:
            if not allow_private:
                await self._resolver.screen(to.hostname)
            if proxy.is_socks:
                from spiderkit._fetch.httpx_bridge import send_through_socks

                return await send_through_socks(proxy.url, self._trust, message, download)
        if proxy is None or to.secure:
            key, data = (to.origin, allow_private), message.encode(to.target)
        else:
            key, data = ("proxy", True), message.encode(to.url, *proxy.headers)

        # The server may have just closed an idle connection, so only what can be repeated uses one.
        if message.method in _IDEMPOTENT and (idle := self._pool.take(key)):
            try:
                await self._exchange(idle, key, message.method, data, download)
            except FetchError:
                if download.head is not None:
                    raise
        if download.head is None:
            connection = await self._open(to, proxy, allow_private)
            await self._exchange(connection, key, message.method, data, download)
        if proxy is not None and not to.secure and download.head and download.head.status == 407:
            raise FetchError("proxy", f"the proxy {proxy.at.host} wants other credentials")
        return None

    async def _exchange(
        self,
        connection: Connection,
        key: tuple[str, bool],
        method: str,
        data: bytes,
        download: Download,
    ) -> None:
        download.peer = connection.peer
        reader = ResponseReader(method, download)
        try:
            await connection.exchange(data, reader)
        finally:
            if reader.reusable and connection.reusable:
                self._pool.put(key, connection)
            else:
                connection.close()

    async def _open(self, to: Destination, proxy: Proxy | None, allow_private: bool) -> Connection:
        if proxy is None:
            return await self._connect(to, allow_private)
        connection = await self._connect_proxy(proxy, to)
        if to.secure:
            await self._secure(connection, to)
        return connection

    async def _connect(self, to: Destination, allow_private: bool) -> Connection:
        addresses = await self._resolver.resolve(to.hostname)
        if not allow_private:
            addresses = [each for each in addresses if guard.is_public(each)]
            if not addresses:
                raise guard.refusal(to.hostname)
        connection = await self._connect_any(addresses, to)
        if to.secure:
            await self._secure(connection, to)
        return connection

    async def _connect_any(self, addresses: list[str], to: Destination) -> Connection:
        loop = asyncio.get_running_loop()
        for address in addresses:
            try:
                async with asyncio.timeout(
                    None if address == addresses[-1] else SECONDS_PER_ADDRESS
                ):
                    _, connection = await loop.create_connection(
                        lambda: Connection(self._buffer, self._pool.forget), address, to.port
                    )
            except OSError as error:
                reason = describe(error)
            else:
                self._resolver.prefer(to.hostname, address)
                connection.peer = address
                return connection
        raise FetchError("connect", f"cannot connect to {to.host}: {reason}")

    async def _secure(self, connection: Connection, to: Destination) -> None:
        try:
            await connection.start_tls(TLSLayer(self._trust.context, to.hostname))
        except BaseException:
            connection.close()
            raise

    async def _connect_proxy(self, proxy: Proxy, to: Destination) -> Connection:
        try:
            connection = await self._connect(proxy.at, allow_private=True)
            connection.peer = None
            if to.secure:
                await _tunnel(connection, proxy, to)
        except FetchError as error:
            raise FetchError("proxy", f"the proxy {proxy.at.host} failed: {error}") from None
        return connection


async def _tunnel(connection: Connection, proxy: Proxy, to: Destination) -> None:
    """Ask the proxy to pass bytes to and from the server (RFC 9110 9.3.6)."""
    authority = f"[{to.hostname}]:{to.port}" if ":" in to.hostname else f"{to.hostname}:{to.port}"
    data = Message("CONNECT", to, {}).encode(
        authority, (b"Host", authority.encode("ascii")), *proxy.headers
    )
    answer = Download()
    try:
        await connection.exchange(data, ResponseReader("CONNECT", answer))
        if answer.head and answer.head.status >= 300:
            raise FetchError("proxy", f"it answered {answer.head.status} for {authority}")
    except BaseException:
        connection.close()
        raise
