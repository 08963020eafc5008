"""How long something takes."""

import math
import re
from functools import lru_cache
from itertools import pairwise
from statistics import NormalDist
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, model_validator

from harness.errors import quote
from harness.spec.fields import DURATION_SCHEMA, Duration, Section, shorthand_for, suggest
from harness.spec.slo import PERCENTILE_KEY
from harness.spec.units import format_duration

_KEYS = ("mean", "median", "p95", "p99", "p99.9", "fixed", "exponential", "percentiles")
_WIDEST = 3.0  # Of a log-normal, in logarithms. Past it, the mean hangs on one task in thousands.
_STEEPEST = 30.0
_NORMAL = NormalDist()

Percentile = Annotated[
    float,
    Field(ge=0, le=100),
    BeforeValidator(lambda key: str(key).removeprefix("p").removesuffix("%")),
]


def _percentile_key(key: str) -> str:
    if not PERCENTILE_KEY.match(key):
        raise ValueError(f"unknown key. {suggest(key, _KEYS)}")
    return key


class Distribution(Section):
    """A random duration: two percentiles or more, such as median and p95, or a mean and one."""

    model_config = ConfigDict(
        extra="allow",
        json_schema_extra={
            "patternProperties": {PERCENTILE_KEY.pattern: DURATION_SCHEMA},
            "additionalProperties": False,
        },
    )
    __pydantic_extra__: dict[Annotated[str, AfterValidator(_percentile_key)], Duration] = Field(
        init=False
    )

    fixed: Duration | None = None
    """Always this long."""
    mean: Duration | None = None
    """With one percentile."""
    median: Duration | None = None
    p99: Duration | None = None
    exponential: Duration | None = None
    """The mean of an exponential distribution."""
    percentiles: dict[Percentile, Duration] | None = Field(default=None, min_length=1)
    """Durations at given percentiles. 0 is the minimum and 100 the maximum."""

    @property
    def stated(self) -> list[tuple[float, float]]:
        """Each percentile that was written, in whichever way, with its seconds. They rise."""
        named = {"p50": self.median, "p99": self.p99}.items(), self.__pydantic_extra__.items()
        keyed = [(float(key[1:]), s) for keys in named for key, s in keys if s is not None]
        return sorted([*keyed, *(self.percentiles or {}).items()])

    @property
    def points(self) -> tuple[tuple[float, float], ...]:
        """The percentiles from each of which to the next it is log-normal."""
        return tuple(self.stated) if self.mean is None else _with_mean(self.mean, *self.stated[0])

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        stated, whole = (
            self.stated,
            [each for each in (self.fixed, self.exponential) if each is not None],
        )
        figures = len(stated) + (self.mean is not None)
        if len(whole) + bool(figures) != 1:
            raise ValueError(
                "write a duration as one of: 80ms, {median: 80ms, p99: 400ms}, "
                "{mean: 100ms, p95: 250ms}, {exponential: 80ms}."
            )
        if figures == 1 and not self.percentiles:
            raise ValueError(
                "one figure does not say how much the times vary. Add a percentile, as in "
                "{median: 80ms, p99: 400ms} or {mean: 100ms, p95: 250ms}."
            )
        if self.mean is not None and len(stated) > 1:
            raise ValueError("two percentiles already decide the mean. Remove it, or one of them.")
        if self.median == 0:
            raise ValueError("median must be above zero.")
        for (low, shorter), (high, longer) in pairwise(stated):
            if low == high:
                raise ValueError(f"p{low:g} is given twice. Keep one.")
            if longer < shorter:
                raise ValueError(
                    f"p{high:g} is shorter than p{low:g}, but durations must rise with the "
                    f"percentile. Raise p{high:g} or swap them."
                )
        _ = self.points
        return self


@lru_cache
def _with_mean(mean_s: float, percent: float, at_s: float) -> tuple[tuple[float, float], ...]:
    """The narrowest log-normal with this mean and percentile.

    A percentile may lie further above the mean than any log-normal's does. The times below it
    are then spread more widely, and those above it less, until the mean is right.
    """
    if not (mean_s and at_s and 0 < percent < 100):
        raise ValueError("a mean needs times above zero, and a percentile between p0 and p100.")
    score, ratio = _NORMAL.inv_cdf(percent / 100), mean_s / at_s
    room = score**2 + 2 * math.log(ratio)
    if room >= 0:
        roots = (round(score + sign * math.sqrt(room), 12) for sign in (-1, 1))
        below = above = min((root for root in roots if root >= 0), default=math.inf)
        fits = above <= max(_WIDEST, score)
    elif fits := score > 0 and _bent_mean(score, _STEEPEST) < ratio:
        low, below = score, _STEEPEST
        for _ in range(60):
            middle = (low + below) / 2
            low, below = (middle, below) if _bent_mean(score, middle) > ratio else (low, middle)
        above = score**2 / below
    if not fits:
        raise ValueError(
            f"a mean of {format_duration(mean_s)} is too {'long' if ratio > 1 else 'short'} for "
            f"a p{percent:g} of {format_duration(at_s)}. Check both, or give two percentiles."
        )
    return (
        (100 * _NORMAL.cdf(score - 1), at_s * math.exp(-below)),
        (percent, at_s),
        (100 * _NORMAL.cdf(score + 1), at_s * math.exp(above)),
    )


def _bent_mean(score: float, below: float) -> float:
    """As a multiple of the duration at `score`, with slopes whose product is its square."""
    return sum(
        math.exp(slope * (slope / 2 - score)) * math.erfc(side * (slope - score) / 2**0.5) / 2
        for side, slope in ((1, below), (-1, score**2 / below))
    )


def _not_millicores(value: Any) -> Any:
    if isinstance(value, str) and (cores := re.fullmatch(r"\s*([0-9]{2,})\s*m\s*", value)):
        raise ValueError(
            f"{quote(value)} is ambiguous: here it would be {cores[1]} minutes of CPU for each "
            f"task. For Kubernetes' limit, put `cpus: {cores[1]}m` at the top of the profile. For "
            f"a time, write {cores[1]}ms or {cores[1]}min."
        )
    return value


_WRITTEN = Duration | Distribution
Time = Annotated[
    Distribution, BeforeValidator(shorthand_for("fixed"), json_schema_input_type=_WRITTEN)
]
CpuTime = Annotated[Time, BeforeValidator(_not_millicores, json_schema_input_type=_WRITTEN)]
