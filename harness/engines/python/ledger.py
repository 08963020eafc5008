"""The record arrays, which every thread writes to without a lock."""

import math
from array import array
from collections import defaultdict
from typing import Any

from harness.engines.python.plan import Plan


class Ledger:
    """CPython switches threads only at a call or a loop, so writes with neither between them
    fall on the same side of `close`."""

    def __init__(self, plan: Plan) -> None:
        # Filling the arrays touches their pages, which so do not count as the pool's memory.
        jobs = len(plan.first_op) - 1
        self.due_s = array("d", [math.nan]) * jobs
        self.due_s[: len(plan.due_s)] = array("d", plan.due_s)
        self.submitted_s = array("d", [math.nan]) * jobs
        self.started_s = array("d", [math.nan]) * jobs
        self.ended_s = array("d", [math.nan]) * jobs
        self.outcome = array("B", [0]) * jobs
        self.rejected = array("B", [0]) * jobs
        self.held_s = array("f", [0]) * jobs
        self.op_ended_s = array("f", [math.nan]) * len(plan.op_code)

    def close(self) -> dict[str, Any]:
        """Takes the arrays away in one step, with no copy. Later writes go nowhere."""
        arrays = dict(vars(self))
        vars(self).update({name: defaultdict(int) for name in arrays})
        return arrays
