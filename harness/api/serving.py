"""`serve`: a pool behind an HTTP server, for any load tool."""

from typing import Unpack, cast

from harness.api.choosing import configure
from harness.api.options import PoolSettings, RunOptions, make_engine, read_settings
from harness.engines.http.external import timed_events
from harness.engines.http.server.standalone import Server
from harness.engines.http.sockets import LOOPBACK, check_port
from harness.errors import InputError
from harness.spec.loading import ProfileLike, load_profile
from harness.spec.pool import parse_pool
from harness.machine import machine_cpus

DEFAULT_PORT = 8080


class ServeOptions(PoolSettings, total=False):
    seed: int | None
    max_threads: int | None
    max_memory: str | None


def serve(
    pool: str,
    profile: ProfileLike,
    *,
    host: str = LOOPBACK,
    port: int = DEFAULT_PORT,
    **options: Unpack[ServeOptions],
) -> Server:
    """Starts a server whose every request runs the profile's steps in the pool.

    Use it in a `with` block, which stops it. Its `url` tells which port the system chose for 0.
    """
    given = cast(RunOptions, options)
    seed, engine = read_settings(given).seed, make_engine(given, "python")
    loaded = load_profile(profile)
    [spec] = configure([parse_pool(pool)], loaded, options)
    keys = list(timed_events(loaded))
    if loaded.uses_cpu and loaded.cpus not in (None, machine_cpus()):
        keys.append("`cpus`")
    if keys:
        raise InputError(
            f"{loaded.source.argument}: `serve` cannot play {', '.join(keys)}. Leave that out of "
            "the profile, or use `check --engine http`."
        )
    if why := engine.refusal(spec, loaded):
        raise InputError(f"`serve` runs the python engine, and {why.replace('Use ', 'Use check ')}")
    if not host.strip():
        raise InputError("--host is empty. Name an address, or 0.0.0.0 for all of them.")
    return Server(spec, loaded, engine.caps, seed, host, check_port("--port", port))
