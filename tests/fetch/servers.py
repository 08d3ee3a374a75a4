"""Loopback servers that say what a test tells them to, and a network that leads only to them."""

import asyncio
import contextlib
import select
import socket
import ssl
import struct
import threading
from dataclasses import dataclass
from ipaddress import ip_address

from spiderkit import FetchContext, HttpxFetcher, Request

TRUSTED = FetchContext(allow_private=True, send_credentials=True)
STRANGER = FetchContext(allow_private=True)
GUARDED = FetchContext()
PUBLIC = "93.184.216.34"  # only ever given to the fake connector


async def get(url, context=TRUSTED, **options):
    return await HttpxFetcher(**options).fetch(Request(url), context)


def kind(response):
    return response.error and response.error.kind


def reply(body=b"ok", *headers, status=200):
    lines = [f"HTTP/1.1 {status} Status", f"Content-Length: {len(body)}", *headers, "", ""]
    return "\r\n".join(lines).encode("latin-1") + body


@dataclass
class Call:
    """A request that a server received, and the means to answer it."""

    method: str
    target: str
    headers: dict
    body: bytes
    sock: socket.socket
    server: "Server"
    earlier: int  # requests on the same connection

    def send(self, data):
        self.sock.sendall(data)

    def hang_up(self, data=b""):
        self.send(data)
        self.sock.shutdown(socket.SHUT_WR)

    def reset(self):
        self.sock.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        raise ConnectionError

    def repeat(self, data, pause=0):
        while not self.server.stopping.wait(pause):
            self.send(data)
        raise ConnectionError


class Server:
    """Answers with fixed bytes, or with what a function of the `Call` returns or sends."""

    def __init__(self, answer, tls=None):
        self.answer, self.tls = answer, tls
        self.calls, self.sockets, self.threads = [], [], []
        self.stopping = threading.Event()
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.port = self.listener.getsockname()[1]
        self.accepting = threading.Thread(target=self._accept)
        self.accepting.start()

    @property
    def connections(self):
        return len(self.threads)

    @property
    def open_connections(self):
        return sum(thread.is_alive() for thread in self.threads)

    def url(self, path="/", host="127.0.0.1"):
        return f"http{'s' if self.tls else ''}://{host}:{self.port}{path}"

    def stop(self):
        self.stopping.set()
        dial(self.port).close()
        self.accepting.join()
        self.listener.close()
        for sock in self.sockets:
            with contextlib.suppress(OSError):
                socket.socket.shutdown(sock, socket.SHUT_RDWR)
        for thread in self.threads:
            thread.join()

    def _accept(self):
        while True:
            sock, _ = self.listener.accept()
            if self.stopping.is_set():
                return sock.close()
            with contextlib.suppress(OSError):
                sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                if self.tls:
                    sock = self.tls.wrap_socket(
                        sock, server_side=True, do_handshake_on_connect=False
                    )
            self.sockets.append(sock)
            self.threads.append(threading.Thread(target=self._run, args=(sock,)))
            self.threads[-1].start()

    def _run(self, sock):
        with sock, contextlib.suppress(OSError):
            self.converse(sock)

    def converse(self, sock):
        earlier = 0
        with sock.makefile("rb") as incoming:
            while start := incoming.readline():
                method, target, _ = start.decode("latin-1").split(" ", 2)
                headers = {}
                while line := incoming.readline().decode("latin-1").strip():
                    name, _, value = line.partition(": ")
                    headers[name.lower()] = value
                body = incoming.read(int(headers.get("content-length", 0)))
                call = Call(method, target, headers, body, sock, self, earlier)
                self.calls.append(call)
                if answer := self.answer(call) if callable(self.answer) else self.answer:
                    sock.sendall(answer)
                earlier += 1


class SocksServer(Server):
    """A SOCKS5 proxy that leads every connection to the port given as its `answer`."""

    def converse(self, sock):
        sock.recv(512)
        sock.sendall(b"\x05\x00")
        self.calls.append(sock.recv(512))
        sock.sendall(b"\x05\x00\x00\x01" + bytes(6))
        relay(sock, self.answer)


class NotTLS(Server):
    def converse(self, sock):
        sock.sendall(self.answer)
        while sock.recv(4096):
            pass


def tunnel_to(server):
    """The answer of a proxy that leads every CONNECT to one server."""

    def answer(call):
        call.send(b"HTTP/1.1 200 Connection established\r\n\r\n")
        relay(call.sock, server.port)
        raise ConnectionError

    return answer


def dial(port):
    sock = socket.socket()
    sock.connect(("127.0.0.1", port))
    return sock


def relay(client, port):
    with dial(port) as upstream:
        while True:
            for source in select.select([client, upstream], [], [])[0]:
                if not (data := source.recv(65536)):
                    return
                (upstream if source is client else client).sendall(data)


class FakeNetwork:
    """A resolver that knows only `names`, and a connector that reaches only the test's servers.

    Whatever address is dialled, the port chooses the server. Any other port refuses.
    """

    def __init__(self, monkeypatch, authority):
        self.names = {"localhost": ["127.0.0.1"]}
        self.lookups, self.dialled, self.servers = [], [], []
        self.refusing, self.silent = set(), set()
        self.authority = authority
        create_connection = asyncio.BaseEventLoop.create_connection

        async def connect(loop, factory, host, port, **options):
            self.dialled.append(host)
            if host in self.silent:
                await asyncio.Event().wait()
            if host in self.refusing or all(port != each.port for each in self.servers):
                raise ConnectionRefusedError("refused")
            return await create_connection(loop, factory, "127.0.0.1", port, **options)

        monkeypatch.setattr(asyncio.BaseEventLoop, "create_connection", connect)
        monkeypatch.setattr(socket, "getaddrinfo", self.getaddrinfo)

    def getaddrinfo(self, host, port, *args, **options):
        name = host.decode() if isinstance(host, bytes) else host
        self.lookups.append(name)
        found = self.names.get(name, self.names.get("*"))
        if found is None:
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        families = {4: socket.AF_INET, 6: socket.AF_INET6}
        return [
            (families[ip_address(each).version], socket.SOCK_STREAM, 6, "", (each, port or 0))
            for each in (found() if callable(found) else found)
        ]

    def serve(self, answer=None, *, certificate=None, server_class=Server, **certificate_options):
        tls = None
        if certificate:
            tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            self.authority.issue_cert(certificate, **certificate_options).configure_cert(tls)
        self.servers.append(server_class(reply() if answer is None else answer, tls))
        return self.servers[-1]


async def until(condition):
    async with asyncio.timeout(30):
        while not condition():
            await asyncio.sleep(0.002)
