"""Tells this machine's lack of files, ports or memory from a fault of the site."""

import errno
import os
import socket
import sys

_WSAEMFILE = 10024
_SHORTAGES = frozenset(
    {errno.EMFILE, errno.ENFILE, errno.ENOBUFS, errno.ENOMEM, errno.EADDRINUSE, _WSAEMFILE}
)


def find_shortage(error: BaseException | None) -> OSError | None:
    """The shortage that caused this exception, however deep it is wrapped."""
    if error is None or (isinstance(error, OSError) and error.errno in _SHORTAGES):
        return error
    if isinstance(error, BaseExceptionGroup):
        return next(filter(None, map(find_shortage, error.exceptions)), None)
    return find_shortage(error.__cause__ or error.__context__)


def check_files() -> None:
    """Raise if no file is free. The system's resolver may report that as an unknown name."""
    socket.socket().close()


def check_ports(error: OSError, address: str, port: int) -> None:
    """Raise if connecting failed because no local port is free.

    EADDRNOTAVAIL may also mean that this machine has no address of that family. Connecting a UDP
    socket, which sends nothing, then fails too.
    """
    if error.errno == errno.EADDRNOTAVAIL:
        family = socket.AF_INET6 if ":" in address else socket.AF_INET
        with socket.socket(family, socket.SOCK_DGRAM) as probe:
            probe.connect((address, port))
        raise OSError(errno.EADDRINUSE, "No local port is free")


def free_files() -> int:
    """About how many more files the process may open."""
    try:
        return file_limit() - len(os.listdir("/dev/fd"))
    except OSError:
        return file_limit()


def file_limit() -> int:
    """How many files the process may have open."""
    if sys.platform == "win32":
        return sys.maxsize
    import resource

    files, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    return sys.maxsize if files == resource.RLIM_INFINITY else files
