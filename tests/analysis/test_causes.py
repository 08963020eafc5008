"""A miss is blamed on what is really short, and its fixes are played."""

import re

import pytest

import harness
from harness.analysis.causes import Spot, Where
from tests.support import level, run_command, simulate, summary

ON_SECOND_POOL = {"spawn": {"pool": "async", "steps": [{"wait": "100ms"}]}}


def trail(result):
    return list(result.pools[0].causes[0].trail)


def test_a_pool_that_had_not_grown_is_not_said_to_have_been_at_its_max():
    result = simulate("overload", "10/50/200", fixes=True)
    assert re.search(r"only 10 to [12]\d of its 50 threads", result.explanation)
    assert (
        result.fixes[0]["setting"] == "core" and "A larger max would not help" in result.explanation
    )


def test_a_queue_behind_a_scarce_resource_is_a_symptom():
    profile = level(115, 20, slo={"p99": "500ms"}, resources={"db": 10})
    result = simulate(
        profile | {"steps": [{"wait": "100ms", "uses": "db"}]}, "fixed/12", fixes=True
    )
    assert trail(result) == [Spot(Where.POOL, "pool"), Spot(Where.RESOURCE, "db")]
    assert result.fixes[0]["setting"] == "db"


def test_a_resource_that_keeps_up_is_not_blamed_for_too_few_threads():
    profile = level(115, 20, slo={"p99": "500ms"}, resources={"db": 7})
    steps = [{"wait": {"exponential": "50ms"}}, {"wait": {"exponential": "50ms"}, "uses": "db"}]
    assert trail(simulate(profile | {"steps": steps}, "fixed/10")) == [Spot(Where.POOL, "pool")]


@pytest.mark.parametrize(("outer", "inner", "blamed"), [(8, 2, "inner"), (3, 20, "outer")])
def test_of_nested_resources_the_one_that_is_short_is_blamed(outer, inner, blamed):
    steps = [{"uses": "outer", "steps": [{"wait": "10ms"}, {"wait": "50ms", "uses": "inner"}]}]
    profile = level(55, 20, slo={"p99": "500ms"}, resources={"outer": outer, "inner": inner})
    result = simulate(profile | {"steps": steps}, "fixed/200", fixes=True)
    assert (trail(result)[-1].name, result.fixes[0]["setting"]) == (blamed, blamed)


def test_request_threads_that_wait_for_another_pool_are_not_blamed():
    pools = {"web": "fixed/30", "async": "fixed/5"}
    result = simulate(
        level(60, 30, slo={"p99": "1s"}, pools=pools) | {"steps": [ON_SECOND_POOL]}, fixes=True
    )
    assert trail(result)[-1] == Spot(Where.POOL, "async")
    # 60/s of 100 ms keep 6 threads busy, so 7 is the least that can last.
    assert result.fixes[0] == {"setting": "async.threads", "value": 7, "verdict": "backed"}


def test_the_cpu_is_blamed_only_for_a_miss_that_it_causes():
    steps = [{"cpu": "10ms"}]
    calm = simulate(level(19, 30, slo={"p99": "200ms"}, cpus=1) | {"steps": steps}, "fixed/50")
    assert calm.backed and "bottleneck" not in calm.explanation
    busy = level(130, 10, slo={"p99": "1s"}, cpus=1) | {"steps": steps}
    result = simulate(busy, "fixed/50", fixes=True)
    assert trail(result)[-1] == Spot(Where.CPU)
    assert result.fixes[0] == {"setting": "cpus", "value": 1.5, "verdict": "backed"}


def test_a_deadlock_that_a_time_out_breaks_is_named():
    steps = [{"uses": "db", "steps": [{"wait": "90ms"}, {"wait": "1ms", "uses": "db"}]}]
    profile = level(40, 20, resources={"db": {"size": 4, "timeout": "1s"}}) | {"steps": steps}
    assert "Tasks deadlock on `db`" in simulate(profile, "fixed/20").explanation
    assert "deadlock" not in simulate(profile, "fixed/3").explanation


def test_a_backlog_from_before_a_spike_is_not_said_to_begin_with_it():
    result = simulate("overload", "10/50/200")
    assert summary(result)["saturated_after_s"] is None
    assert "already waiting when the spike began" in result.explanation


@pytest.mark.parametrize("name", ["steady", "burst", "retry-storm", "out-of-memory", "nested"])
def test_each_fix_is_backed_when_it_is_applied(name):
    result = harness.check(name, engine="sim")
    pool = result.pools[0].cell.pool
    assert result.fixes
    for fix in result.fixes:
        sizes = {"core": pool.core, "max": pool.max, "queue": pool.queue}
        changed = ("core", "max") if fix["setting"] == "threads" else (fix["setting"],)
        sizes |= dict.fromkeys(changed, fix["value"])
        applied = "/".join("unbounded" if each is None else str(each) for each in sizes.values())
        assert fix["verdict"] == harness.check(name, applied, engine="sim").verdict == "backed"


def test_a_fix_is_the_least_that_works():
    # Erlang B: at 5 erlangs, 13 threads lose 0.13% and 14 lose 0.047%.
    result = simulate(level(20, 3600, "250ms", slo={"loss": "0.1%"}), "0/10/0", fixes=True)
    assert result.fixes[0] == {"setting": "max", "value": 14, "verdict": "backed"}


def test_where_no_single_change_is_enough_the_text_says_so():
    profile = level(300, 10, slo={"p99": "500ms"}, resources={"db": 10})
    result = simulate(profile | {"steps": [{"wait": "100ms", "uses": "db"}]}, "fixed/5", fixes=True)
    assert result.fixes and {fix["verdict"] for fix in result.fixes} == {"refuted"}
    assert "No single change is enough" in result.explanation


def test_a_sweep_gives_fixes_for_the_pool_under_test_alone():
    result = harness.sweep("steady", engine="sim")
    assert [pool.name for pool in result.pools if pool.fixes] == ["10/50/200"]


def test_a_refuted_check_ends_with_its_fixes(tmp_path):
    ran = run_command("check", "steady", "--engine", "sim", cwd=tmp_path)
    assert re.search(r"Fix: Core 1[45] would hold \(p99 \d+ ms\)\..*\n\nReport:", ran.stdout)


@pytest.mark.parametrize(
    ("neighbour", "job", "blamed"),
    [("2s", "20ms", [Where.OVERLAP, Where.POOL]), ("1ms", "400ms", [Where.OVERLAP])],
)
def test_skipped_firings_are_blamed_on_the_job_only_if_it_is_slow(neighbour, job, blamed):
    mix = [
        {"name": name, "arrivals": [{"periodic": period, "for": "20s"}], "steps": [{"wait": wait}]}
        for name, period, wait in (("neighbour", "5s", neighbour), ("job", "250ms", job))
    ]
    pool = "single" if neighbour == "2s" else "fixed/2"
    (cause,) = harness.check({"mix": mix}, pool=pool, engine="sim", fixes=False).pools[0].causes
    assert [spot.where for spot in cause.trail] == blamed
