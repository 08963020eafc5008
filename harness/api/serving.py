"""`serve`: a pool behind an HTTP server, for any load tool."""

from typing import Unpack, cast

from harness.api.options import (
    PoolSettings,
    RunOptions,
    make_engine,
    read_model,
    read_settings,
    refuse_unknown,
)
from harness.api.profiles import open_profile
from harness.engines.http.external import timed_events
from harness.engines.http.server.standalone import Server
from harness.engines.http.sockets import LOOPBACK, check_port
from harness.errors import InputError
from harness.machine import machine_cpus
from harness.runner.progress import Progress
from harness.spec.pool import parse_pool
from harness.spec.profile_file import ProfileLike
from harness.spec.service import PoolOptions
from harness.wording.refusals import refusal_text
from harness.wording.workload import task_in_one_line
from harness.workload.script import write_script

DEFAULT_PORT = 8080


class ServeOptions(PoolSettings, total=False):
    seed: int | None
    progress: Progress | None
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
    refuse_unknown(options, ServeOptions.__annotations__)
    given = cast(RunOptions, options)
    settings, engine = read_settings(given), make_engine(given, "python")
    seed = settings.seed
    loaded = open_profile(profile)
    spec = loaded.configured(loaded.pool_names[0], parse_pool(pool))
    spec = read_model(PoolOptions, options).apply(spec)
    keys = [*timed_events(loaded), *["several `pools`"] * (len(loaded.pools) > 1)]
    if loaded.uses_cpu and loaded.cpus not in (None, machine_cpus()):
        keys.append("`cpus`")
    if keys:
        raise InputError(
            f"{loaded.source.argument}: `serve` cannot play {', '.join(keys)}. Leave that out of "
            "the profile, or use `check --engine http`."
        )
    setup = loaded.setup(spec)
    if refusal := engine.refusal(setup, write_script(loaded, seed)):
        why = refusal_text(engine.name, setup, refusal, lambda name: f"check --engine {name}")
        raise InputError(f"`serve` cannot play this, since {why}")
    if not host.strip():
        raise InputError("--host is empty. Name an address, or 0.0.0.0 for all of them.")
    settings.progress.note(task_in_one_line(loaded))
    return Server(spec, loaded, engine.caps, seed, host, check_port("--port", port))
