"""`size` and `capacity` on several pools, connections, replicas and looping sources."""

import math

import pytest
import yaml

import harness
from harness.errors import InputError
from harness.importers.spring import Binding, read_connections, read_pool
from harness.results.reading import read_evidence
from harness.wording.answers import answer_of
from tests.support import ROOT, burst, level, write_profile

CALLS = [{"steps": [{"wait": wait}]} for wait in ("200ms", "500ms", "1s")]
FAN_OUT = {
    "pools": {"web": "tomcat", "calls": "fixed/44"},
    "arrivals": [{"rate": "20/s", "for": "5m"}],
    "steps": [{"spawn": {"pool": "calls", "tasks": CALLS}}],
    "slo": {"p99": "1.2s"},
}
CONSUMER = {
    "arrivals": [{"batch": 500, "delay": "0ms", "deadline": "300s", "for": "3h"}],
    "steps": [{"wait": "2s"}],
}
USERS = {"arrivals": [{"users": 50, "for": "60s"}], "steps": [{"wait": "1s"}], "long_run": "5m"}
CONFIG = """\
server.tomcat.threads.max: 200
spring.datasource.hikari.maximum-pool-size: 30
shop.quotes: {core-pool-size: 10, max-pool-size: 50, queue-capacity: 200, keep-alive-seconds: 60}
"""


def size(profile, **options):
    return harness.size(profile, **{"confirm": "none", "headroom": "0%", **options})


def capacity(profile, pool=None):
    return harness.capacity(profile, pool, confirm="none")


def test_a_fan_out_takes_about_46_threads_and_other_pools_are_left_alone():
    # A separate simulation: 44 threads miss, and it takes about 46.
    data = size(FAN_OUT, vary="calls").answer.data
    assert data["pools"]["web"] == "tomcat"
    assert data["pools"]["calls"] in ("fixed/45", "fixed/46", "fixed/47")


def test_a_batch_takes_the_threads_that_finish_it_by_its_deadline():
    assert size(CONSUMER).answer.data["max"] == math.ceil(500 * 2 / 300)


def test_one_thread_takes_batches_of_under_150_records():
    data = capacity(CONSUMER, "single").answer.data
    assert (data["holds_unit"], data["own_load"]) == ("tasks a batch", "outside")
    assert 145 <= data["holds"][-1][1] < 300 / 2


def test_a_burst_gets_a_pool_that_takes_the_next_burst_too():
    answer = size(burst(200, "17.6s", slo={"p99": "20s"})).answer
    assert answer.data["max"] == 200
    assert answer.data["queue"] == 0 or answer.data["queue"] >= 200
    assert any("ThreadPoolExecutor(max_workers=200)" in each.code for each in answer.snippets)


def test_looping_users_get_the_threads_of_littles_law():
    assert size(USERS | {"slo": {"throughput": "29.5/s"}}).answer.data["max"] == 30
    # Each of n users waits n / 25 seconds for one of 25 threads.
    data = capacity(USERS | {"slo": {"p50": "2.1s"}}, "fixed/25").answer.data
    assert (data["holds_unit"], data["own_load"]) == ("users", "inside")
    assert 50 <= data["holds"][-1][1] <= 63


def test_a_quick_job_needs_a_thread_beside_a_slow_one():
    def job(name, period, wait):
        stages = [{"periodic": period, "for": "10m"}]
        return {"name": name, "arrivals": stages, "steps": [{"wait": wait}]}

    jobs = {"mix": [job("slow", "20s", "10s"), job("quick", "1s", "10ms")]}
    assert size(jobs, pool="scheduled/1").answer.data["pool"] == "scheduled/2"
    assert "only one load" in capacity(jobs, "scheduled/2").explanation


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    (folder / "application.yml").write_text(CONFIG, encoding="utf-8")
    profile = {
        "pools": {
            "web": {"spring": "application.yml:server.tomcat"},
            "quotes": {"spring": "application.yml:shop.quotes"},
        },
        "resources": {"db": {"spring": "application.yml:spring.datasource.hikari", "limit": 20}},
        "replicas": {"count": 2, "down": 1, "surge": 1},
        "cpus": 1,
        "arrivals": [{"rate": "200/s", "for": "20s"}],
        "steps": [
            {"cpu": "8ms"},
            {"wait": {"exponential": "30ms"}, "uses": "db"},
            {"spawn": {"pool": "quotes", "count": 2, "steps": [{"wait": {"exponential": "50ms"}}]}},
        ],
        "slo": {"p99": "900ms", "loss": "0.1%"},
        "long_run": "5m",
    }
    path = write_profile(folder / "shop.yaml", profile)
    return path, size(path, replicas="2..6", resource="db=1..20", out=folder / "out")


def test_no_one_number_of_a_service_can_be_lowered_a_step(shop):
    path, result = shop
    data, setup = result.to_json(), result.pools[0].cell.setup
    # 1.6 cores of work take two replicas, and one more is down. Four pools share 20 connections.
    assert data["replicas"] == 3
    assert 3 < data["resources"]["db"] <= 20 // 4

    def verdict(pools=None, **changes):
        numbers = {"replicas": data["replicas"], "resource": data["resources"]} | changes
        pools = data["pools"] | (pools or {})
        return harness.check(path, pools, engine="sim", repeats=5, fixes=False, **numbers).verdict

    assert verdict() == "backed"
    assert verdict(replicas=2) != "backed"
    steps = {step.setting.name for step in result.verdicts.answer.steps_down if step.why}
    assert steps == {"", "db", "web", "quotes"}
    lucky = {
        step.setting.name
        for step in result.verdicts.answer.steps_down
        if getattr(step.why, "second", None)
    }
    assert "db" in lucky or verdict(resource={"db": data["resources"]["db"] - 1}) != "backed"
    for name, pool in setup.pools:
        lower = f"{min(pool.core, pool.max - 1)}/{pool.max - 1}/{pool.queue}"
        assert name in lucky or verdict({name: lower}) != "backed"


def test_the_block_to_paste_sets_the_users_own_keys_to_the_answer(shop, tmp_path):
    _, result = shop
    [block] = result.answer.snippets
    assert set(yaml.safe_load(block.code)) == {"server", "spring", "shop"}
    (config := tmp_path / "application.yml").write_text(f"{CONFIG}---\n{block.code}", "utf-8")
    setup = result.pools[0].cell.setup
    assert setup.specs[0].growth == "threads-first"
    for prefix, pool in zip(("server.tomcat", "shop.quotes"), setup.specs, strict=True):
        assert read_pool(Binding(config, prefix)) == pool
    assert read_connections(Binding(config)).size == dict(setup.resources)["db"]


def test_a_stored_answer_is_data_and_is_told_the_same_again(shop):
    _, result = shop
    assert answer_of(read_evidence(result.folder)) == result.answer
    assert "Why not" not in (result.folder / "verdicts.json").read_text(encoding="utf-8")


def test_a_budget_that_no_setup_keeps_is_the_reason_given():
    result = size("replicas")
    assert (result.verdict, result.answer.data["pools"]) == ("refuted", None)
    assert "97" in result.explanation


def test_the_question_of_pods_is_answered_within_the_budget():
    profile = yaml.safe_load((ROOT / "examples/sizing/pods.yaml").read_text(encoding="utf-8"))
    options = {"replicas": "6..12", "resource": "db=2..20", "headroom": "50%"}
    data = size(profile | {"long_run": "20s"}, **options).answer.data
    # 4,050 requests of 3 ms keep 12.15 cores busy: seven pods of two, and one that is down.
    assert data["replicas"] == 8
    assert data["resources"]["db"] * 8 <= 97
    assert data["pools"]["web"].startswith("tomcat/")


def test_without_cpus_both_say_that_they_are_for_one_core():
    profile = level(100, 10, slo={"p99": "1s"}, long_run="1m") | {"steps": [{"cpu": "5ms"}]}
    for result in (size(profile), capacity(profile, "fixed/2")):
        assert "for one CPU core" in result.answer.headline
    short = size(profile, load=3)
    assert short.verdict == "inconclusive"
    assert "`cpus`" in short.explanation


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"vary": "cals"}, "calls"),
        ({"vary": "calls", "pool": "calls=virtual"}, "no size to find"),
        ({"pool": ["calls=fixed/2", "calls=fixed/3"]}, "twice"),
    ],
)
def test_bad_choices_are_refused(options, said):
    with pytest.raises(InputError, match=said):
        size(FAN_OUT, **options)
