import contextlib
import json

import jsonschema
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

import harness
from harness.errors import InputError
from harness.spec.builtin import builtin_profiles
from harness.spec.pool import parse_pool
from harness.spec.profile_file import load_profile, parse_profile
from harness.spec.schema import profile_schema
from harness.workload.build import build_schedule
from harness.workload.durations import exceeded_s, mean_s
from harness.workload.script import write_script
from tests.support import ROOT, burst, level, simulate

CLEAN = """\
arrivals:
  - {rate: 60/s, for: 5s}
steps:
  - wait: {median: 80ms, p99: 400ms}
slo: {p99: 500ms, caller_ran: 1%}
"""


def refusal(text: str) -> str:
    with pytest.raises(InputError) as caught:
        parse_profile(text, "shop.yaml")
    return str(caught.value)


@pytest.mark.parametrize(
    ("old", "new", "place", "fix"),
    [
        ("arrivals", "arivals", "shop.yaml:1: arivals", "Did you mean 'arrivals'?"),
        ("median", "mediam", "shop.yaml:4: steps[0].wait.mediam", "Did you mean 'median'?"),
        ("caller_ran", "p99", "shop.yaml:5: slo.p99", "Keep one"),
        ("p99: 500ms", "p999: 1s", "shop.yaml:5: slo.p999", "Did you mean 'p99.9'?"),
        ("5s", "5", "shop.yaml:2: arrivals[0].for", "as in 80ms"),
        (", for: 5s", "", "shop.yaml:2: arrivals[0]", "for: 10s"),
        ("rate: 60/s", "burst: 5", "shop.yaml:2: arrivals[0]", "for cannot go with burst"),
        ("5s}", "5s, warmup: true}", "shop.yaml:1: arrivals", "not a warm-up"),
        ("400ms", "40ms", "shop.yaml:4: steps[0].wait", "Raise p99"),
        ("- wait", "- uses: db\n    wait", "shop.yaml:4: steps[0].uses", "resources: {db: 10}"),
        ("60/s", "10.000/s", "shop.yaml:2: arrivals[0].rate", "Write 10000 or 10"),
        ("60/s", "1,000/s", "shop.yaml:2: arrivals[0].000/s", "starts a new key"),
        ("rate: 60/s", "users: 1.000", "shop.yaml:2: arrivals[0].users", "Write 1000 or 1"),
        ("steps:", "steps:\n  - cpu: 500m", "shop.yaml:4: steps[0].cpu", "`cpus: 500m`"),
        ("steps:", "steps:\n  - spawn: {wait: 1s}", "4: steps[0].spawn.wait", "belongs in a step"),
        ("slo:", "pool: {sizes: 1/1/1, timeout: 1s}\nslo:", "5: pool.timeout", "elsewhere"),
        ("median: 80ms, p99", "mean", "shop.yaml:4: steps[0].wait", "Add a percentile"),
        ("p99: 400ms", "p95: 400", "shop.yaml:4: steps[0].wait.p95", "no unit"),
        ("p99: 400ms", "p50: 90ms", "shop.yaml:4: steps[0].wait", "p50 is given twice"),
        ("median: 80ms", "mean: 1ms", "shop.yaml:4: steps[0].wait", "too short for a p99"),
        ("median: 80ms", "mean: 1s", "shop.yaml:4: steps[0].wait", "too long for a p99"),
        ("slo:", "pool: 8/4/1\nslo:", "shop.yaml:5: pool", "Raise max"),
        ("slo:", "steps: []\nslo:", "shop.yaml:5: steps", "line 3"),
        ("slo:", "replay: a.csv\nslo:", "shop.yaml:1: arrivals", "Remove one"),
    ],
)
def test_an_error_names_the_file_the_line_and_the_fix(old, new, place, fix):
    message = refusal(CLEAN.replace(old, new))
    assert f"{place}: " in message
    assert fix in message


@pytest.mark.parametrize(
    "stated_ms",
    [
        {"median": 80, "p95": 300},
        {"p90": 100, "p99.9": 900},
        {"p10": 5, "p50": 20, "p99": 900},
        {"mean": 100, "median": 80},
        {"mean": 100, "p95": 250},
        {"mean": 100, "p99": 100},
        {"mean": 100, "p25": 40},
        {"mean": 50, "p90": 300},  # Further apart than in any log-normal.
        {"mean": 20, "p99": 800},
    ],
)
def test_a_distribution_has_the_figures_that_were_stated(stated_ms):
    profile = level(5, 1, {key: f"{ms}ms" for key, ms in stated_ms.items()})
    jsonschema.validate(profile, profile_schema())
    time = load_profile(profile).steps[0].wait
    for key, ms in stated_ms.items():
        percent = key.replace("median", "p50")[1:]
        found_s = mean_s(time) if key == "mean" else exceeded_s(time, 1 - float(percent) / 100)
        assert found_s * 1000 == pytest.approx(ms, rel=0.005)


def test_the_schema_takes_the_usual_spellings():
    profile = {
        "arrivals": [{"rate": "110 rps", "to": "10k req/s", "for": "1h30m"}, {"burst": "10k"}],
        "steps": [{"wait": "30 seconds"}],
        "payload": "512Ki",
    }
    jsonschema.validate(profile, profile_schema())
    assert load_profile(profile).duration_s == 5400


def test_all_problems_are_listed_together():
    assert refusal(CLEAN.replace("60/s", "60").replace("500ms", "500")).startswith("2 problems")


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.upper(),
        "\ufeff" + CLEAN.replace("\n", "\r\n\r\n"),
        "# Checkout\n---\n" + CLEAN.replace("caller_ran", "Caller-Ran").replace("ms", " ms"),
    ],
)
def test_other_spellings_give_the_same_profile(tmp_path, text):
    (tmp_path / "saved.yaml").write_bytes(text.encode())
    assert load_profile(tmp_path / "saved.yaml").model_dump() == parse_profile(CLEAN).model_dump()


def test_a_replay_file_is_found_beside_the_profile(tmp_path):
    (tmp_path / "tasks.csv").write_text("arrival_s,service_s\n10.5,0.2\n10,0.1\n", encoding="utf-8")
    (tmp_path / "log.yaml").write_text("replay: tasks.csv", encoding="utf-8")
    trace = load_profile(tmp_path / "log.yaml").source.trace
    assert ((trace.arrival_s - trace.arrival_s[0]).tolist(), trace.service_s.tolist()) == (
        [0, 0.5],
        [0.1, 0.2],
    )


@pytest.mark.parametrize(
    "profile",
    [
        level(1e6, 86_400),
        burst(10**9, "1ms"),
        {"arrivals": [{"batch": 50, "delay": "0ms", "for": "1h"}], "steps": [{"wait": "0ms"}]},
        {
            "arrivals": [{"burst": 10**5}],
            "steps": [{"spawn": {"count": 900, "steps": [{"wait": "1ms"}]}}],
        },
    ],
)
def test_too_many_tasks_are_refused_before_any_is_drawn(profile):
    with pytest.raises(InputError, match=r"limit (of|is) "):
        harness.check(profile, "1/1/1", engine="python")


KEYS = st.sampled_from(
    "arrivals steps rate to for burst batch delay every wait cpu uses spawn count median p99 "  # noqa: SIM905
    "percentiles 50 100 slo loss pool grid core mix name share resources db client timeout "
    "mean p95 retries shutdown at replay payload <<".split()
)
SCALARS = st.sampled_from(
    ["1s", "0ms", "5/s", "3", "0", "-1", "50%", "1/2/3", "db", "", None, "nan"]
)
VALUES = st.recursive(
    SCALARS, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=3)
)


@settings(max_examples=300)
@given(st.dictionaries(KEYS, VALUES, max_size=2), st.dictionaries(KEYS, VALUES, max_size=1))
def test_any_structure_gives_a_schedule_or_a_clear_error(top, step):
    profile = level(5, 1) | {"steps": [{"wait": "1ms", **step}]} | top
    with contextlib.suppress(InputError):
        loaded = load_profile(profile)
        schedule = build_schedule(write_script(loaded, 1), loaded.setup(parse_pool("1/1/1")))
        assert (schedule.op_s >= 0).all()


@given(st.text(), st.integers(0, len(CLEAN)))
def test_any_text_gives_a_profile_or_a_clear_error(text, place):
    try:
        assert parse_profile(CLEAN[:place] + text + CLEAN[place:], "shop.yaml").arrivals
    except InputError as error:
        assert "shop.yaml" in str(error)


@pytest.mark.parametrize("name", builtin_profiles())
def test_a_builtin_profile_is_commented_short_and_settles_its_slo(name):
    text, profile = builtin_profiles()[name].read_text(encoding="utf-8"), load_profile(name)
    jsonschema.validate(json.loads(json.dumps(yaml.safe_load(text))), profile_schema())
    assert text.startswith("# ")
    assert 10 <= profile.duration_s <= 30
    assert simulate(name, None, repeats=None).verdict in ("backed", "refuted")


@pytest.mark.parametrize("change", [{"arivals": []}, {"slo": {"p99": 500}}, {"slo": {"los": "1%"}}])
def test_the_schema_flags_mistakes(change):
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(level(5, 1) | change, profile_schema())


def test_the_published_schema_is_current():
    published = (ROOT / "docs" / "profile.schema.json").read_text(encoding="utf-8")
    assert json.loads(published) == profile_schema()


def test_a_space_pasted_from_a_web_page_is_named():
    assert "shop.yaml:4: has a no-break space" in refusal(CLEAN.replace("wait: ", "wait:\xa0"))
