import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.spec.pool import parse_pool
from harness.spec.profile_file import load_profile
from harness.workload.build import build_schedule
from harness.workload.demand import task_demand
from harness.workload.schedule import Op
from harness.workload.script import write_script
from tests.support import TYPICAL, burst, level


def schedule_of(profile, seed=1, **more):
    loaded = load_profile(profile)
    return build_schedule(write_script(loaded, seed, **more), loaded.setup(parse_pool("single")))


def with_stages(*stages, wait="10ms"):
    return {"arrivals": list(stages), "steps": [{"wait": wait}]}


def test_even_arrivals_are_evenly_spaced_from_the_start():
    assert schedule_of(level(4, 1, pattern="even")).due_s.tolist() == [0, 0.25, 0.5, 0.75]


def test_poisson_gaps_are_exponential():
    gaps = np.diff(schedule_of(level(1000, 200)).due_s)
    assert gaps.mean() == pytest.approx(0.001, rel=0.01)
    assert (gaps > 0.002).mean() == pytest.approx(math.exp(-2), rel=0.02)


@pytest.mark.parametrize(("start", "end", "early_share"), [(0, 2000, 0.25), (2000, 0, 0.75)])
@pytest.mark.parametrize("pattern", ["poisson", "even"])
def test_a_ramp_follows_its_line(start, end, early_share, pattern):
    stage = {"rate": f"{start}/s", "to": f"{end}/s", "for": "100s", "pattern": pattern}
    due_s = schedule_of(with_stages(stage)).due_s
    assert len(due_s) == pytest.approx(100_000, rel=0.01)
    assert (due_s < 50).mean() == pytest.approx(early_share, abs=0.005)


@pytest.mark.parametrize(
    ("wait", "expected_ms"),
    [
        (TYPICAL, {50: 80, 99: 400}),
        ({"exponential": "80ms"}, {50: 80 * math.log(2), 99: 80 * math.log(100)}),
        ({"percentiles": {50: "80ms", 90: "200ms", 100: "2s"}}, {50: 80, 90: 200, 100: 2000}),
        ({"percentiles": {0: "0ms", 50: "10ms", 99: "1s"}}, {25: 5, 50: 10}),
        ({"percentiles": {50: "80ms"}}, {1: 80, 99: 80}),
    ],
)
def test_durations_have_the_stated_percentiles_and_mean(wait, expected_ms):
    profile = burst(400_000, wait)
    service_s = schedule_of(profile).service_s
    measured = {rank: np.percentile(service_s, rank) * 1000 for rank in expected_ms}
    assert measured == pytest.approx(expected_ms, rel=0.02)
    assert service_s.mean() == pytest.approx(task_demand(load_profile(profile)).elapsed_s, rel=0.03)


def test_slower_stretches_waits_but_not_cpu():
    profile = with_stages({"burst": 1}, {"burst": 1, "slower": 4})
    profile["steps"].append({"cpu": "1ms"})
    assert schedule_of(profile).op_s.tolist() == [0.01, 0.001, 0.04, 0.001]


def test_load_scales_rates_and_bursts():
    profile = with_stages({"rate": "10/s", "for": "2s", "pattern": "even"}, {"burst": 10})
    assert schedule_of(profile, load=1.5).tasks == 30 + 15


def test_batches_at_a_fixed_rate_are_timed_and_those_with_a_delay_are_chained():
    fixed = schedule_of(with_stages({"batch": 2, "every": "1s", "for": "3s"}))
    chained = schedule_of(with_stages({"batch": 2, "delay": "1s", "for": "3s"}))
    assert fixed.due_s.tolist() == [0, 0, 1, 1, 2, 2]
    assert np.flatnonzero(~np.isnan(chained.due_s)).tolist() == [0, 1]
    assert chained.batch_next.tolist() == [*range(1, len(chained.batch_next)), -1]
    assert (set(chained.batch_closes_s), set(chained.batch_delay_s)) == ({3}, {1})
    assert len(chained.batch_next) > 3


def test_nested_steps_flatten_in_order_and_each_subtask_has_one_parent():
    child = {"spawn": {"count": 2, "steps": [{"cpu": "1ms"}]}}
    profile = burst(3, "1ms") | {
        "steps": [{"uses": "db", "steps": [child]}],
        "resources": {"db": 1},
    }
    schedule = schedule_of(profile)
    parent = [Op.ACQUIRE, Op.SPAWN, Op.SPAWN, Op.JOIN, Op.RELEASE]
    assert schedule.op_code.tolist() == parent * 3 + [Op.CPU] * 6
    assert sorted(schedule.op_arg[schedule.op_code == Op.SPAWN]) == list(range(3, 9))


def test_a_mix_follows_its_shares_and_failure_rates():
    mix = [
        {"name": "quick", "share": "80%", "steps": [{"wait": "1ms"}]},
        {"name": "slow", "share": 0.2, "steps": [{"wait": "1s"}], "fail": "50%"},
    ]
    schedule = schedule_of({"arrivals": [{"burst": 100_000}], "mix": mix})
    assert np.array_equal(schedule.service_s == 1, schedule.labels.kind_of == 1)
    assert schedule.labels.kind_of.mean() == pytest.approx(0.2, abs=0.005)
    assert schedule.op_arg[schedule.op_code == Op.FAIL].mean() == pytest.approx(0.5, abs=0.01)


def test_backoff_grows_by_its_multiplier():
    client = {"timeout": "1s", "retries": 3, "backoff": "1s", "multiplier": 2}
    assert schedule_of(burst(1, "1ms", client=client)).backoff_s.tolist() == [1, 2, 4]


STAGES = st.one_of(
    st.builds(lambda n: {"burst": n}, st.integers(1, 20)),
    st.builds(
        lambda rate, to, pattern: {
            "rate": f"{rate}/s",
            "to": f"{to}/s",
            "for": "2s",
            "pattern": pattern,
        },
        st.integers(0, 50),
        st.integers(1, 50),
        st.sampled_from(["even", "poisson"]),
    ),
)


@given(st.lists(STAGES, min_size=1, max_size=4), st.integers(0, 2**32))
def test_tasks_are_in_order_inside_their_stages_and_the_seed_decides_all(stages, seed):
    schedule, again = (schedule_of(with_stages(*stages, wait=TYPICAL), seed) for _ in range(2))
    assert (np.diff(schedule.due_s) >= 0).all()
    edges_s = np.cumsum([0, *(0 if "burst" in stage else 2 for stage in stages)])
    assert (edges_s[schedule.labels.span_of] <= schedule.due_s).all()
    assert (schedule.due_s <= edges_s[schedule.labels.span_of + 1]).all()
    assert np.array_equal(schedule.due_s, again.due_s)
    assert np.array_equal(schedule.op_s, again.op_s)


def test_repeats_differ():
    first, second = (schedule_of(burst(5, TYPICAL), repeat=repeat).op_s for repeat in (0, 1))
    assert not set(first) & set(second)
