"""Invented values in real formats. Each file stands for a kind of fault that `fit` once had.

"Steady" is 20 requests, one each 0.5 s, that take 100 to 290 ms. "Burst" is 20 requests that
start within 0.2 s and take 1 to 20 s.
"""

import re
from pathlib import Path

import pytest

import harness
from harness.spec.profile_file import parse_profile
from harness.workload.durations import mean_s
from tests.support import simulate, summary

FILES = Path(__file__).with_name("files")
STEADY, BURST = (20, 190, 290), (20, 10_000, 20_000)


def fit(name, **options):
    return harness.fit(FILES / name, **{"self_check": False, **options})


def figures(fitted):
    return fitted.summary.tasks, fitted.summary.median_ms, fitted.summary.p99_ms


def task_time(fitted):
    [step] = parse_profile(fitted.text).steps
    return step.wait


@pytest.mark.parametrize(
    "name",
    [
        *("tomcat10-D.log", "one-line-array.json", "nginx-upstream.log", "gatling-binary.log"),
        *("boot-paren.log", "app-boot3.log", "ecs.json", "logstash-mixed.json"),
        *("vegeta.csv", "hey.csv"),
    ],
)
def test_steady_traffic_is_read_with_no_options(name):
    fitted = fit(name)
    [stage] = parse_profile(fitted.text).arrivals
    assert (figures(fitted), fitted.summary.failed) == (STEADY, 0)
    assert stage.rate == pytest.approx(2, rel=0.1)


@pytest.mark.parametrize(
    ("name", "within_s"), [("envoy-burst.log", 0.21), ("haproxy.log", 0.21), ("httpd-burst.log", 1)]
)
def test_a_burst_survives_where_the_stamp_marks_the_start(name, within_s):
    fitted = fit(name)
    assert figures(fitted) == BURST
    assert parse_profile(fitted.text).duration_s <= within_s


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("alb-timeout.log", (20, 190, 60_000)),
        ("jmeter-parent-only.jtl", (21, 190, 290)),
        ("jmeter-debug.jtl", (10, 140, 190)),
        ("jmeter-binary-body.jtl", (5, 120, 140)),
        ("gatling-ws.log", (5, 120, 140)),
    ],
)
def test_every_request_counts_and_nothing_else_does(name, expected):
    assert figures(fit(name)) == expected


def test_time_outs_are_in_the_task_times_but_do_not_set_the_slo():
    fitted = fit("alb-timeout.log")
    assert (fitted.summary.failed, task_time(fitted).percentiles[99]) == (4, 60)
    assert fitted.profile["slo"]["p99"] == "500ms"  # Twice the slowest success.


@pytest.mark.parametrize("name", ["alb-503.log", "istio-503.json"])
def test_quick_failures_are_counted_and_are_no_task_times(name):
    fitted = fit(name, self_check=True)
    percentiles = task_time(fitted).percentiles
    assert (fitted.to_json()["failed"], percentiles[0], percentiles[100]) == (10, 0.1, 0.28)
    assert re.match("# WARNING: .*loss 0%.*50%", " ".join(fitted.text.splitlines()[:2]))


def test_locusts_percentiles_are_no_task_times_when_most_requests_failed():
    fitted = fit("locust-failures_stats_history.csv")
    assert fitted.summary.failed == 800
    assert "800 of 1,000 requests failed" in " ".join(fitted.notes)
    assert task_time(fitted).percentiles[50] == pytest.approx(0.2, rel=0.05)  # Locust's p90.


@pytest.mark.parametrize("stated", [None, "50/50/200"])
def test_no_pool_lifts_a_ceiling_that_lies_behind_it(stated):
    fitted = fit("db-bound.csv", pool=stated, self_check=True)
    assert fitted.self_check.agrees
    assert fitted.profile["resources"] == {"ceiling": 10}
    for pool in ("50/50/200", "fixed/500"):
        result = simulate(fitted.profile | {"slo": {"p99": "800ms"}}, pool, fixes=False)
        assert result.verdict == "refuted"
    assert summary(result)["latency_p99_ms"] == pytest.approx(2700, rel=0.25)


def test_the_slo_comes_from_the_calm_part():
    fitted = fit("db-bound.csv")
    assert parse_profile(fitted.text).slo.clauses[0].limit <= 800
    assert simulate(fitted.profile, "10/50/200", fixes=False).verdict == "refuted"


def test_a_slow_name_is_not_taken_for_queueing():
    fitted = fit("mixed-names.log")
    assert not fitted.saturated
    assert mean_s(task_time(fitted)) == pytest.approx((80 * 0.1 + 60 * 0.25) / 140, rel=0.04)


def test_ramping_users_are_a_closed_loop():
    assert fit("k6-ramping-vus.csv").closed_loop


@pytest.mark.parametrize("name", ["grafana-rate.csv", "grafana-raw.csv", "query_range.json"])
def test_rates_become_stages_of_a_minute(name):
    profile = parse_profile(fit(name, task_time="median=80ms,p99=400ms").text)
    stages = [(stage.rate, stage.length_s) for stage in profile.arrivals]
    assert stages == [(rate, 60) for rate in (40, 42, 120, 118, 41)]
    percentiles = profile.steps[0].wait.percentiles
    assert (percentiles[50], percentiles[99]) == pytest.approx((0.08, 0.4), rel=0.005)


def test_one_scrape_gives_its_rate_its_times_and_its_pool():
    fitted = fit("actuator.txt")
    time = task_time(fitted)
    assert (fitted.summary.tasks, fitted.summary.duration_s) == (6000, 600)
    assert mean_s(time) == pytest.approx(0.15, rel=0.02)
    assert 0.09 <= time.percentiles[50] <= 0.1
    assert 0.45 <= time.percentiles[99] <= 0.5
    assert "mail is 4/12/50" in fitted.text


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("tomcat-common.log", {}, r"no time taken\. In Spring Boot, set server\.tomcat\.accesslog"),
        ("tomcat-common.log", {"duration_column": "-1", "duration_unit": "ms"}, "no time taken"),
        ("jmeter-batched.jtl", {}, "SampleCount is '50'"),
        ("k6-summary.json", {}, "summary.*--out json"),
        ("grafana-rate.csv", {}, "not how long they take.*--task-time"),
    ],
)
def test_what_cannot_be_fitted_is_refused_with_the_fix(name, options, message):
    with pytest.raises(harness.InputError, match=message) as refusal:
        fit(name, **options)
    assert "nginx" not in str(refusal.value)


def test_two_runs_in_one_file_are_refused_with_options_that_pick_each():
    with pytest.raises(harness.InputError, match=r"gap of 10\.0 days") as refusal:
        fit("jmeter-two-runs.jtl")
    options = re.findall(r"--(since|until) (\S+Z)", str(refusal.value))
    runs = [figures(fit("jmeter-two-runs.jtl", **{option: when})) for option, when in options]
    assert runs == [(10, 140, 190)] * 2
