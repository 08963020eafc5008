"""Incidents from public reports, each cut down to an input with a known answer.

Real engines play the long ones on a shorter clock. Their counts rest on order and on wide gaps.
"""

import pytest

import harness
from tests.support import burst, findings, level, simulate, summary

JVM = pytest.param("jvm", marks=pytest.mark.jvm)
every_engine = pytest.mark.parametrize("engine", ["sim", "python", JVM])
real_engines = pytest.mark.parametrize("engine", ["python", JVM])


def play(engine, profile, *pools, **options):
    return harness.sweep(profile, pools, engine=engine, **{"repeats": 1, "fixes": False, **options})


def erlang_b(threads, erlangs):
    blocked = 1.0
    for count in range(1, threads + 1):
        blocked = erlangs * blocked / (count + erlangs * blocked)
    return blocked


class TestRejectionsAtHalfTheCapacity:
    """Hystrix#2001"""

    @pytest.mark.parametrize("threads", [10, 13, 14])
    def test_loss_follows_erlang_b(self, threads):
        result = simulate(level(20, 3600, "250ms", slo={"loss": "0.1%"}), f"{threads}/{threads}/0")
        assert (
            summary(result)["loss_rate_low"]
            <= erlang_b(threads, 5)
            <= summary(result)["loss_rate_high"]
        )
        assert result.backed == (threads == 14)

    def test_evenly_spaced_arrivals_lose_none(self):
        assert simulate(level(20, 60, "250ms", pattern="even"), "10/10/0").backed

    @real_engines
    def test_real_threads_follow_it_too(self, engine):
        row = summary(play(engine, level(20, 8, "250ms"), "10/10/0", repeats=6))
        assert row["loss_rate"] > 0
        assert row["loss_rate_low"] <= erlang_b(10, 5) <= row["loss_rate_high"]


@every_engine
def test_a_burst_outruns_idle_threads(engine):
    """resilience4j#2125"""
    profile = {
        "arrivals": [{"batch": 4, "delay": "100ms", "for": "4s"}],
        "steps": [{"wait": "30ms"}],
    }
    result = play(engine, profile, "1/5/1", "1/5/0", "1/5/4", keep_alive="5s", repeats=2)
    assert [row["aborted"] > 0 for row in result.summary_rows] == [True, False, False]


@every_engine
def test_parents_starve_their_children(engine):
    """BlackLab#168"""
    steps = [{"wait": "300ms"}, {"spawn": {"count": 1, "steps": [{"wait": "300ms"}]}}]
    stuck, fine = (
        play(
            engine,
            {"arrivals": [{"burst": parents}], "steps": steps, "drain": "1h"},
            "4/4/unbounded",
        )
        for parents in (4, 3)
    )
    assert (stuck.verdict, summary(stuck)["completed"], summary(stuck)["peak_queue"]) == (
        "refuted",
        0,
        4,
    )
    assert "Starvation deadlock" in stuck.explanation
    assert summary(fine)["completed"] == 3
    assert (
        summary(fine)["latency_p99_ms"] >= 900
    )  # One spare thread, so the children take two turns.


@every_engine
def test_two_connections_per_task(engine):
    """HikariCP#442"""

    def completed(connections, *threads):
        steps = [{"uses": "db", "steps": [{"wait": "400ms"}, {"wait": "0ms", "uses": "db"}]}]
        profile = {"arrivals": [{"burst": 50}], "steps": steps, "resources": {"db": connections}}
        result = play(engine, profile, *(f"fixed/{count}" for count in threads))
        return [row["completed"] for row in result.summary_rows], result.explanation

    counts, explanation = completed(10, 50, 10, 9)
    assert counts == [0, 0, 50]
    assert "Resource deadlock" in explanation and "`db`" in explanation
    assert (completed(50, 50)[0], completed(51, 50)[0]) == ([0], [50])


class TestARetryStormOutlivesItsCause:
    """Bronson et al., Metastable Failures in Distributed Systems, HotOS 2021"""

    @pytest.mark.parametrize(
        ("rate", "retries", "recovers"), [(280, 1, 0), (160, 1, 0), (140, 1, 1), (280, 0, 1)]
    )
    def test_recovery_needs_twice_the_load_to_fit(self, rate, retries, recovers):
        client = {"timeout": "1s", "retries": retries}
        profile = level(
            rate, 400, "50ms", pattern="even", client=client, outage={"at": "10s", "for": "10s"}
        )
        row = summary(play("sim", profile, "15/15/unbounded"))
        assert row["recovered"] == recovers
        if recovers:
            assert 100 < row["recovery_s"] < 150
        else:
            assert row["completed"] == pytest.approx(
                rate * 10, rel=0.01
            )  # Those before the outage.

    @real_engines
    def test_real_threads_stay_down_too(self, engine):
        client = {"timeout": "300ms", "retries": 1}
        profile = level(
            280, 4, "50ms", client=client, outage={"at": "500ms", "for": "1s"}, drain="1s"
        )
        row = summary(play(engine, profile, "15/15/unbounded"))
        assert (row["recovered"], row["timed_out"] > 0.8 * row["offered"]) == (0, True)


@every_engine
def test_a_discarded_task_is_counted_and_hangs_nothing(engine):
    """p3c#889"""
    result = play(engine, burst(3, "500ms", drain="1h"), "1/1/1:discard", "1/1/1:discard-oldest")
    assert [(row["completed"], row["discarded"]) for row in result.summary_rows] == [(2, 1), (2, 1)]
    assert "backed" not in result.summary.verdict.tolist()


@every_engine
def test_the_maximum_is_never_reached(engine):
    """spring-boot#22835"""
    unbounded, bounded = (
        harness.probe(pool, 100, engine=engine) for pool in ("8/50/unbounded", "8/50/16")
    )
    assert (unbounded.threads, unbounded.queued, unbounded.rejected) == (8, 92, 0)
    assert (bounded.threads, bounded.queued, bounded.rejected) == (50, 16, 34)
    assert "max has no effect" in unbounded.notes[0]


class TestBusyLongAfterTheLoadStops:
    """spring-boot#36087"""

    def test_the_backlog_and_its_cure(self):
        profile = level(100, 60, "5s", pattern="even", drain="2m")
        result = play("sim", profile, "tomcat", "10/200/100", growth="threads-first", prestart=True)
        tomcat, bounded = result.summary_rows
        assert tomcat["peak_queue"] == pytest.approx(3600, abs=5)
        assert tomcat["wait_p99_ms"] == pytest.approx(87_000, rel=0.01)
        assert tomcat["throughput_per_s"] == pytest.approx(6000 / (60 + 92), rel=0.01)
        assert bounded["aborted"] == pytest.approx(3500, abs=5)
        assert bounded["wait_p99_ms"] == pytest.approx(4000, rel=0.01)

    @real_engines
    def test_real_threads_pile_up_too(self, engine):
        # 200 tasks of 2.5 s start at once; none ends while the other 200 arrive.
        row = summary(play(engine, level(400, 1, "2500ms", pattern="even", drain="1s"), "tomcat"))
        assert (row["peak_threads"], row["peak_queue"], row["unfinished"]) == (200, 200, 400)


@every_engine
@pytest.mark.parametrize(("wait", "lost"), [("0s", 40), ("3s", 16), ("10s", 0)])
def test_tasks_are_lost_at_shutdown(engine, wait, lost):
    """spring-boot#30557"""
    profile = burst(40, "1s", shutdown={"at": "500ms", "mode": "graceful", "wait": wait})
    row = summary(play(engine, profile, "8/8/unbounded"))
    assert (row["completed"], row["abandoned"]) == (40 - lost, lost)


@every_engine
def test_caller_runs_stalls_the_caller(engine):
    """rocketmq#9983"""
    arrivals = [{"burst": 5}, {"rate": "0/s", "for": "10ms"}, {"burst": 1}]
    profile = {"arrivals": arrivals, "steps": [{"wait": "500ms"}], "callers": 1}
    row = summary(play(engine, profile, "2/2/2:caller-runs"))
    assert (row["completed"], row["peak_callers_blocked"]) == (6, 1)
    assert row["peak_caller_blocked_ms"] >= 500
    assert row["latency_p50_ms"] >= 500 and row["latency_p99_ms"] >= 990
    assert row["lag_p99_ms"] < 490  # The stall is the pool's doing, not the harness's.


class TestAnUnboundedQueueFillsTheHeap:
    """streampark#3947"""

    HEAP = {"payload": "64KiB", "memory_limit": "256MiB", "pattern": "even"}

    @pytest.mark.parametrize(("wait", "seconds"), [("200ms", 137), ("1h", 82)])
    def test_memory_runs_out(self, wait, seconds):
        result = play("sim", level(50, 200, wait, **self.HEAP), "4/4/unbounded")
        assert result.verdict == "refuted"
        assert summary(result)["out_of_memory_at_s"] == pytest.approx(seconds, rel=0.02)

    @every_engine
    def test_a_short_run_projects_it(self, engine):
        result = play(engine, level(50, 1.5, "200ms", **self.HEAP), "4/4/unbounded", repeats=2)
        assert (result.verdict, summary(result)["loss_rate"]) == ("refuted", 0)
        assert summary(result)["projected_out_of_memory_at_s"] == pytest.approx(137, rel=0.02)

    @real_engines
    def test_a_real_process_runs_out_too(self, engine):
        profile = level(200, 5, "1h", payload="256KiB", memory_limit="64MiB")
        result = play(engine, profile, "4/4/unbounded")
        assert result.verdict == "refuted" and "out-of-memory" in findings(result)
        assert summary(result)["out_of_memory_queue"] == pytest.approx(256, rel=0.2)


@every_engine
def test_an_outbox_queues_one_batch_at_most_unless_its_rate_is_fixed(engine):
    def peak_queue(**pace):
        profile = {
            "arrivals": [{"batch": 50, "for": "1s", **pace}],
            "steps": [{"wait": "50ms"}],
            "drain": "1s",
        }
        return summary(play(engine, profile, "fixed/8"))["peak_queue"]

    assert peak_queue(delay="50ms") <= 50
    assert peak_queue(every="100ms") >= 500 - 8 - 160  # Eight threads end 160 tasks a second.


@every_engine
def test_400_payloads_of_256_kib_read_as_100_mib(engine):
    profile = burst(400, "1h", payload="256KiB", drain="1500ms")
    assert summary(play(engine, profile, "fixed/4"))["peak_memory_mib"] == pytest.approx(
        100, rel=0.2
    )


@real_engines
@pytest.mark.parametrize("pool", ["cached", "per-task"])
def test_a_pool_without_a_bound_ends_as_a_finding(engine, pool):
    result = play(engine, burst(500, "1h"), pool, max_threads=100)
    assert (result.verdict, summary(result)["peak_threads"]) == ("refuted", 100)
    assert "thread cap" in result.explanation
