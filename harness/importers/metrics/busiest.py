"""Chooses the part of a long record that a profile plays."""

import numpy as np

from harness.importers.metrics.series import Rates

PLAYED_S = 3600
_AROUND_PEAK = 2  # Samples on either side.


def busiest_hour(rates: Rates) -> tuple[int, int]:
    """The first step and the end. A record of little more than an hour is kept whole."""
    steps = max(1, round(PLAYED_S / (rates.edges_s[1] - rates.edges_s[0])))
    if rates.per_s.size <= 1.25 * steps:
        return 0, rates.per_s.size
    reached = np.r_[0, np.cumsum(rates.per_s)]
    first = int((reached[steps:] - reached[:-steps]).argmax())
    return first, first + steps


def parts_to_play(rates: Rates, closer: Rates | None = None) -> list[Rates]:
    """The busiest hour, led by the highest sample of all if that lies outside it.

    The hour comes last, since the long run goes on at a profile's closing rate.
    """
    first, end = busiest_hour(rates)
    hour, peak = closer or rates.part(first, end), int(rates.per_s.argmax())
    if rates.per_s[peak] <= max(rates.per_s[first:end].max(), hour.per_s.max()):
        return [hour]
    return [rates.part(max(0, peak - _AROUND_PEAK), peak + _AROUND_PEAK + 1), hour]
