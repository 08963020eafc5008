"""Several pools, replicas and limits of their own, as a user meets them."""

import csv
import json

import pytest

import harness
from tests.support import level, run_command, simulate, summary, write_profile

MAIL = {"pool": "mail", "join": False, "name": "receipt", "steps": [{"wait": "100ms"}]}
SERVICE = level(
    60,
    20,
    slo={"p99": "1s"},
    pools={"web": "tomcat", "async": "30/30/200", "mail": "10/10/100"},
    resources={"db": 10},
) | {
    "steps": [
        {"wait": "15ms", "uses": "db"},
        {"spawn": {"pool": "async", "count": 3, "steps": [{"wait": "60ms"}]}},
        {"spawn": MAIL},
    ]
}


def with_mail(**changes):
    return SERVICE | {"steps": [*SERVICE["steps"][:2], {"spawn": MAIL | changes}]}


def test_each_part_is_as_busy_as_littles_law_says():
    result = simulate(SERVICE | {"arrivals": [{"rate": "60/s", "for": "5m"}]})
    busy = {row["name"]: row["busy_threads"] for row in result.pool_rows}
    assert busy == pytest.approx({"web": 60 * 0.075, "async": 60 * 0.18, "mail": 6}, rel=0.02)
    [db] = result.resource_rows
    assert (db["name"], db["busy_rate"]) == ("db", pytest.approx(0.09, rel=0.02))


class TestWorkThatNobodyWaitsFor:
    def test_may_lose_nothing_unless_it_has_an_slo(self):
        result = simulate(SERVICE, "mail=2/2/0")
        assert (result.verdict, summary(result)["loss_rate"]) == ("refuted", 0)
        assert "Loss of receipt is" in result.explanation
        assert "peaks" not in result.explanation  # Its two threads are offered the work of six.
        assert simulate(with_mail(slo={"loss": "80%"}), "mail=2/2/0").backed

    def test_is_judged_by_its_own_latency_through_the_long_run(self):
        # 5 threads serve 50 of the 60 a second, so after 150 s a receipt waits 30 s.
        result = simulate(with_mail(slo={"p99": "30s"}), "mail=fixed/5", fixes=True)
        assert result.verdict == "refuted" and summary(result)["latency_p99_ms"] < 100
        assert result.fixes[0] == {"setting": "mail.threads", "value": 7, "verdict": "backed"}

    def test_holds_up_the_request_under_caller_runs(self):
        profile = with_mail(steps=[{"wait": "2s"}]) | {"slo": {"p50": "1s"}}
        assert summary(simulate(profile, "mail=1/1/0:caller-runs"))["latency_p50_ms"] > 2000


def test_a_kinds_own_limit_stands_in_for_the_profiles():
    quick = {"name": "quick", "share": "90%", "steps": [{"wait": "10ms"}]}
    export = {"name": "export", "share": "10%", "steps": [{"wait": "2s"}]}

    def verdict(slo, quick_ms):
        mix = [
            quick | {"steps": [{"wait": f"{quick_ms}ms"}]},
            export | ({"slo": slo} if slo else {}),
        ]
        profile = {"arrivals": [{"rate": "100/s", "for": "20s"}], "mix": mix, "slo": {"p99": "1s"}}
        return simulate(profile, "cached").verdict

    assert verdict(None, 10) == verdict({"p99": "1500ms"}, 10) == "refuted"
    assert (verdict({"p99": "3s"}, 10), verdict({"p99": "3s"}, 1500)) == ("backed", "refuted")


def test_kinds_with_their_own_arrivals_and_pool_play_side_by_side():
    def kind(name, rate):
        arrivals = [{"rate": f"{rate}/s", "for": "10s", "pattern": "even"}]
        return {"name": name, "pool": name, "arrivals": arrivals, "steps": [{"wait": "95ms"}]}

    result = simulate(
        {"pools": {"a": "cached", "b": "cached"}, "mix": [kind("a", 10), kind("b", 50)]}
    )
    assert [row["offered"] for row in result.kind_rows] == [100, 500]
    assert [row["peak_threads"] for row in result.pool_rows] == [1, 5]


@pytest.mark.parametrize(
    "stage",
    [{"rate": "600/s"}, {"rate": "600/s", "pattern": "even"}, {"batch": 600, "every": "1s"}],
)
def test_traffic_is_shared_among_the_replicas_that_are_up(stage):
    profile = level(1, 1, "10ms", replicas={"count": 6, "down": 2})
    row = summary(simulate(profile | {"arrivals": [stage | {"for": "60s"}]}, "cached"))
    assert row["offered"] == pytest.approx(600 * 60 / 4, rel=0.02)
    assert row["throughput_per_s"] == pytest.approx(600, rel=0.02)


def test_a_sweep_has_a_row_for_each_setup_and_each_of_its_parts(tmp_path):
    ran = run_command(
        *("sweep", write_profile(tmp_path / "shop.yaml", SERVICE), "--engine", "sim", "--out", "o"),
        *("--vary", "async", "--max", "10,30", "--resource", "db=1,10", "--replicas", "1..2"),
        *("--pool", "mail=fixed/20"),
        cwd=tmp_path,
    )
    assert ran.returncode == 0, ran.stderr
    tables = {
        name: list(csv.DictReader((tmp_path / "o" / f"{name}.csv").read_text("utf-8").splitlines()))
        for name in ("summary", "pools", "resources")
    }
    assert {name: len(rows) for name, rows in tables.items()} == {
        "summary": 8,
        "pools": 24,
        "resources": 8,
    }
    first = tables["summary"][0]
    assert (first["pool"], first["setup"]) == ("10/10/200", "async=10/10/200, db=1, 1 replica")
    assert {row["pool"] for row in tables["pools"] if row["name"] == "mail"} == {"fixed/20"}
    assert harness.read_result(tmp_path / "o").pool_rows[0]["name"] == "web"


def test_a_named_pool_keeps_its_kind_through_a_grid():
    result = harness.sweep(SERVICE, max="50", engine="sim", repeats=2)
    pool = result.pools[0].cell.pool
    assert (pool.label, pool.growth, pool.prestart) == ("10/50/unbounded", "threads-first", True)


APPLICATION = """\
server.tomcat.threads.max: 40
spring.datasource.hikari:
  maximum-pool-size: {connections}
  connection-timeout: {timeout_ms}
mail.executor: {{core-pool-size: 10, max-pool-size: 10, queue-capacity: 100}}
"""
BOUND = SERVICE | {
    "pools": {
        "web": {"spring": "../application.yml:server.tomcat"},
        "async": "30/30/200",
        "mail": {"spring": "../application.yml:mail.executor"},
    },
    "resources": {"db": {"spring": "../application.yml:spring.datasource.hikari", "limit": 97}},
    "steps": [{"wait": {"exponential": "100ms"}, "uses": "db"}, *SERVICE["steps"][1:]],
    "slo": {"p99": "5s"},
}


@pytest.fixture
def project(tmp_path):
    (tmp_path / "decisions").mkdir()
    write_profile(tmp_path / "decisions" / "shop.yaml", BOUND)

    def check(out, connections=8, timeout_ms=30_000):
        text = APPLICATION.format(connections=connections, timeout_ms=timeout_ms)
        (tmp_path / "application.yml").write_text(text, encoding="utf-8")
        return harness.check_all(tmp_path / "decisions", engine="sim", fixes=False, out=out)

    return check


@pytest.mark.parametrize("spoilt", [{"connections": 5}, {"connections": 98}, {"timeout_ms": 250}])
def test_spoiling_the_spring_configuration_turns_its_decisions_red(project, spoilt):
    assert (project(None).verdict, project(None, **spoilt).verdict) == ("backed", "refuted")


def test_a_result_stores_the_numbers_as_they_were_resolved(project, tmp_path):
    [result] = project(tmp_path / "out").results
    (tmp_path / "application.yml").unlink()
    stored = json.loads((tmp_path / "out" / "manifest.json").read_text("utf-8"))["profile"]
    # Tomcat admits 8,192 connections and lets 100 more wait.
    assert stored["pools"]["web"]["sizes"] == "10/40/8252"
    assert (stored["resources"]["db"]["size"], stored["resources"]["db"]["timeout"]) == (
        "8",
        "30s",
    )
    again = harness.check(tmp_path / "out" / "profile.yaml", engine="sim")
    assert again.summary_rows == result.summary_rows
    assert harness.redraw(tmp_path / "out").backed


BASE = "arrivals: [{rate: 5/s, for: 1s}]\n"
WAIT = "steps: [{wait: 1ms}]\n"


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        (
            f"pools: {{async: single}}\n{BASE}steps:\n- spawn: {{pool: asnyc, {WAIT[:-1]}}}",
            4,
            "Did you mean 'async'?",
        ),
        (f"{BASE}{WAIT}pool: single\nreplicas: {{count: 2, down: 2}}", 4, "raise count to 3"),
        (f"{BASE}{WAIT}pool: {{spring: 'app.yml:no.such'}}", 3, "app.yml"),
        (f"{BASE}{WAIT}pool: {{spring: 'app.yml:loop'}}", 3, "app.yml:1"),
        (f"{BASE}{WAIT}pool: {{spring: 'gone.yml:mail'}}", 3, "gone.yml"),
        (f"{BASE}{WAIT}pool: single\npools: {{a: single}}", 3, "Move this pool"),
        (f"{BASE}pool: single\nsteps:\n- spawn: {{name: x, {WAIT[:-1]}}}", 4, "Add `join: false`"),
        (
            f"{BASE}pool: single\nmix:\n- name: a\n  share: 1\n  {WAIT}  slo: {{memory: 1GiB}}",
            7,
            "belongs elsewhere",
        ),
        (f"{BASE}{WAIT}pool: single\ncpus: 0", 4, "1m to 4096"),
        (
            f"pool: single\n{WAIT}arrivals: [{{users: 5, deadline: 1s, for: 1s}}]",
            3,
            "cannot go with users",
        ),
    ],
)
def test_bad_input_names_the_file_the_line_and_the_fix(tmp_path, text, line, words):
    sizes = "core-pool-size: '${loop.max-pool-size}', max-pool-size: '${loop.core-pool-size}'"
    loop = f"loop: {{{sizes}, queue-capacity: 1}}"
    (tmp_path / "app.yml").write_text(loop, encoding="utf-8")
    (path := tmp_path / "bad.yaml").write_text(text, encoding="utf-8")
    with pytest.raises(harness.InputError) as refused:
        harness.check(path, engine="sim")
    assert f"bad.yaml:{line}:" in str(refused.value) and words in str(refused.value)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"pool": "asnyc=single"}, "Did you mean 'async'?"),
        ({"vary": "nobody"}, "Use one of: web, async, mail"),
        ({"resource": "db=0"}, "from 1"),
        ({"resource": {"cache": 4}}, "no resource 'cache'"),
        ({"replicas": "1..3"}, "Start from 2"),
        ({"engine": "http"}, "Use --engine"),
    ],
)
def test_bad_options_name_the_fix(options, words):
    with pytest.raises(harness.InputError, match=words):
        harness.check(
            SERVICE | {"replicas": {"count": 3, "down": 1}}, **{"engine": "sim", **options}
        )


def test_too_many_pools_are_refused_with_the_limit():
    pools = {f"pool{number}": "single" for number in range(17)}
    with pytest.raises(harness.InputError, match=r"pools: this has too many entries\. Keep to 16"):
        simulate(level(10, 5, pools=pools))
