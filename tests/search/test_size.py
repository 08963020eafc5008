import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import harness
from harness.api.sizing import size
from harness.errors import InputError
from harness.search.loads import knees, ladder
from harness.spec.profile_file import load_profile
from tests.support import TYPICAL, burst, level

SLO = {"p99": "800ms", "loss": "0.1%"}


def simulated(profile, **options):
    return size(profile, confirm="none", **options)


def erlang_b(threads, offered):
    lost = 1.0
    for count in range(1, threads + 1):
        lost = offered * lost / (count + offered * lost)
    return lost


def test_a_pool_with_no_queue_gets_the_threads_of_erlang_b():
    fewest = next(threads for threads in range(1, 99) if erlang_b(threads, 20 * 0.25) <= 0.001)
    result = simulated(level(20, 3600, "250ms", slo={"loss": "0.1%"}), queue=0, headroom="0%")
    assert fewest == 14
    assert (result.verdict, result.answer.data["pool"]) == ("backed", "14/14/0")
    assert "13/13/0" in result.explanation
    assert "simulated" in result.explanation


STAGES = [
    [{"rate": "40/s", "for": "8s"}],
    [{"rate": "10/s", "to": "60/s", "for": "8s"}],
    [{"burst": 25, "warmup": True}, {"rate": "30/s", "for": "8s"}],
    [{"rate": "25/s", "for": "6s"}, {"burst": 20}],
    [{"batch": 12, "delay": "200ms", "for": "8s"}],
    [{"batch": 12, "every": "300ms", "for": "8s"}],
]
WORK = [
    {"steps": [{"wait": TYPICAL}]},
    {"steps": [{"wait": "100ms"}], "client": {"timeout": "500ms", "retries": 1}},
    {"steps": [{"wait": {"exponential": "60ms"}, "uses": "db"}], "resources": {"db": 4}},
    {"steps": [{"wait": "80ms"}], "fail": "2%"},
    {"steps": [{"cpu": {"exponential": "30ms"}}], "cpus": 2},
    {"steps": [{"wait": "30ms"}, {"spawn": {"count": 1, "steps": [{"wait": "20ms"}]}}]},
]
SLOS = [
    {},
    {"p90": "400ms", "loss": "2%"},
    {"p50": "150ms", "loss": "30%", "caller_ran": "30%"},
    {"p95": "1s", "loss": "5%", "caller_ran": "5%"},
]
GRIDS = [
    {"max": [2, 3, 4, 5, 6, 9], "queue": [0, 2, 10, 100]},
    {"core": [1, 3], "max": [4, 7, 12], "queue": [1, 5, 50]},
    {"max": [2, 4, 7], "queue": [1, 20, 200], "policy": ["abort", "caller-runs"]},
]


def first_of_a_full_sweep(profile, grid, seed, repeats, lighter_loads):
    """The definition, with nothing skipped."""

    def sweep(pool=None, seed=seed, **axes):
        return harness.sweep(
            profile, pool, engine="sim", seed=seed, repeats=repeats, fixes=False, **axes
        ).pools

    results = sweep(load=[1, 1.2], **grid)
    pools = {each.cell.pool for each in results}
    pools -= {each.cell.pool for each in results if each.verdict != "backed"}
    for pool in sorted(pools, key=lambda pool: (pool.max, pool.queue, pool.core, pool.policy)):
        if any(each.verdict == "refuted" for each in sweep(pool.label, load=lighter_loads(pool))):
            continue
        own = sweep(pool.label, load=[1.2, 1])
        tightest = max(own, key=lambda each: round(each.judgement.strain, 1)).cell.load
        second = [each.judgement for each in sweep(pool.label, seed + 1, load=tightest)]
        faults = {
            found.code for each in second for found in each.findings if found.effect != "informs"
        }
        over = any(check.over_limit for each in second for check in each.checks)
        if not over and faults <= {"chance", "few-tasks"}:
            return pool.label
    return None


@settings(max_examples=8)
@given(
    arrivals=st.sampled_from(STAGES),
    work=st.sampled_from(WORK),
    slo=st.sampled_from(SLOS),
    grid=st.sampled_from(GRIDS),
    seed=st.integers(0, 999),
    repeats=st.sampled_from([3, 5]),
)
def test_it_answers_as_an_exhaustive_sweep_does(arrivals, work, slo, grid, seed, repeats):
    profile = {"arrivals": arrivals, "slo": slo, "long_run": "2m", **work}

    def lighter_loads(pool):
        loads = [*ladder(0.1, 1.2), *knees(loaded := load_profile(profile), loaded.setup(pool))]
        return [load for load in loads if 0.1 <= load < 1.2]

    result = simulated(profile, seed=seed, repeats=repeats, **grid)
    expected = first_of_a_full_sweep(profile, grid, seed, repeats, lighter_loads)
    assert result.answer.data["pool"] == expected
    assert result.backed == (expected is not None)


def test_the_answer_lasts_at_its_headroom_and_two_threads_fewer_do_not():
    data = simulated("steady").answer.data
    hour = level(130 * 1.2, 3600, slo=SLO, long_run="0s")
    fewer = harness.sweep(hour, engine="sim", seed=9, max=data["max"] - 2, queue="20,100,1000")
    assert harness.check(hour, data["pool"], engine="sim", seed=9).backed
    assert not any(each.verdict == "backed" for each in fewer.pools)


def test_a_small_core_that_is_slow_at_night_is_passed_over():
    profile = level(330, 20, slo=SLO)
    on_paper = harness.check(profile, "10/50/200", engine="sim", load=[1, 1.2])
    result = simulated(profile, core=[10, 50], max=50, queue=200)
    assert on_paper.backed
    assert result.answer.data["pool"] == "50/50/200"


def test_a_winner_that_was_lucky_is_vetoed_by_the_second_seed():
    # With no loss allowed, whether a marginal pool is backed is a toss of the coin.
    profile, sizes = level(20, 10, "250ms"), range(8, 25)

    def backed(seed):
        pools = harness.sweep(profile, engine="sim", max=sizes, queue=0, seed=seed).pools
        return {each.cell.pool.max for each in pools if each.verdict == "backed"}

    seed = next(seed for seed in range(30) if min(backed(seed)) not in backed(seed + 1))
    result = simulated(profile, max=sizes, queue=0, headroom="0%", seed=seed)
    assert result.answer.data["max"] == min(backed(seed) & backed(seed + 1))
    assert "on a second seed" in result.explanation


def test_headroom_is_load_that_the_pool_must_also_take():
    # Even arrivals keep exactly rate * time threads busy: 9.5 at load 1.
    profile = level(95, 5, "100ms", pattern="even")
    assert simulated(profile, queue=0, headroom="50%").answer.data["max"] == 15
    assert simulated(profile, queue=0, headroom="0%", load=2.1).answer.data["max"] == 20


def test_a_lone_burst_gets_the_threads_that_clear_it_in_time():
    # With headroom, 120 tasks of 100 ms in four rounds: 30 at a time. Warm threads get
    # their tasks through the queue, so it has to hold the whole of the next burst.
    result = simulated(burst(100, "100ms", slo={"p99": "450ms"}))
    assert result.answer.data["pool"] == "30/30/200"


def test_with_ten_connections_it_does_not_ask_for_fifty_threads():
    steps = [{"wait": "2ms"}, {"wait": {"median": "40ms", "p99": "150ms"}, "uses": "db"}]
    profile = level(160, 15, resources={"db": 10}, slo=SLO) | {"steps": steps}
    assert 9 <= simulated(profile).answer.data["max"] <= 13


def test_with_cpu_bound_tasks_it_stays_near_the_cores():
    profile = level(250, 10, cpus=4, slo=SLO) | {"steps": [{"cpu": {"exponential": "11ms"}}]}
    assert simulated(profile).answer.data["max"] == 4


def test_it_stays_below_the_threads_that_would_deadlock():
    inner = [{"wait": "100ms"}, {"wait": "10ms", "uses": "db"}]
    profile = burst(50, "0ms", resources={"db": 10}) | {"steps": [{"uses": "db", "steps": inner}]}
    assert simulated(profile, max="9..20", queue=100).answer.data["max"] == 9
    stuck = simulated(profile, max="10..20", queue=100)
    assert stuck.verdict == "refuted"
    assert "deadlock" in stuck.explanation


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"slo": {"p99": "200ms"}}, "no pool can meet that"),
        (
            {"steps": [{"wait": "50ms", "uses": "db"}], "resources": {"db": 2}},
            "keeps 6 units of `db` busy",
        ),
        ({"fail": "5%"}, "Those tasks throw"),
        ({"steps": [{"wait": "10s"}], "slo": {}}, "keeps 1,200 threads busy"),
    ],
)
def test_when_no_pool_can_work_it_says_why(changes, said):
    result = simulated(level(100, 10, slo=SLO) | changes)
    assert result.verdict == "refuted"
    assert [result.to_json()[key] for key in ("pool", "core", "max", "queue")] == [None] * 4
    assert said in result.explanation


def test_a_short_profile_gets_more_repeats_and_a_tiny_one_no_answer():
    # Backing a loss of 0.1% takes 3,688 tasks.
    assert simulated(level(50, 10, slo=SLO), max="5..9").answer.data["repeats"] == 10
    tiny = simulated(level(2, 5, slo=SLO))
    assert (tiny.verdict, tiny.answer.data["pool"]) == ("inconclusive", None)
    assert "3,688" in tiny.explanation


def test_a_replay_is_sized_like_any_other_traffic(tmp_path):
    rows = "".join(f"{index / 50},0.09\n" for index in range(300))
    (tmp_path / "tasks.csv").write_text(f"arrival_s,service_s\n{rows}", encoding="utf-8")
    (tmp_path / "replay.yaml").write_text("replay: tasks.csv\n", encoding="utf-8")
    assert simulated(tmp_path / "replay.yaml", queue=0).answer.data["max"] == math.ceil(60 * 0.09)


def test_it_warns_of_a_missing_latency_limit():
    result = simulated(level(99, 10, "100ms"), headroom="0%")
    assert "no limit on latency" in result.explanation


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"headroom": "20"}, "--headroom"),
        ({"engine": "jvm"}, "--confirm jvm"),
        ({"confirm": "sim"}, "python, jvm, service, none"),
        ({"repeats": 1}, "never backs"),
        ({"jvm_options": ["-Xmx1g"]}, "--confirm jvm"),
        ({"queue_kind": "array"}, "--confirm jvm"),
    ],
)
def test_bad_options_are_refused_with_the_fix(options, said):
    with pytest.raises(InputError, match=said):
        size("steady", **options)
