"""Backed means that it lasts."""

import pytest

import harness
from tests.support import burst, findings, level, simulate, summary

LOOSE = {"p99": "1h", "loss": "100%"}


def missed(result):
    [pool] = result.pools
    return [check for check in pool.judgement.checks if check.status == "missed"]


def test_an_overload_that_a_short_run_hides_is_refuted_with_its_time():
    # 10 threads serve 100/s, so the queue gains 10/s, is full after 100 s, and then loses 1/11.
    profile = level(110, 5, "100ms", pattern="even", slo={"p99": "1h", "loss": "1%"})
    result = simulate(profile, "10/10/1000")
    [check] = missed(result)
    assert (result.verdict, summary(result)["loss_rate"]) == ("refuted", 0)
    assert check.value == pytest.approx(1 / 11 * 3505 / 3600, rel=0.01)
    assert 100 - 60 < check.since_s <= 100
    assert summary(result)["projected_full_at_s"] == pytest.approx(100, abs=8)
    assert "Simulation shows that it does not last" in result.explanation


def test_without_it_the_profile_is_judged_alone_and_the_verdict_says_so():
    profile = level(110, 5, "100ms", pattern="even", slo={"p99": "1h", "loss": "1%"}, long_run="0s")
    result = simulate(profile, "10/10/1000")
    assert result.backed and result.pools[0].long_run is None
    assert "`long_run: 0s`" in result.explanation.split(". ")[0]


@pytest.mark.parametrize(
    ("rate", "long_run", "seconds"), [(50, "1h", 3600), (50, "10m", 600), (4000, "1h", 500)]
)
def test_it_lasts_for_long_run_or_two_million_tasks(rate, long_run, seconds):
    result = simulate(level(rate, 2, "1ms", long_run=long_run), "fixed/50")
    assert result.backed and result.pools[0].long_run.continued_s == pytest.approx(seconds)


def test_it_is_played_only_for_a_pool_that_could_be_backed():
    result = harness.sweep("steady", ["10/50/200", "50/50/200"], engine="sim", fixes=False)
    assert [pool.long_run is not None for pool in result.pools] == [False, True]


@pytest.mark.parametrize(
    ("stages", "pool"),
    [
        ([{"rate": "10/s", "to": "105/s", "for": "20s"}], "10/10/1000"),
        ([{"batch": 110, "every": "1s", "for": "5s"}], "10/10/1000"),
        ([{"rate": "60/s", "for": "2s", "slower": 100}], "0/500/0"),
        (
            [{"rate": "120/s", "for": "9s"}, {"rate": "1/s", "for": "3s", "warmup": True}],
            "10/10/500",
        ),
    ],
    ids=["ramp", "fixed-rate", "slower", "warm-up-last"],
)
def test_the_last_load_goes_on_as_it_ended(stages, pool):
    result = simulate({"arrivals": stages, "steps": [{"wait": "100ms"}]}, pool)
    assert (result.verdict, summary(result)["loss_rate"]) == ("refuted", 0)


@pytest.mark.parametrize("end", [{"burst": 5}, {"rate": "0/s", "for": "1s"}])
def test_a_profile_that_ends_in_a_burst_or_a_pause_is_only_played_again(end):
    profile = level(1, 1) | {"arrivals": [{"rate": "120/s", "for": "5s"}, end]}
    result = simulate(profile, "fixed/10")
    assert result.backed and result.pools[0].long_run.continued_s == 0


def test_a_profile_with_a_shutdown_has_none():
    result = simulate(level(120, 10, shutdown={"at": "11s", "wait": "30s"}), "fixed/10")
    assert result.backed and "no long run" in result.explanation


def test_a_replay_goes_on_with_its_closing_part(tmp_path):
    rows = "".join(f"{index / 110},0.1\n" for index in range(550))
    (tmp_path / "tasks.csv").write_text(f"arrival_s,service_s\n{rows}", encoding="utf-8")
    profile = {"replay": str(tmp_path / "tasks.csv"), "slo": {"p99": "5s"}}
    assert [simulate(profile, f"fixed/{n}").verdict for n in (10, 12)] == ["refuted", "backed"]


def test_a_second_burst_finds_warm_threads_that_it_reaches_only_through_the_queue():
    profile = burst(200, "17.6s", slo={"p99": "20s"})
    result = simulate(profile, "239/239/1")
    [check] = missed(result)
    assert (summary(result)["loss_rate"], result.verdict) == (0, "refuted")
    assert check.value > 150 / 200 and "second playing" in result.explanation
    assert simulate(profile, "200/200/0").backed and simulate(profile, "200/200/200").backed


class TestABacklogThatIsStillRising:
    def test_blocks_although_no_limit_is_missed(self):
        result = simulate(level(101, 5, "100ms", pattern="even", slo=LOOSE), "fixed/10")
        assert (result.verdict, findings(result)) == ("inconclusive", {"still-growing"})

    def test_gives_the_time_to_fill_and_to_run_out_of_memory_beyond_the_hour(self):
        # Each wait overruns by 60 us, so 10 threads serve 99.94/s, and the queue gains 1.06/s.
        profile = level(101, 5, "100ms", pattern="even", slo=LOOSE)
        full = simulate(profile, "10/10/10600")
        assert summary(full)["projected_full_at_s"] == pytest.approx(10_000, rel=0.01)
        heap = simulate(profile | {"payload": "1MiB", "memory_limit": "10610MiB"}, "fixed/10")
        assert summary(heap)["projected_out_of_memory_at_s"] == pytest.approx(10_000, rel=0.01)
        assert "Memory would run out after about 2.78 h" in heap.explanation

    def test_is_seen_behind_callers_that_are_all_held(self):
        slo = LOOSE | {"caller_ran": "100%"}
        result = simulate(level(30, 5, "100ms", callers=1, slo=slo), "1/1/0:caller-runs")
        assert "still-growing" in findings(result)

    def test_is_certain_where_nothing_is_to_spare_and_nothing_is_shed(self):
        # Such a queue wanders, and in one hour it need not seem to rise at all.
        profile = level(60, 20, {"exponential": "100ms"}, slo=LOOSE)
        assert not any(simulate(profile, "fixed/6", seed=seed).backed for seed in range(5))
        assert simulate(profile, "6/6/50").backed


@pytest.mark.parametrize(
    ("rate", "change", "pool"),
    [
        (36, {"steps": [{"spawn": {"count": 2, "steps": [{"wait": "10ms"}]}}]}, "5/50/unbounded"),
        (
            5,
            {
                "steps": [
                    {"uses": "db", "steps": [{"wait": "90ms"}, {"wait": "1ms", "uses": "db"}]}
                ],
                "resources": {"db": 5},
            },
            "fixed/20",
        ),
        (66, {"client": {"timeout": "500ms", "retries": 2}, "slo": {"loss": "5%"}}, "fixed/8"),
        (66, {"client": {"timeout": "500ms", "retries": 2}, "slo": {"loss": "5%"}}, "spring-boot"),
    ],
    ids=["starvation", "two-connections", "retry-storm", "the-same-by-another-name"],
)
def test_a_pool_that_collapses_within_hours_is_refuted(rate, change, pool):
    hours = level(rate, 7200, long_run="0s") | change
    assert summary(simulate(hours, pool))["loss_rate"] > 0.3
    assert simulate(level(rate, 10) | change, pool).verdict == "refuted"


def test_a_pool_that_sheds_within_its_limits_is_backed():
    db = {"db": {"size": 10, "timeout": "200ms"}}
    profile = level(120, 60, slo={"p99": "1s", "loss": "30%"}, resources=db)
    assert simulate(profile | {"steps": [{"wait": "100ms", "uses": "db"}]}, "fixed/80").backed


def test_slow_traffic_is_not_inconclusive_for_the_few_tasks_of_one_hour():
    assert simulate(level(0.2, 4 * 3600, slo={"p99": "1s", "loss": "0.1%"}), "fixed/4").backed


@pytest.mark.jvm
def test_what_the_simulator_cannot_play_is_not_backed_over_90_percent_busy():
    profile = level(38, 3, "100ms", pattern="even", slo={"p50": "5s"})
    result = harness.sweep(profile, ["work-stealing/4", "work-stealing/8"], engine="jvm", repeats=2)
    codes = [{each.code for each in pool.judgement.findings} for pool in result.pools]
    assert ["near-saturation" in each for each in codes] == [True, False]
