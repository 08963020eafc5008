import pytest

import harness
from harness.api.capacities import capacity
from harness.errors import InputError
from tests.support import burst, level

SLO = {"p99": "800ms", "loss": "0.1%"}


def holds(profile, pool, **options):
    return capacity(profile, pool, confirm="none", **options).to_json()["holds"]


@pytest.mark.parametrize(("seconds", "repeats"), [(60, 5), (300, 3)])
def test_a_small_core_leaves_a_gap_that_a_long_profile_does_not_close(seconds, repeats):
    ranges = holds(level(100, seconds, slo=SLO, long_run="10m"), "10/50/200", repeats=repeats)
    holding = [
        any(low <= rate <= high for low, high in ranges) for rate in (80, 110, 200, 400, 550)
    ]
    assert holding == [True, False, False, True, False]


def test_check_repeats_its_verdicts_and_it_says_what_breaks():
    profile = level(100, 30, slo=SLO, long_run="10m")
    result = capacity(profile, "10/50/200", confirm="none")
    edges = [load for span in result.answer.holding_loads for load in span]
    assert len(edges) == 4
    assert harness.check(profile, "10/50/200", engine="sim", load=edges).backed
    assert "grows only when the queue is full" in result.explanation
    assert "were rejected" in result.explanation
    assert "simulated" in result.answer.headline


def test_the_edge_is_found_to_within_two_percent_however_far_from_the_profile():
    # Four threads serve 40 tasks of 100 ms a second.
    for rate in (2, 900):
        [[_, top]] = holds(level(rate, 10, "100ms", pattern="even"), "4/4/0")
        assert 40 * 0.98 <= top <= 40


def test_a_lone_burst_is_counted_in_tasks():
    data = capacity(burst(30, "100ms"), "5/5/45", confirm="none").to_json()
    assert data["holds_unit"] == "tasks"
    # Warm threads get their tasks through the queue, so a second burst has to fit in that alone.
    assert data["holds"][-1][1] == 45


def test_batches_that_wait_for_each_other_are_given_at_the_rate_they_reach():
    profile = level(1, 1, "100ms") | {"arrivals": [{"batch": 5, "delay": "400ms", "for": "10s"}]}
    [[_, top]] = holds(profile, "10/10/0")
    assert top == pytest.approx(10 / 0.5, rel=0.02)


def test_tasks_that_are_too_slow_hold_at_no_load():
    result = capacity(level(100, 10, slo={"p99": "200ms"}), "20/20/50", confirm="none")
    assert (result.verdict, result.to_json()["holds"]) == ("refuted", [])
    assert "no pool can meet that" in result.explanation


def test_a_profile_too_short_to_back_anything_is_inconclusive():
    result = capacity(level(2, 2, slo=SLO), "4/4/10", confirm="none")
    assert (result.verdict, result.to_json()["holds"]) == ("inconclusive", [])


def test_it_takes_one_pool():
    with pytest.raises(InputError, match="one pool"):
        capacity("steady", ["2/2/2", "4/4/4"])


def test_the_headline_says_where_the_profiles_own_load_is_and_only_that_is_marked(tmp_path):
    # Four threads serve 40 tasks of 100 ms a second.
    profile = level(50, 10, "100ms", pattern="even", long_run="1m")
    result = capacity(profile, "4/4/0", confirm="none", out=tmp_path)
    assert (result.answer.mark, result.to_json()["own_load"]) == ("refuted", "outside")
    assert "50 tasks/s, is outside" in result.answer.headline
    assert "backed" not in (tmp_path / "report.md").read_text(encoding="utf-8")[:400]
    for stretch in result.answer.stretches:
        verdicts = {result.pools[at].verdict for at in stretch.rows}
        assert (stretch.state == "misses") == ("refuted" in verdicts)
    assert result.answer.stretches[0].state == "undecided"


def test_a_long_queue_does_not_carry_a_range_past_what_the_threads_can_serve():
    [[_, top]] = holds(level(30, 10, "100ms", long_run="10m"), "4/4/1000")
    assert 36 <= top <= 40
