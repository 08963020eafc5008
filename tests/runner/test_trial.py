"""The runner's decisions, with a stand-in for a real engine whose lag the test controls."""

import threading
from dataclasses import dataclass, field, replace

import numpy as np
import pytest

from harness.analysis.run import Cell
from harness.engines.scheduled import ScheduledEngine
from harness.engines.sim.engine import SimEngine
from harness.engines.tasks import Noise
from harness.errors import RunError
from harness.runner.experiment import Experiment, Order
from harness.runner.local import LocalDispatcher
from harness.runner.side_by_side import runs_that_fit
from harness.runner.trial import Trial
from harness.spec.pool import parse_pool
from harness.spec.profile_file import load_profile
from harness.spec.setup import Setup
from tests.support import burst, level

GOOD = level(100, 20, "50ms", slo={"p99": "200ms"})


@dataclass(frozen=True)
class Laggy(ScheduledEngine):
    """Its first `laggy_plays` runs submit every task `lag_s` late."""

    lag_s: float = 0.0
    laggy_plays: int = 10**6
    together: threading.Barrier | None = None
    plays: list[str] = field(default_factory=list)

    name = "laggy"

    def play(self, setup, script, watch):
        self.plays.append(setup.pool.label)
        number = len(self.plays)
        watch.on_ready()
        if self.together and number <= self.together.parties:
            self.together.wait(60)
        if setup.pool.core == 13:
            raise RunError("it crashed")
        lag_ms = 1000 * self.lag_s if number <= self.laggy_plays else 0.0

        def later(tasks):
            watch.on_tasks(replace(tasks, latency_ms=tasks.latency_ms + np.float32(lag_ms)))

        totals = SimEngine().play(setup, script, replace(watch, on_tasks=later))
        noise = Noise(lag_ms, distorting=lag_ms > 0, flattering=lag_ms > 0)
        return replace(totals, lag_p99_ms=lag_ms, noise=noise)

    def prepare(self):
        return {}

    def record(self, setup, schedule, watch):
        raise AssertionError("it plays by the simulator")


def assess(engine, profile, *pools, jobs=None):
    trial = Trial(Experiment(load_profile(profile), engine, 1), LocalDispatcher(), jobs)
    return trial.assess([Cell(Setup.of(parse_pool(pool))) for pool in pools], 5)


def test_runs_play_side_by_side_and_once_each():
    engine = Laggy(together=threading.Barrier(10))
    judged = assess(engine, GOOD, "fixed/20", "fixed/30")
    assert [each.judgement.verdict for each in judged] == ["backed", "backed"]
    assert len(engine.plays) == 10


def test_a_run_that_lagged_is_played_again_with_fewer_neighbours():
    engine = Laggy(lag_s=0.3, laggy_plays=5, together=threading.Barrier(5))
    [judged] = assess(engine, GOOD, "fixed/20")
    assert (judged.judgement.verdict, len(engine.plays)) == ("backed", 10)
    assert [run.neighbours for run in judged.runs] == [0] * 5


@pytest.mark.parametrize("lag_s", [0.3, 0.1], ids=["would-refute", "would-back"])
def test_lag_that_stays_makes_the_verdict_inconclusive(lag_s):
    [judged] = assess(Laggy(lag_s=lag_s), GOOD, "fixed/20", jobs=1)
    assert judged.judgement.verdict == "inconclusive"
    assert judged.judgement.disturbed and not judged.judgement.wants_repeats


def test_lag_does_not_excuse_a_miss_that_is_far_larger():
    [judged] = assess(Laggy(lag_s=0.1), burst(500, "50ms", slo={"p99": "1s"}), "single", jobs=1)
    assert judged.judgement.verdict == "refuted"


def test_a_failed_run_keeps_its_reason_and_the_others_go_on():
    failed, backed = assess(Laggy(), GOOD, "fixed/13", "fixed/20")
    assert (failed.judgement.verdict, backed.judgement.verdict) == ("failed", "backed")
    assert {run.error for run in failed.runs} == {"it crashed"}


@pytest.mark.parametrize(("cpu", "alone"), [("10ms", True), ("10us", False)])
def test_a_run_that_burns_cpu_has_the_machine_to_itself(cpu, alone):
    experiment = Experiment(load_profile(GOOD | {"steps": [{"cpu": cpu}]}), Laggy(), 1)
    orders = [Order(Cell(Setup.of(parse_pool("fixed/4"))), 0, True)]
    assert (runs_that_fit(experiment, orders, cores=2) == 1) == alone


def test_loads_go_in_the_order_given():
    played = []
    experiment = Experiment(load_profile(GOOD), Laggy(), 1)
    trial = Trial(experiment, LocalDispatcher(), 1, on_run=lambda run: played.append(run.cell.load))
    trial.screen([Cell(Setup.of(parse_pool("fixed/40")), load) for load in (1, 4, 2)], 2)
    assert played == [1, 1, 4, 4, 2, 2]


def test_no_clock_starts_until_the_first_runs_have_all_started_up():
    events = []

    class Holding(Laggy):
        def play(self, setup, script, watch):
            events.append("up")
            watch.await_turn()
            events.append("clock")
            return super().play(setup, script, watch)

    assess(Holding(), GOOD, "fixed/20", "fixed/30")
    assert events == ["up"] * 10 + ["clock"] * 10
