"""A log of a known profile, once fitted, must lead to that profile's verdicts."""

import pytest
import yaml

import harness
from harness.spec.profile_file import load_profile
from tests.importers.logs.traffic import fit_text, jmeter_text, schedule_of

USUAL = {"median": "80ms", "p99": "400ms"}
STEADY = [{"rate": "110/s", "for": "120s"}]
CALM = {"rate": "40/s", "for": "30s"}
BURSTY = [CALM, {"rate": "400/s", "for": "5s"}, CALM, {"burst": 150}, CALM]


# Each first pool is too small for its load, and each second one is ample.
@pytest.mark.parametrize(
    ("arrivals", "wait", "p99", "pools"),
    [
        (STEADY, USUAL, "600ms", ["10/50/200", "50/50/200"]),
        (BURSTY, USUAL, "700ms", ["10/20/200", "80/80/200"]),
        (
            [{"rate": "200/s", "for": "240s"}],
            {"median": "20ms", "p99": "1s"},
            "1.5s",
            ["10/10/200", "60/60/200"],
        ),
    ],
    ids=["steady", "bursty", "heavy-tailed"],
)
def test_a_fitted_profile_gives_the_same_verdicts_and_p99(tmp_path, arrivals, wait, p99, pools):
    slo = {"slo": {"p99": p99}, "long_run": "0s"}
    known = {"arrivals": arrivals, "steps": [{"wait": wait}]} | slo
    schedule = schedule_of(load_profile(known))
    log = jmeter_text(schedule.due_s, schedule.service_s)
    fitted = yaml.safe_load(fit_text(tmp_path, log).text) | slo
    for pool, verdict in zip(pools, ["refuted", "backed"], strict=True):
        before, after = (
            harness.check(each, pool=pool, engine="sim", fixes=False) for each in (known, fitted)
        )
        assert before.verdict == after.verdict == verdict
        before_ms, after_ms = (each.summary_rows[0]["latency_p99_ms"] for each in (before, after))
        assert after_ms == pytest.approx(before_ms, rel=0.15)
