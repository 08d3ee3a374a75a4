"""The event loop of the thread in which a plain `for` runs its crawl."""

import asyncio
import sys
from collections.abc import Coroutine
from typing import Any


def run_on_new_loop(main: Coroutine[Any, Any, None]) -> None:
    with asyncio.Runner(loop_factory=_windows_loop if sys.platform == "win32" else None) as runner:
        runner.run(main)


def _windows_loop() -> asyncio.AbstractEventLoop:
    """Jupyter makes the selector loop the default, which has 512 sockets and no subprocesses."""
    loop = asyncio.new_event_loop()
    if sys.platform == "win32" and isinstance(loop, asyncio.SelectorEventLoop):
        loop.close()
        return asyncio.ProactorEventLoop()
    return loop
