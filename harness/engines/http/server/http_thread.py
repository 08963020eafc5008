"""The HTTP server, on a thread of its own."""

import asyncio
import logging
import threading
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, TypeVar

from aiohttp import web

from harness.engines.codes import Outcome
from harness.engines.http.sockets import allow_many_sockets, cannot_listen

T = TypeVar("T")
Handler = Callable[[web.BaseRequest], Awaitable[web.StreamResponse]]

_BACKLOG = 4096  # A burst must queue for the pool, and not be dropped by the kernel.
_STATUSES: dict[int, int] = {Outcome.COMPLETED: 200, Outcome.FAILED: 500}
_SILENT = logging.Logger("poolproof.serve", logging.CRITICAL)  # A bad request only gets its 400.


def response_to(outcome: int) -> web.Response:
    """503 for a task that was aborted, discarded or abandoned."""
    name = Outcome(outcome).name.lower()
    return web.Response(status=_STATUSES.get(outcome, 503), text=f"{name}\n")


class HttpThread:
    def __init__(self) -> None:
        allow_many_sockets()
        self.loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self.loop.run_forever, daemon=True)
        self._thread.start()
        self._runner: web.ServerRunner | None = None

    def listen(self, handler: Handler, host: str, port: int) -> int:
        """Returns the port, which the system chooses if `port` is 0."""
        try:
            return self.call(self._listen(handler, host, port))
        except (OSError, UnicodeError) as error:
            raise cannot_listen(host, port, error) from None

    async def _listen(self, handler: Handler, host: str, port: int) -> int:
        server = web.Server(handler, access_log=None, logger=_SILENT, auto_decompress=False)
        self._runner = web.ServerRunner(server, shutdown_timeout=1.0)
        await self._runner.setup()
        await web.TCPSite(self._runner, host, port, backlog=_BACKLOG).start()
        return int(self._runner.addresses[0][1])

    async def stop_listening(self) -> None:
        for site in self._runner.sites if self._runner else ():
            await site.stop()

    def call(self, work: Coroutine[Any, Any, T]) -> T:
        return asyncio.run_coroutine_threadsafe(work, self.loop).result()

    def close(self) -> None:
        if self._runner:
            self.call(self._runner.cleanup())
        self.loop.call_soon_threadsafe(self.loop.stop)
        self._thread.join()
        self.loop.close()
