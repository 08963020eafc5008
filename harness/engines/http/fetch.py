"""Single requests that are no part of the load: probes, warm-up and scrapes."""

import socket
import ssl
from http.client import HTTPResponse

from harness.engines.http.target import MAX_BODY_BYTES, Origin, Request
from harness.errors import InputError

_CONNECT_S = 3.0


def fetch(origin: Origin, request: Request, timeout_s: float) -> tuple[int, bytes]:
    """The status and the body. Raises OSError or HTTPException. No proxy or redirect is used."""
    stream = socket.create_connection((origin.host, origin.port), timeout_s)
    if origin.tls:
        stream = ssl.create_default_context().wrap_socket(stream, server_hostname=origin.host)
    with stream, HTTPResponse(stream, method=request.method) as response:
        stream.sendall(origin.encode(request))
        response.begin()
        return response.status, response.read(MAX_BODY_BYTES)


def refuse_unreachable(origin: Origin) -> None:
    try:
        socket.create_connection((origin.host, origin.port), _CONNECT_S).close()
    except OSError as error:
        raise InputError(
            f"cannot connect to {origin.authority}: {error.strerror or 'no answer'}. "
            "Start the service, or correct the URL's host and port."
        ) from None
