"""The page's sentences follow its results. Simulation stands in for the JVM here."""

from dataclasses import replace

import pytest

import harness
from study import growth, memory, policies, region, spring
from study.growth import Count
from study.lab import Lab, profile_of, waiting
from study.page import render, verdict_text
from study.region import Point

LAB = Lab(engine="sim")
# With a mean of 102 ms these keep 3, 12, 30 and 71 threads busy.
LIGHT, TRAPPED, HIGHER, TOO_MUCH = (Point(80, rate) for rate in (30, 120, 300, 700))
SPRING_OUTPUT = """version\t4.3
async\trejected-void\tTaskRejectedException\t
async\trejected-future\tTaskRejectedException\t
async\tthrowing-void\t\tIllegalStateException
"""


def text_of(template, **answers):
    return " ".join(render(template, LAB, **answers).split())


@pytest.fixture(scope="module")
def small_region():
    plan = region.Plan([80], [30, 120, 300, 700], {80: [30, 120]})
    return region.confirm(LAB, region.simulate(LAB, plan))


@pytest.fixture(scope="module")
def counts():
    return growth.measure(LAB)


def test_the_map_finds_the_load_at_which_a_growing_pool_fails(small_region):
    assert small_region.growing.trap == small_region.cured_by_growth == [TRAPPED]
    assert small_region.growing.holds_up_to == pytest.approx(30 * 0.1016, rel=0.01)
    assert small_region.full_core.holds_up_to == HIGHER.busy_threads
    assert not small_region.full_core.simulated[TOO_MUCH].backed
    assert "Set core equal to max" in text_of("answer", region=small_region)
    assert "can fail at a moderate load" in text_of("region", region=small_region)


def test_a_refuted_point_gets_a_pool_with_threads_for_its_load_and_headroom(small_region):
    [replacement] = small_region.replacements
    assert replacement.point == TRAPPED
    assert replacement.smallest.backed
    assert 1.2 * TRAPPED.busy_threads < replacement.smallest["max"] < 50


def test_a_map_with_no_trap_claims_none(small_region):
    healthy = replace(small_region, growing=small_region.full_core)
    assert "Set core equal to max" not in text_of("answer", region=healthy)
    assert "Nowhere on the map" in render(
        "region", LAB, region=replace(healthy, grown=small_region.full_core)
    )


def test_a_real_run_that_contradicts_the_map_is_told_at_the_top(small_region):
    growing = small_region.growing
    contradicted = replace(
        small_region, growing=replace(growing, real={LIGHT: growing.real[TRAPPED]})
    )
    assert "contradict" not in text_of("answer", region=small_region)
    assert "contradict" in text_of("answer", region=contradicted)
    assert "the opposite one for 1" in text_of("region", region=contradicted)


def test_a_pool_that_only_the_long_run_refutes_is_marked():
    """10 threads serve 100 of these a second, so 102 fill the queue only after 100 s."""
    profile = profile_of([LAB.stage(102, 20, pattern="even")], {"wait": "100ms"})
    [outcome] = LAB.play(profile, ["10/50/200"])
    assert verdict_text(outcome) == "✗ refuted (in the long run)"


def test_an_inconclusive_verdict_gives_its_reason():
    [outcome] = LAB.play(profile_of([{"burst": 3}], waiting()), ["10/50/200"])
    assert verdict_text(outcome).startswith("? inconclusive (")


def test_growth_is_confirmed_only_if_every_count_keeps_to_the_rule(counts):
    assert "**Yes**" in text_of("growth", growth=counts)
    assert "max has no effect" in text_of("growth", growth=counts)
    threads_first = {100: Count(threads=50, queued=50, rejected=0)}
    other = growth.Growth(counts.bounded | threads_first, counts.unbounded | threads_first)
    assert "broke the rule at 100 tasks" in text_of("growth", growth=other)
    assert "max has no effect" not in text_of("growth", growth=other)


def test_the_memory_formula_is_upheld_only_by_runs_that_meet_it():
    measured = memory.measure(LAB)
    first, *others = measured.cases
    assert first.overload.formula_s == pytest.approx(1024 / 100)
    assert "The formula holds" in text_of("memory", memory=measured)
    for times_s in ([], [2 * each for each in first.times_s]):
        missed = memory.Memory([replace(first, times_s=times_s), *others])
        assert "did not hold" in text_of("memory", memory=missed)


def test_only_caller_runs_loses_nothing_in_the_spike():
    text = text_of("policies", policies=policies.measure(LAB))
    assert "**`abort`, `discard` and `discard-oldest` lose tasks.**" in text
    assert "Under `discard` and `discard-oldest` no exception" in text
    assert "it held every one of them" in text


def test_spring_is_said_to_match_the_jdk_only_if_it_does(counts):
    same = replace(spring.read_output(SPRING_OUTPUT), growth=counts)
    assert "**Yes.**" in text_of("spring", spring=same, growth=counts)
    other = replace(counts, bounded=counts.bounded | {211: Count(10, 200, 1)})
    assert "at 211 tasks" in text_of("spring", spring=replace(same, growth=other), growth=counts)


def test_a_silent_handler_proves_nothing_unless_it_is_shown_to_work():
    assert spring.read_output(SPRING_OUTPUT).rejection_goes_to_caller
    unconnected = SPRING_OUTPUT.replace("IllegalStateException", "")
    assert not spring.read_output(unconnected).rejection_goes_to_caller


@pytest.mark.jvm
def test_without_springs_jars_it_says_what_to_install(tmp_path):
    with pytest.raises(harness.InputError, match="apt install libspring-context-java"):
        spring.measure(tmp_path)
