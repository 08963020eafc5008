"""The one definition of a percentile: the nearest rank."""

import math


def nearest_rank(percentile: float, count: int) -> int:
    """The place, from 1, of a percentile among `count` sorted values: ceil(p * n)."""
    return max(1, math.ceil(round(percentile * count / 100, 6)))
