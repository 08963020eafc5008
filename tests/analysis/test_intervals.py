import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from harness.analysis.histogram import Histogram
from harness.analysis.intervals import (
    independent_tasks,
    percentile_interval,
    share_interval,
    t_interval,
    tasks_to_bound,
)
from harness.analysis.samples import Sample, kept_ranks
from tests.support import level, simulate, summary


def sample_of(values, percentile):
    ordered = np.sort(np.asarray(values, np.float32))
    kept = ordered[kept_ranks(len(ordered), (percentile,)) - 1]
    return Sample(len(ordered), len(ordered), 0, (percentile,), kept)


@pytest.mark.parametrize(
    ("count", "rank", "place"), [(100, 99, 99), (51, 99, 51), (1000, 99.9, 999), (4, 50, 2)]
)
def test_percentiles_are_nearest_rank(count, rank, place):
    values = np.arange(count, 0, -1.0)
    assert sample_of(values, rank).percentile_ms(rank) == place


@given(st.integers(1, 20_000), st.integers(1, 5), st.sampled_from([1, 50, 99, 100]))
def test_merged_histograms_give_a_percentile_at_most_a_thousandth_too_high(count, pieces, rank):
    values = np.random.default_rng(count).lognormal(4, 2, count).astype(np.float32) + 0.001
    parts = [Histogram() for _ in range(pieces)]
    for part, some in zip(parts, np.array_split(values, pieces), strict=True):
        for half in np.array_split(some, 2):
            part.add(half)
    exact = float(np.sort(values)[-(-rank * count // 100) - 1])
    found = Histogram.merged(parts).percentile_ms(rank)
    assert exact <= found <= (exact if rank == 100 else exact * 1.001)


def test_no_tasks_have_no_percentile():
    assert math.isnan(Histogram().percentile_ms(99))


def test_an_interval_for_clustered_losses_covers_their_true_share():
    # Clusters of 50 losses come at random, 10 to a run on average: 0.1% of 500,000 tasks.
    rng, totals, covered, covered_if_independent = np.random.default_rng(1), [25_000] * 20, 0, 0
    for _ in range(400):
        hits = (50 * rng.poisson(0.5, 20)).tolist()
        tasks = independent_tasks(hits, totals)
        covered += share_interval(sum(hits) / 500_000 * tasks, tasks).high >= 0.001
        covered_if_independent += share_interval(sum(hits), 500_000).high >= 0.001
    assert covered >= 0.96 * 400 > 0.7 * 400 > covered_if_independent


def test_the_t_interval_matches_the_table():
    reach = 2.776 * math.sqrt(2.5 / 5)
    assert t_interval([1, 2, 3, 4, 5]) == pytest.approx((3 - reach, 3 + reach), abs=1e-3)


@pytest.mark.parametrize(("hits", "total"), [(0, 50), (3, 1000), (20, 20)])
def test_the_share_interval_is_clopper_pearson(hits, total):
    assert share_interval(hits, total) == pytest.approx(
        tuple(stats.binomtest(hits, total).proportion_ci())
    )


def test_the_tasks_needed_are_the_fewest_that_bound_a_share():
    needed = tasks_to_bound(0.001)
    assert share_interval(0, needed).high <= 0.001 < share_interval(0, needed - 1).high


@given(
    st.lists(st.tuples(st.integers(1, 6000), st.floats(1, 3)), min_size=1, max_size=4),
    st.sampled_from([50.0, 90.0, 99.0]),
)
def test_the_percentile_interval_is_never_narrower_than_over_all_tasks(runs, percentile):
    rng = np.random.default_rng(0)
    values = [(rng.exponential(scale, count)).astype(np.float32) for count, scale in runs]
    pooled = np.concatenate([[0], np.sort(np.concatenate(values)), [math.inf]])
    low_rank, high_rank = stats.binom.ppf([0.025, 0.975], len(pooled) - 2, percentile / 100)
    exact = pooled[int(low_rank)], pooled[int(high_rank) + 1]
    low, high = percentile_interval([sample_of(each, percentile) for each in values], percentile)
    assert low <= exact[0] and high >= exact[1]
    if len({scale for _, scale in runs}) == 1:
        assert (low, high) == exact


def test_intervals_cover_the_true_loss_and_p99_over_200_seeds():
    # Erlang B for 10 threads and 5 erlangs; with no queue, latency is the exponential task time.
    true = {"loss_rate": 0.018385, "latency_p99_ms": 250 * math.log(100)}
    profile = level(
        20, 60, {"exponential": "250ms"}, slo={"p99": "2s", "loss": "5%"}, long_run="0s"
    )
    rows = [summary(simulate(profile, "10/10/0", seed=seed)) for seed in range(200)]
    for column, value in true.items():
        assert sum(row[f"{column}_low"] <= value <= row[f"{column}_high"] for row in rows) >= 180


def test_intervals_cover_the_true_p90_of_a_queue_over_200_seeds():
    # In M/M/1 the time in the system is exponential with rate mu - lambda = 100 - 70.
    true_ms = 1000 * math.log(10) / 30
    profile = level(70, 60, {"exponential": "10ms"}, slo={"p90": "1s"}, long_run="0s")
    rows = [summary(simulate(profile, "single", seed=seed)) for seed in range(200)]
    assert (
        sum(row["latency_p90_ms_low"] <= true_ms <= row["latency_p90_ms_high"] for row in rows)
        >= 180
    )
