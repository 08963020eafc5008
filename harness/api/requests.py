"""Reads the options that say what to send to a service."""

from collections.abc import Mapping
from pathlib import Path

from harness.api.options import Headers, Statuses, read_option
from harness.engines.http.target import (
    MAX_BODY_BYTES,
    REJECTED,
    Request,
    parse_headers,
    parse_statuses,
)
from harness.errors import InputError
from harness.spec.units import format_size


def read_request(method: str | None, headers: Headers | None, body: str | bytes | None) -> Request:
    """As on the command line, a header or a text body of "@FILE" is read from that file."""
    if isinstance(body, str) and body.startswith("@"):
        body = _read("--body", body)
    if len(body or "") > MAX_BODY_BYTES:
        raise InputError(f"--body is over {format_size(MAX_BODY_BYTES)}. Send a smaller one.")
    return Request((method or "GET").upper(), "/", _headers(headers or ()), body or b"")


def read_rejected(rejected: Statuses | None) -> tuple[int, ...]:
    return REJECTED if rejected is None else read_option("rejected", parse_statuses, rejected)


def _headers(given: Headers) -> Mapping[str, str]:
    if isinstance(given, Mapping):
        return given
    lines = []
    for each in [given] if isinstance(given, str) else given:
        if each.startswith("@"):
            lines += _read("--header", each).decode("utf-8-sig", "surrogateescape").splitlines()
        else:
            lines.append(each)
    return read_option("header", parse_headers, lines)


def _read(option: str, reference: str) -> bytes:
    try:
        with Path(reference[1:]).expanduser().open("rb") as file:
            return file.read(MAX_BODY_BYTES + 1)
    except OSError as error:
        raise InputError(f"{option} {reference}: {error.strerror}. Name a file.") from None
