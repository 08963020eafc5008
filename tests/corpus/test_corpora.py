"""A quick part of the counts that benchmarks/corpus.py makes."""

from collections import Counter

import pytest

from tests.corpus import lasting, sizes
from tests.corpus.diagnoses import diagnose
from tests.corpus.draws import stage
from tests.corpus.lasting import check, play_hour
from tests.corpus.planted import CAUSES

# The mean is 102 ms, so 8 threads serve 79 a second.
USUAL = {"wait": {"median": "80ms", "p99": "400ms"}}


def with_retries(per_s, pool):
    return {
        "arrivals": [stage(per_s, 20)],
        "steps": [USUAL],
        "client": {"timeout": "500ms", "retries": 2},
        "slo": {"p99": "2s", "loss": "5%"},
        "pool": pool,
    }


def test_what_is_backed_lasts_and_what_lasts_is_mostly_backed():
    counts = Counter(map(lasting.outcome, range(40)))
    backed = counts["backed, and the hour is backed"]
    shy = sum(count for name, count in counts.items() if name.endswith(lasting.CLEARLY_HOLDS))
    assert not counts[lasting.WRONGLY_BACKED]
    assert backed >= 10 * max(shy, 1)


def test_the_hour_catches_a_verdict_that_does_not_last():
    creeping = {
        "arrivals": [stage(80, 20)],
        "steps": [USUAL],
        "slo": {"p99": "5s"},
        "pool": "fixed/8",
    }
    assert check(creeping | {"long_run": "0s"}).backed
    assert play_hour(creeping).clearly_fails
    assert check(creeping).verdict == "refuted"


@pytest.mark.parametrize(("per_s", "verdict"), [(30, "backed"), (66, "refuted")])
@pytest.mark.parametrize("pool", ["fixed/8", "spring-boot", "8/50/unbounded"])
def test_eight_threads_get_one_verdict_however_they_are_written(pool, per_s, verdict):
    result = check(with_retries(per_s, pool))
    assert result.verdict == verdict
    assert ("retry storm" in result.explanation) == (verdict == "refuted")
    assert result.explanation.count("does not last") <= 1


@pytest.mark.parametrize("seed", range(5))
def test_pools_that_behave_alike_get_the_same_verdict(seed):
    assert len(lasting.alike_verdicts(seed)) == 1


def test_a_size_holds_for_an_hour_with_no_threads_to_spare():
    assert sizes.outcome(5) == sizes.HOLDS


@pytest.mark.parametrize("cause", CAUSES)
def test_the_first_fix_undoes_a_planted_cause(cause):
    found = diagnose(cause, 0)
    assert (found.names_it, found.holds, found.agrees) == (True, True, True), found.explanation


def test_a_pool_that_rejects_while_idle_does_not_blame_what_is_behind_it():
    """A burst of 60 meets 80 idle threads, but has to pass through 10 slots to reach them."""
    profile = {
        "arrivals": [stage(100, 5), {"burst": 60}, stage(100, 5)],
        "resources": {"db": 14},
        "steps": [USUAL | {"uses": "db"}],
        "slo": {"loss": "0.1%"},
        "pool": "80/80/10",
    }
    [cause] = check(profile).pools[0].causes
    assert cause.root.where == "pool"
