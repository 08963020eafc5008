"""The event loop, as machine code. Its source imports numba, so only compiling reads that."""

from typing import Any

import numpy as np

from harness.engines.machine_code import Compiled
from harness.engines.sim.arming import JOB, RUN
from harness.workload.arrivals import ARRIVAL

simulate: Compiled[[Any, Any, Any, Any], Any] = Compiled(
    "harness.engines.sim.events",
    "simulate",
    [(RUN, 1), (JOB, 1), (np.dtype(np.int64), 2), (ARRIVAL, 1)],
)
