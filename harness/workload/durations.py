"""The profile's distributions as tables to draw from, and their means."""

import math
from functools import cache, lru_cache
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from harness.ranks import normal_scores
from harness.spec.distributions import Distribution
from harness.spec.limits import MAX_DISTRIBUTIONS, MAX_RUN_S
from harness.workload.draws import TABLE_SIZE, Floats, Keys, duration_s, key_for, table_chances

FIXED, GIVEN = -1, -2  # In place of a table: always the same; and as a replay file gives it.


class Timing(NamedTuple):
    """How to draw one duration."""

    table: int = FIXED  # Where its table starts.
    seconds: float = 0.0  # If it is fixed.

    def draw(self, tables: Floats, keys: Keys, number: int) -> Floats:
        if self.table < 0:
            return np.full(len(keys), self.seconds)
        drawn: Floats = duration_s(tables, self.table, keys, np.full(1, number))
        return drawn


NO_TIME = Timing()


class Tables:
    """Collects the tables of a profile, end to end."""

    def __init__(self) -> None:
        self._starts: dict[_Shape, int] = {}

    def timing(self, time: Distribution | None) -> Timing:
        if time is None or time.fixed is not None:
            return Timing(FIXED, time.fixed or 0.0 if time else 0.0)
        return Timing(self._starts.setdefault(_Shape.of(time), len(self._starts) * TABLE_SIZE))

    def joined(self) -> Floats:
        return np.concatenate([np.empty(0), *map(_table, self._starts)])


def mean_s(time: Distribution | None) -> float:
    if time is None:
        return 0.0
    exact = time.exponential if time.fixed is None else time.fixed
    return _mean_s(_Shape.of(time)) if exact is None else exact


def sample_s(time: Distribution, count: int) -> Floats:
    """Always the same draws, to show what a distribution is like."""
    tables, keys = Tables(), key_for(np.zeros(1, np.uint64), np.arange(count))
    return tables.timing(time).draw(tables.joined(), keys, 0)


def exceeded_s(time: Distribution, chance: float) -> float:
    """The duration that a draw exceeds with this chance."""
    if time.fixed is not None:
        return time.fixed
    return float(np.interp(chance, table_chances(), _table(_Shape.of(time))))


class _Shape(NamedTuple):
    """A random `Distribution` that can be hashed."""

    exponential: float | None
    percentiles: tuple[tuple[float, float], ...]

    @classmethod
    def of(cls, time: Distribution) -> "_Shape":
        return cls(time.exponential, time.points)


@lru_cache(maxsize=MAX_DISTRIBUTIONS)
def _table(shape: _Shape) -> Floats:
    if shape.exponential is not None:
        return -shape.exponential * np.log(table_chances())
    return _at_scores(shape, _table_scores())


@cache
def _table_scores() -> Floats:
    return -normal_scores(table_chances())


@lru_cache(maxsize=MAX_DISTRIBUTIONS)
def _mean_s(shape: _Shape) -> float:
    scores = np.linspace(-8, 8, 3201)
    return float(np.average(_at_scores(shape, scores), weights=np.exp(-(scores**2) / 2)))


def _at_scores(time: _Shape, scores: Floats) -> Floats:
    """The durations that lie this many standard deviations from the middle."""
    with np.errstate(over="ignore"):
        seconds = _through_points(dict(time.percentiles), scores)
    return np.minimum(seconds, MAX_RUN_S, out=seconds)


def _through_points(points: dict[float, float], scores: Floats) -> Floats:
    """Log-normal from each point to the next, and on past the outer ones at the same slope.

    Percentiles 0 and 100 have no normal score, so next to them the scale is probability itself.
    """
    shares, seconds = np.array(list(points)) / 100, np.array(list(points.values()))
    knots = normal_scores(shares)
    result = np.full(len(scores), seconds[0])
    segment = np.clip(np.searchsorted(knots, scores) - 1, 0, len(points) - 2)
    for index in range(len(points) - 1):
        inside, ends = segment == index, slice(index, index + 2)
        (low, high), (shorter, longer) = knots[ends], seconds[ends]
        if math.isfinite(high - low):
            along = (scores[inside] - low) / (high - low)
        else:
            below = list(map(NormalDist().cdf, scores[inside].tolist()))
            along = np.interp(below, shares[ends], (0, 1))
        if shorter > 0:
            result[inside] = shorter * (longer / shorter) ** along
        else:
            result[inside] = longer * np.maximum(along, 0)
    return result
