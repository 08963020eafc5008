"""Percentiles: the nearest rank of one, and its normal score."""

import math
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray


def nearest_rank(percentile: float, count: int) -> int:
    """The place, from 1, of a percentile among `count` sorted values: ceil(p * n)."""
    return max(1, math.ceil(round(percentile * count / 100, 6)))


def normal_scores(shares: NDArray[np.float64]) -> NDArray[np.float64]:
    """Infinite at 0 and 1. SciPy has this too, but takes a tenth of a second to import."""
    scores, inner = np.where(shares < 0.5, -np.inf, np.inf), (shares > 0) & (shares < 1)
    scores[inner] = list(map(NormalDist().inv_cdf, shares[inner].tolist()))
    return scores
