"""What the work itself rules out, whatever the pool's queue or policy."""

import math
from dataclasses import dataclass

from harness.analysis.run import Cell
from harness.analysis.saturation import last_load_needs
from harness.runner.experiment import Experiment
from harness.spec.units import format_count


@dataclass(frozen=True)
class Floor:
    """No pool with fewer threads can be backed. If they are infinite, none can."""

    threads: float = 0.0
    reason: str = ""


def thread_floor(experiment: Experiment, cell: Cell) -> Floor:
    profile = experiment.profile
    if profile.shutdown:
        return Floor()
    needs = last_load_needs(experiment.script(cell, 0))
    served = 1 - min(profile.slo.loss + profile.slo.caller_ran, 1)
    for name, units in cell.setup.resources:
        if needs.get(name, 0) * served > units:
            return Floor(math.inf, f"`{name}` cannot serve the last load")
    busy = needs.get(cell.setup.pools[cell.setup.varied][0], 0)
    return Floor(busy * served * (1 - 1e-6), f"the work keeps {format_count(busy, 'thread')} busy")
