"""The simulator against a separate model of the same services, written in SimPy."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.sim import WORKLOADS, our_latency_s, sampled_runs
from harness.workload.build import build_schedule


@pytest.mark.parametrize("workload", WORKLOADS, ids=lambda each: each.name)
def test_the_simpy_model_gives_the_same_loss_and_latency(workload):
    shorter = {"arrivals": [workload.profile["arrivals"][0] | {"for": "40s"}]}
    if "outage" in workload.profile:
        shorter["outage"] = workload.profile["outage"] | {"at": "20s"}
    for setup, script in sampled_runs(replace(workload, profile=workload.profile | shorter)):
        ours = our_latency_s(setup, script)
        theirs = workload.model(setup, build_schedule(script, setup)).play()
        assert np.isnan(ours).mean() == pytest.approx(np.isnan(theirs).mean(), abs=0.005)
        assert np.nanpercentile(ours, [50, 99]) == pytest.approx(
            np.nanpercentile(theirs, [50, 99]), rel=0.03
        )
