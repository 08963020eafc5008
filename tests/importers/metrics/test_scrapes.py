"""Scrapes of services whose true make-up is known."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import harness
from harness.errors import InputError
from harness.importers.metrics.timer import Timer
from harness.importers.observation import SeenPool, observe
from harness.spec.profile_file import load_profile, parse_profile
from harness.spec.units import parse_duration
from harness.workload.durations import mean_s
from tests.importers.logs.traffic import fit_text, service_times

EDGES_S = np.geomspace(0.001, 30, 56)  # 21% apart, about as Micrometer's are.
HTTP = "http_server_requests_seconds"


@pytest.fixture
def rng():
    return np.random.default_rng(5)


def timer(name, labels, times_s, edges_s=EDGES_S):
    lines = [f'{name}_bucket{{{labels},le="{le}"}} {(times_s <= le).sum()}' for le in edges_s]
    lines += [f'{name}_bucket{{{labels},le="+Inf"}} {times_s.size}'] * bool(len(edges_s))
    return [
        *lines,
        f"{name}_count{{{labels}}} {times_s.size}",
        f"{name}_sum{{{labels}}} {times_s.sum()}",
    ]


def endpoint(uri, times_s, status=200, **more):
    return timer(HTTP, f'method="GET",status="{status}",uri="{uri}"', times_s, **more)


def executor(name, times_s):
    sizes = {
        "pool_core_threads": 10,
        "pool_max_threads": 50,
        "queued_tasks": 5,
        "queue_remaining_tasks": 195,
    }
    gauges = [f'executor_{gauge}{{name="{name}"}} {size}' for gauge, size in sizes.items()]
    return gauges + timer("executor_seconds", f'name="{name}"', times_s)


def hikari(times_s):
    usage = timer("hikaricp_connections_usage_seconds", 'pool="main"', times_s)
    return ['hikaricp_connections_max{pool="main"} 8', *usage]


def scrape(*parts, uptime_s=600, started_s=1e9):
    lines = [f"process_uptime_seconds {uptime_s}", f"process_start_time_seconds {started_s}"]
    return "\n".join(lines + [line for part in parts for line in part]) + "\n"


def saved(folder, *texts):
    paths = [folder / f"{number}.txt" for number in range(len(texts))]
    for path, text in zip(paths, texts, strict=True):
        path.write_text(text, encoding="utf-8")
    return paths


def mean_of(written):
    step = {"arrivals": [{"burst": 1}], "steps": [{"wait": written}]}
    return mean_s(load_profile(step).steps[0].wait)


def test_a_whole_service_is_told_from_its_counts_and_times(tmp_path, rng):
    query_s, own_s = service_times(rng, 6000) / 5, service_times(rng, 6000) / 2
    quotes_s, mails_s = service_times(rng, (6000, 3)), 10 * service_times(rng, 1100)
    text = scrape(
        endpoint("/checkout", query_s + own_s + quotes_s.max(axis=1)),
        endpoint("/signup", np.full(1100, 0.02)),
        endpoint("/actuator/health", np.full(9000, 0.001)),
        executor("quotes", quotes_s.ravel()),
        executor("mail", mails_s),
        executor("reports", np.full(77, 2.0)),
        hikari(query_s),
        ["tomcat_threads_config_max_threads 120", "system_cpu_count 4"],
        ["process_cpu_time_ns_total 2e10"],
    )
    fitted = fit_text(tmp_path, text, self_check=True)
    assert fitted.self_check.agrees
    assert parse_profile(fitted.text).mix
    profile = fitted.profile
    checkout, signup, reports = profile["mix"]
    assert profile["pools"] == {"web": "120/120/unbounded"} | dict.fromkeys(
        ("quotes", "mail", "reports"), "10/50/200"
    )
    assert (profile["resources"]["db"]["size"], profile["cpus"]) == (8, 4)
    assert (checkout["name"], checkout["share"]) == ("GET /checkout", "84.51%")
    cpu, query, own, fan_out = checkout["steps"]
    assert (query["uses"], mean_of(query["wait"])) == (
        "db",
        pytest.approx(query_s.mean(), rel=0.02),
    )
    assert mean_of(own["wait"]) + mean_of(cpu["cpu"]) == pytest.approx(own_s.mean(), rel=0.06)
    cpu_s = 6000 * parse_duration(cpu["cpu"]) + 1100 * parse_duration(signup["steps"][0]["cpu"])
    assert cpu_s == pytest.approx(20, rel=0.01)
    assert fan_out["spawn"].items() >= {"pool": "quotes", "count": 3}.items()
    assert mean_of(fan_out["spawn"]["steps"][0]["wait"]) == pytest.approx(quotes_s.mean(), rel=0.01)
    assert (
        signup["steps"][-1]["spawn"].items() >= {"pool": "mail", "count": 1, "join": False}.items()
    )
    assert (reports["pool"], reports["arrivals"]) == (
        "reports",
        [{"rate": "0.1283/s", "for": "600s"}],
    )


def test_connections_that_no_count_explains_keep_their_whole_load(tmp_path, rng):
    loans_s = service_times(rng, 7700) / 4
    text = scrape(
        endpoint("/a", service_times(rng, 2000)),
        endpoint("/b", 3 * service_times(rng, 1000)),
        hikari(loans_s),
    )
    mix = parse_profile(fit_text(tmp_path, text).text).mix
    held_s = sum(3000 * kind.share * mean_s(kind.steps[0].wait) for kind in mix)
    assert {kind.steps[0].uses for kind in mix} == {"db"}
    assert held_s == pytest.approx(loans_s.sum(), rel=0.02)


def test_two_scrapes_give_the_time_between_them(tmp_path, rng):
    early_s, late_s = np.full(500, 5.0), service_times(rng, 3000)
    before = scrape(endpoint("/a", early_s), executor("jobs", early_s), uptime_s=900)
    after = scrape(
        endpoint("/a", np.r_[early_s, late_s]),
        endpoint("/a", np.full(30, 0.001), status=503),
        executor("jobs", early_s),
        uptime_s=960,
    )
    seen = observe(saved(tmp_path, after, before))
    assert (seen.tasks, seen.failed, seen.duration_s) == (3030, 30, 60)
    assert seen.arrivals == [{"rate": "50.5/s", "for": "60s"}]
    assert seen.pools == {"jobs": SeenPool(10, 50, 200, None, 5)}
    for percent in (50, 99):
        low_s, high_s = seen.latency_bounds_s(percent)
        assert low_s < np.percentile(late_s, percent) <= high_s
        assert seen.latency_s(percent) == pytest.approx(np.percentile(late_s, percent), rel=0.04)


def test_a_restart_is_no_negative_count_and_replicas_add_up(tmp_path):
    old, other = scrape(endpoint("/a", np.full(6000, 0.1))), endpoint("/a", np.full(600, 0.1))
    restarted = harness.fit(
        saved(tmp_path, old, scrape(other, uptime_s=20, started_s=1e9 + 700)), self_check=False
    )
    assert (restarted.summary.mean_rate, "replicas" in restarted.profile) == (30, False)
    beside = harness.fit(
        saved(tmp_path, old, scrape(other, uptime_s=20, started_s=1e9 + 580)), self_check=False
    )
    assert (beside.summary.mean_rate, beside.profile["replicas"]) == (40, 2)


@pytest.mark.parametrize(
    ("extra", "said", "p99_s"),
    [
        ("", "Only the mean is known", 0.62),
        ("_max{} 0.25", "mean and a recent maximum", 0.2),
        ('{,quantile="0.99"} 0.9', "Only a few percentiles", 0.9),
    ],
)
def test_what_had_to_be_assumed_is_said(tmp_path, extra, said, p99_s):
    labels = '{method="GET",status="200",uri="/a"'
    more = [HTTP + extra.replace("{", labels)] * bool(extra)
    fitted = fit_text(tmp_path, scrape(endpoint("/a", np.full(6000, 0.1), edges_s=[]), more))
    wait = parse_profile(fitted.text).steps[0].wait
    assert said in " ".join(fitted.notes)
    assert (fitted.summary.p99_ms is None) == ("quantile" not in extra)
    assert (mean_s(wait), wait.percentiles[99]) == pytest.approx((0.1, p99_s), rel=0.05)


@given(
    st.floats(0.1, 1.5), st.sets(st.sampled_from([0.01, 0.05, 0.1, 0.25, 0.5, 1, 5]), min_size=1)
)
def test_buckets_never_give_a_lighter_mean_nor_wide_ones_a_lighter_tail(sigma, edges_s):
    times_s = np.random.default_rng(0).lognormal(np.log(0.1), sigma, 5000)
    shares = {edge_s: float(np.mean(times_s <= edge_s)) for edge_s in edges_s}
    drawn_s = Timer(times_s.size, times_s.sum(), times_s.max(), shares).times_s
    assert (np.diff(drawn_s) >= 0).all()
    assert drawn_s.mean() >= 0.99 * times_s.mean()
    if np.percentile(times_s, 99) < max(edges_s):
        assert np.percentile(drawn_s, 99) >= 0.99 * np.percentile(times_s, 99)


def test_names_from_the_metrics_stay_text(tmp_path):
    uri = "/a: {b} #c\\n&d"
    text = scrape(endpoint(uri, np.full(60, 0.1), edges_s=[]), endpoint("/e", np.full(6, 0.1)))
    assert parse_profile(fit_text(tmp_path, text).text).mix[0].name == "GET /a: {b} #c\n&d"


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (scrape(endpoint("/actuator/health", np.ones(9))), {}, "no requests but health checks"),
        (scrape(endpoint("/a", np.ones(9))), {"names": "/b"}, "names include 'GET /a'"),
        (scrape(endpoint("/a", np.ones(9))), {"pool": "mail=1/1/1"}, "no pool 'mail'"),
        (scrape(endpoint("/a", np.ones(9)))[:-30], {}, "line 61: .*is not a metric"),
        ("\n".join(endpoint("/a", np.ones(9))), {}, "no process_uptime_seconds"),
    ],
    ids=range(5),
)
def test_what_cannot_be_used_is_refused_with_its_cause(tmp_path, text, options, message):
    with pytest.raises(InputError, match=message):
        fit_text(tmp_path, text, **options)
