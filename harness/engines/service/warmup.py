"""Warms a service with one request at a time, so that no queue forms and no pool need grow."""

import contextlib
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPException

from harness.engines.http.fetch import fetch
from harness.engines.http.target import Origin, Request

WARM_UP_S = 2.0
_PATIENCE_S = 30.0
_MOST_REQUESTS = 2_000


def warm_up(
    origin: Origin,
    request: Request,
    probe: Request | None,
    seconds: float,
    stopped: Callable[[], bool],
) -> Counter[int]:
    """Counts the statuses that `request` got.

    A slow request is sent too seldom for the JIT to compile the server's own code. So the
    readiness probe, which is quick and uses no executor, is repeated beside it.
    """
    deadline = time.monotonic() + seconds

    def repeat(each: Request) -> Counter[int]:
        statuses: Counter[int] = Counter()
        with contextlib.suppress(OSError, HTTPException):  # The run itself will show such faults.
            while statuses.total() < _MOST_REQUESTS and time.monotonic() < deadline:
                if stopped():
                    break
                statuses[fetch(origin, each, _PATIENCE_S)[0]] += 1
        return statuses

    with ThreadPoolExecutor(1) as beside:
        if probe:
            beside.submit(repeat, probe)
        return repeat(request)
