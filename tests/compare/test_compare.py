import math
from dataclasses import replace

import pytest
from scipy import stats

import harness
from harness.api.comparing import compare
from harness.comparison.differences import paired_difference, unpaired_difference
from harness.errors import InputError
from tests.compare.trials import decision, simulate

BEFORE, AFTER = [3.0, 5.0, 4.0, 7.0, 6.0], [4.5, 5.5, 6.0, 9.0, 6.5]


@pytest.fixture(scope="module")
def old():
    return simulate(decision())


def edited(result, **columns):
    """Each keyword maps a column's value in a run to its new one."""
    rows = [row | {key: to(row) for key, to in columns.items()} for row in result.run_rows]
    return replace(result, run_rows=rows)


def figure(comparison, metric="latency_p99_ms"):
    return comparison.changes.set_index("metric").loc[metric]


def sweep(**options):
    return harness.sweep(decision(stage="5s"), engine="sim", **options)


def test_intervals_are_those_of_the_t_tests():
    for ours, theirs in [
        (paired_difference(BEFORE, AFTER), stats.ttest_rel(AFTER, BEFORE)),
        (unpaired_difference(BEFORE, AFTER, 0.0), stats.ttest_ind(AFTER, BEFORE)),
    ]:
        assert ours.mean + ours.reach(0.025) == pytest.approx(theirs.confidence_interval().high)


def test_repeats_that_agree_by_luck_are_not_proof():
    assert unpaired_difference([1, 1], [2, 2], least_variance=4).error == 2


def test_slower_steps_regress_by_their_factor(old):
    comparison = compare(old, simulate(decision(slower=1.25)))
    p99 = figure(comparison)
    assert comparison.regressed
    assert (p99.status, p99.test) == ("worse", "paired")
    assert p99.change == pytest.approx(0.25, abs=0.005)
    assert "The workload changed" in comparison.explanation
    assert "differ in: steps." in comparison.explanation


def test_an_improvement_is_no_regression(old):
    comparison = compare(simulate(decision(slower=2)), old)
    assert (comparison.verdict, figure(comparison).status) == ("no-regression", "better")


def test_a_certain_change_must_also_pass_the_tolerance(old):
    slower, lossy = simulate(decision(slower=1.05)), simulate(decision(fail="2%"))
    assert compare(old, slower).verdict == "no-regression"
    assert compare(old, slower, tolerance="2%").regressed
    assert compare(old, lossy).regressed
    assert compare(old, lossy, loss_tolerance="3%").verdict == "no-regression"


def test_a_large_change_within_the_noise_is_inconclusive(old):
    swings = {1: 0.5, 2: 3, 3: 0.6, 4: 2.5, 5: 1.5}
    new = edited(old, latency_p99_ms=lambda run: run["latency_p99_ms"] * swings[run["repeat"]])
    assert compare(old, new).verdict == "inconclusive"


def test_only_shared_repeats_are_paired(old):
    p99 = figure(compare(old, simulate(decision(), repeats=9)))
    assert (p99.test, p99.change) == ("paired", 0)


@pytest.mark.parametrize("slower", [1, 3])
def test_one_repeat_shows_nothing_either_way(old, slower):
    comparison = compare(old, simulate(decision(slower), repeats=1))
    assert comparison.verdict == "inconclusive"
    assert math.isnan(figure(comparison).low)
    assert "One new repeat" in comparison.to_markdown()


def test_a_handful_of_tasks_shows_nothing():
    tiny = simulate(decision(stage="50ms"))
    assert compare(tiny, tiny).verdict == "inconclusive"


def test_a_failed_run_rules_out_a_pass_but_not_a_regression(old):
    def with_failure(result):
        first, *others = result.run_rows
        lost = {key: None for key in first if key not in ("seed", "repeat")}
        return replace(result, run_rows=[first | lost | {"error": "it crashed"}, *others])

    assert compare(old, with_failure(old)).verdict == "inconclusive"
    assert compare(old, with_failure(simulate(decision(slower=2)))).regressed


def test_shedding_tasks_does_not_count_as_faster():
    comparison = compare(simulate("steady", "10/10/2000"), simulate("steady", "10/10/0"))
    assert comparison.regressed
    assert figure(comparison, "loss_rate").status == "worse"
    assert figure(comparison).remark == "faster, but more tasks were lost"


def test_work_moved_to_the_callers_is_a_regression(old):
    comparison = compare(old, simulate(decision(), "5/5/0:caller-runs"))
    assert figure(comparison, "caller_ran_rate").status == "worse"


def test_lower_bounds_prove_only_what_they_can(old):
    def bounded(result):
        pool = result.verdicts.pools[0].model_copy(update={"lower_bounds": True})
        return replace(result, verdicts=result.verdicts.model_copy(update={"pools": (pool,)}))

    slow = simulate(decision(slower=2))
    assert compare(slow, bounded(old)).verdict == "inconclusive"
    assert compare(bounded(old), slow).verdict == "inconclusive"
    assert compare(old, bounded(slow)).verdict == "regressed"
    assert compare(bounded(slow), old).verdict == "no-regression"


def test_the_harness_lagging_is_not_the_pools_regression(old):
    new = edited(old, latency_p99_ms=lambda run: run["latency_p99_ms"] + 60)
    assert compare(old, new).regressed
    assert compare(old, edited(new, lag_p99_ms=lambda run: 60)).verdict == "inconclusive"


@pytest.mark.parametrize(("mib", "verdict"), [(6, "no-regression"), (60, "regressed")])
def test_memory_must_grow_by_a_size_that_matters(old, mib, verdict):
    small = edited(old, peak_memory_mib=lambda run: 2)
    assert compare(small, edited(old, peak_memory_mib=lambda run: mib)).verdict == verdict


def test_losing_its_backing_is_reported_even_within_the_tolerance(old):
    comparison = compare(old, simulate(decision() | {"slo": {"p99": "100ms"}}))
    assert comparison.verdict == "no-regression"
    assert "went from backed to refuted" in comparison.explanation.splitlines()[0]
    assert "The SLO changed" in comparison.explanation


def test_another_engine_or_machine_is_stated(old):
    changed = {"engine": "jvm", "machine": old.manifest.machine | {"cpus": 999}}
    notes = compare(old, replace(old, manifest=old.manifest.model_copy(update=changed))).notes
    assert notes[0] == "The engine changed: sim → jvm."
    assert notes[1].startswith("The machine changed")
    assert "cpus 999" in notes[1]


def test_rows_are_matched_by_pool_and_the_rest_are_named():
    comparison = compare(sweep(core=[12, 20, 30]), sweep(core=[30, 20, 40]))
    assert {match.name for match in comparison.matches} == {"20/20/200", "30/30/200"}
    assert set(comparison.changes.change) == {0}
    assert "12/12/200" in comparison.notes[0]
    assert "40/40/200" in comparison.notes[1]


def test_two_lone_pools_are_matched_load_by_load():
    comparison = compare(sweep(pool="fixed/60", load=[1, 3]), sweep(pool="fixed/25", load=[1, 3]))
    assert [match.verdict for match in comparison.matches] == ["no-regression", "regressed"]


def test_many_rows_raise_no_false_alarm_and_hide_no_regression():
    grid = {"core": "20..59"}
    before = sweep(**grid)
    assert not compare(before, sweep(**grid, seed=2)).regressed
    one_worse = edited(before, loss_rate=lambda run: 0.02 * (run["core"] == 33))
    found = [each.name for each in compare(before, one_worse).matches if each.regressions]
    assert found == ["33/33/200"]


def test_results_with_no_pool_in_common_are_refused():
    with pytest.raises(InputError, match="no pool in common"):
        compare(sweep(core=[12, 20]), sweep(core=[30, 40]))
