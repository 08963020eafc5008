"""The ways in which a search saves runs, and that they leave its answers alone."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import harness
from harness.analysis.run import Cell
from harness.engines.sim.engine import SimEngine
from harness.runner.experiment import Experiment
from harness.runner.local import LocalDispatcher
from harness.runner.progress import Forecast
from harness.runner.trial import Trial
from harness.search import excerpts
from harness.search.climbing import CAREFUL, HASTY, Failure, climb, finish
from harness.search.misses import Hurdle
from harness.search.sieve import Sieve
from harness.spec.pool import parse_pool
from harness.spec.profile_file import load_profile
from tests.support import level

SLO = {"p99": "800ms", "loss": "0.1%"}
SIZES = range(1, 513)


@given(st.integers(0, 520), st.integers(0, 511), st.sampled_from([CAREFUL, HASTY]))
def test_a_climb_ends_at_the_lowest_rung_that_passes_from_any_start(lowest, start, widest):
    found = finish(climb(SIZES, start, widest), lambda rung: Failure(2) if rung < lowest else None)
    assert found == (lowest if lowest < len(SIZES) else None)


@given(st.integers(1, 300))
def test_a_climb_finds_a_lone_rung_that_passes_by_how_near_the_others_come(only):
    def test(rung):
        return None if rung == only else Failure(1 + abs(rung - only))

    assert finish(climb(SIZES), test) == only


def test_the_excerpt_of_a_day_is_its_peak():
    rates = [20] * 17 + [300] + [20] * 6
    day = level(1, 1) | {"arrivals": [{"rate": f"{rate}/s", "for": "1h"} for rate in rates]}
    excerpt = excerpts.busiest_stretch(load_profile(day), 1, 1)
    assert {stage.rate for stage in excerpt.arrivals} == {300}
    assert excerpt.duration_s < 3600
    assert excerpts.busiest_stretch(load_profile(level(100, 20)), 1, 1) is None


def test_runs_that_end_early_rule_out_just_the_pools_that_whole_runs_do():
    profile = load_profile(level(1000, 200, slo=SLO))
    pools = [f"{size}/{size}/{queue}" for size in (95, 102, 106) for queue in (10, 200, 5000)]
    cells = [Cell(profile.setup(parse_pool(pool))) for pool in pools]

    def trial():
        return Trial(Experiment(profile, SimEngine(), 1), LocalDispatcher())

    misses = Sieve(trial(), 3, cells[0]).misses(cells, Hurdle.REPEATS)
    backed = [each.judgement.verdict == "backed" for each in trial().screen(cells, 3)]
    assert [miss is None for miss in misses] == backed
    assert any(backed)
    assert any(miss and not miss.parts for miss in misses)


def test_the_busiest_stretch_does_not_change_the_answer(monkeypatch):
    stages = [{"rate": f"{rate}/s", "for": "6m"} for rate in (100, 220, 100)]
    profile = level(1, 1, slo=SLO, long_run="5m") | {"arrivals": stages}
    assert excerpts.busiest_stretch(load_profile(profile), 1.2, 1)
    guided = harness.size(profile, confirm="none", repeats=3).answer.data["pool"]
    monkeypatch.setattr(excerpts, "_LONGEST_SHARE", 0)
    assert harness.size(profile, confirm="none", repeats=3).answer.data["pool"] == guided


def test_the_time_left_covers_later_rounds_at_the_pace_seen_so_far():
    now_s = [0.0]
    forecast = Forecast(lambda: now_s[0])
    forecast.expect(100, 60)
    assert forecast.left_s() == 160
    forecast.begin("runs", 1, 50)
    now_s[0] += 150  # Three times as slow as estimated, which real time is not.
    forecast.advance()
    forecast.end()
    assert forecast.left_s() == pytest.approx(50 * 3 + 60, rel=0.02)
    forecast.close()
    assert forecast.left_s() == 0
