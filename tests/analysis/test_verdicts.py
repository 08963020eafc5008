"""The rules that make a verdict trustworthy, on the simulator, where time costs nothing."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.analysis.counts import LOSSES
from tests.support import TYPICAL, burst, findings, level, simulate, summary

LOOSE = {"p99": "1h", "loss": "100%"}


def test_10_50_200_is_refuted_at_110_per_second_because_it_was_growing():
    result = simulate(level(110, 60, slo={"p99": "1s"}), "10/50/200")
    assert result.verdict == "refuted"
    assert re.search(r"in the queue: .* only 10( to [12]\d)? of its 50", result.explanation)
    assert "harm came while the pool was growing" in result.explanation


def test_50_50_200_is_backed_at_110_per_second():
    result = simulate(level(110, 60, slo={"p99": "1s"}), "50/50/200")
    assert result.backed
    assert re.search(r"0 of 3\d,\d\d\d tasks", result.explanation)


def test_the_first_minute_refutes_what_an_hour_would_hide():
    result = simulate(level(110, 7200, slo={"p99": "1s"}), "10/50/200")
    assert summary(result)["latency_p99_ms_high"] < 1000
    assert result.verdict == "refuted"
    assert "in the first minute of stage 1" in result.explanation


def test_a_bad_first_minute_blocks_even_when_two_repeats_cannot_refute():
    result = simulate(level(200, 3600, slo={"p99": "800ms"}), "10/50/200", repeats=2)
    assert summary(result)["latency_p99_ms_high"] < 800
    assert not result.backed


@pytest.mark.parametrize(
    "stages",
    [
        [{"rate": "110/s", "for": "60s"}] * 120,
        [{"rate": "10/s", "to": "130/s", "for": "120s"}, {"rate": "130/s", "for": "2h"}],
    ],
    ids=["many-short-stages", "late-growth"],
)
def test_the_minute_of_growth_refutes_wherever_it_falls(stages):
    result = simulate(level(1, 1, slo={"p99": "1s"}) | {"arrivals": stages}, "10/50/200")
    assert summary(result)["latency_p99_ms_high"] < 1000
    assert result.verdict == "refuted"


def test_a_miss_during_the_warm_up_is_reported():
    stages = [{"rate": "130/s", "for": "60s", "warmup": True}, {"rate": "80/s", "for": "30s"}]
    result = simulate(level(1, 1, slo={"p99": "1s"}) | {"arrivals": stages}, "10/50/200")
    assert result.backed
    assert summary(result)["offered"] == pytest.approx(2400, rel=0.05)
    assert "missed during the warm-up" in result.explanation


def test_one_silent_discard_refutes():
    result = simulate(burst(501, "1ms"), "1/1/499:discard", repeats=1)
    assert (summary(result)["discarded"], result.verdict) == (1, "refuted")


def test_unfinished_tasks_are_never_backed_and_make_percentiles_lower_bounds():
    result = simulate(burst(1000, "1s", drain="4500ms", slo=LOOSE), "fixed/100")
    assert (summary(result)["unfinished"], summary(result)["latency_basis"]) == (600, "lower bound")
    assert result.verdict == "inconclusive"


def test_callers_cannot_stand_in_for_the_pool():
    profile = level(100, 20, slo={"p99": "1s"})
    assert simulate(profile, "1/1/0:caller-runs").verdict == "refuted"
    assert simulate(
        profile | {"slo": {"p99": "1s", "caller_ran": "100%"}}, "1/1/0:caller-runs"
    ).backed


def test_a_blocked_caller_cannot_hide_the_delay():
    profile = level(19, 60, callers=1, slo={"p99": "600ms", "caller_ran": "100%"})
    result = simulate(profile, "1/1/0:caller-runs")
    assert result.verdict == "refuted"
    assert "waiting for a caller" in result.explanation


@pytest.mark.parametrize("slo", [{"p99": "1h"}, {"loss": "0.1%"}])
@pytest.mark.parametrize("repeats", [5, None])
def test_a_few_dozen_tasks_back_nothing(slo, repeats):
    assert simulate(level(6, 6, slo=slo), "fixed/50", repeats=repeats).verdict == "inconclusive"


def test_a_few_dozen_tasks_in_all_back_not_even_an_empty_slo():
    assert simulate(burst(12, "1ms"), "fixed/50").verdict == "inconclusive"


def test_one_repeat_refutes_but_never_backs():
    profile = level(200, 20, slo={"p99": "1s"})
    assert simulate(profile, "fixed/100", repeats=1).verdict == "inconclusive"
    assert (
        simulate(profile | {"slo": {"p99": "200ms"}}, "fixed/100", repeats=1).verdict == "refuted"
    )


def test_check_adds_repeats_until_it_can_tell_unless_they_were_given():
    # No loss in 2,500 tasks cannot show a share under 0.1%; no loss in 5,000 can.
    profile = level(50, 10, pattern="even", slo={"loss": "0.1%"})
    assert simulate(profile, "fixed/50", repeats=5).verdict == "inconclusive"
    result = simulate(profile, "fixed/50", repeats=None)
    assert (result.verdict, summary(result)["repeats"]) == ("backed", 10)


def test_tasks_that_are_too_slow_alone_are_named_as_the_cause():
    assert "no pool can meet" in simulate(level(50, 20, slo={"p99": "200ms"}), "cached").explanation


def test_a_cap_refutes_an_unbounded_pool_but_only_stops_a_bounded_one():
    profile = burst(500, "1s")
    assert simulate(profile, "cached", max_threads=100).verdict == "refuted"
    capped = simulate(profile, "fixed/500", max_threads=100)
    assert (capped.verdict, summary(capped)["unfinished"]) == ("inconclusive", 0)


def test_the_simulator_has_no_caps_of_a_real_machine():
    # By Little's law that is 4,000 threads, which hold 3.9 GiB.
    profile = level(2000, 5, "2s", pattern="even", payload="1MiB", long_run="1m")
    result = simulate(profile | {"memory_limit": "4.5GiB"}, "cached", repeats=2)
    assert result.backed
    assert summary(result)["peak_threads"] == pytest.approx(4000, abs=2)
    assert findings(simulate(profile | {"memory_limit": "3GiB"}, "cached")) == {"out-of-memory"}


@pytest.mark.parametrize("slo", [{"p99": "5m"}, {"p50": "150s"}, {}])
def test_the_default_drain_settles_the_slo(slo):
    # The last of 1,080 tasks ends after 270 s.
    result = simulate(burst(1080, "1s", slo=slo), "fixed/4")
    assert (result.verdict, summary(result)["loss_rate"]) == ("backed", 0)


def test_a_verdict_says_that_latency_was_not_judged_and_gives_it():
    opening = simulate(burst(900, "1s"), "fixed/100").explanation.split(". ")[0]
    assert opening == "fixed/100 is backed; latency was not judged (p99 is 9 s)"


class TestWithoutCpus:
    BUSY = level(150, 10, slo={"p99": "100ms"}) | {"steps": [{"cpu": "10ms"}]}

    def test_a_miss_that_more_cores_would_cure_asks_for_them(self):
        result = simulate(self.BUSY, "fixed/8")
        assert (result.verdict, findings(result)) == ("inconclusive", {"needs-cpus"})
        assert "judged on one CPU core" in result.explanation and "`cpus: 2`" in result.explanation

    def test_stated_cores_decide(self):
        verdicts = [simulate(self.BUSY | {"cpus": n}, "fixed/8").verdict for n in (1, 2)]
        assert verdicts == ["refuted", "backed"]

    def test_a_miss_that_they_would_not_cure_refutes(self):
        assert simulate(self.BUSY, "single").verdict == "refuted"


@pytest.mark.parametrize("key", ["p100", "max"])
def test_the_longest_latency_can_be_limited(key):
    # Ten threads end the last of 200 tasks after 2 s.
    results = [
        simulate(burst(200, "100ms", slo={key: s}), "fixed/10") for s in ("1990ms", "2010ms")
    ]
    assert [each.verdict for each in results] == ["refuted", "backed"]


def test_throughput_is_a_least_that_falls_with_a_lighter_load():
    profile = level(100, 30, "10ms", pattern="even", slo={"throughput": "95/s"})
    assert simulate(profile, "fixed/4").backed and simulate(profile, "fixed/4", load=0.5).backed
    shed = simulate(profile | {"slo": {"throughput": "95/s", "loss": "100%"}}, "1/1/0")
    assert shed.verdict == "refuted" and "Throughput is 50/s, under the limit" in shed.explanation


def test_memory_and_blocked_callers_can_be_limited():
    held = burst(400, "1s", payload="256KiB", drain="10m")
    verdicts = [
        simulate(held | {"slo": {"memory": limit}}, "fixed/4").verdict
        for limit in ("80MiB", "120MiB")
    ]
    assert verdicts == ["refuted", "backed"]
    blocked = burst(200, "500ms", slo={"caller_ran": "100%", "caller_blocked": "400ms"})
    result = simulate(blocked, "10/10/0:caller-runs")
    assert (result.verdict, summary(result)["peak_callers_blocked"]) == ("refuted", 190)


def test_an_outage_reports_the_time_to_fill_and_to_recover():
    # 5 tasks run at any time, so 110 are held after 1.05 s. They then drain at 200 - 100 a second.
    profile = level(100, 20, "50ms", pattern="even", outage={"at": "5s", "for": "3s"})
    row = summary(simulate(profile, "10/10/100"))
    assert row["full_after_s"] == pytest.approx(1.05, abs=0.03)
    assert row["recovery_s"] == pytest.approx(1.0, abs=0.15)


def test_each_kind_of_a_mix_has_its_own_figures():
    mix = [
        {"name": "quick", "share": "50%", "steps": [{"wait": "10ms"}]},
        {"name": "doomed", "share": "50%", "steps": [{"wait": "1s"}], "fail": "100%"},
    ]
    result = simulate({"arrivals": [{"rate": "50/s", "for": "10s"}], "mix": mix}, "cached")
    quick, doomed = result.kind_rows
    assert (quick["loss_rate"], doomed["loss_rate"], doomed["latency_p99_ms"]) == (0, 1, None)
    assert quick["latency_p99_ms"] == pytest.approx(10, abs=1)


def test_counts_and_latency_are_per_task_with_the_attempts_beside_them():
    # The second task is rejected, and its retry 2 s later takes 1 s.
    client = {"timeout": "5s", "retries": 2, "backoff": "2s"}
    row = summary(simulate(burst(2, "1s", client=client), "1/1/0"))
    assert (row["offered"], row["completed"], row["attempts"]) == (2, 2, 3)
    assert row["rejection_rate"] == pytest.approx(1 / 3)
    assert row["latency_p99_ms"] == pytest.approx(3000, abs=5)


def test_work_that_ends_after_its_client_left_is_wasted():
    row = summary(simulate(burst(4, "1s", client={"timeout": "1500ms"}), "single"))
    assert (row["completed"], row["timed_out"]) == (1, 3)
    assert row["wasted_work_rate"] == pytest.approx(0.75, abs=0.01)


def test_arrivals_after_a_shutdown_are_rejected():
    profile = level(10, 10, "10ms", pattern="even", shutdown={"at": "3950ms", "wait": "1s"})
    row = summary(simulate(profile, "single"))
    assert (row["completed"], row["aborted"], row["rejection_rate"]) == (40, 60, 0.6)


FEATURES = [
    {"client": {"timeout": "300ms", "retries": 2}},
    {"shutdown": {"at": "1s", "wait": "200ms"}},
    {"outage": {"at": "1s", "for": "5s"}},
    {"drain": "0s"},
    {"fail": "20%"},
    {"callers": 1},
    {"payload": "1MiB", "memory_limit": "20MiB"},
    {"steps": [{"spawn": {"count": 2, "steps": [{"wait": TYPICAL}]}}]},
    {"steps": [{"wait": "0ms"}]},
    {"arrivals": [{"batch": 9, "delay": "100ms", "for": "2s"}]},
    {"arrivals": [{"rate": "0.1/s", "for": "1s"}]},
    {"arrivals": [{"burst": 5}, {"rate": "9/s", "for": "1s", "warmup": True}, {"burst": 5}]},
]
POOLS = ["cached", "single", "0/2/0:caller-runs", "1/3/2:discard", "2/4/3:discard-oldest", "2/4/8"]


@given(st.lists(st.sampled_from(FEATURES), max_size=3), st.sampled_from(POOLS))
def test_each_task_has_one_outcome_and_a_loss_is_never_backed(features, pool):
    profile = level(60, 2, slo={"p50": "1h"})
    for feature in features:
        profile |= feature
    result = simulate(profile, pool, repeats=2)
    for row in result.run_rows:
        assert row["completed"] + sum(row[fate] for fate in LOSSES) == row["offered"]
        assert row["caller_ran"] <= row["completed"]
        assert not (result.backed and (row["loss_rate"] or row["caller_ran"]))
    assert "nan" not in result.explanation.split() and "unknown" not in result.explanation
