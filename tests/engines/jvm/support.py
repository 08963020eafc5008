"""Shorthand for playing small runs on the jvm engine."""

import numpy as np

from harness.engines.base import Caps, Watch
from harness.engines.jvm.engine import JvmEngine
from harness.spec.pool import PoolSpec
from tests.engines.conformance.cases import Played, case_of, probe_of

MIB = 2**20
STUCK = [{"wait": "60s"}]


def play(pool: str, *options: str, caps: Caps | None = None, watch: Watch | None = None, **profile):
    case = case_of(pool, caps, **profile)
    return case.play(JvmEngine(case.caps, options), watch)


def probe(pool: PoolSpec | str, tasks: int, *options: str, caps: Caps | None = None) -> Played:
    case = probe_of(pool, tasks, caps)
    return case.play(JvmEngine(case.caps, options))


def refusal(pool: PoolSpec):
    case = probe_of(pool, 1)
    return JvmEngine().refusal(case.setup, case.script)


def count(run: Played, outcome: int) -> int:
    """Of jobs."""
    return int(np.count_nonzero(run.records.outcome == outcome))
