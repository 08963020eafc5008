import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.importers.fitting.stages import SHORT_PROFILE
from harness.spec.profile_file import parse_profile
from harness.workload.demand import expected_tasks
from harness.workload.durations import mean_s
from tests.importers.logs.traffic import (
    fit_text,
    jmeter_text,
    poisson,
    response_times,
    schedule_of,
    service_times,
)


@pytest.fixture
def rng():
    return np.random.default_rng(7)


@pytest.fixture
def fit(tmp_path, rng):
    def fit(start_s, took_s=None, **options):
        took_s = service_times(rng, start_s.size) if took_s is None else took_s
        fitted = fit_text(tmp_path, jmeter_text(start_s, took_s), **options)
        return fitted, parse_profile(fitted.text)

    return fit


def test_steady_traffic_is_one_stage_with_nothing_to_note(fit, rng):
    fitted, profile = fit(poisson(rng, (100, 60)))
    [stage] = profile.arrivals
    assert (stage.rate, stage.length_s) == pytest.approx((100, 60), rel=0.04)
    assert (stage.to, stage.pattern, fitted.notes) == (None, "poisson", [])


def test_evenly_spaced_requests_stay_even(fit):
    [stage] = fit(np.arange(3000) / 50)[1].arrivals
    assert (stage.rate, stage.pattern) == (pytest.approx(50, rel=0.001), "even")


def test_a_ramp_is_no_staircase_and_reaches_its_peak(fit, rng):
    stages = fit(np.sort(60 * rng.random(6000) ** 0.5))[1].arrivals
    assert len(stages) <= 2
    assert (stages[0].rate, stages[-1].to) == pytest.approx((0, 200), abs=8)


def test_a_short_spike_in_a_long_log_keeps_its_height(fit, rng):
    stages = fit(poisson(rng, (30, 600), (600, 1), (30, 600)))[1].arrivals
    assert [stage.rate for stage in stages] == pytest.approx([30, 600, 30], rel=0.12)


def test_requests_that_arrive_at_once_are_a_burst_and_not_queueing(fit, rng):
    fitted, profile = fit(np.sort(np.r_[poisson(rng, (20, 60)), [30.0] * 300]))
    assert [stage.burst or 0 for stage in profile.arrivals] == pytest.approx([0, 300, 0], abs=2)
    assert not fitted.saturated


def test_every_one_of_many_bursts_is_kept_whole(fit):
    stages = fit(np.repeat(np.arange(300) * 2.0, 40))[1].arrivals
    assert [stage.burst for stage in stages[::2]] == [40] * 300
    assert {(stage.rate, stage.length_s) for stage in stages[1::2]} == {(0, 2)}


def test_a_rate_that_only_wobbles_gives_a_short_profile(fit, rng):
    stages = fit(poisson(rng, *[(700, 1), (1000, 1)] * 50))[1].arrivals
    assert len(stages) <= SHORT_PROFILE


def test_two_kinds_of_task_keep_their_mean_and_the_gap_between_them(fit, rng):
    start_s = poisson(rng, (100, 60))
    took_s = np.where(rng.random(start_s.size) < 0.7, 0.01, 1) * rng.uniform(1, 1.2, start_s.size)
    drawn_s = schedule_of(fit(start_s, took_s)[1]).service_s
    assert drawn_s.mean() == pytest.approx(took_s.mean(), rel=0.06)
    assert np.mean((drawn_s > 0.02) & (drawn_s < 0.9)) < 0.02


def test_task_times_come_from_the_unsaturated_part(fit, rng):
    start_s = poisson(rng, (40, 60), (130, 30))
    took_s = response_times(start_s, service_times(rng, start_s.size), threads=10)
    fitted, profile = fit(start_s, took_s, pool="fixed/10")
    assert fitted.saturated
    assert fitted.summary.p99_ms > 5000
    assert mean_s(profile.steps[0].wait) == pytest.approx(0.102, rel=0.06)
    assert profile.steps[0].wait.percentiles[99] == pytest.approx(0.4, rel=0.15)
    kept = fit(start_s, took_s, keep_queueing=True)[1]
    assert mean_s(kept.steps[0].wait) == pytest.approx(took_s.mean(), rel=0.03)


def test_a_slow_dependency_is_kept_and_not_taken_for_queueing(fit, rng):
    start_s = poisson(rng, (100, 90))
    slow = (start_s > 40) & (start_s < 55)
    fitted, profile = fit(start_s, service_times(rng, start_s.size) * np.where(slow, 4, 1))
    assert not fitted.saturated
    assert [stage.slower for stage in profile.arrivals] == pytest.approx([1, 4, 1], rel=0.1)
    assert profile.arrivals[1].length_s == pytest.approx(15, abs=1)


@pytest.mark.parametrize("cheap_s", [0, 0.002, 0.03])
def test_cheap_requests_in_quiet_hours_do_not_make_real_ones_look_queued(fit, rng, cheap_s):
    start_s = poisson(rng, (2, 300), (200, 30))
    took_s = np.where(start_s < 300, cheap_s, service_times(rng, start_s.size))
    fitted, profile = fit(start_s, took_s)
    assert not fitted.saturated
    assert schedule_of(profile).service_s.mean() == pytest.approx(took_s.mean(), rel=0.06)


def test_requests_that_take_no_time_are_not_the_only_unqueued_ones(fit, rng):
    start_s = poisson(rng, (10, 300))
    assert not fit(start_s, np.where(rng.random(start_s.size) < 0.3, 0, 0.1))[0].saturated


def test_users_who_wait_for_replies_are_noticed_without_thread_names(fit, rng):
    took_s = service_times(rng, (20, 200))
    fitted, _ = fit((took_s.cumsum(axis=1) - took_s).ravel(), took_s.ravel())
    assert fitted.closed_loop
    assert "pinned at 20" in fitted.notes[0]


def test_rejections_do_not_shorten_task_times_but_time_outs_lengthen_them(tmp_path):
    rows = [(1, "false")] * 60 + [(100, "true")] * 39 + [(5000, "false")]
    text = "".join(f"{1741600000001 + 10 * i},{ms},{ok}\n" for i, (ms, ok) in enumerate(rows))
    profile = parse_profile(fit_text(tmp_path, "timeStamp,elapsed,success\n" + text).text)
    percentiles = profile.steps[0].wait.percentiles
    assert (percentiles[0], percentiles[100]) == (0.1, 5)
    assert expected_tasks(profile) == pytest.approx(100, abs=1)


def test_whole_second_stamps_are_not_taken_for_bursts(tmp_path, rng):
    text = "".join(f"{1741600000 + int(s)},50\n" for s in poisson(rng, (100, 60)))
    fitted = fit_text(tmp_path, "at,took_ms\n" + text, time_column="at", duration_column="took_ms")
    [stage] = parse_profile(fitted.text).arrivals
    assert stage.rate == pytest.approx(100, rel=0.04)


@given(
    st.lists(
        st.tuples(st.integers(0, 10**6), st.integers(0, 10**5), st.integers(1, 60)),
        min_size=1,
        max_size=20,
    )
)
def test_any_requests_give_a_profile_with_as_many_tasks(tmp_path_factory, groups):
    start_ms, took_ms, counts = np.array(groups).T
    text = jmeter_text(np.repeat(start_ms, counts) / 1000, np.repeat(took_ms, counts) / 1000)
    profile = parse_profile(fit_text(tmp_path_factory.getbasetemp(), text).text)
    assert expected_tasks(profile) == pytest.approx(counts.sum(), rel=0.03)
