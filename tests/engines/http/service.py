"""A loopback server that behaves, and misbehaves, as a test tells it to."""

import contextlib
import re
import socket
import socketserver
import struct
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from email.message import Message
from http.client import parse_headers

from harness.runner.progress import Progress

RESET = b"reset"  # In place of a response.
CLOSE = b"\0close"  # After one.


def response(status: int = 200) -> bytes:
    return b"HTTP/1.1 %d X\r\nContent-Length: 2\r\n\r\nok" % status


@dataclass(frozen=True)
class Received:
    line: str
    headers: Message
    body: bytes
    at_s: float


class Service(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 1024

    def __init__(self, answer: Callable[[int], bytes]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answer = answer
        self.received: list[Received] = []
        self.lock = threading.Lock()

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.server_address[1]}"

    def shutdown_request(self, request) -> None:
        request.close()  # With no orderly end first, which would hide a reset.

    def handle_error(self, request, client_address) -> None:
        """Clients hang up on purpose."""


class _Handler(socketserver.StreamRequestHandler):
    def handle(self) -> None:
        while line := self.rfile.readline():
            headers = parse_headers(self.rfile)
            body = self.rfile.read(int(headers.get("Content-Length", 0)))
            with self.server.lock:
                number = len(self.server.received)
                request = Received(line.decode().strip(), headers, body, time.monotonic())
                self.server.received.append(request)
            answer = self.server.answer(number)
            if answer == RESET:
                self.request.setsockopt(
                    socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0)
                )
                return
            self.request.sendall(answer.removesuffix(CLOSE))
            if answer.endswith(CLOSE):
                return


@contextlib.contextmanager
def service(
    answer: Callable[[int], bytes] = lambda number: response(), tls=None
) -> Iterator[Service]:
    """`answer` is given each request's number, from 0."""
    with Service(answer) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


class Notes(Progress):
    def __init__(self) -> None:
        self.texts: list[str] = []

    def note(self, text: str) -> None:
        self.texts.append(text)

    def find(self, pattern: str) -> str | None:
        """The first group of the first note that matches."""
        return next((found[1] for text in self.texts if (found := re.search(pattern, text))), None)


def even(per_s: float, seconds: float, **more):
    stage = {"rate": f"{per_s}/s", "for": f"{seconds}s", "pattern": "even"}
    return {"arrivals": [stage], "steps": [{"wait": "1ms"}], **more}


def client_counts(row) -> dict[str, int]:
    """The columns of the client's view that are not zero."""
    return {key[5:]: count for key, count in row.items() if key.startswith("http_") and count}
