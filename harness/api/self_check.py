"""Plays a fitted profile on the simulator."""

from dataclasses import replace
from pathlib import Path

from harness.analysis.run import Cell
from harness.api.profiles import open_profile
from harness.engines.sim.engine import SimEngine
from harness.importers.fitting.rehearsal import Rehearsal, SelfCheck
from harness.importers.fitting.writing import profile_data
from harness.runner.experiment import Experiment, Order
from harness.runner.local import LocalDispatcher
from harness.runner.refusals import refuse_unplayable
from harness.workload.demand import refuse_oversize

_NO_LIMIT = {"pool": "cached"}  # Without a stated pool, only the profile's resources hold back.


def play(rehearsal: Rehearsal) -> SelfCheck:
    draft = rehearsal.draft
    if draft.holds_queueing or not draft.pools:
        draft = replace(draft, pools=_NO_LIMIT)
    refuse_oversize(profile := open_profile(profile_data(draft, Path())))
    experiment, cell = Experiment(profile, SimEngine(), seed=1), Cell(profile.setup())
    refuse_unplayable(experiment, [cell])
    orders = [Order(cell, repeat, detail=False) for repeat in range(rehearsal.repeats)]
    runs = list(LocalDispatcher().play(experiment, orders, None))
    return rehearsal.judge([run.metrics for run in runs])


def get_ready() -> None:
    SimEngine().prepare()
