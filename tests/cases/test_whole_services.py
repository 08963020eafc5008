"""Incidents from public reports that take more than one pool, or traffic of another kind."""

import math

import pytest

import harness
from tests.support import findings, level, simulate, summary

every_engine = pytest.mark.parametrize(
    "engine", ["sim", "python", pytest.param("jvm", marks=pytest.mark.jvm)]
)


def play(engine, profile, pool=None):
    return harness.check(profile, pool, engine=engine, repeats=1, fixes=False)


class TestAFanOutOnASecondPool:
    """Three calls of 200, 500 and 1,000 ms side by side, 20 times a second."""

    CALLS = [{"steps": [{"wait": time}]} for time in ("200ms", "500ms", "1s")]
    PROFILE = level(
        20, 600, slo={"p99": "1200ms"}, pools={"web": "tomcat", "async": "fixed/44"}
    ) | {"steps": [{"spawn": {"pool": "async", "tasks": CALLS}}]}

    def test_44_threads_miss_and_it_takes_about_46(self):
        result = simulate(self.PROFILE, fixes=True)
        assert (result.verdict, findings(result)) == ("refuted", set())
        assert summary(result)["latency_p99_ms"] == pytest.approx(1250, rel=0.04)
        assert result.fixes[0]["setting"] == "async.threads"
        assert result.fixes[0]["value"] == pytest.approx(46, abs=1)

    def test_the_calls_keep_34_threads_busy(self):
        _, calls = simulate(self.PROFILE, "async=fixed/100").pool_rows
        assert (calls["name"], calls["busy_threads"]) == ("async", pytest.approx(34, rel=0.02))


class TestAJobThatOutlastsItsPeriod:
    JOB = {"arrivals": [{"periodic": "5s", "for": "5m"}], "steps": [{"wait": "10100ms"}]}

    @pytest.mark.parametrize("pool", ["single-scheduled", "scheduled/5"])
    def test_two_firings_in_three_are_skipped_and_nothing_piles_up(self, pool):
        result = simulate(self.JOB, pool)
        row = summary(result)
        assert (row["offered"], row["discarded"], row["wait_p99_ms"] < 5) == (60, 40, True)
        assert result.verdict == "refuted" and "longer than its period" in result.explanation

    @every_engine
    def test_on_a_shorter_clock(self, engine):
        job = {"arrivals": [{"periodic": "600ms", "for": "3600ms"}], "steps": [{"wait": "1300ms"}]}
        assert summary(play(engine, job, "fixed/5"))["discarded"] == 4

    def test_more_threads_do_help_a_quick_job_that_shares_the_scheduler(self):
        slow = {"name": "slow", "slo": {"loss": "70%"}, **self.JOB}
        quick = {"name": "quick", "arrivals": [{"periodic": "1s", "for": "5m"}]}
        profile = {"mix": [slow, quick | {"steps": [{"wait": "50ms"}]}], "slo": {"loss": "0%"}}
        one, two = (simulate(profile, f"scheduled/{n}", repeats=20) for n in (1, 2))
        assert (one.verdict, two.verdict) == ("refuted", "backed")
        assert "Loss of quick is" in one.explanation


class TestLoopingClients:
    """javalin#1778"""

    PROFILE = {"arrivals": [{"users": 500, "for": "60s"}], "steps": [{"wait": "1s"}]}

    @pytest.mark.parametrize(
        ("pool", "per_s", "median_ms"), [("fixed/250", 250, 2000), ("virtual", 500, 1000)]
    )
    def test_follow_littles_law(self, pool, per_s, median_ms):
        result = simulate(self.PROFILE | {"slo": {"throughput": "400/s"}}, pool)
        assert summary(result)["throughput_per_s"] == pytest.approx(per_s, rel=0.01)
        assert summary(result)["latency_p50_ms"] == pytest.approx(median_ms, rel=0.01)
        assert result.backed == (pool == "virtual") == ("JDK 24" in result.explanation)
        assert "load falls as the service slows" in result.explanation

    def test_a_pause_counts_in_each_users_round(self):
        stage = {"users": 100, "think": {"exponential": "3s"}, "for": "20m"}
        row = summary(simulate(self.PROFILE | {"arrivals": [stage]}, "cached"))
        assert row["throughput_per_s"] == pytest.approx(100 / 4, rel=0.02)

    @pytest.mark.parametrize("replicas", [3, 7])
    def test_replicas_together_serve_all_the_users(self, replicas):
        row = summary(simulate(self.PROFILE | {"replicas": replicas}, "cached"))
        assert row["throughput_per_s"] == pytest.approx(500, rel=0.01)
        assert row["peak_threads"] == math.ceil(500 / replicas)


class TestReplicasShareOneDatabase:
    """typerighter#480"""

    def profile(self, size):
        service = {
            "resources": {"db": {"size": size, "limit": 76}},
            "replicas": {"count": 3, "surge": 3},
        }
        return level(30, 60, **service) | {"steps": [{"wait": "10ms", "uses": "db"}]}

    def test_102_connections_are_over_76_whatever_the_traffic(self):
        result = simulate(self.profile(17), "tomcat", fixes=True)
        assert (result.verdict, findings(result)) == ("refuted", {"over-budget"})
        assert "can take 102" in result.explanation and "Each may have 12." in result.explanation
        assert result.fixes[0] == {"setting": "db", "value": 12, "verdict": "backed"}

    def test_12_each_fit_and_13_do_not(self):
        assert [simulate(self.profile(n), "tomcat").backed for n in (12, 13)] == [True, False]


class TestABatchOutlastsItsDeadline:
    """Kafka's max.poll.interval.ms"""

    def profile(self, records):
        stage = {"batch": records, "delay": "0ms", "deadline": "300s", "for": "3h"}
        return {"arrivals": [stage], "steps": [{"wait": "2s"}]}

    def test_one_thread_takes_1000_s_for_each_of_11_batches(self):
        result = simulate(self.profile(500), "single", fixes=True)
        assert (summary(result)["offered"], summary(result)["timed_out"]) == (5500, 5500)
        assert result.fixes[0] == {"setting": "threads", "value": 4, "verdict": "backed"}

    def test_it_takes_under_150_records(self):
        assert [simulate(self.profile(n), "single").backed for n in (149, 151)] == [True, False]

    @every_engine
    def test_on_a_shorter_clock(self, engine):
        stage = {"batch": 4, "delay": "0ms", "deadline": "1200ms", "for": "1s"}
        profile = {"arrivals": [stage], "steps": [{"wait": "400ms"}]}
        assert summary(play(engine, profile, "single"))["timed_out"] == 4
        assert summary(play(engine, profile, "fixed/4"))["timed_out"] == 0


def test_a_small_http_client_exhausts_a_pool():
    """500 calls in a second, of 2 s each, on 5 connections."""
    arrivals = [{"rate": "500/s", "for": "1s", "pattern": "even"}, {"rate": "0/s", "for": "100s"}]
    profile = {
        "arrivals": arrivals,
        "steps": [{"wait": "2s", "uses": "http"}],
        "resources": {"http": 5},
    }
    result = simulate(profile | {"slo": {"p99": "10s", "loss": "70%"}}, "200/200/0", fixes=True)
    assert summary(result)["aborted"] == 300
    assert summary(result)["recovery_s"] == pytest.approx(78, abs=2)
    # 200 calls take four rounds of 2 s on 50 connections, and five on 40.
    assert result.fixes[0]["setting"] == "http" and 40 <= result.fixes[0]["value"] <= 50


class TestAKubernetesCpuLimit:
    PROFILE = level(5, 3600) | {"steps": [{"cpu": "80ms"}]}

    def test_one_core_shared_evenly_is_close_to_the_kernels_quota(self):
        p99_ms = summary(simulate(self.PROFILE | {"cpus": "1000m"}, "tomcat"))["latency_p99_ms"]
        assert 350 <= p99_ms == pytest.approx(394, rel=0.05)

    @pytest.mark.parametrize(("cpus", "cores"), [("500m", 0.5), (1.5, 1.5), ("64", 64)])
    def test_a_task_alone_gets_at_most_one_core_of_its_limit(self, cpus, cores):
        alone = level(1, 200, pattern="even", cpus=cpus) | {"steps": [{"cpu": "80ms"}]}
        row = summary(simulate(alone, "tomcat"))
        assert row["latency_p50_ms"] == pytest.approx(80 / min(cores, 1), rel=0.005)
        assert row["cpu_busy_rate"] == pytest.approx(0.08 / cores, rel=0.01)
