"""A run that serves another setup must be the run that this setup would have had."""

import dataclasses
import itertools

import numpy as np
import pytest
from hypothesis import given, settings

from harness.analysis.run import Cell
from harness.engines.base import Watch
from harness.engines.sim.engine import SimEngine, Simulation
from harness.runner.experiment import Experiment, Order
from harness.runner.long_runs import LongExperiment
from harness.spec.pool import parse_pool
from harness.spec.profile_file import load_profile
from tests.engines.sim.strategies import services
from tests.engines.sim.support import burst, poisson, wait


def assert_same_as_alone(kind, profile, setups, detail):
    together = kind(profile, SimEngine(), 1)
    for setup in setups:
        order = Order(Cell(setup), 0, detail)
        runs = (each.play(order, Watch()) for each in (together, kind(profile, SimEngine(), 1)))
        np.testing.assert_equal(*map(dataclasses.asdict, runs))


@settings(max_examples=12)
@given(services())
def test_sharing_changes_no_run_of_a_service(service):
    detail, _ = service.pop("detail"), service.pop("caps")
    profile = load_profile(service)
    own = profile.setup()
    sizes = itertools.product([None, 6], [None, 20, 0], ["abort", "caller-runs"])
    pools = (dataclasses.replace(own.pool, max=m, queue=q, policy=p) for m, q, p in sizes)
    assert_same_as_alone(Experiment, profile, map(own.with_pool, pools), detail)


@pytest.mark.parametrize("kind", [Experiment, LongExperiment])
@pytest.mark.parametrize("growth", ["queue-first", "threads-first"])
def test_sharing_changes_no_run_of_a_pool_near_its_limits(kind, growth):
    steps = [{"wait": {"exponential": "1s"}}]
    profile = load_profile({"arrivals": [poisson(3, 90)], "steps": steps, "long_run": "2m"})
    pools = (parse_pool(f"2/{most}/{queue}") for most in range(12, 4, -1) for queue in (9, 3, 0))
    setups = [profile.setup(pool.with_options(growth=growth)) for pool in pools]
    assert_same_as_alone(kind, profile, setups, detail=True)


def test_only_pools_that_reach_another_limit_are_played(monkeypatch):
    played, play = [], Simulation.play
    monkeypatch.setattr(Simulation, "play", lambda *given: played.append(1) or play(*given))
    profile = load_profile({"arrivals": [burst(8)], "steps": [wait(1)]})
    experiment, counts = Experiment(profile, SimEngine(), 1), []
    # Eight tasks take four threads and four places; or, with two places, six threads.
    for pool in ("4/9/5", "4/4/100:discard", "4/9/2", "4/6/2", "4/5/2", "5/9/5"):
        experiment.play(Order(Cell(profile.setup(parse_pool(pool))), 0, False), Watch())
        counts.append(len(played))
    assert counts == [1, 1, 2, 2, 3, 4]
