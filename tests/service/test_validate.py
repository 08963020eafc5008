"""`validate`, against logs whose truth is known: a queue that the test works out by itself."""

import heapq
import json

import numpy as np
import pytest

import harness
from tests.support import level, run_command, simulate, write_profile

COLUMNS = {"time_column": "started_s", "time_unit": "s", "duration_column": "took_ms"}
SIGMA = np.log(400 / 80) / 2.3263


def write_log(path, requests=20_000, scale=1.0, extra_s=0.0, servers=1000):
    """100 requests a second of median 80 ms and p99 400 ms, served in order."""
    rng = np.random.default_rng(7)
    starts = np.cumsum(rng.exponential(0.01, requests))
    free, lines = [0.0] * servers, ["started_s,took_ms"]
    for start, work in zip(starts, rng.lognormal(np.log(0.08), SIGMA, requests), strict=True):
        end = max(start, heapq.heappop(free)) + work * scale
        heapq.heappush(free, end)
        lines.append(f"{start:.6f},{(end - start + extra_s) * 1000:.3f}")
    path.write_text("\n".join(lines), encoding="utf-8")
    return path


def validate(tmp_path, pool="fixed/1000", **truth):
    """The profile's own arrivals are far lighter than the observed ones."""
    log = write_log(tmp_path / "log.csv", **truth)
    return harness.validate(level(1, 10), log, pool=pool, **COLUMNS)


def test_a_true_model_agrees(tmp_path):
    assert validate(tmp_path).verdict == "agrees"


def test_the_observed_arrivals_are_the_ones_played(tmp_path):
    """13 servers are 78% busy at the log's rate, and idle at the profile's."""
    found = validate(tmp_path, "fixed/13", servers=13, requests=60_000).to_json()
    assert found["verdict"] == "agrees"
    assert found["figures"][0]["model"] > 85


@pytest.mark.parametrize(
    ("truth", "way", "likely"),
    [
        ({"scale": 1 / 6}, "too slow", "scaled-times"),
        ({"scale": 1.5}, "too quick", "scaled-times"),
        ({"extra_s": 0.05}, "too quick", "missing-step"),
        ({"servers": 11}, "too quick", "missing-limit"),
        ({"pool": "fixed/11"}, "too slow", "false-queue"),
    ],
)
def test_a_wrong_model_disagrees_and_is_told_what_it_lacks(tmp_path, truth, way, likely):
    found = validate(tmp_path, **truth)
    assert (found.verdict, found.to_json()["likely"]) == ("disagrees", [likely])
    assert way in found.explanation


def test_too_few_requests_settle_nothing(tmp_path):
    assert validate(tmp_path, requests=60).verdict == "inconclusive"


def test_a_result_folder_brings_its_pool_and_its_loss(tmp_path):
    simulate(level(150, 60), "10/10/20", out=tmp_path / "real", fixes=False)
    assert harness.validate(level(1, 1), tmp_path / "real").verdict == "agrees"
    roomy = harness.validate(level(1, 1), tmp_path / "real", pool="40/40/20")
    assert "loses too few tasks" in roomy.explanation


def test_the_command_exits_by_its_verdict_and_overwrites_nothing(tmp_path):
    write_log(tmp_path / "log.csv", scale=1.3)
    write_profile(tmp_path / "p.yaml", level(1, 10, pool="fixed/1000"))
    words = ["validate", "p.yaml", "log.csv", "--time-column", "started_s", "--time-unit", "s"]
    words += ["--duration-column", "took_ms"]
    done = run_command(*words, "--out", "out", cwd=tmp_path)
    assert (done.returncode, (tmp_path / "out/agreement.png").exists()) == (1, True), done.stderr
    assert run_command(*words, "--out", "out", cwd=tmp_path).returncode == 2
    done = run_command(*words, "--within", "40%", "--json", cwd=tmp_path)
    assert (done.returncode, json.loads(done.stdout)["verdict"]) == (0, "agrees")
