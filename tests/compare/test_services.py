"""Crossing the SLO, whole services, and results of the first format."""

from pathlib import Path

import pytest

from harness.api.comparing import compare
from harness.results.reading import read_evidence
from tests.compare.trials import decision, simulate

FORMAT_1 = Path(__file__).parents[1] / "results/format1"


def changes(comparison):
    return comparison.changes.set_index("metric")


def service(mail_ms=100, **changed):
    receipt = {"pool": "mail", "join": False, "name": "receipt", "slo": {"p99": "5s"}}
    return {
        "pools": {"web": "30/30/100", "mail": "40/40/1000"},
        "resources": {"db": {"size": 10, "limit": 40}},
        "replicas": 4,
        "arrivals": [{"rate": "200/s", "for": "20s"}],
        "steps": [
            {"wait": "20ms", "uses": "db"},
            {"spawn": receipt | {"steps": [{"wait": f"{mail_ms}ms"}]}},
        ],
        "slo": {"p99": "1s", "loss": "1%"},
        "long_run": "1m",
    } | changed


def users(wait_ms):
    """Ten users who pause for 900 ms complete 10 / (0.9 + wait) tasks a second."""
    return {
        "arrivals": [{"users": 10, "think": "900ms", "for": "60s"}],
        "steps": [{"wait": f"{wait_ms}ms"}],
        "slo": {"throughput": "5/s"},
        "pool": "10/10/10",
        "long_run": "1m",
    }


def creeping(threads, long_run="10m"):
    """It needs 10.2 threads. With 10 the backlog gains 2 tasks a second, which 20 s do not show."""
    return {
        "arrivals": [{"rate": "102/s", "for": "20s", "pattern": "even"}],
        "steps": [{"wait": "100ms"}],
        "slo": {"p99": "2s"},
        "pool": f"{threads}/{threads}/unbounded",
        "long_run": long_run,
    }


@pytest.mark.parametrize("seed", [1, 2])
def test_crossing_a_limit_regresses_although_it_is_within_the_tolerance(seed):
    slo = {"slo": {"p99": "1s", "loss": "0.033%"}}
    comparison = compare(
        simulate(decision() | slo), simulate(decision(fail="0.41%") | slo, seed=seed)
    )
    assert comparison.regressed
    assert "crossed the SLO" in comparison.explanation.splitlines()[0]
    assert changes(comparison).status["loss_rate"] != "same"


def test_the_same_change_within_the_limit_is_no_regression():
    assert (
        compare(simulate(decision()), simulate(decision(fail="0.41%"))).verdict == "no-regression"
    )


def test_a_second_limit_that_is_crossed_counts_too():
    slo = {"slo": {"p99": "10ms", "loss": "0.1%"}}
    old, new = (simulate(decision(fail=fail) | slo) for fail in ("0%", "0.41%"))
    assert (old.verdict, compare(old, new).verdict) == ("refuted", "regressed")
    assert compare(new, new).verdict == "no-regression"


def test_failing_only_the_long_run_regresses_whatever_the_tolerance():
    comparison = compare(simulate(creeping(11)), simulate(creeping(10)), tolerance="1000%")
    assert comparison.regressed
    assert not comparison.matches[0].regressions
    assert "does not last" in comparison.explanation


def test_a_long_run_that_the_old_result_never_had_proves_no_change():
    comparison = compare(simulate(creeping(10, "0s")), simulate(creeping(10)))
    assert comparison.matches[0].lost_backing
    assert comparison.verdict == "inconclusive"
    assert "had no long run" in comparison.explanation


def test_passing_a_budget_regresses():
    over = service(resources={"db": {"size": 11, "limit": 40}})
    comparison = compare(simulate(service()), simulate(over))
    assert comparison.regressed
    assert "over its budget" in comparison.explanation
    assert "db=10 → db=11" in comparison.explanation
    assert comparison.to_json()["pools"][0]["crossed_slo"]


def test_background_work_with_a_limit_is_compared_on_its_own(tmp_path):
    simulate(service(), out=tmp_path / "old")
    comparison = compare(tmp_path / "old", simulate(service(mail_ms=150)))
    figures = changes(comparison)
    assert figures.status["latency_p99_ms"] == "same"
    assert figures.status["latency_p99_ms[receipt]"] == "worse"
    assert figures.change["latency_p99_ms[receipt]"] == pytest.approx(0.5, abs=0.01)
    assert "p99 of receipt went from" in comparison.explanation


def test_a_rare_kind_is_not_hidden_by_the_rest():
    def mix(export_ms):
        kinds = [
            {"name": "page", "share": "99.5%", "steps": [{"wait": "50ms"}]},
            {"name": "export", "share": "0.5%", "steps": [{"wait": f"{export_ms}ms"}]},
        ]
        kinds[1]["slo"] = {"p50": "1s"}
        return {key: value for key, value in decision().items() if key != "steps"} | {"mix": kinds}

    [match] = compare(simulate(mix(10)), simulate(mix(20))).matches
    assert [each.metric.clause.name for each in match.regressions] == ["p50 of export"]


def test_throughput_is_better_when_higher():
    fast, slow = simulate(users(100)), simulate(users(350))
    fell, rose = (
        changes(compare(*pair)).loc["throughput_per_s"] for pair in [(fast, slow), (slow, fast)]
    )
    assert (fell.status, rose.status) == ("worse", "better")
    assert fell.change == pytest.approx(-0.2, abs=0.01)


def test_a_result_of_format_1_is_compared_but_never_paired():
    old = read_evidence(FORMAT_1 / "overload")
    same = simulate(old.manifest.profile, old.pools[0].name, seed=old.manifest.seed)
    comparison = compare(FORMAT_1 / "overload", same)
    assert not comparison.regressed
    assert set(comparison.changes.test) == {"unpaired"}
    assert "not paired" in comparison.notes[-1]
    assert not any("workload" in note or "setup" in note for note in comparison.notes)
    assert compare(FORMAT_1 / "overload", simulate(old.manifest.profile, "2/2/5")).regressed


@pytest.mark.parametrize("folder", sorted(FORMAT_1.iterdir()), ids=lambda path: path.name)
def test_no_result_of_format_1_regresses_against_itself(folder):
    assert not compare(folder, folder).regressed
