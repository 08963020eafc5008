import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.analysis.intervals import t_interval
from harness.search.screening import least_upper_end

FIGURES = st.lists(st.floats(0, 1000), min_size=1, max_size=6)


@given(known=FIGURES, later=FIGURES)
def test_no_later_repeats_bring_an_interval_below_its_bound(known, later):
    bound = least_upper_end(known, len(known) + len(later))
    assert bound <= t_interval(known + later).high + 1e-6


@given(known=FIGURES, unknown=st.integers(1, 6))
def test_the_bound_is_the_lowest_end_that_trying_values_finds(known, unknown):
    ends = (t_interval(known + [value] * unknown).high for value in range(0, 1001, 5))
    assert least_upper_end(known, len(known) + unknown) <= min(ends) + 1e-6


def test_one_repeat_of_five_counts_for_three_quarters_of_its_value():
    assert least_upper_end([100.0], 5) == pytest.approx(100 * (1 + 2.776) / 5, rel=1e-3)
