"""Where requests go and what they say. No message or repr here may show a credential."""

import base64
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from urllib.parse import SplitResult, quote, unquote_to_bytes, urlsplit

from harness.errors import InputError

REJECTED = (429, 503)
MAX_BODY_BYTES = 16 * 2**20
_TOKEN = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
_HOST = re.compile(r"[\w.:%-]+")
_PLAIN_ROUTE = re.compile(r"(/(api|v[0-9]{1,2})(?=/))*(/[a-z]{1,16}(?=[/;]|$))?")
_EXAMPLE = "as in http://127.0.0.1:8080/orders"


@dataclass(frozen=True)
class Request:
    """`name` is what Locust's statistics call it: by default, the path without its query."""

    method: str = "GET"
    path: str = field(default="/", repr=False)
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    body: bytes | str = field(default=b"", repr=False)
    name: str = ""

    @property
    def label(self) -> str:
        return self.name or re.split("[?;]", self.path)[0]


@dataclass(frozen=True)
class Origin:
    host: str
    port: int
    tls: bool = False
    basic_auth: str = field(default="", repr=False)

    @property
    def authority(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return host if self.port == (443 if self.tls else 80) else f"{host}:{self.port}"

    @property
    def url(self) -> str:
        return f"{'https' if self.tls else 'http'}://{self.authority}"

    def encode(self, request: Request) -> bytes:
        """The request as it goes on the wire."""
        if not _TOKEN.fullmatch(request.method) or request.method == "CONNECT":
            raise InputError("that is not a method for a request. Use one such as GET or POST.")
        body = request.body.encode() if isinstance(request.body, str) else request.body
        headers = {"host": ("Host", self.authority), "user-agent": ("User-Agent", "poolproof")}
        if self.basic_auth:
            headers["authorization"] = ("Authorization", f"Basic {self.basic_auth}")
        for name, value in request.headers.items():
            _check_header(name, value)
            headers[name.lower()] = (name, value)
        if body or request.method in ("POST", "PUT", "PATCH"):
            headers["content-length"] = ("Content-Length", str(len(body)))
        lines = [f"{request.method} {_escape(request.path)} HTTP/1.1"]
        lines += [f"{name}: {value}" for name, value in headers.values()]
        return "\r\n".join([*lines, "", ""]).encode(errors="surrogateescape") + body


def parse_url(url: str) -> tuple[Origin, str]:
    """The origin, and the path with its query."""
    try:
        parts = urlsplit(url.strip())
        host, port = (parts.hostname or "").encode("idna").decode(), parts.port
    except ValueError:
        raise InputError(
            f"the URL has a bad host or port. Write it {_EXAMPLE}, and percent-encode any password."
        ) from None
    if parts.scheme not in ("http", "https") or not _HOST.fullmatch(host) or port == 0:
        raise InputError(f"the URL needs http:// or https://, and a host, {_EXAMPLE}.")
    tls = parts.scheme == "https"
    origin = Origin(host, port or (443 if tls else 80), tls, _basic_auth(parts))
    return origin, (parts.path or "/") + (f"?{parts.query}" if parts.query else "")


def public_url(origin: Origin, path: str) -> str:
    return origin.url + public_path(path)


def public_path(path: str) -> str:
    """A token can look like anything, so all but the first plain word of the route is left out,
    and so are the values of parameters."""
    route, _, query = _escape(path).partition("?")
    shown = _PLAIN_ROUTE.match(route)[0]  # type: ignore[index]
    rest = route.removeprefix(shown)
    route = shown + (rest if rest in ("", "/") else "/...")
    # A bare token may end in `=`, so a name is shown only if a value follows it.
    names = (re.match(r"([^=]*=)[^=]", pair) for pair in query.split("&"))
    masked = "&".join(f"{name[1] if name else ''}..." for name in names)
    return route + (f"?{masked}" if query else "")


def private_parts(path: str) -> list[str]:
    """What `public_path` leaves out."""
    shown = set(re.split("[/?&;=]", public_path(path)))
    return [part for part in re.split("[/?&;=]", _escape(path)) if part not in shown]


def parse_headers(lines: Iterable[str]) -> dict[str, str]:
    headers: dict[str, str] = {}
    for number, line in enumerate(filter(str.strip, lines), start=1):
        name, colon, value = (part.strip() for part in line.partition(":"))
        if not colon:
            raise InputError(f"header {number} has no colon. Write it as 'Name: value'.")
        if name.lower() in map(str.lower, headers):
            raise InputError(f"header {number} repeats a name. Join the values into one header.")
        headers[name] = value
    return headers


def parse_statuses(statuses: str | int | Iterable[int]) -> tuple[int, ...]:
    text = str(statuses) if isinstance(statuses, str | int) else ",".join(map(str, statuses))
    words = re.findall(r"[^\s,;]+", text)
    if not all(re.fullmatch("[2-5][0-9][0-9]", word) for word in words):
        raise InputError("write statuses from 200 to 599, as in 429,503.")
    return tuple(sorted(set(map(int, words))))


def _check_header(name: str, value: str) -> None:
    if not _TOKEN.fullmatch(name):
        raise InputError("a header's name is empty or has a space or symbol. Write 'Name: value'.")
    if re.search("[\r\n\0]", value):
        raise InputError(f"the header {name} has a line break in its value. Remove it.")
    if name.lower() in ("content-length", "transfer-encoding"):
        raise InputError(f"the header {name} is worked out from the body. Leave it out.")


def _escape(path: str) -> str:
    return quote(path, safe="%/?:@!$&'()*+,;=[]", errors="surrogateescape")


def _basic_auth(parts: SplitResult) -> str:
    if parts.username is None:
        return ""
    return base64.b64encode(unquote_to_bytes(f"{parts.username}:{parts.password or ''}")).decode()
