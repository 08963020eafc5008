"""The event loop, as machine code."""

from collections.abc import Callable
from functools import cache
from typing import Any

from harness.engines.machine_code import Compiled
from harness.engines.sim.arming import JOB, RUN
from harness.workload.arrivals import ARRIVAL


@cache
def load_kernel() -> Callable[[Any, Any, Any, Any], None]:
    import numba  # It is slow and large.

    from harness.engines.sim.events import simulate

    room, jobs, arrivals = (numba.from_dtype(each)[::1] for each in (RUN, JOB, ARRIVAL))
    return Compiled(simulate, numba.void(room, jobs, numba.int64[:, ::1], arrivals)).load()
