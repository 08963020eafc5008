"""The user's service as it was described, and how one run's values are filled into it."""

import contextlib
import ipaddress
import os
import socket
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Protocol
from urllib.parse import quote

from harness.engines.http.fleet import Target
from harness.engines.http.sockets import LOOPBACK
from harness.engines.http.target import (
    Origin,
    Request,
    parse_url,
    private_parts,
    public_path,
    public_url,
)
from harness.engines.service.command import Command, fill, placeholders
from harness.engines.service.matching import Wanted
from harness.engines.service.micrometer import Kind
from harness.engines.service.run import Launch
from harness.engines.service.scraper import DEFAULT_PATH, Endpoint
from harness.engines.service.secrets import Secrets
from harness.engines.service.warmup import WARM_UP_S
from harness.errors import InputError, RunError
from harness.spec.limits import MAX_POOL_NUMBER
from harness.spec.setup import Setup

POOL_FIELDS = ("core", "max", "queue", "policy")
NO_METRICS = "none"
_ANY_PORT = 1  # Stands in for {port} where a URL is only checked or shown.
_TOKEN = 6  # A shorter part of a URL is an ordinary word or number, which the log needs.
_USUAL_PATHS = (NO_METRICS, DEFAULT_PATH, "/actuator/health", "/actuator/health/readiness")
_ports_in_use: set[int] = set()


class Configuration(Protocol):
    """Sets some of a service's pools and resources through its environment."""

    @property
    def names(self) -> frozenset[str]: ...

    def problem(self, setup: Setup) -> str | None:
        """A clause about a setting that no key can give."""

    def environment(self, setup: Setup, inherited: Mapping[str, str]) -> dict[str, str]: ...


@dataclass(frozen=True, repr=False)
class Service:
    command: Command
    url: str  # Like `ready` and `metrics`, it may hold placeholders.
    request: Request  # But for its path, which is the URL's.
    rejected: tuple[int, ...]
    ready: str | None = None
    metrics: str | None = None
    warm_up_s: float = WARM_UP_S
    spring: Configuration | None = None

    def __post_init__(self) -> None:
        origin = self._any_origin
        if not _is_loopback(origin.host):
            raise InputError(
                f"--url: the service is started on this machine, and {origin.host} is not. Use "
                "http://127.0.0.1:{port}/..., or `poolproof load` for a service elsewhere."
            )
        origin.encode(self.request)  # Refuses a bad method or header now.
        if self.ready and not self.ready.startswith("/"):
            raise InputError("--ready is not a path. Write it as in /actuator/health.")
        self._endpoint(origin, {"port": str(_ANY_PORT)})

    @property
    def _any_origin(self) -> Origin:
        return parse_url(fill(self.url, {"port": str(_ANY_PORT)}))[0]

    def public_data(self) -> tuple[object, ...]:
        """What tells it from another service, but for its secrets."""
        return self.public_options(), self.request, self.rejected, self.warm_up_s

    def public_options(self) -> dict[str, str | None]:
        places = {"url": self.url, "ready": self.ready, "metrics": self.metrics}
        shown = {key: place and _public(place) for key, place in places.items()}
        return shown | {
            "service": self.secrets.hide(self.command.text),
            "headers": None,
            "body": None,
        }

    @property
    def secrets(self) -> Secrets:
        origin, path = parse_url(fill(self.url, {"port": str(_ANY_PORT)}))
        headers = self.request.headers
        known = [origin.basic_auth, *(part for part in private_parts(path) if len(part) >= _TOKEN)]
        known += [word for value in headers.values() for word in value.split()[1:]]
        named = {**os.environ, **self.command.env, **headers}
        return Secrets.among([*self.command.words, self.url], named, known)

    @property
    def placeholders(self) -> set[str]:
        return self.command.placeholders | placeholders(self.url)

    def passes(self, setup: Setup, name: str, setting: str = "") -> bool:
        """Whether this setting of a pool, or the size of a resource, reaches the service."""
        if self.spring and name in self.spring.names:
            return True
        spellings = {f"{name}.{setting}" if setting else name}
        if setting and name == setup.pools[setup.varied][0]:
            spellings.add(setting)
        return bool(spellings & self.placeholders)

    @contextlib.contextmanager
    def launch(self, setup: Setup) -> Iterator[Launch]:
        """Keeps its port from other runs until the end of the `with` block."""
        with _own_port(self._any_origin) as port:
            values = values_of(setup) | {"port": str(port)}
            command, env = self.command.filled(values)
            env = {"SERVER_PORT": str(port)} | env
            if self.spring:
                env |= self.spring.environment(setup, {**os.environ, **env})
                env.setdefault("SERVER_TOMCAT_MBEANREGISTRY_ENABLED", "true")  # For its gauges.
            origin, path = parse_url(fill(self.url, {key: quote(v) for key, v in values.items()}))
            yield Launch(
                command,
                env,
                Target(origin, replace(self.request, path=path), self.rejected),
                self._endpoint(origin, values),
                metrics_required=self.metrics is not None,
                ready=Request(path=self.ready, headers=self.request.headers)
                if self.ready
                else None,
                wanted=list(self._wanted(setup)),
                secrets=self.secrets,
                warm_up_s=self.warm_up_s,
            )

    def _endpoint(self, origin: Origin, values: Mapping[str, str]) -> Endpoint | None:
        if self.metrics == NO_METRICS:
            return None
        return Endpoint.at(fill(self.metrics or DEFAULT_PATH, values), origin, self.request.headers)

    def _wanted(self, setup: Setup) -> Iterator[Wanted]:
        for name, pool in setup.pools:
            if pool.executor != "virtual":
                each = Wanted.pool(name, pool)
                yield replace(each, passed=all(self.passes(setup, name, s) for s in each.settings))
        for name, size in setup.resources:
            is_bound = bool(self.spring and name in self.spring.names)
            yield Wanted(
                name, Kind.HIKARI, size, passed=self.passes(setup, name), guessed=not is_bound
            )


def values_of(setup: Setup) -> dict[str, str]:
    """What each placeholder stands for. Java's word for unbounded is its largest integer."""
    values = {name: str(size) for name, size in setup.resources} | {"cpus": f"{setup.cores:g}"}
    for at, (name, pool) in enumerate(setup.pools):
        for setting in POOL_FIELDS:
            value = getattr(pool, setting)
            values[f"{name}.{setting}"] = text = str(MAX_POOL_NUMBER if value is None else value)
            values |= {setting: text} if at == setup.varied else {}
    return values


def _public(place: str) -> str:
    if place in _USUAL_PATHS:
        return place
    if place.startswith("/"):
        return public_path(place)
    origin, path = parse_url(fill(place, {"port": str(_ANY_PORT)}))
    return public_url(origin, path).replace(f":{_ANY_PORT}/", ":{port}/", origin.port == _ANY_PORT)


def _is_loopback(host: str) -> bool:
    with contextlib.suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"


@contextlib.contextmanager
def _own_port(origin: Origin) -> Iterator[int]:
    """What already listens on a fixed port would be loaded, and judged, in the service's place."""
    port = origin.port
    if port != _ANY_PORT:
        with contextlib.suppress(OSError), socket.create_connection((origin.host, port), 2):
            raise RunError(
                f"port {port} is in use. End what listens there, or put {{port}} in --url."
            )
    while port == _ANY_PORT or (origin.port == _ANY_PORT and port in _ports_in_use):
        with socket.create_server((LOOPBACK, 0)) as taken:
            port = taken.getsockname()[1]
    _ports_in_use.add(port)
    try:
        yield port
    finally:
        _ports_in_use.discard(port)
