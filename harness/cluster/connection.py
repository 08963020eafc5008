"""Connects to a Dask scheduler, and puts its failures into words."""

import asyncio
import contextlib
import importlib
import logging
import re
from collections.abc import Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from typing import Any

from harness.cluster.dispatcher import (
    PATIENCE_S,
    VERSION_QUERY,
    ClusterDispatcher,
    require_same_version,
)
from harness.errors import InputError, RunError
from harness.spec.units import format_duration, quote

_ADDRESS = re.compile(r"((tcp|tls|wss?)://)?([\w.-]+|\[[\w:.%]+\]):(?P<port>[0-9]{1,5})")
_KEPT = "Finished runs are kept: --resume goes on from them."
_DASK_SETTINGS = {
    "distributed.admin.large-graph-warning-threshold": "1GiB",  # A replay file goes in one task.
    "distributed.comm.timeouts.connect": f"{PATIENCE_S}s",
}


@contextlib.contextmanager
def connect(address: str) -> Iterator[ClusterDispatcher]:
    found = _ADDRESS.fullmatch(address)
    if not found or not 0 < int(found["port"]) < 2**16:
        raise InputError(
            f"--scheduler: {quote(address)} is not an address. Give the one that `dask scheduler` "
            "prints, such as tcp://127.0.0.1:8786."
        )
    try:
        dask, distributed = map(importlib.import_module, ("dask", "distributed"))
    except ImportError:
        raise InputError(
            "--scheduler needs Dask. Install poolproof with its extra: poolproof[dask]."
        ) from None
    with dask.config.set(_DASK_SETTINGS), _hushed(), _open_client(distributed, address) as client:
        try:
            require_same_version("the scheduler", _scheduler_version(client))
            yield ClusterDispatcher(client)
        except distributed.KilledWorker as error:
            raise RunError(
                f"the same runs were lost with a worker {error.allowed_failures + 1} times, last "
                f"on {error.last_worker.address}. See its log: it may be short of memory. {_KEPT}"
            ) from None
        except (OSError, CancelledError) as error:
            if getattr(error, "filename", None):  # Not the cluster's doing.
                raise
            why = getattr(error, "reason", None) or " ".join(str(error).split()) or "no answer"
            raise RunError(
                f"the connection to the Dask cluster was lost ({why}). {_KEPT}"
            ) from None


def _scheduler_version(client: Any) -> object:
    try:
        return client.run_on_scheduler(*VERSION_QUERY)
    except (ImportError, AttributeError) as error:
        return error


@contextlib.contextmanager
def _hushed() -> Iterator[None]:
    """Dask's client logs tracebacks for the failures that we report in a sentence."""
    logger = logging.getLogger("distributed.client")
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        logger.setLevel(level)


def _open_client(distributed: Any, address: str) -> Any:
    try:
        with ThreadPoolExecutor() as aside:  # A notebook's own thread already runs an event loop.
            aside.submit(asyncio.run, _greet(distributed, address)).result()
        return distributed.Client(address, timeout=PATIENCE_S, set_as_default=False)
    except Exception as error:  # Dask raises all sorts, when something else answers.
        reason = " ".join(str(error).split()) or f"no answer in {format_duration(PATIENCE_S)}"
        raise InputError(
            f"--scheduler: cannot reach a Dask scheduler at {address} ({reason}). Start one "
            "with `dask scheduler`, or check the address and its TLS settings."
        ) from None


async def _greet(distributed: Any, address: str) -> None:
    """A client would wait for ever on a server that accepts the connection and says nothing."""
    security = distributed.Security().get_connection_args("client")
    async with distributed.rpc(address, connection_args=security) as peer:
        identity = await asyncio.wait_for(peer.identity(), PATIENCE_S)
    if identity["type"] != "Scheduler":
        raise ValueError(f"a Dask {identity['type'].lower()} answers there")
