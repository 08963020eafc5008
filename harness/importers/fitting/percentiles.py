"""Describes task times with a few percentiles, which keep both the mean and the tail."""

import numpy as np

from harness.importers.samples import Floats, at_percentiles
from harness.ranks import normal_scores

MAX_POINTS = 20
_TAIL = [99.5, 99.8, 99.9, 99.95, 99.99, 99.999]
_ALWAYS = [50, 90, 99, 99.9, 99.99]
_MEAN_TOLERANCE = 0.004  # Near saturation, latency is many times as sensitive as the mean.


def fit_percentiles(ordered_s: Floats) -> dict[float, float]:
    """Seconds by percentile, for sorted times.

    Points are added where a log-normal curve between the chosen ones strays most from the data.
    """
    count, mean_s = ordered_s.size, float(ordered_s.mean())
    if ordered_s[0] == ordered_s[-1]:
        return {50: mean_s}
    percents = np.array([*range(1, 100), *(p for p in _TAIL if count * (100 - p) > 99)])
    scores = normal_scores(percents / 100)
    seconds = at_percentiles(ordered_s, percents)
    shares, floor_s = np.gradient(percents) / 100, max(mean_s / 1000, 1e-12)
    chosen = np.isin(percents, [percents[0], percents[-1], *_ALWAYS])
    while chosen.sum() < MAX_POINTS - 2:
        curve_s = np.exp(np.interp(scores, scores[chosen], np.log(seconds[chosen] + floor_s)))
        errors_s = curve_s - floor_s - seconds
        relative = np.abs(errors_s) / np.maximum(seconds, max(mean_s, floor_s))
        noise = count**-0.5
        if relative.max() > 0.03 + 2 * noise:
            chosen[relative.argmax()] = True
        elif abs(bias_s := shares @ errors_s) > mean_s * max(_MEAN_TOLERANCE, noise / 5) + floor_s:
            chosen[(shares * errors_s * np.sign(bias_s)).argmax()] = True
        else:
            break
    inner = dict(zip(percents[chosen].tolist(), seconds[chosen].tolist(), strict=True))
    return {0: float(ordered_s[0]), **inner, 100: float(ordered_s[-1])}
