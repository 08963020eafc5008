"""Queueing is never explained away, and each fit is checked on the simulator."""

import numpy as np
import pytest

from harness.spec.profile_file import parse_profile
from harness.workload.durations import mean_s
from tests.importers.logs.traffic import (
    EPOCH_MS,
    closed_loop,
    fit_text,
    poisson,
    response_times,
    service_times,
)
from tests.support import run_command, simulate


@pytest.fixture
def rng():
    return np.random.default_rng(3)


def log_text(*named):
    """From (name, starts, times taken). A time of NaN is a rejection."""
    rows = (
        f"{EPOCH_MS + 1000 * start:.0f},{np.nan_to_num(1000 * took):.0f},{name},{took > 0}\n"
        for name, starts_s, took_s in named
        for start, took in zip(starts_s, took_s, strict=True)
    )
    return "timeStamp,elapsed,label,success\n" + "".join(rows)


def overloaded(rng, servers):
    """Each serves 9.8 a second."""
    start_s = poisson(rng, (4 * servers, 60), (13 * servers, 30), (4 * servers, 60))
    return start_s, response_times(start_s, service_times(rng, start_s.size), servers)


@pytest.mark.parametrize("servers", [1, 4, 25])
def test_a_ceiling_stays_unless_the_stated_pool_accounts_for_it(tmp_path, rng, servers):
    text = log_text(("pay", *overloaded(rng, servers)))
    for pool in (None, f"fixed/{2 * servers}", "tomcat"):
        fitted = fit_text(tmp_path, text, pool=pool, self_check=True)
        profile = parse_profile(fitted.text)
        most_per_s = profile.resources["ceiling"].size / mean_s(profile.steps[0].wait)
        assert most_per_s == pytest.approx(9.8 * servers, rel=0.06)
        assert fitted.self_check.agrees
    assert simulate(fitted.profile, "fixed/500", fixes=False).verdict == "refuted"
    fitted = fit_text(tmp_path, text, pool=f"fixed/{servers}", self_check=True)
    assert ("resources" in fitted.profile, fitted.self_check.agrees) == (False, True)
    assert simulate(fitted.profile, "fixed/500", fixes=False).verdict == "backed"


@pytest.mark.parametrize(("users", "servers", "from_s"), [(200, 10, 0), (200, 10, 30), (8, 1, 30)])
def test_a_log_with_no_calm_part_keeps_its_ceiling_too(tmp_path, rng, users, servers, from_s):
    start_s, took_s = closed_loop(rng, users, servers, 240)
    text = log_text(("pay", start_s[start_s >= from_s], took_s[start_s >= from_s]))
    fitted = fit_text(tmp_path, text, pool=f"fixed/{users}")
    profile = parse_profile(fitted.text)
    most_per_s = profile.resources["ceiling"].size / mean_s(profile.steps[0].wait)
    assert most_per_s == pytest.approx(9.8 * servers, rel=0.06)
    assert "saturated throughout" in " ".join(fitted.notes)
    assert simulate(fitted.profile, "fixed/2000", load=1.2, fixes=False).verdict == "refuted"
    assert "resources" not in fit_text(tmp_path, text, keep_queueing=True).profile


@pytest.mark.parametrize("traffic", ["closed loop", "pauses", "batched replies", "drift"])
def test_a_busy_log_with_no_queue_gets_no_standing_ceiling(tmp_path, rng, traffic):
    start_s = poisson(rng, (200, 120))
    end_s = start_s + service_times(rng, start_s.size)
    logs = {
        "closed loop": closed_loop(rng, 50, 50, 60),
        "pauses": (start_s, np.where(end_s % 5 > 4.8, np.ceil(end_s), end_s) - start_s),
        "batched replies": (start_s, np.ceil(end_s * 5) / 5 - start_s),
        "drift": (start_s, (end_s - start_s) * (1.2 + 0.2 * np.sin(start_s / 3))),
    }
    fitted = fit_text(tmp_path, log_text(("pay", *logs[traffic])))
    assert "saturated throughout" not in " ".join(fitted.notes)


def test_the_pool_may_be_stated_by_its_spring_configuration(tmp_path, rng):
    config = tmp_path / "application.properties"
    config.write_text("server.tomcat.threads.max=10", encoding="utf-8")
    fitted = fit_text(
        tmp_path, log_text(("pay", *overloaded(rng, 10))), spring=config, self_check=True
    )
    assert fitted.saturated
    assert fitted.self_check.agrees
    assert "resources" not in fitted.profile
    assert "application.properties" in fitted.profile["pool"]["spring"]


def test_only_the_names_that_queued_go_behind_the_ceiling(tmp_path, rng):
    others_s = poisson(rng, (20, 150))
    text = log_text(
        ("pay", *overloaded(rng, 5)), ("ping", others_s, service_times(rng, others_s.size))
    )
    fitted = fit_text(tmp_path, text, self_check=True)
    assert fitted.self_check.agrees
    uses = [kind["steps"][0].get("uses") for kind in fitted.profile["mix"]]
    assert (fitted.profile["mix"][0]["name"], uses) == ("pay", ["ceiling", None])
    assert fitted.profile["resources"] == {"ceiling": 5}


def test_a_rush_of_slow_requests_is_no_queue_and_is_not_spread_out(tmp_path, rng):
    forms_s, saves_s = poisson(rng, (20, 120)), 90 + poisson(rng, (40, 30))
    text = log_text(
        ("form", forms_s, service_times(rng, forms_s.size)),
        ("save", saves_s, 5 * service_times(rng, saves_s.size)),
    )
    fitted = fit_text(tmp_path, text, self_check=True)
    assert fitted.self_check.agrees
    save, form = fitted.profile["mix"]
    assert not fitted.saturated
    assert (save["name"], save["arrivals"][0]["rate"], len(form["arrivals"])) == ("save", "0/s", 1)
    assert float(save["arrivals"][1]["rate"].removesuffix("/s")) == pytest.approx(40, rel=0.08)


def test_a_profile_that_does_not_give_back_the_log_says_so_first(tmp_path, rng):
    start_s = poisson(rng, (50, 60))
    took_s = np.where(rng.random(start_s.size) < 0.2, np.nan, service_times(rng, start_s.size))
    (tmp_path / "a.jtl").write_text(log_text(("pay", start_s, took_s)), encoding="utf-8")
    done = run_command("fit", "a.jtl", "--out", "a.yaml", "--no-plot", cwd=tmp_path)
    assert done.stdout.startswith("warning: This profile does not give back what was observed")
    assert "lighter than the truth" in done.stdout
    assert (tmp_path / "a.yaml").read_text(encoding="utf-8").startswith("# WARNING")


def test_a_stated_pool_that_was_not_the_real_one_fails_the_self_check(tmp_path, rng):
    start_s = poisson(rng, (100, 60))
    text = log_text(("pay", start_s, service_times(rng, start_s.size)))
    assert fit_text(tmp_path, text, pool="fixed/40", self_check=True).self_check.agrees
    assert "heavier" in fit_text(tmp_path, text, pool="fixed/9", self_check=True).notes[0]


def test_a_long_log_is_checked_on_its_worst_stretch(tmp_path, rng, monkeypatch):
    monkeypatch.setattr("harness.importers.fitting.rehearsal.MOST_TASKS", 6000)
    start_s = poisson(rng, (40, 400), (130, 30), (40, 400))
    took_s = response_times(start_s, service_times(rng, start_s.size), 10)
    check = fit_text(tmp_path, log_text(("pay", start_s, took_s)), self_check=True).self_check
    assert check.agrees
    assert check.comparisons[2].observed > 0.9 * np.percentile(took_s, 99.9)
